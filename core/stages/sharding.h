#pragma once

#include "core/trace/tracer.h"

namespace shapescope {

/// The stages after which a run of `stage` can be dealt out to shards, so that those together hold the examples of the
/// whole run, with the same random draws. They lie as near to the sources as that allows.
/// If they may lose a few more examples than that run does, each shard drops the remainder of its own batches.
std::vector<int> shardCuts(const Trace& trace, int stage, bool mayLoseExamples = false);
/// How many elements of `stage` a shard has with those cuts, as Cardinality::expected says it.
Index shardLength(const Trace& trace, int stage, const std::vector<int>& cuts, Shard shard);

} // namespace shapescope
