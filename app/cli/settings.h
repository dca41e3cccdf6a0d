#pragma once

#include "core/pipeline/plan.h"

namespace shapescope::cli {

/// Reads the NAME=VALUE pairs of `--set`. Throws Error for a name that the subject does not have.
Settings overridesFor(const Subject& subject, const std::vector<std::string>& pairs);

} // namespace shapescope::cli
