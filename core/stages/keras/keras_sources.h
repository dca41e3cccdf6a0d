#pragma once

#include "core/stages/support.h"

// The stages that stand for data which Keras takes, and which is no dataset.

namespace shapescope::sources {

void registerKerasSources(Registry& registry);
void registerKerasArrays(Registry& registry);
void registerKerasGenerator(Registry& registry);
void registerImageFlows(Registry& registry);
void registerKerasTimeseries(Registry& registry);

/// Of kind OpKind::Feed, and traced even if its arguments are not all known.
void addKerasSource(Registry& registry, const StageRecord& record, TraceFunction trace);

/// The stage keeps its type but does not run, for want of `unknown`. Throws outside a stage of its own.
void doubtStage(Call& call, const Opaque& unknown);
/// `dataset`, with these types in place of those of its components.
Value withComponents(Call& call, const Value& dataset, std::vector<TensorType> components);
/// `dataset`, without a number of elements.
Value uncounted(Call& call, const Value& dataset);
/// The first axis of batches of `size`, from `count` examples if that is known. Keras states it if all are full.
Dim batchAxisOf(std::optional<Index> size, const Dim& count);

/// Turns an example into what goes into a batch. It gets and gives the components, as a flat list.
using Preparer = std::function<Values(Values)>;
/// The batches of one of Keras's own PyDatasets, by the call's `shuffle` and `batch_size`. `examples` gives flat
/// tuples, and `structure` is that of the prepared ones.
Value sequenceBatches(Call& call, Value examples, const Structure& structure, const Preparer& prepare);

} // namespace shapescope::sources
