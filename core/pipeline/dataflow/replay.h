#pragma once

#include "core/facts/dataflow.h"
#include "core/pipeline/plan.h"

#include <set>

namespace shapescope {

/// Computes single values of a plan's functions again, for Dataflow::replay.
struct Replay {
    const Plan* plan = nullptr;
    Cancel cancel;
    /// By FlowValue::id.
    std::map<int, Symbol> symbols;
    /// The function of each, if it has one.
    std::map<const FlowFeed*, const Graph*> feeds;
    /// The branches that chance picks. Any element may reach these, which is not so where the data picks.
    std::set<const Graph*> openBranches;

    Dataflow::ValueReplay operator()(const FlowValue& value) const;
};

} // namespace shapescope
