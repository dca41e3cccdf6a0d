#include "core/facts/boxes.h"

#include <algorithm>
#include <cmath>

namespace shapescope {
namespace {

constexpr std::size_t mostBoxesOfImage = 16;

/// How much the pixels just inside a box's edges differ from those just outside, from 0 to 1.
double contrastAt(const Tensor& pixels, const BoxEdges& box) {
    constexpr int points = 12;
    constexpr double reach = 0.12;
    if (pixels.size() == 0 || !std::isfinite(box.left + box.top + box.right + box.bottom))
        return 0;
    const auto pixelAt = [&](double across, double down) -> const std::uint8_t* {
        const double x = std::lerp(box.left, box.right, across), y = std::lerp(box.top, box.bottom, down);
        if (x < 0 || x >= 1 || y < 0 || y >= 1)
            return nullptr;
        const auto at = [&](double share, int axis) { return static_cast<Index>(share * pixels.dim(axis)); };
        return pixels.data<std::uint8_t>() + (at(y, 0) * pixels.dim(1) + at(x, 1)) * pixels.dim(2);
    };
    double sum = 0;
    for (int side = 0; side < 4; ++side) {
        const double edge = side % 2, inwards = side % 2 == 0 ? reach : -reach;
        std::array<double, 4> difference{};
        for (int point = 0; point < points; ++point) {
            const double along = (point + 0.5) / points;
            const std::uint8_t* in = side < 2 ? pixelAt(edge + inwards, along) : pixelAt(along, edge + inwards);
            const std::uint8_t* out = side < 2 ? pixelAt(edge - inwards, along) : pixelAt(along, edge - inwards);
            for (Index channel = 0; in && out && channel < pixels.dim(2); ++channel)
                difference[channel] += in[channel] - out[channel];
        }
        for (const double one : difference)
            sum += std::abs(one);
    }
    return sum / static_cast<double>(4 * points * 255 * pixels.dim(2));
}

/// Means over all boxes.
struct BoxFit {
    BoxConvention convention;
    double hasArea = 0;
    double isInside = 0;
    double contrast = 0;
    double score = 0;
};

BoxFit boxFitOf(const BoxConvention& convention, std::span<const BoxSample> samples, Index count) {
    BoxFit fit{convention};
    const double weight = 1 / static_cast<double>(std::max<Index>(count, 1));
    for (const BoxSample& sample : samples) {
        for (std::size_t i = 0; i < std::min(sample.boxes.size(), mostBoxesOfImage); ++i) {
            const BoxEdges edges = edgesOf(sample.boxes[i], convention, sample.height, sample.width);
            fit.hasArea += edges.isEmpty() ? 0 : weight;
            fit.isInside += edges.isOutside() ? 0 : weight;
            fit.contrast += weight * contrastAt(sample.pixels, edges);
        }
    }
    return fit;
}

} // namespace

bool BoxEdges::isOutside() const {
    constexpr double slack = 0.02;
    return std::min({left, top, right, bottom}) < -slack || std::max({left, top, right, bottom}) > 1 + slack;
}

BoxEdges edgesOf(const BoxNumbers& numbers, const BoxConvention& convention, Index height, Index width) {
    const auto along = [&](int first, Index size) {
        const double unit = convention.inFractions ? 1 : static_cast<double>(size);
        const double a = numbers[first] / unit, b = numbers[first + 2] / unit;
        return convention.form == BoxConvention::Form::Corners         ? std::pair(a, b)
               : convention.form == BoxConvention::Form::CornerAndSize ? std::pair(a, a + b)
                                                                       : std::pair(a - b / 2, a + b / 2);
    };
    const auto [left, right] = along(convention.yFirst, width);
    const auto [top, bottom] = along(!convention.yFirst, height);
    return {left, top, right, bottom};
}

bool isBoxPadding(const BoxNumbers& numbers) {
    const auto [a, b, c, d] = numbers;
    return (a == c && b == d && std::min(a, b) <= 0) || (c == d && c <= 0 && (a == c || b == c)) ||
           std::ranges::all_of(numbers, [](double number) { return std::isnan(number); });
}

std::vector<BoxNumbers> boxRowsOf(const Tensor& boxes, bool hasClassFirst, Index most) {
    const Index width = boxes.rank() > 0 ? boxes.shape().back() : 0;
    std::vector<BoxNumbers> rows(width >= 4 ? std::min(boxes.size() / width, most) : 0);
    for (Index row = 0; row < std::ssize(rows); ++row)
        for (int k = 0; k < 4; ++k)
            rows[row][k] = boxes.realAt(row * width + k + (hasClassFirst && width > 4));
    return rows;
}

bool startsWithClass(std::span<const Tensor> boxes) {
    const auto isWhole = [&](Index column) {
        return std::ranges::all_of(boxes, [&](const Tensor& part) {
            for (Index i = column; part.rank() > 0 && part.shape().back() == 5 && i < part.size(); i += 5)
                if (part.realAt(i) != std::floor(part.realAt(i)))
                    return false;
            return true;
        });
    };
    return isWhole(0) && !isWhole(4);
}

bool areFractions(std::span<const BoxSample> samples) {
    Index count = 0;
    Index small = 0;
    for (const BoxSample& sample : samples) {
        for (const BoxNumbers& box : sample.boxes) {
            ++count;
            small += std::ranges::all_of(box, [](double number) { return std::abs(number) <= 1.5; });
        }
    }
    return 2 * small > count;
}

BoxGuess guessBoxConvention(std::span<const BoxSample> samples) {
    using enum BoxConvention::Form;
    const bool inFractions = areFractions(samples);
    const bool usuallyYFirst = inFractions && !(!samples.empty() && samples[0].channelsFirst);
    Index count = 0;
    for (const BoxSample& sample : samples)
        count += static_cast<Index>(std::min(sample.boxes.size(), mostBoxesOfImage));
    std::vector<BoxFit> fits;
    for (const auto form : {Corners, CornerAndSize, CentreAndSize})
        for (const bool yFirst : {false, true})
            fits.push_back(boxFitOf({form, yFirst, inFractions}, samples, count));
    // The pixels count for less where there are few boxes, or where none stands out.
    const double strongest = std::max(0.04, std::ranges::max(fits, {}, &BoxFit::contrast).contrast);
    const double trust = 1.5 * std::min(1.0, static_cast<double>(count) / 16);
    for (BoxFit& fit : fits) {
        const bool isCorners = fit.convention.form == Corners;
        const bool hasUsualOrder = fit.convention.yFirst == (isCorners && usuallyYFirst);
        // Sizes are positive under any reading, so only corners can show by their order that they are corners.
        fit.score = fit.hasArea + 0.5 * fit.isInside + trust * fit.contrast / strongest +
                    (isCorners ? (fit.hasArea > 0.97 ? 0.45 : 0.2) : 0) + (hasUsualOrder ? 0.2 : 0);
    }
    std::ranges::stable_sort(fits, std::greater(), &BoxFit::score);
    return {fits[0].convention, count >= 8 && fits[0].score - fits[1].score > 0.45, fits[0].contrast};
}

BoxGuess guessKeypointConvention(std::span<const BoxSample> samples) {
    const BoxConvention xFirst{BoxConvention::Form::CornerAndSize, false, areFractions(samples)};
    const BoxConvention yFirst{xFirst.form, true, xFirst.inFractions};
    Index lead = 0;
    Index count = 0;
    for (const BoxSample& sample : samples) {
        for (const BoxNumbers& point : sample.boxes) {
            lead += edgesOf(point, xFirst, sample.height, sample.width).isOutside() -
                    edgesOf(point, yFirst, sample.height, sample.width).isOutside();
            ++count;
        }
    }
    const bool isClear = 10 * std::abs(lead) > count;
    return {{.yFirst = isClear && lead > 0, .inFractions = xFirst.inFractions}, isClear};
}

} // namespace shapescope
