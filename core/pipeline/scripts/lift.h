#pragma once

#include "core/pipeline/plan.h"

namespace shapescope {

/// The stages of a traced script as a Pipeline, in the same order, with the code that they need as its definitions.
/// Throws Error, with the line, for what a pipeline cannot hold.
Pipeline liftScript(const Plan& plan);

} // namespace shapescope
