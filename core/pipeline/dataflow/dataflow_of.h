#pragma once

#include "core/facts/dataflow.h"
#include "core/pipeline/plan.h"

namespace shapescope {

/// A plan's stages and the values that lead to them, with what a run saw. It reads more of the data only when it is
/// asked to, and must not outlive the plan.
Dataflow dataflowOf(const Plan& plan, RunEvidence run = {}, const Cancel& cancel = {});

} // namespace shapescope
