#pragma once

#include "core/pipeline/plan.h"

namespace shapescope {

/// The stages of a traced script as a Pipeline, in the same order, with the code that they need as its definitions.
/// Throws Error, with the line, for what a pipeline cannot hold.
Pipeline liftScript(const Plan& plan);

/// Throws Fault, with the line, if the script's output depends on anything that was not followed, or if a
/// run of the plan has met a file that such code may write.
void requireCertain(const Plan& plan);

} // namespace shapescope
