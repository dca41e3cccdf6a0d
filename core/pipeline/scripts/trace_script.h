#pragma once

#include "core/pipeline/plan.h"

namespace shapescope {

/// Runs the script, and calls the function that `options.output` names. If that gives no stage, it calls the functions
/// that build datasets. Gives the number of the stage that runs; 0 if there is none.
int traceScript(const Script& script, const PlanOptions& options, Interpreter& interpreter);

/// Where the code first imports PyTorch, or a module that does; nothing if it does not.
std::optional<Span> pyTorchImportOf(const Interpreter& interpreter);

/// False for a script with code that was passed over, which may fetch or write the files that its stages read.
bool isFollowedWholly(const Plan& plan);

} // namespace shapescope
