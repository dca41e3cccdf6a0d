#pragma once

#include "core/tensor/loops.h"

#include <span>

// Whole tensors made by copying the items of others in a regular pattern.

namespace shapescope::array {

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
