#pragma once

#include "core/tensor/tensor.h"

#include <array>
#include <bitset>

// What is kept of an image, to judge it and to know it again. Values are in the image's own units.

namespace shapescope::auditing {

struct Exposure {
    float least = 0;
    float most = 0;
    /// Only one pixel in a hundred is brighter.
    float highlight = 0;
    /// How far brightness or colour differ between any two pixels.
    float contrast = 0;
    /// Its curvature over its slope: about 0.7 for a photo, and less the more it is blurred.
    float sharpness = 0;
};

/// On which side of each of 256 planes the coarse frequencies of an image lie. The share of bits in which two sketches
/// differ is their angle over pi, whatever the size, brightness and contrast of the images.
using Sketch = std::array<std::uint64_t, 4>;

struct ImagePrint {
    static constexpr int side = 16;
    static constexpr int cells = side * side;
    static constexpr int colourSide = 4;

    Exposure exposure;
    /// The brightness of a cell is `darkest + step * shades[i]`.
    float darkest = 0;
    float step = 0;
    std::array<std::uint8_t, cells> shades{};
    /// The cells with a pixel at the top of the range, which brightening may have cut off.
    std::bitset<cells> clipped;
    /// Two differences of colour for each coarse cell, less their means, in 127ths of the range.
    std::array<std::int8_t, 2 * colourSide * colourSide> colours{};
    /// As it is, and mirrored.
    std::array<Sketch, 2> sketches{};
};

/// Of finite numbers with the shape [height, width], or with 1, 3 or 4 channels.
ImagePrint printOf(const Tensor& image, bool channelsFirst);

/// The values that stand for black and white among some images. A few odd images do not move them.
struct Levels {
    float black = 0;
    float white = 0;

    static Levels of(const std::vector<const Exposure*>& images);
    float range() const { return white - black; }
    bool isBlank(const Exposure& image) const { return image.contrast <= range() * 0.02F; }
    bool isDark(const Exposure& image) const { return image.highlight <= black + range() * 0.14F; }
};

/// `usual` is the median sharpness of the images around it.
inline bool isBlurred(const Exposure& image, float usual) {
    return image.sharpness < 0.42F * std::min(usual, 0.8F);
}

} // namespace shapescope::auditing
