#pragma once

#include "core/base/error.h"
#include "core/tensor/tensor.h"
#include "core/types/static_shape.h"

namespace shapescope {

/// Whom to name and to blame when two shapes do not broadcast.
struct Broadcasting {
    std::string title;
    ParameterRef first = 0;
    ParameterRef second = 1;

    /// Both throw code::BroadcastMismatch.
    StaticShape shape(const StaticShape& x, const StaticShape& y) const;
    Shape shape(const Shape& x, const Shape& y) const;
};

/// The first axis, counted from the end and from 1, on which two known sizes clash; 0 if there is none.
int clashingAxis(const Shape& x, const Shape& y);

/// Combines `count` pairs of items. A step is 1, or 0 to repeat one item. `out` may be one of the inputs.
using PairLoop = void (*)(const char* x, Index xStep, const char* y, Index yStep, char* out, Index count);

/// Fills `result`, to whose shape `x` and `y` broadcast.
void forEachPair(PairLoop loop, const Tensor& x, const Tensor& y, Tensor& result);

} // namespace shapescope
