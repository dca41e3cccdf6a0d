#pragma once

#include "core/base/error.h"
#include "core/formats/picture.h"

// The decoder of each format, for image.cpp.

namespace shapescope {

Tensor decodeJpeg(std::string_view bytes, const Decoding& decoding);
Tensor decodePng(std::string_view bytes, const Decoding& decoding);
Tensor decodeGif(std::string_view bytes, const Decoding& decoding);
/// With four channels.
Tensor decodeTiff(std::string_view bytes);
ImageHeader tiffHeader(std::string_view bytes);

Error damagedImage(ImageFormat format, std::string_view reason);
/// Refuses a size that no real image has, before memory is spent on it.
Tensor allocatePixels(DType dtype, const Shape& shape);
/// Throws code::LimitExceeded, as `allocatePixels` does.
void refuseHugeImage(const Shape& shape);

} // namespace shapescope
