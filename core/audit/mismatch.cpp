#include "core/audit/mismatch.h"

#include <opencv2/core.hpp>

#include <algorithm>
#include <cmath>

namespace shapescope::auditing {
namespace {

using Cells = std::array<float, ImagePrint::cells>;

/// What brings a print's values to a scale of 0 to 255.
float byteScaleOf(const LevelledPrint& image) {
    const Exposure& exposure = image.print->exposure;
    return 255 / std::max(image.levels.range(), exposure.most - exposure.least);
}

Cells cellsOf(const LevelledPrint& image, bool isMirrored) {
    const ImagePrint& print = *image.print;
    const float scale = byteScaleOf(image), start = (print.darkest - image.levels.black) * scale;
    const int flip = isMirrored ? ImagePrint::side - 1 : 0;
    Cells cells;
    for (int i = 0; i < ImagePrint::cells; ++i)
        cells[i] = start + print.step * scale * static_cast<float>(print.shades[i ^ flip]);
    return cells;
}

float colourMismatch(const LevelledPrint& from, const LevelledPrint& to, bool isMirrored, float gain) {
    const auto unitOf = [](const LevelledPrint& image) {
        return (image.print->exposure.most - image.print->exposure.least) / 127 * byteScaleOf(image);
    };
    const float fromUnit = unitOf(from) * gain, toUnit = unitOf(to);
    const std::size_t flip = isMirrored ? ImagePrint::colourSide - 1 : 0, count = to.print->colours.size();
    float squares = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const float error = toUnit * to.print->colours[i] - fromUnit * from.print->colours[i ^ flip];
        squares += error * error;
    }
    return std::sqrt(squares / static_cast<float>(count)) / std::max(1.0F, gain);
}

/// Fits `to` as a gain and an offset of `from`, plus some of its curvature, which is what resampling changes.
Mismatch fittedMismatch(const LevelledPrint& from, const LevelledPrint& to, bool isMirrored) {
    constexpr int side = ImagePrint::side, last = side - 1;
    const Cells source = cellsOf(from, isMirrored), target = cellsOf(to, false);
    Cells curvature;
    cv::Matx33d normal = cv::Matx33d::eye() * 1e-3;
    cv::Vec3d moments;
    float slopes = 0;
    for (int i = 0; i < ImagePrint::cells; ++i) {
        const int x = i % side, y = i / side;
        const float left = source[x > 0 ? i - 1 : i], right = source[x < last ? i + 1 : i];
        const float up = source[y > 0 ? i - side : i], down = source[y < last ? i + side : i];
        curvature[i] = left + right + up + down - 4 * source[i];
        slopes += (right - left) * (right - left) + (down - up) * (down - up);
        const cv::Vec3d terms(source[i], 1, curvature[i]), weighted = terms * (to.print->clipped[i] ? 0.005 : 1.0);
        normal += weighted * terms.t();
        moments += weighted * double{target[i]};
    }
    const cv::Vec3f fit = normal.solve(moments, cv::DECOMP_LU);
    const float cutOff = std::max(0.0F, fit[0] * 255 + fit[1] - 255);
    float squares = 0;
    for (int i = 0; i < ImagePrint::cells; ++i) {
        float error = target[i] - (fit[0] * source[i] + fit[1] + fit[2] * curvature[i]);
        if (error < 0 && to.print->clipped[i])
            error = std::min(0.0F, error + cutOff);
        squares += error * error;
    }
    // Colours fade where one channel is cut off.
    const float clippedShare = std::sqrt(static_cast<float>(to.print->clipped.count()) / ImagePrint::cells);
    // Measured on the fainter of the two, as the slope is.
    return {.brightness = std::sqrt(squares / ImagePrint::cells) / std::max(1.0F, fit[0]),
            .colour = std::max(0.0F, colourMismatch(from, to, isMirrored, fit[0]) - cutOff * clippedShare / 3),
            .slope = std::sqrt(slopes / ImagePrint::cells) / 2 * std::min(1.0F, fit[0]),
            .gain = fit[0]};
}

} // namespace

Mismatch mismatchOf(LevelledPrint first, LevelledPrint second, bool isMirrored) {
    if (first.print->clipped.count() > second.print->clipped.count())
        std::swap(first, second);
    return fittedMismatch(first, second, isMirrored);
}

} // namespace shapescope::auditing
