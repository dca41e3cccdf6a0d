#pragma once

#include "core/tensor/selection.h"

#include <optional>
#include <string_view>

namespace shapescope {

/// The first four are in the order of TensorFlow 1's numbers.
enum class ResizeMethod { Bilinear, Nearest, Bicubic, Area, Lanczos3, Lanczos5, Gaussian, MitchellCubic };

/// As tf.image.resize names them.
inline constexpr std::string_view resizeMethodNames[] = {"bilinear", "nearest",  "bicubic",  "area",
                                                         "lanczos3", "lanczos5", "gaussian", "mitchellcubic"};
/// Throws code::InvalidArgument.
ResizeMethod resizeMethodNamed(std::string_view name);

struct Resampling {
    /// Which places of the two images are the same.
    enum class Grid {
        Centres, ///< The outer edges, as in TensorFlow 2.
        Origin,  ///< The first pixels, as in TensorFlow 1.
        Corners  ///< The first and the last pixels: align_corners.
    };

    ResizeMethod method = ResizeMethod::Bilinear;
    bool antialias = false;
    Grid grid = Grid::Centres;
};

/// One image or a batch, not empty, at a positive size. Unless the method is Nearest, it is float32 and is
/// written into `destination` if that fits, and bytes are first turned into floats by `conversion`, if there is one.
Tensor resized(const Tensor& images, Index height, Index width, const Resampling& resampling = {},
               const Tensor* destination = nullptr, const Selection::Conversion& conversion = {});

} // namespace shapescope
