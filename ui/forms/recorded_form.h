#pragma once

#include "core/inspect/report.h"

#include <QWidget>

#include <functional>

namespace shapescope::ui {

/// Stands in for the form of a stage that a live run recorded: its code, which is edited in the script.
QWidget* recordedForm(const StageReport& stage, const std::function<void(const Span&)>& showCode);

} // namespace shapescope::ui
