#pragma once

#include "core/ops/image/patches.h"

namespace shapescope::image {

/// `filters` are [height, width, the channels of `images`, made]. Depthwise, each channel makes so many of its own.
/// The sums are taken in doubles.
Tensor convolved(const Tensor& images, const Tensor& filters, const Sliding& sliding, bool isDepthwise);

} // namespace shapescope::image
