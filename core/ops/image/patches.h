#pragma once

#include "core/trace/definer.h"

namespace shapescope::image {

/// How a window slides over a picture. Each Shape holds a number for the height and one for the width.
struct Sliding {
    Shape window;
    Shape strides;
    /// Between the pixels that the window takes.
    Shape gaps;
    /// TensorFlow's "SAME": zeros surround the picture.
    bool pads = false;

    /// How many places the window has along one side; -1 for an unknown size.
    Index placesAlong(int side, Index size) const;
};

/// From a batch of pictures: [pictures, places down, places across, the values in the window].
Tensor patchesOf(const Tensor& pictures, const Sliding& sliding);

void definePatches(const Definer& define);

} // namespace shapescope::image
