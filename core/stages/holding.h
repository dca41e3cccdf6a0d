#pragma once

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/types/element_type.h"

namespace shapescope {

/// Gives back `wanted`, the number of elements that a stage holds at once, unless an input of `length` elements is
/// certain to bring more than memory takes.
inline Index checkedHolding(Index wanted, Index length, const char* parameter) {
    constexpr Index limit = 100'000'000;
    if (wanted > limit && (length > limit || length == Cardinality::infinite))
        throw Error(code::LimitExceeded, "This would hold more than {} at once", counted(limit, "element"))
            .blaming(valueOf(parameter));
    return wanted;
}

} // namespace shapescope
