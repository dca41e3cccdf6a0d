#pragma once

#include "core/inspect/catalogue.h"
#include "ui/document/inspection.h"

class QWidget;

namespace shapescope::ui {

/// The kind of editor for a field that holds this code: Expression, where the code is more than its own kind can show.
ParameterInfo::Kind editorKind(const ParameterInfo& field, std::string_view code);

/// Edits the code at `place`, and follows changes that are made elsewhere.
QWidget* fieldEditor(Inspection& inspection, const SourcePlace& place, const ParameterInfo& field);

} // namespace shapescope::ui
