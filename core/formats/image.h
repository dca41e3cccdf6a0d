#pragma once

#include "core/tensor/tensor.h"

#include <optional>
#include <string>
#include <string_view>

// Image files, decoded to the very pixels that TensorFlow gives.

namespace shapescope {

enum class ImageFormat { Jpeg, Png, Gif, Bmp };

/// "JPEG"
std::string_view nameOf(ImageFormat format);
/// By the first bytes.
std::optional<ImageFormat> imageFormatOf(std::string_view bytes);

struct Decoding {
    /// 1 to 4, or 0 for those of the file.
    int channels = 0;
    /// A PNG gives uint16.
    bool sixteenBits = false;
    /// A GIF gives all its frames, along a first axis.
    bool allFrames = false;
    // For JPEG.
    int shrinkBy = 1;
    bool smoothsColours = true;
    bool isAccurate = false;
    bool allowsTruncation = false;
    /// The top, left, height and width of the only part to decode. Throws code::CropTooLarge if it does not fit.
    std::optional<std::array<Index, 4>> window;
};

/// uint8 [height, width, channels]. Throws code::NotAnImage, or code::InvalidArgument for channels that the format
/// cannot give.
Tensor decodeImage(std::string_view bytes, const Decoding& decoding = {});
/// [height, width, channels], from the header alone.
Shape jpegShape(std::string_view bytes);

struct JpegEncoding {
    int quality = 95;
    bool isProgressive = false;
    bool isOptimised = false;
    bool halvesColours = true;
};

/// From uint8 [height, width, 1 or 3] that is not empty.
std::string encodeJpeg(const Tensor& image, const JpegEncoding& encoding = {});
/// From uint8 or uint16 [height, width, 1 to 4] that is not empty. `compression` is zlib's level.
std::string encodePng(const Tensor& image, int compression = -1);

} // namespace shapescope
