#pragma once

#include "core/ops/version1/feeds.h"

#include <set>

namespace shapescope::version1 {

/// What a run computes.
struct Demand {
    std::set<int> slots;
    /// The slots of the placeholders among them that are not fed.
    std::vector<int> unfed;
    bool readsVariables = false;
};
Demand demandOf(Tracer& tracer, const std::vector<Symbol>& fetches, const Feeds& feeds);

/// Traces the calls that a run needs again, on the shapes that it is fed. Gives the types of `fetches`, or throws the
/// Fault of the call that fails.
std::vector<TensorType> replayed(Call& call, const std::vector<Symbol>& fetches, const Feeds& feeds,
                                 const Demand& demand);

} // namespace shapescope::version1
