#pragma once

#include "core/trace/call.h"

#include <map>

namespace shapescope::version1 {

/// An entry of a feed_dict.
struct Feed {
    Symbol target;
    Value given;
    /// The target's type, with the sizes that the data has.
    TensorType type;
    /// All of the data's sizes are known.
    bool isKnown = false;
};

struct Feeds {
    /// By the slot of the tensor that each replaces.
    std::map<int, Feed> entries;
    /// Nothing else is fed.
    bool areAll = true;
};

/// Reads the parameter `feed_dict`, and throws if some data does not fit its tensor.
Feeds feedsOf(Call& call);
/// In the target's dtype. Nothing if they are not at hand, or if there are more than `most`.
std::optional<Tensor> valuesOf(const Feed& feed, Index most);

} // namespace shapescope::version1
