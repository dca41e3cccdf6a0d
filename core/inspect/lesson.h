#pragma once

#include "core/inspect/report.h"

namespace shapescope {

/// What still stands between a pipeline and its lesson's goal, as prose; empty once it is solved.
/// The report is that of a run that kept its first element.
std::string whatIsMissing(const Pipeline& pipeline, const Report& report);

} // namespace shapescope
