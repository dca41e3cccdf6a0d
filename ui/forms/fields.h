#pragma once

#include "ui/document/inspection.h"

class QWidget;

namespace shapescope::ui {

/// The kind of editor for a field that holds this code: Expression, where the code is more than its own kind can show.
Field::Kind editorKind(const Field& field, std::string_view code);

/// Edits the code at `place`, and follows changes that are made elsewhere. `fallback` is what holds if it is empty.
QWidget* fieldEditor(Inspection& inspection, const SourcePlace& place, const Field& field, std::string_view fallback);

} // namespace shapescope::ui
