#pragma once

#include "core/formats/image.h"

// Image files of every format that Shapescope reads: TensorFlow's four, and WebP and TIFF, which its ops refuse.

namespace shapescope {

struct ImageHeader {
    /// "JPEG"; empty for pixels that are in no file.
    std::string_view format;
    Index height = 0;
    Index width = 0;
    /// 1 to 4, with alpha as the second or the fourth.
    int channels = 0;
    bool isCmyk = false;

    auto operator<=>(const ImageHeader&) const = default; // NOLINT(modernize-use-nullptr): it flags the implicit `< 0`
};

// By the first bytes.
bool isWebP(std::string_view bytes);
bool isTiff(std::string_view bytes);

/// Decodes no pixel. Throws code::NotAnImage.
ImageHeader pictureHeaderOf(std::string_view bytes);
/// uint8 [height, width, 3], or 4 with alpha. Of several frames or pages it is the first. Throws as `decodeImage` does.
Tensor decodePicture(std::string_view bytes, bool withAlpha = false);

} // namespace shapescope
