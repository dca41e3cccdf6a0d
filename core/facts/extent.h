#pragma once

#include "core/facts/facts.h"

namespace shapescope {

/// The least and the greatest number that a value is known to take.
struct Extent {
    double least = 0;
    double most = 0;
    /// All of the data has been seen, so it takes none beyond these.
    bool isWhole = false;
};

/// Of a value in a model: from the array that it is a form of, or else from reading the stage that feeds it.
/// Nothing if none of its numbers is at hand.
std::optional<Extent> extentOf(const Facts& facts, const FlowValue& value);

} // namespace shapescope
