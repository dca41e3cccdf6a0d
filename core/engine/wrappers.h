#pragma once

#include "core/engine/dataset.h"

// Iterators that leave the elements as they are. Each gives `input` itself if the run has no use for it.

namespace shapescope {

/// Lets the run's observations and its tap see what leaves a stage.
IteratorPtr observed(Run& run, IteratorPtr input, int stage);
/// Ends once `source` has given as many records as the run's budget allows, over all its passes.
IteratorPtr budgeted(Run& run, IteratorPtr input, StepPtr source);

} // namespace shapescope
