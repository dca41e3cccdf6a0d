#pragma once

#include "core/tensor/tensor.h"

#include <array>
#include <span>

// Copying items in a regular pattern: the kernel of transposing, slicing, tiling, broadcasting and padding.

namespace shapescope::array {

/// How many items lie between neighbours along each axis.
Shape stridesOf(const Shape& shape);

/// Nested loops over a source and a target, outermost first.
class Loops {
public:
    struct Loop {
        Index count = 1;
        Index sourceStep = 0;
        Index targetStep = 0;
    };

    /// Adds a loop inside the others. One that continues the last is merged with it.
    void add(Index count, Index sourceStep, Index targetStep = 0);
    /// Runs them, from these positions.
    void copy(Tensor& target, Index at, const Tensor& source, Index from) const;
    /// The items that they read from `from` on, in order, as `shape`: a view if they lie side by side.
    Tensor read(const Tensor& source, Index from, const Shape& shape);

private:
    std::array<Loop, std::size_t{2} * Shape::maxRank> m_loops;
    int m_depth = 0;
};

/// `order` holds each axis once.
Tensor transposed(const Tensor& tensor, const Shape& order);
/// The tensor's shape broadcasts to `shape`.
Tensor broadcast(const Tensor& tensor, const Shape& shape);
/// `count` positions from `from` on along one axis.
Tensor slicedAlong(const Tensor& tensor, int axis, Index from, Index count);
/// Those positions along one axis, all of them in range.
Tensor takenAlong(const Tensor& tensor, int axis, std::span<const Index> positions);
/// There is at least one part, and they agree in dtype and in the other axes.
Tensor joinedAlong(std::span<const Tensor> parts, int axis);
/// Copies `part` into `target`, which has its rank and room for it from `corner` on.
void paste(Tensor& target, const Shape& corner, const Tensor& part);

/// The row-major positions of the items that are not zero.
std::vector<Index> truePositions(const Tensor& tensor);
/// Row-major positions as an int64 matrix with one row of coordinates for each.
Tensor coordinatesOf(std::span<const Index> positions, const Shape& shape);

} // namespace shapescope::array
