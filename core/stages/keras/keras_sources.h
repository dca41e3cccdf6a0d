#pragma once

#include "core/stages/support.h"

// The stages that stand for data which Keras takes, and which is no dataset.

namespace shapescope::sources {

void registerKerasArrays(Registry& registry);

/// The stage keeps its type but does not run, for want of `unknown`. Throws outside a stage of its own.
void doubtStage(Call& call, const Opaque& unknown);
/// `dataset`, with these types in place of those of its components.
Value withComponents(Call& call, const Value& dataset, std::vector<TensorType> components);
/// The first axis of batches of `size`, from `count` examples if that is known. Keras states it if all are full.
Dim batchAxisOf(std::optional<Index> size, const Dim& count);

} // namespace shapescope::sources
