#include "core/inspect/editing/edits.h"

#include "core/base/files.h"
#include "core/checks/fixes/script_patching.h"
#include "core/inspect/editing/scripts/script_editor.h"
#include "core/pipeline/edits.h"
#include "core/pipeline/inputs.h"
#include "core/pipeline/library.h"

#include <algorithm>
#include <filesystem>

namespace shapescope {
namespace {

bool isWholeFile(const SourcePlace& place) {
    return place.kind == SourcePlace::Kind::Script || place.kind == SourcePlace::Kind::ImportedModule;
}

/// Gives what each kind of edit makes of a file.
class Editor {
public:
    explicit Editor(const OpenFile& file) : m_file(file), m_isScript(file.script() != nullptr) {}

    Edited operator()(const edit::InsertStages& edit) const {
        requireTraced();
        int position = edit.after == 0 ? 0 : positionOf(edit.after) + 1;
        if (m_isScript) {
            Edited result{m_file, position};
            for (const Stage& stage : edit.stages)
                result = insertedInScript(result.file, result.stage, stage);
            return result;
        }
        Pipeline pipeline = m_file.pipeline();
        for (const Stage& stage : edit.stages)
            pipeline = withStageInserted(std::move(pipeline), position++, stage);
        return next(std::move(pipeline), position);
    }

    Edited operator()(const edit::RemoveStage& edit) const {
        const int position = positionOf(edit.stage);
        return m_isScript ? ScriptEditor(m_file).removed(edit.stage)
                          : next(withStageRemoved(m_file.pipeline(), position));
    }

    Edited operator()(const edit::MoveStage& edit) const {
        const int from = positionOf(edit.stage), to = positionOf(edit.to);
        return m_isScript ? ScriptEditor(m_file).moved(edit.stage, edit.to)
                          : next(withStageMoved(m_file.pipeline(), from, to), edit.to);
    }

    Edited operator()(const edit::EnableStage& edit) const {
        const int position = positionOf(edit.stage);
        return m_isScript ? ScriptEditor(m_file).enabled(edit.stage, edit.enabled)
                          : changed(position, [&](Stage& stage) { stage.enabled = edit.enabled; });
    }

    Edited operator()(const edit::SetNote& edit) const {
        const int position = positionOf(edit.stage);
        return m_isScript ? ScriptEditor(m_file).withNote(edit.stage, edit.note)
                          : changed(position, [&](Stage& stage) { stage.note = edit.note; });
    }

    Edited operator()(const edit::SilenceWarning& edit) const {
        const int position = positionOf(edit.stage);
        return m_isScript ? ScriptEditor(m_file).silenced(edit.stage, edit.code)
                          : changed(position, [&](Stage& stage) { stage.silence.push_back(edit.code); });
    }

    Edited operator()(const edit::SetInputs& edit) const {
        const int position = positionOf(edit.stage);
        std::vector<int> positions;
        for (const int input : edit.inputs) {
            if (input < 0 || input >= edit.stage)
                throw Error(code::InvalidArgument, "Stage {} can read only the stages above it", edit.stage);
            positions.push_back(input - 1);
        }
        return m_isScript ? ScriptEditor(m_file).withInputs(edit.stage, edit.inputs)
                          : next(withInputs(m_file.pipeline(), position, positions));
    }

    Edited operator()(const edit::SetOutput& edit) const {
        if (m_isScript) {
            PlanOptions options = m_file.options();
            const std::vector<FoundPipeline>& found = m_file.outline().pipelines;
            const auto named = std::ranges::find(found, edit.stage, &FoundPipeline::stage);
            options.output =
                named != found.end() && edit.stage > 0 ? named->name : std::to_string(positionOf(edit.stage) + 1);
            return {OpenFile(m_file.subject(), std::move(options))};
        }
        Pipeline pipeline = m_file.pipeline();
        Stage& stage = pipeline.stages[positionOf(edit.stage)];
        const bool isLast = &stage == &pipeline.stages.back();
        for (std::string id = stage.op; stage.id.empty() && !isLast; id += "_")
            if (std::ranges::count(pipeline.stages, id, &Stage::id) == 0)
                stage.id = id;
        pipeline.output = isLast ? "" : stage.id;
        return next(std::move(pipeline));
    }

    Edited operator()(const edit::SetCode& edit) const {
        const SourcePlace& place = edit.place;
        if (!m_file.hasPlace(place))
            throw Error(code::InvalidArgument, "There is no such code to change");
        if (isWholeFile(place))
            return next(checks::withText(*m_file.script(), place, typedOver(m_file.codeAt(place), edit.code)));
        if (place.kind == SourcePlace::Kind::Argument)
            return m_isScript ? ScriptEditor(m_file).withArgument(place.stage + 1, place.key, edit.code)
                              : next(withArgument(m_file.pipeline(), place.stage, place.key, edit.code));
        return m_isScript ? ScriptEditor(m_file).withDefinition(place.stage + 1, place.key, edit.code)
                          : next(withTextReplaced(m_file.pipeline(), {std::make_shared<Source>("", place)}, edit.code));
    }

    Edited operator()(const edit::Answer& edit) const {
        const auto answer = [&](Settings& answers) {
            edit.code.empty() ? answers.remove(edit.name) : answers.set(edit.name, edit.code);
        };
        if (m_isScript) {
            PlanOptions options = m_file.options();
            answer(options.overrides);
            return {OpenFile(m_file.subject(), std::move(options))};
        }
        Pipeline pipeline = m_file.pipeline();
        answer(pipeline.answers);
        return next(std::move(pipeline));
    }

    Edited operator()(const edit::Replace& edit) const { return next(edit.subject); }

    int positionOf(int stage) const {
        requireTraced();
        if (stage < 1 || stage > std::ssize(m_file.stageList().stages))
            throw Error(code::InvalidArgument, "There is no stage {}", stage);
        return stage - 1;
    }

private:
    void requireTraced() const {
        if (m_isScript && m_file.outline().recorded)
            throw Error(code::Unsupported, "These stages were recorded from a run").helping("Change them in the code");
    }

    Edited next(Subject subject, int stage = 0) const {
        return {OpenFile(std::move(subject), m_file.options()), stage};
    }

    Edited changed(int position, const std::function<void(Stage&)>& change) const {
        Pipeline pipeline = m_file.pipeline();
        change(pipeline.stages[position]);
        return next(std::move(pipeline));
    }

    static Edited insertedInScript(const OpenFile& script, int after, const Stage& stage) {
        auto [file, number] = ScriptEditor(script).inserted(after, stage);
        if (!stage.note.empty())
            file = file.edited(edit::SetNote{number, stage.note});
        for (const std::string& warning : stage.silence)
            file = file.edited(edit::SilenceWarning{number, warning});
        return {stage.enabled ? file : file.edited(edit::EnableStage{number, false}), number};
    }

    const OpenFile& m_file;
    bool m_isScript;
};

/// The argument, binding or parameter at that place; null if it is not given.
const Setting* settingAt(const Pipeline& pipeline, const SourcePlace& place) {
    if (place.stage < 0)
        return pipeline.parameters.find(place.key);
    if (place.stage >= std::ssize(pipeline.stages))
        return nullptr;
    const Stage& stage = pipeline.stages[place.stage];
    return (place.kind == SourcePlace::Kind::Argument ? stage.arguments : stage.bindings).find(place.key);
}

bool takesArgument(const Pipeline& pipeline, const SourcePlace& place) {
    if (place.stage < 0 || place.stage >= std::ssize(pipeline.stages))
        return false;
    const Stage& stage = pipeline.stages[place.stage];
    const Op* op = library().findStage(stage.op);
    return stage.arguments.find(place.key) ||
           (op && std::ranges::any_of(parametersOf(*op), [&](const Parameter& parameter) {
                return parameter.name == place.key || parameter.kind == Parameter::Kind::ExtraKeywords;
            }));
}

} // namespace

Edited applyEdit(const OpenFile& file, const Edit& edit) {
    return std::visit(Editor(file), edit);
}

std::vector<int> OpenFile::inputsOf(int stage) const {
    if (const StageReport* traced = script() ? outline().stage(stage) : nullptr)
        return traced->inputs;
    const int position = Editor(*this).positionOf(stage);
    std::vector<int> inputs = shapescope::inputsOf(stageList(), position);
    for (int& input : inputs)
        ++input;
    return inputs;
}

bool OpenFile::hasPlace(const SourcePlace& place) const {
    std::error_code ignored;
    switch (place.kind) {
    case SourcePlace::Kind::Script: return script() != nullptr;
    case SourcePlace::Kind::Definitions: return script() == nullptr;
    case SourcePlace::Kind::Argument: return takesArgument(stageList(), place);
    case SourcePlace::Kind::Binding: return settingAt(stageList(), place) || definitionAt(place);
    case SourcePlace::Kind::ImportedModule: break;
    }
    return script() && extensionOf(place.file) == ".py" &&
           (script()->module(place.file) || (std::filesystem::is_regular_file(place.file, ignored) &&
                                             !std::filesystem::equivalent(place.file, script()->file, ignored)));
}

std::string OpenFile::codeAt(const SourcePlace& place) const {
    if (!hasPlace(place))
        return {};
    if (isWholeFile(place))
        return checks::sourceOf(*script(), place)->text();
    if (place.kind == SourcePlace::Kind::Definitions)
        return pipeline().definitions;
    if (const Setting* setting = settingAt(stageList(), place))
        return setting->code;
    return script() && place.kind == SourcePlace::Kind::Binding ? definitionCode(*this, place).value_or("") : "";
}

} // namespace shapescope
