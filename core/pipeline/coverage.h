#pragma once

#include "core/base/coverage.h"
#include "core/pipeline/plan.h"

namespace shapescope {

Coverage coverageOf(const Plan& plan);

} // namespace shapescope
