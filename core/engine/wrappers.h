#pragma once

#include "core/engine/run.h"

// Iterators that change no element. Each gives `input` itself if the run has no use for it.

namespace shapescope {

/// Lets the run's observations and its tap see what leaves a stage.
IteratorPtr observed(Run& run, IteratorPtr input, int stage);
/// Ends once `source` has given as many records as the run's budget allows, over all its passes.
IteratorPtr budgeted(Run& run, IteratorPtr input, StepPtr source);
/// Keeps the run's shard of what a source stage gives.
IteratorPtr sharded(Run& run, IteratorPtr input);
/// The elements at `shard.index` and every `shard.count` after it. Failures are not counted, and all pass.
IteratorPtr strided(Run& run, IteratorPtr input, Shard shard);

} // namespace shapescope
