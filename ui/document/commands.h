#pragma once

#include "ui/document/inspection.h"

// What a person does to stages. Each is one undo step, and does nothing while there is no such stage to edit.
// Stages are given by number, from 1.

namespace shapescope::ui {

/// "Padded batch"
QString titleOf(const Stage& stage);

/// Below the stage `after`; at the top for 0.
void insertStage(Document& document, int after, const Stage& stage);
void removeStage(Document& document, int number);
void moveStage(Document& document, int from, int to);
void duplicateStage(Document& document, int number);
void toggleStage(Document& document, int number);
/// Changes in a row merge into one step.
void setNote(Document& document, int number, const QString& note);
const Draft* draftOfNote(const Document& document, int number);
void silenceWarning(const Inspection& inspection, int number, std::string_view code);
/// The stage that a run and an export compute.
void makeOutput(Document& document, int number);
const Draft* draftAt(const Document& document, const SourcePlace& place);
/// The Python at that place, as a field shows it: an argument, a binding, a parameter, the definitions, the script or
/// a module. Empty if there is none.
std::string codeAt(const Document& document, const SourcePlace& place);
/// Empty code removes an argument. While `typing`, changes to one place merge into one step.
void setCodeAt(Document& document, const SourcePlace& place, const std::string& code, bool typing = false);

/// Does nothing if the document has changed since the fix was found.
void applyFix(const Inspection& inspection, const Fix& fix);

/// Puts it on the clipboard as the text of a pipeline file.
void copyStage(const Document& document, int number);
/// False if the text holds no stages. Throws Fault if it holds malformed ones.
bool pasteStages(Document& document, int after, const QString& text);

} // namespace shapescope::ui
