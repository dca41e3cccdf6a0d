#pragma once

#include "core/ops/numpy/numpy_ops.h"

// What stands between the square brackets of an array, for reading and for assigning alike.

namespace shapescope::numpy {

/// The key of a call of `__getitem__` or `__setitem__`, taken apart as NumPy does.
struct Key {
    Key(Call& call, const StaticShape& shape, const Value& written);

    /// Single positions, slices, new axes and an ellipsis, which pick a view. Whole slices stand in for `positions`.
    Value basic;
    /// Arrays of positions, which pick a copy from that view. A mask gives one for each of its axes.
    std::vector<Symbol> positions;
    /// The axis of the view that each of them indexes.
    std::vector<Index> axes;

    /// Otherwise the axes that the positions pick come first in the result.
    bool arePositionsAdjacent() const { return axes.back() - axes.front() + 1 == std::ssize(axes); }
    /// The shape to which the positions broadcast.
    StaticShape pickedShape() const;
};

/// What the basic part of a key picks from an array.
struct Picked {
    StridedLayout layout;
    StaticShape shape;
};
/// Nothing if the array's shape, or a number in the key, is not known.
std::optional<Picked> pickedBy(Call& call, const Array& array, const Key& key);

/// One vector of positions for each axis.
Values nonzero(Call& call, const Symbol& array);

} // namespace shapescope::numpy
