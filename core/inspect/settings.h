#pragma once

#include "core/base/subject.h"

namespace shapescope {

/// Reads the NAME=VALUE pairs of `--set`, for a plan that has the other `options`. Throws Error for a name whose value
/// would change nothing.
Settings overridesFor(const Subject& subject, const std::vector<std::string>& pairs, PlanOptions options = {});

} // namespace shapescope
