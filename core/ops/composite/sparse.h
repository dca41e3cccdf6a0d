#pragma once

#include "core/base/error.h"
#include "core/tensor/composite.h"

#include <span>
#include <vector>

// Sparse tensors while running.

namespace shapescope::composite {

/// The row-major position of each stored value. Throws if one lies outside the dense shape.
std::vector<Index> positionsOf(const Sparse& sparse, const ParameterRef& parameter);
/// The values at these row-major positions, sorted by them.
Tensor sparseAt(std::span<const Index> positions, const Tensor& values, const Shape& shape);

} // namespace shapescope::composite
