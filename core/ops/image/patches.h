#pragma once

#include "core/trace/definer.h"

namespace shapescope::image {

/// How a window slides over an image. Each Shape holds a number for the height and one for the width.
struct Sliding {
    Shape window;
    Shape strides;
    /// Between the pixels that the window takes.
    Shape gaps;
    /// TensorFlow's "SAME": zeros surround the image.
    bool pads = false;

    /// How many places the window has along one side; -1 for an unknown size.
    Index placesAlong(int side, Index size) const;
    /// The pixel at which it starts in its first place; negative in the padding.
    Index startAlong(int side, Index size) const;
};

/// From a batch of images: [images, places down, places across, the values in the window].
Tensor patchesOf(const Tensor& images, const Sliding& sliding);

void definePatches(const Definer& define);

} // namespace shapescope::image
