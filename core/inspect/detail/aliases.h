#pragma once

#include "core/inspect/report.h"
#include "core/pipeline/plan.h"

namespace shapescope {

/// Sets TensorSpec::alias from the parameters and results of the stages' functions.
void addAliases(const Plan& plan, std::vector<StageReport>& stages);

} // namespace shapescope
