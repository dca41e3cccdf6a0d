#pragma once

#include "core/stages/functions.h"

namespace shapescope {

/// A function of a state and an element, traced until the state's shapes hold what it returns for them.
struct Fold {
    FunctionTrace function;
    /// The new state, or a pair of that and an output.
    Components results;
    ElementType state;
};
Fold tracedFold(Call& call, const std::string& parameter, ElementType state, const ElementType& element,
                bool hasOutput);

} // namespace shapescope
