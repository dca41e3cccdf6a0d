#pragma once

#include "core/inspect/figure.h"

namespace shapescope {

/// What the thumbnails of a Preview add up to.
struct ViewSummary {
    /// How often each value, or each range of numbers, comes.
    struct Histogram {
        enum class Holds { Numbers, Text, OtherTexts, Missing };
        struct Bar {
            Holds holds = Holds::Numbers;
            /// The text itself, "3", "0.5 to 1".
            std::string name;
            /// From `low` up to, but without, `high`.
            double low = 0;
            double high = 0;
            Index count = 0;
        };

        std::vector<Bar> bars;
        /// "0.5 to 12", "3 values"
        std::string extent;

        /// -1 if there is none.
        int barOf(const figure::Cell& cell) const;
    };

    std::map<figure::Flaw, Index> flawCounts;

    std::map<Index, Index> classPixels;
    Index strayPixels = 0;
    Index boxCount = 0;

    /// Of the first text of each example: their lengths, and all their tokens that were kept.
    Histogram lengths;
    Index tokenCount = 0;
    Index unknownCount = 0;
    Index paddingCount = 0;
    /// Texts of which it is known whether they were cut, and texts with no padding.
    Index measuredCount = 0;
    Index unpaddedCount = 0;

    /// One for each of ViewLayout::columns.
    std::vector<Histogram> columns;
    /// Examples that were read when there was no room left to keep them.
    Index leftOutCount = 0;
    /// Of draws: all have the same values.
    bool areAlike = false;
};

} // namespace shapescope
