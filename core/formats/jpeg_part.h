#pragma once

#include "core/formats/image.h"

// Decoding a JPEG in two steps, so that the part to decode can depend on its size. `decoding` has no window, and does
// not ask for 4 channels. Both throw as decodeImage does.

namespace shapescope {

/// What decodeImage would give, with the pixels left unset.
Tensor blankJpeg(std::string_view bytes, const Decoding& decoding);
/// Gives at least the pixels in a box of that image their values. The box is top, left, height and width.
void fillJpeg(std::string_view bytes, const Decoding& decoding, const std::array<Index, 4>& box, Tensor& image);

} // namespace shapescope
