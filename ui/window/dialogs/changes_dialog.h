#pragma once

#include "core/inspect/changes.h"

#include <QWidget>

namespace shapescope::ui {

/// Shows what saving will change. `save` is called if the person then chooses the button with that title.
void showChangesDialog(QWidget* parent, const std::vector<FileChanges>& changes, const QString& title,
                       const std::function<void()>& save);

} // namespace shapescope::ui
