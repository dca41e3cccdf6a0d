#pragma once

#include "core/trace/tracer.h"

namespace shapescope {

/// Why the shards of a run of this stage would not be disjoint parts that together hold the examples of the whole run;
/// nothing if they would.
std::optional<Fault> shardObstacle(const Trace& trace, int stage);

} // namespace shapescope
