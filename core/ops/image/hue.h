#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace shapescope::image {

using Pixel = std::array<double, 3>;

/// A colour as its place on the colour circle, in sixths, and its weakest and strongest channel.
struct Hued {
    double hue = 0;
    double least = 0;
    double most = 0;

    static Hued of(const Pixel& rgb) {
        const double r = rgb[0], g = rgb[1], b = rgb[2];
        const double least = std::min(std::min(r, g), b), most = std::max(std::max(r, g), b);
        const double lead = r == most ? 0 : g == most ? 2 : 4, slant = r == most ? g - b : g == most ? b - r : r - g;
        const double hue = most > least ? lead + slant / (most - least) : 0;
        return {hue < 0 ? hue + 6 : hue, least, most};
    }
    double saturation() const { return most > 0 ? (most - least) / most : 0; }
    Pixel rgb() const {
        const auto channel = [&](double share) { return least + (most - least) * std::clamp(share, 0.0, 1.0); };
        return {channel(std::abs(hue - 3) - 1), channel(2 - std::abs(hue - 2)), channel(2 - std::abs(hue - 4))};
    }
};

} // namespace shapescope::image
