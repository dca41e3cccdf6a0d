#pragma once

#include "core/stages/functions.h"

// Types that hold the elements of several datasets, or the states of several turns.

namespace shapescope {

/// The most that is known of both. Throws if they differ in structure, kind or dtype, blaming the two parameters.
ElementType commonType(const ElementType& first, const ElementType& second, const ParameterRef& firstParameter,
                       const ParameterRef& secondParameter);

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
