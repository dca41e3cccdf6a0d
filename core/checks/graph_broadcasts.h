#pragma once

#include "core/checks/blame.h"

namespace shapescope::checks {

/// Warnings for the graphs of TensorFlow 1 that subtract a vector of labels and a column of predictions, or the
/// reverse.
std::vector<Diagnostic> graphBroadcastsOf(const Plan& plan, const Dataflow& flow);

} // namespace shapescope::checks
