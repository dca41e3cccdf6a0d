#pragma once

#include "core/ops/image/images.h"
#include "core/ops/image/resample.h"

#include <algorithm>

// Places and weights are worked out in float32, as in TensorFlow: which pixel a place falls on depends on it.

namespace shapescope::image {

/// How the pixels along one side of the result lie over those of the source.
struct Axis {
    using Grid = Resampling::Grid;

    Index from;
    Index to;
    Grid grid;
    float scale = grid == Grid::Corners && to > 1 ? static_cast<float>(from - 1) / static_cast<float>(to - 1)
                                                  : static_cast<float>(from) / static_cast<float>(to);

    float place(Index i) const {
        return grid == Grid::Centres ? (static_cast<float>(i) + 0.5F) * scale - 0.5F : static_cast<float>(i) * scale;
    }
    Index clamped(float position) const { return std::clamp<Index>(static_cast<Index>(position), 0, from - 1); }
};

/// The channels of a pixel are blended four at a time, so rows have room for this many more after their end.
inline constexpr Index pixelLanes = 4;
using PixelLanes [[gnu::vector_size(pixelLanes * sizeof(float))]] = float;

/// Resizes float32 or uint8 images. A `conversion` is applied to one row at a time, and only to those that are read.
void blendLinearly(float* result, const Tensor& images, const Axis& rows, const Axis& columns,
                   const Selection::Conversion& conversion);

} // namespace shapescope::image
