#pragma once

#include "core/graph/graph.h"

namespace shapescope {

/// A value that the graph of a script's top level computes when a run needs it.
struct PendingValue {
    std::weak_ptr<Graph> graph;
    int slot = -1;
};

/// How a lookup turned words into numbers. It holds no symbol of a function, for types hold it, and functions them.
struct Numbering {
    /// A vector of strings.
    Symbol words;
    /// The number of each. Without it, they count from `first`.
    Symbol numbers;
    Index first = 0;
    /// Words that are not among them get numbers in [firstUnknown, endUnknown).
    Index firstUnknown = 0;
    Index endUnknown = 0;
    /// 0 stands for no word.
    bool hasMask = false;
    /// Where the words that were looked up lie, if that was in a function.
    std::weak_ptr<Graph> graph;
    int slot = -1;
    /// In place of `words` and `numbers`, if they come from more data than tracing reads, as those of `adapt` do.
    PendingValue pendingWords;
    PendingValue pendingNumbers;
};

/// Gives `numbers`, which looking up `keys` has just made, a meaning that says so, if the keys are words.
Symbol numbered(const Symbol& numbers, const Symbol& keys, Numbering numbering);

} // namespace shapescope
