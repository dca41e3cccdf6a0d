#pragma once

#include "ui/document/inspection.h"

namespace shapescope::ui {

/// Lets the person say how each component of the previewed stage is shown. Each choice takes effect at once.
void showViewsDialog(QWidget* parent, Inspection& inspection);

} // namespace shapescope::ui
