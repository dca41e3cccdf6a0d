#pragma once

#include "core/tensor/tensor.h"

namespace shapescope::composite {

/// The ways in which a vector says how values are cut into rows.
enum class Partition { Splits, Lengths, Starts, Limits, RowIds };

/// `rowCount` is negative unless it is stated. Errors blame parameter 1 for `given`, and 0 for the values.
Tensor splitsFrom(Partition how, const Tensor& given, Index valueCount, Index rowCount);

} // namespace shapescope::composite
