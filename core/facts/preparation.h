#pragma once

#include "core/facts/facts.h"

// What has been done to the numbers of a value since it was read, apart from augmentation.

namespace shapescope {

struct Interval {
    double least = 0;
    double most = 0;

    double width() const { return most - least; }
    /// A model that has learnt from the one can do little with the other.
    bool differsFrom(const Interval& other) const;
    /// "-1 to 1"
    std::string text() const;
};

struct Preparation {
    /// The earliest form of the value from which on all ops are understood.
    const FlowValue* raw = nullptr;
    /// The ops that have scaled or shifted it since, in order.
    FlowValues scalings;
    /// They are by known constants, and so come to `raw * factor + offset`, averaged over the channels.
    bool isLinear = true;
    double factor = 1;
    double offset = 0;
    /// The first of them that takes the numbers for levels from 0 to 255 after an earlier one has scaled them down.
    const FlowValue* second = nullptr;
    /// It reversed the order of the channels; null if they are as in `raw`.
    const FlowValue* reversal = nullptr;
    /// Of pixels: what black and white have become.
    std::optional<Interval> pixels;

    /// The script makes the numbers up.
    bool isMadeUp() const;
};

Preparation preparationOf(const Facts& facts, const FlowValue& value);

} // namespace shapescope
