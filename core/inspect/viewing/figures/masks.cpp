#include "core/inspect/viewing/figures/making.h"

#include <algorithm>
#include <cmath>

namespace shapescope::viewing {
namespace {

/// One number for each pixel, row after row.
struct ClassPlane {
    Index height = 0;
    Index width = 0;
    Tensor values;

    float at(Index i) const { return values.data<float>()[i]; }
    /// The pixel has the value of its neighbours to the right and below, two deep.
    bool isFlatAt(Index i) const {
        return i % width + 2 < width && i / width + 2 < height && at(i) == at(i + 1) && at(i) == at(i + 2) &&
               at(i) == at(i + width) && at(i) == at(i + 2 * width + 2);
    }
};

constexpr float noPlane = -INFINITY;

bool isClassNumber(float value) {
    return value == std::floor(value) && std::abs(value) < 1e9F;
}

/// Of planes, one for each class or object: the last that covers the pixel. One that half covers it gives no class.
ClassPlane mergedPlanes(const Tensor& planes, bool areFirst) {
    const Index count = planes.dim(areFirst ? 0 : 2);
    ClassPlane merged{planes.dim(areFirst ? 1 : 0), planes.dim(areFirst ? 2 : 1)};
    const Index pixels = merged.height * merged.width;
    merged.values = filled({pixels}, Tensor::scalar(noPlane));
    for (Index pixel = 0; pixel < pixels; ++pixel) {
        float& own = merged.values.mutableData<float>()[pixel];
        for (Index plane = 0; plane < count && !std::isnan(own); ++plane)
            if (const float value = planes.data<float>()[areFirst ? plane * pixels + pixel : pixel * count + plane])
                own = isClassNumber(value) ? static_cast<float>(plane) : NAN;
    }
    return merged;
}

ClassPlane classPlaneOf(const Tensor& mask, const DisplayImage& image = {}) {
    if (mask.size() == 0 || (mask.rank() != 2 && mask.rank() != 3) || !isPlain(mask.dtype()))
        return {};
    const Tensor values = castTo(mask, DType::Float32);
    if (mask.rank() == 2 || mask.dim(2) == 1)
        return {mask.dim(0), mask.dim(1), values};
    if (mask.dim(0) == 1)
        return {mask.dim(1), mask.dim(2), values};
    const bool fitsLast = mask.dim(0) == image.height && mask.dim(1) == image.width;
    const bool fitsFirst = mask.dim(1) == image.height && mask.dim(2) == image.width;
    return mergedPlanes(values, fitsFirst != fitsLast ? fitsFirst : mask.dim(0) < mask.dim(2));
}

struct LevelUse {
    Index pixels = 0;
    bool isFlat = false;
    std::uint8_t code = figure::Picture::stray;
};

std::map<float, LevelUse> levelsOf(const ClassPlane& plane) {
    std::map<float, LevelUse> levels;
    LevelUse* use = nullptr;
    for (Index i = 0; i < plane.height * plane.width; ++i) {
        if (i == 0 || plane.at(i) != plane.at(i - 1))
            use = isClassNumber(plane.at(i)) ? &levels[plane.at(i)] : nullptr;
        if (use) {
            ++use->pixels;
            use->isFlat = use->isFlat || plane.isFlatAt(i);
        }
    }
    return levels;
}

/// Blending and rounding leave whole numbers that fill no area. A thin class does too, so they count as blends only
/// where they are many, or lie in the wide gaps between classes such as 0 and 255.
bool hasBlends(const std::vector<Index>& known, Index thinLevels) {
    const auto areClose = [](Index a, Index b) { return b - a < 16; };
    return thinLevels >= 12 || (known.size() >= 2 && std::ranges::adjacent_find(known, areClose) == known.end());
}

} // namespace

std::pair<std::set<Index>, double> plateausOf(const Tensor& mask) {
    const ClassPlane plane = classPlaneOf(mask);
    std::pair<std::set<Index>, double> result;
    for (const auto& [value, use] : levelsOf(plane)) {
        if (use.isFlat) {
            result.first.insert(static_cast<Index>(value));
            result.second += static_cast<double>(use.pixels) / static_cast<double>(plane.values.size());
        }
    }
    return result;
}

void addMask(figure::Picture& picture, const Tensor& mask, const ComponentView& view, int longestSide) {
    using figure::Picture;
    const ClassPlane plane = classPlaneOf(mask, picture.image);
    if (plane.values.size() == 0)
        return;
    std::map<float, LevelUse> levels = levelsOf(plane);
    const auto isThin = [&](const auto& level) {
        return !level.second.isFlat && !std::ranges::binary_search(view.levels, static_cast<Index>(level.first));
    };
    const bool isBlended = !view.levels.empty() && hasBlends(view.levels, std::ranges::count_if(levels, isThin));
    for (auto& level : levels) {
        if ((isBlended && isThin(level)) || picture.areas.size() == Picture::uncovered)
            continue;
        level.second.code = static_cast<std::uint8_t>(picture.areas.size());
        picture.areas.push_back({static_cast<Index>(level.first), level.second.pixels});
    }
    const Index longest = std::max(plane.height, plane.width), side = std::min<Index>(longest, longestSide);
    const Index height = std::max<Index>(1, plane.height * side / longest);
    const Index width = std::max<Index>(1, plane.width * side / longest);
    picture.classes = Tensor::zeros(DType::UInt8, {height, width});
    std::uint8_t code = 0;
    for (Index y = 0, i = 0; y < plane.height; ++y) {
        std::uint8_t* row = picture.classes.mutableData<std::uint8_t>() + y * height / plane.height * width;
        for (Index x = 0; x < plane.width; ++x, ++i) {
            if (const float value = plane.at(i); i == 0 || value != plane.at(i - 1))
                code = value == noPlane       ? Picture::uncovered
                       : isClassNumber(value) ? levels[value].code
                                              : Picture::stray;
            picture.strayPixels += code == Picture::stray;
            // However small the picture, no stray value is lost.
            if (std::uint8_t& shown = row[x * width / plane.width]; shown != Picture::stray)
                shown = code;
        }
    }
}

} // namespace shapescope::viewing
