#pragma once

#include <array>
#include <cmath>

namespace shapescope::image {

template <typename T>
using PixelOf = std::array<T, 3>;
using Pixel = PixelOf<double>;

// Unlike std::min and std::max, these choose between values and not references, which lets loops be vectorised.
template <typename T>
T weaker(T x, T y) {
    return y < x ? y : x;
}
template <typename T>
T stronger(T x, T y) {
    return x < y ? y : x;
}

/// A colour as its place on the colour circle, in sixths, and its weakest and strongest channel.
template <typename T>
struct HuedOf {
    T hue = 0;
    T least = 0;
    T most = 0;

    static HuedOf of(const PixelOf<T>& rgb) {
        const T r = rgb[0], g = rgb[1], b = rgb[2];
        const T least = weaker(weaker(r, g), b), most = stronger(stronger(r, g), b);
        const T lead = r == most ? 0 : g == most ? 2 : 4, slant = r == most ? g - b : g == most ? b - r : r - g;
        const T hue = most > least ? lead + slant / (most - least) : 0;
        return {hue < 0 ? hue + 6 : hue, least, most};
    }
    T saturation() const { return most > 0 ? (most - least) / most : 0; }
    PixelOf<T> rgb() const {
        const auto channel = [&](T share) { return least + (most - least) * weaker<T>(stronger<T>(share, 0), 1); };
        return {channel(std::abs(hue - 3) - 1), channel(2 - std::abs(hue - 2)), channel(2 - std::abs(hue - 4))};
    }
};
using Hued = HuedOf<double>;

} // namespace shapescope::image
