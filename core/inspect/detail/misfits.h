#pragma once

#include "core/engine/run.h"
#include "core/pipeline/plan.h"

// Nothing checks what set_shape states, so an element may break its stage's static shape. TensorFlow notices that only
// in the elements that leave a pipeline.

namespace shapescope {

/// The failure of an element that leaves `stage` with another shape than its static one; null if it fits.
FaultPtr misfitOf(const Plan& plan, int stage, const Element& element, const Run& run);
/// The first stage before that of `failure` which was seen to break its static shape, as a failure; or else `failure`.
FaultPtr firstMisfitOr(FaultPtr failure, const Plan& plan, const Observations& observations);

} // namespace shapescope
