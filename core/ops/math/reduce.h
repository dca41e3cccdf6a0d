#pragma once

#include "core/trace/call.h"

namespace shapescope {

/// On bools, Min is "all" and Max is "any".
enum class Reducer { Sum, Product, Mean, Max, Min };

/// Reduces the axes whose bits are set. Their sizes become 1.
Tensor reduceAxes(Reducer reducer, const Tensor& x, unsigned axes);
/// Reduces the rows of `x` that share an id into `count` rows. Negative ids are left out; none is `count` or more.
Tensor reduceSegments(Reducer reducer, const Tensor& x, std::span<const Index> ids, Index count);
/// Reduces one axis of a ragged tensor. The result is dense if no ragged axis is left.
Tensor reduceRagged(Reducer reducer, const Tensor& x, int axis);

/// A tensor seen as lanes that run along one of its axes.
struct Lanes {
    Index outer;
    Index length;
    Index step; ///< Between the items of a lane.

    Lanes(const Shape& shape, int axis)
        : outer(shape.count(0, axis)), length(shape[axis]), step(shape.count(axis + 1, shape.rank())) {}
    Index count() const { return outer * step; }
    Index start(Index lane) const { return lane / step * length * step + lane % step; }
};

} // namespace shapescope
