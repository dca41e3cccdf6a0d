#include "core/pipeline/edits.h"

#include "core/inspect/detail/analysis.h"
#include "core/inspect/open_file.h"
#include "core/pipeline/inputs.h"
#include "core/pipeline/library.h"
#include "core/pipeline/questions.h"

#include <algorithm>

namespace shapescope {
namespace {

/// Gives what each kind of edit makes of a file.
class Editor {
public:
    explicit Editor(const OpenFile& file) : m_file(file) {}

    Subject operator()(const edit::InsertStages& edit) const {
        Pipeline pipeline = m_file.pipeline();
        int position = edit.after == 0 ? 0 : positionOf(edit.after) + 1;
        for (const Stage& stage : edit.stages)
            pipeline = withStageInserted(std::move(pipeline), position++, stage);
        return pipeline;
    }

    Subject operator()(const edit::RemoveStage& edit) const {
        return withStageRemoved(m_file.pipeline(), positionOf(edit.stage));
    }

    Subject operator()(const edit::MoveStage& edit) const {
        return withStageMoved(m_file.pipeline(), positionOf(edit.stage), positionOf(edit.to));
    }

    Subject operator()(const edit::EnableStage& edit) const {
        return changed(edit.stage, [&](Stage& stage) { stage.enabled = edit.enabled; });
    }

    Subject operator()(const edit::SetNote& edit) const {
        return changed(edit.stage, [&](Stage& stage) { stage.note = edit.note; });
    }

    Subject operator()(const edit::SilenceWarning& edit) const {
        return changed(edit.stage, [&](Stage& stage) { stage.silence.push_back(edit.code); });
    }

    Subject operator()(const edit::SetInputs& edit) const {
        std::vector<int> positions;
        for (const int input : edit.inputs) {
            if (input < 0 || input >= edit.stage)
                throw Error(code::InvalidArgument, "Stage {} can read only the stages above it", edit.stage);
            positions.push_back(input - 1);
        }
        return withInputs(m_file.pipeline(), positionOf(edit.stage), positions);
    }

    Subject operator()(const edit::SetOutput& edit) const {
        Pipeline pipeline = m_file.pipeline();
        Stage& stage = pipeline.stages[positionOf(edit.stage)];
        const bool isLast = &stage == &pipeline.stages.back();
        for (std::string id = stage.op; stage.id.empty() && !isLast; id += "_")
            if (std::ranges::count(pipeline.stages, id, &Stage::id) == 0)
                stage.id = id;
        pipeline.output = isLast ? "" : stage.id;
        return pipeline;
    }

    Subject operator()(const edit::SetCode& edit) const {
        const SourcePlace& place = edit.place;
        if (!m_file.hasPlace(place))
            throw Error(code::InvalidArgument, "There is no such code to change");
        if (place.kind == SourcePlace::Kind::Script) {
            Script script = *m_file.script();
            script.text = edit.code;
            return script;
        }
        if (place.kind == SourcePlace::Kind::Argument)
            return withArgument(m_file.pipeline(), place.stage, place.key, edit.code);
        return withTextReplaced(m_file.pipeline(), {std::make_shared<Source>("", place)}, edit.code);
    }

    Subject operator()(const edit::Answer& edit) const {
        if (m_file.script() && !edit.code.empty())
            return withAnswer(planOf(m_file.outline()), {.name = edit.name}, edit.code);
        Pipeline pipeline = m_file.pipeline();
        edit.code.empty() ? pipeline.answers.remove(edit.name) : pipeline.answers.set(edit.name, edit.code);
        return pipeline;
    }

    Subject operator()(const edit::Replace& edit) const { return edit.subject; }

    int positionOf(int stage) const {
        if (stage < 1 || stage > std::ssize(m_file.pipeline().stages))
            throw Error(code::InvalidArgument, "There is no stage {}", stage);
        return stage - 1;
    }

private:
    Pipeline changed(int stage, const std::function<void(Stage&)>& change) const {
        Pipeline pipeline = m_file.pipeline();
        change(pipeline.stages[positionOf(stage)]);
        return pipeline;
    }

    const OpenFile& m_file;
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

std::vector<int> OpenFile::inputsOf(int stage) const {
    std::vector<int> inputs = shapescope::inputsOf(pipeline(), Editor(*this).positionOf(stage));
    for (int& input : inputs)
        ++input;
    return inputs;
}

bool OpenFile::hasPlace(const SourcePlace& place) const {
    switch (place.kind) {
    case SourcePlace::Kind::Script: return script() != nullptr;
    case SourcePlace::Kind::Definitions: return true;
    case SourcePlace::Kind::Argument: return takesArgument(pipeline(), place);
    case SourcePlace::Kind::Binding: return settingAt(pipeline(), place) != nullptr;
    case SourcePlace::Kind::ImportedModule: break;
    }
    return false;
}

std::string OpenFile::codeAt(const SourcePlace& place) const {
    if (!hasPlace(place))
        return {};
    if (place.kind == SourcePlace::Kind::Script)
        return script()->text;
    if (place.kind == SourcePlace::Kind::Definitions)
        return pipeline().definitions;
    const Setting* setting = settingAt(pipeline(), place);
    return setting ? setting->code : "";
}

OpenFile OpenFile::edited(const Edit& edit) const {
    return OpenFile(std::visit(Editor(*this), edit), options());
}

} // namespace shapescope
