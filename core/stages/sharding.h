#pragma once

#include "core/trace/tracer.h"

namespace shapescope {

/// The stages after which a run of `stage` can be dealt out to shards, so that those together hold the examples of the
/// whole run, with the same random draws. They lie as near to the sources as that allows.
std::vector<int> shardCuts(const Trace& trace, int stage);

} // namespace shapescope
