#pragma once

#include <span>
#include <string>
#include <vector>

namespace shapescope {

/// A nest of tuples and dicts, without its leaves. Leaves are numbered as TensorFlow flattens them: dict keys sorted.
struct Structure {
    enum class Kind { Leaf, None, Tuple, Dict };

    Kind kind = Kind::Leaf;
    std::vector<Structure> items;
    /// Of a dict, sorted; of a named tuple, its fields; else empty.
    std::vector<std::string> keys;
    /// Of a dict: its positions in the order in which they were written. Empty means sorted.
    std::vector<int> writtenOrder;
    bool integerKeys = false;

    static Structure tuple(std::vector<Structure> items);
    /// Of that many leaves.
    static Structure flatTuple(int count);

    int leafCount() const;
    /// Positions and keys joined by "/", one per leaf; "" for a lone leaf.
    std::vector<std::string> paths() const;
    /// For each leaf, its key in the dict or named tuple that holds it directly; else "".
    std::vector<std::string> leafKeys() const;
    /// "(a, {'x': b})" from the leaves' texts.
    std::string text(std::span<const std::string> leaves) const;
    /// The same nest, in whatever order its dicts were written.
    bool operator==(const Structure& other) const;
};

} // namespace shapescope
