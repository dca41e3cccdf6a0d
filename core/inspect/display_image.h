#pragma once

#include "core/tensor/tensor.h"

#include <limits>
#include <optional>

// Tensors as pixels that a screen can show.

namespace shapescope {

/// How the items of one example lie, if they can be an image.
struct ImageLayout {
    Index height = 0;
    Index width = 0;
    Index channels = 1;
    bool channelsFirst = false;

    static std::optional<ImageLayout> of(const Shape& shape);
    /// The row-major position of one value.
    Index offset(Index y, Index x, Index channel) const {
        return channelsFirst ? (channel * height + y) * width + x : (y * width + x) * channels + channel;
    }
};

/// What was done to values to put them on the screen.
enum class DisplayScaling { None, FromUnit, FromBytes, Stretched, Decoded };

/// Bytes that lie elsewhere, row after row without gaps: grey, RGB or RGBA.
struct Bitmap {
    /// Null where there is no image.
    const std::uint8_t* pixels = nullptr;
    int height = 0;
    int width = 0;
    int channels = 0;

    std::size_t byteSize() const { return static_cast<std::size_t>(height) * width * channels; }
};

struct DisplayImage {
    /// uint8 [height, width, 1, 3 or 4]; of no items where there is no image.
    Tensor pixels;
    DisplayScaling scaling = DisplayScaling::None;
    /// In the tensor that it was made from.
    bool channelsFirst = false;
    /// Before it was reduced.
    Index height = 0;
    Index width = 0;

    explicit operator bool() const { return pixels.size() > 0; }
    /// Valid while `pixels` is.
    Bitmap bitmap() const;
    /// The bytes of a PNG file.
    std::string png() const;
    /// "values from 0 to 1 are scaled for display"; empty if the values are shown as they are.
    std::string remark() const;
};

/// The bytes of a PNG or JPEG file.
bool isEncodedImage(std::string_view bytes);
/// There is none unless the tensor is one image, or the bytes of one. No side exceeds `longestSide`.
DisplayImage displayImage(const Tensor& tensor, int longestSide = std::numeric_limits<int>::max());
/// The first image in an element, which may be a batch.
DisplayImage firstImageIn(const std::vector<Tensor>& components, int longestSide);

} // namespace shapescope
