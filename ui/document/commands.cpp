#include "ui/document/commands.h"

#include "core/pipeline/edits.h"
#include "core/pipeline/library.h"
#include "core/pipeline/pipeline_file.h"
#include "ui/look/text.h"

#include <QClipboard>
#include <QGuiApplication>

#include <algorithm>

namespace shapescope::ui {
namespace {

Stage detached(Stage stage) {
    stage.id.clear();
    stage.inputs = {};
    return stage;
}

/// A form outlives its stage for a moment, and must not write to the stage that has taken its place.
bool hasPlace(const Pipeline& pipeline, const SourcePlace& place) {
    if (place.stage >= std::ssize(pipeline.stages))
        return false;
    if (place.stage < 0)
        return true;
    const Stage& stage = pipeline.stages[place.stage];
    if (place.kind == SourcePlace::Kind::Binding)
        return stage.bindings.find(place.key) != nullptr;
    const Op* op = library().findStage(stage.op);
    return stage.arguments.find(place.key) ||
           (op && std::ranges::any_of(parametersOf(*op), [&](const Parameter& parameter) {
                return parameter.name == place.key || parameter.kind == Parameter::Kind::ExtraKeywords;
            }));
}

Index firstChangedLine(const std::string& before, const std::string& after) {
    return std::count(after.begin(), std::ranges::mismatch(after, before).in1, '\n');
}

} // namespace

QString titleOf(const Stage& stage) {
    const Op* op = library().findStage(stage.op);
    return qs(op ? op->stage->title : stage.op);
}

void insertStage(Document& document, int after, Stage stage) {
    const Pipeline* pipeline = document.pipeline();
    if (!pipeline)
        return;
    const int position = std::min(after, static_cast<int>(pipeline->stages.size()));
    const QString title = "Add " + titleOf(stage);
    document.edit(title, withStageInserted(*pipeline, position, std::move(stage)), position + 1);
}

void removeStage(Document& document, int number) {
    if (const Stage* stage = document.stage(number))
        document.edit("Delete " + titleOf(*stage), withStageRemoved(*document.pipeline(), number - 1), number);
}

void moveStage(Document& document, int from, int to) {
    if (const Stage* stage = document.stage(from); stage && document.stage(to))
        document.edit("Move " + titleOf(*stage), withStageMoved(*document.pipeline(), from - 1, to - 1), to);
}

void duplicateStage(Document& document, int number) {
    if (const Stage* stage = document.stage(number))
        insertStage(document, number, detached(*stage));
}

void toggleStage(Document& document, int number) {
    if (const Stage* stage = document.stage(number))
        changeStage(document, number, (stage->enabled ? "Bypass " : "Enable ") + titleOf(*stage),
                    [](Stage& changed) { changed.enabled = !changed.enabled; });
}

void silenceWarning(const Inspection& inspection, int number, std::string_view code) {
    if (inspection.depth() >= Inspection::Depth::Checked)
        changeStage(inspection.document(), number, "Silence " + qs(code),
                    [&](Stage& stage) { stage.silence.emplace_back(code); });
}

void makeOutput(Document& document, int number) {
    if (!document.stage(number))
        return;
    Pipeline pipeline = *document.pipeline();
    Stage& stage = pipeline.stages[number - 1];
    const bool isLast = &stage == &pipeline.stages.back();
    for (std::string id = stage.op; stage.id.empty() && !isLast; id += "_")
        if (std::ranges::count(pipeline.stages, id, &Stage::id) == 0)
            stage.id = id;
    pipeline.output = isLast ? "" : stage.id;
    document.edit("Choose the output", std::move(pipeline));
}

std::string codeAt(const Document& document, const SourcePlace& place) {
    if (place.kind == SourcePlace::Kind::Script)
        return document.script() ? document.script()->text : "";
    const Pipeline* pipeline = document.pipeline();
    const Stage* stage = document.stage(place.stage + 1);
    if (!pipeline || (place.stage >= 0 && !stage))
        return {};
    if (place.kind == SourcePlace::Kind::Definitions)
        return pipeline->definitions;
    const bool isArgument = place.kind == SourcePlace::Kind::Argument;
    const Setting* setting = (!stage       ? pipeline->parameters
                              : isArgument ? stage->arguments
                                           : stage->bindings)
                                 .find(place.key);
    return setting ? setting->code : "";
}

void setCodeAt(Document& document, const SourcePlace& place, const std::string& code, bool typing) {
    const QString title = place.key.empty() ? "Change the code" : "Change " + qs(place.key);
    const QString gesture =
        typing ? QString("%1 %2 ").arg(place.stage).arg(firstChangedLine(codeAt(document, place), code)) + title : "";
    const Pipeline* pipeline = document.pipeline();
    if (place.kind == SourcePlace::Kind::Script) {
        if (const Script* script = document.script())
            document.edit(title, Script{script->file, code, script->base}, 0, gesture);
    } else if (pipeline && hasPlace(*pipeline, place)) {
        document.edit(title,
                      place.kind == SourcePlace::Kind::Argument
                          ? withArgument(*pipeline, place.stage, place.key, code)
                          : withTextReplaced(*pipeline, {std::make_shared<Source>("", place)}, code),
                      0, gesture);
    }
}

void changeStage(Document& document, int number, const QString& title, const std::function<void(Stage&)>& change,
                 const QString& gesture) {
    if (!document.stage(number))
        return;
    Pipeline pipeline = *document.pipeline();
    change(pipeline.stages[number - 1]);
    document.edit(title, std::move(pipeline), 0, gesture);
}

void applyFix(const Inspection& inspection, const Fix& fix) {
    if (inspection.depth() >= Inspection::Depth::Checked)
        inspection.document().edit(proseText(fix.title), fix.result);
}

void copyStage(const Document& document, int number) {
    if (const Stage* stage = document.stage(number))
        QGuiApplication::clipboard()->setText(qs(pipelineText({.stages = {detached(*stage)}}, {})));
}

bool pasteStages(Document& document, int after, const QString& text) {
    if (!text.contains("[[stage]]"))
        return false;
    Pipeline pipeline = document.requirePipeline();
    int position = std::min(after, static_cast<int>(pipeline.stages.size()));
    for (const Stage& stage : parsePipeline(text.toStdString(), {}).stages)
        pipeline = withStageInserted(std::move(pipeline), position++, detached(stage));
    document.edit("Paste", std::move(pipeline), position);
    return true;
}

} // namespace shapescope::ui
