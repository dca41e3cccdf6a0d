#pragma once

#include "core/tensor/tensor.h"

namespace shapescope::image {

struct BoxSampling {
    bool isNearest;
    /// For pixels that lie outside the image.
    float outside;
};

/// Fills `result` from a box of one image, as `crop_and_resize` does. All are float32. The box is top, left, bottom and
/// right, as shares of the image's sides.
void cropBox(Tensor result, const Tensor& image, const Tensor& box, const BoxSampling& sampling);

} // namespace shapescope::image
