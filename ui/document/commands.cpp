#include "ui/document/commands.h"

#include "core/inspect/catalogue.h"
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

/// The code there can be read and edited without waiting for a script to be traced.
bool isAtHand(const Document& document, const SourcePlace& place) {
    return place.kind == SourcePlace::Kind::Script || document.pipeline();
}

Index firstChangedLine(const std::string& before, const std::string& after) {
    return std::count(after.begin(), std::ranges::mismatch(after, before).in1, '\n');
}

} // namespace

QString titleOf(const Stage& stage) {
    const StageEntry* entry = findStageEntry(stage.op);
    return qs(entry ? entry->title : stage.op);
}

void insertStage(Document& document, int after, const Stage& stage) {
    const Pipeline* pipeline = document.pipeline();
    if (!pipeline)
        return;
    after = std::min(after, static_cast<int>(pipeline->stages.size()));
    document.edit("Add " + titleOf(stage), edit::InsertStages{after, {stage}}, after + 1);
}

void removeStage(Document& document, int number) {
    if (const Stage* stage = document.stage(number))
        document.edit("Delete " + titleOf(*stage), edit::RemoveStage{number}, number);
}

void moveStage(Document& document, int from, int to) {
    if (const Stage* stage = document.stage(from); stage && document.stage(to))
        document.edit("Move " + titleOf(*stage), edit::MoveStage{from, to}, to);
}

void duplicateStage(Document& document, int number) {
    if (const Stage* stage = document.stage(number))
        insertStage(document, number, detached(*stage));
}

void toggleStage(Document& document, int number) {
    if (const Stage* stage = document.stage(number))
        document.edit((stage->enabled ? "Bypass " : "Enable ") + titleOf(*stage),
                      edit::EnableStage{number, !stage->enabled});
}

void setNote(Document& document, int number, const QString& note) {
    if (document.stage(number))
        document.edit("Change the note", edit::SetNote{number, note.toStdString()}, 0, QString("note %1").arg(number));
}

void silenceWarning(const Inspection& inspection, int number, std::string_view code) {
    if (inspection.depth() >= Inspection::Depth::Checked && inspection.document().stage(number))
        inspection.document().edit("Silence " + qs(code), edit::SilenceWarning{number, std::string(code)});
}

void makeOutput(Document& document, int number) {
    if (document.stage(number))
        document.edit("Choose the output", edit::SetOutput{number});
}

std::string codeAt(const Document& document, const SourcePlace& place) {
    return isAtHand(document, place) ? document.contents().codeAt(place) : "";
}

void setCodeAt(Document& document, const SourcePlace& place, const std::string& code, bool typing) {
    // A form outlives its stage for a moment, and must not write to the stage that has taken its place.
    if (!isAtHand(document, place) || !document.contents().hasPlace(place))
        return;
    const QString title = place.key.empty() ? "Change the code" : "Change " + qs(place.key);
    const QString gesture =
        typing ? QString("%1 %2 ").arg(place.stage).arg(firstChangedLine(codeAt(document, place), code)) + title : "";
    document.edit(title, edit::SetCode{place, code}, 0, gesture);
}

void applyFix(const Inspection& inspection, const Fix& fix) {
    if (inspection.depth() >= Inspection::Depth::Checked)
        inspection.document().edit(proseText(fix.title), edit::Replace{fix.result});
}

void copyStage(const Document& document, int number) {
    if (const Stage* stage = document.stage(number))
        QGuiApplication::clipboard()->setText(qs(OpenFile(Pipeline{.stages = {detached(*stage)}}).pipelineText()));
}

bool pasteStages(Document& document, int after, const QString& text) {
    if (!text.contains("[[stage]]"))
        return false;
    after = std::min(after, static_cast<int>(document.requirePipeline().stages.size()));
    std::vector<Stage> stages = OpenFile::fromPipelineText(text.toStdString()).pipeline().stages;
    std::ranges::transform(stages, stages.begin(), detached);
    document.edit("Paste", edit::InsertStages{after, stages}, after + static_cast<int>(stages.size()));
    return true;
}

} // namespace shapescope::ui
