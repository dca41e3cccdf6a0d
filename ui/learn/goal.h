#pragma once

#include "core/inspect/inspect.h"

#include <QString>

namespace shapescope::ui {

/// What still stands between a pipeline and its lesson's goal, as prose; empty once it is solved.
/// The report is that of a run that kept its first element.
QString whatIsMissing(const Pipeline& pipeline, const Report& report);

} // namespace shapescope::ui
