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

bool isWholeFile(const SourcePlace& place) {
    return place.kind == SourcePlace::Kind::Script || place.kind == SourcePlace::Kind::ImportedModule;
}

/// The revision that can tell what stands there without waiting for a script to be traced.
const OpenFile& holderOf(const Document& document, const SourcePlace& place) {
    return isWholeFile(place) ? document.contents() : document.listed();
}

QString fieldAt(const SourcePlace& place) {
    return QString("%1 %2 ").arg(static_cast<int>(place.kind)).arg(place.stage) + qs(place.key);
}

QString noteField(int number) {
    return QString("note %1").arg(number);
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
    after = std::min(after, static_cast<int>(document.stages().size()));
    document.edit("Add " + titleOf(stage), edit::InsertStages{after, {stage}}, after + 1);
}

void removeStage(Document& document, int number) {
    if (const Stage* stage = document.stage(number))
        document.edit("Delete " + titleOf(*stage), edit::RemoveStage{number}, number);
}

void moveStage(Document& document, int from, int to) {
    if (const Stage* stage = document.stage(from); stage && document.stage(to) && from != to)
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
    const edit::SetNote edit{number, note.toStdString()};
    if (document.stage(number) && document.script())
        document.type("Change the comment", edit, {noteField(number), edit.note});
    else if (document.stage(number))
        document.edit("Change the note", edit, 0, noteField(number));
}

const Draft* draftOfNote(const Document& document, int number) {
    return document.draftIn(noteField(number));
}

void silenceWarning(const Inspection& inspection, int number, std::string_view code) {
    if (inspection.depth() >= Inspection::Depth::Checked && inspection.document().stage(number))
        inspection.document().edit("Silence " + qs(code), edit::SilenceWarning{number, std::string(code)});
}

void makeOutput(Document& document, int number) {
    if (document.stage(number))
        document.edit("Choose the output", edit::SetOutput{number});
}

const Draft* draftAt(const Document& document, const SourcePlace& place) {
    return document.draftIn(fieldAt(place));
}

std::string codeAt(const Document& document, const SourcePlace& place) {
    if (const Draft* draft = draftAt(document, place))
        return draft->text;
    const std::string code = holderOf(document, place).codeAt(place);
    return document.script() ? editorText(code) : code;
}

void setCodeAt(Document& document, const SourcePlace& place, const std::string& code, bool typing) {
    // A form outlives its stage for a moment, and must not write to the stage that has taken its place.
    if (!draftAt(document, place) && !holderOf(document, place).hasPlace(place))
        return;
    const QString title = place.key.empty() ? "Change the code" : "Change " + qs(place.key);
    const edit::SetCode edit{place, code};
    if (!typing)
        return document.edit(title, edit);
    if (document.script() && !isWholeFile(place))
        return document.type(title, edit, {fieldAt(place), code});
    const Index line = firstChangedLine(codeAt(document, place), code);
    document.edit(title, edit, 0, QString::number(line) + " " + fieldAt(place) + qs(place.file));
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
    after = std::min(after, static_cast<int>(document.stages().size()));
    std::vector<Stage> stages = OpenFile::fromPipelineText(text.toStdString()).pipeline().stages;
    std::ranges::transform(stages, stages.begin(), detached);
    document.edit("Paste", edit::InsertStages{after, stages}, after + static_cast<int>(stages.size()));
    return true;
}

} // namespace shapescope::ui
