#pragma once

#include "core/engine/run.h"

// Iterators that change no element. Each gives `input` itself if the run has no use for it.

namespace shapescope {

/// Lets the run's observations and its tap see what leaves a stage.
IteratorPtr observed(Run& run, IteratorPtr input, int stage);
/// Ends once `source` has given as many records as the run's budget allows, over all its passes. For a stage that
/// makes many elements of one, `perRecord` of them count as a record.
IteratorPtr budgeted(Run& run, IteratorPtr input, StepPtr source, Index perRecord = 1);
/// A pass over the input at `position` of a stage that has several.
IteratorPtr asBranch(Run& run, const Dataset& input, std::size_t position);
/// A pass over what a stage gives: only the run's shard of it, if the run is cut there.
IteratorPtr sharded(Run& run, const Dataset& dataset, int stage);
/// The elements at `first` and every `stride` after it. Failures are not counted, and all pass.
IteratorPtr strided(Run& run, IteratorPtr input, Index first, Index stride);

} // namespace shapescope
