#include "core/audit/image_print.h"

#include "core/base/random.h"
#include "core/base/vectorised.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace shapescope::auditing {
namespace {

/// Larger images are shrunk first, so that blur is judged as a model would meet it.
constexpr int workingSide = 128;
constexpr int frequencies = 8;
constexpr int sketchBits = 256;
constexpr int printSide = ImagePrint::side;

/// One float32 matrix for each channel.
std::vector<cv::Mat> workingPlanes(Tensor image, bool channelsFirst) {
    if (image.dtype() != DType::UInt8)
        image = castTo(image, DType::Float32);
    const int depth = image.dtype() == DType::UInt8 ? CV_8U : CV_32F;
    const auto size = [&](int axis) { return axis < image.rank() ? static_cast<int>(image.dim(axis)) : 1; };
    const auto reduced = [&](cv::Mat pixels) {
        if (const cv::Size most(std::min(pixels.cols, workingSide), std::min(pixels.rows, workingSide));
            most != pixels.size())
            cv::resize(pixels, pixels, most, 0, 0, cv::INTER_AREA);
        if (depth != CV_32F)
            pixels.convertTo(pixels, CV_32F);
        return pixels;
    };
    std::vector<cv::Mat> planes;
    if (!channelsFirst)
        cv::split(reduced({size(0), size(1), CV_MAKETYPE(depth, size(2)), image.mutableData<char>()}), planes);
    for (int channel = 0; channelsFirst && channel < size(0); ++channel)
        planes.push_back(reduced({size(1), size(2), depth, image.row(channel).mutableData<char>()}).clone());
    return planes;
}

std::pair<float, float> extremesOf(const cv::Mat& values) {
    double least = 0, most = 0;
    cv::minMaxIdx(values, &least, &most);
    return {static_cast<float>(least), static_cast<float>(most)};
}

float sharpnessOf(const cv::Mat& luma) {
    double curvature = 0, slope = 0;
    for (int y = 1; y + 1 < luma.rows; ++y) {
        const auto *above = luma.ptr<float>(y - 1), *row = luma.ptr<float>(y), *below = luma.ptr<float>(y + 1);
        for (int x = 1; x + 1 < luma.cols; ++x) {
            const double left = row[x - 1] - row[x], right = row[x + 1] - row[x];
            const double up = above[x] - row[x], down = below[x] - row[x];
            curvature += (left + right) * (left + right) + (up + down) * (up + down);
            slope += (right - left) * (right - left) + (down - up) * (down - up);
        }
    }
    return slope > 0 ? static_cast<float>(std::sqrt(curvature / slope)) : 1;
}

float highlightOf(const cv::Mat& brightest, float least, float most) {
    constexpr int steps = 256;
    const float scale = (steps - 1) / (most - least);
    if (!std::isnormal(scale))
        return most;
    std::array<int, steps> counts{};
    for (const float value : std::span(brightest.ptr<float>(), brightest.total()))
        ++counts[static_cast<int>((value - least) * scale) & (steps - 1)];
    int level = steps - 1;
    for (auto above = static_cast<int>(brightest.total() / 100); level > 0 && above >= counts[level]; --level)
        above -= counts[level];
    return least + static_cast<float>(level) / scale;
}

cv::Mat shrunkTo(const cv::Mat& values, int side) {
    cv::Mat cells;
    cv::resize(values, cells, {side, side}, 0, 0, cv::INTER_AREA);
    return cells;
}

struct SketchBasis {
    float cosines[frequencies][printSide];
    /// Finer frequencies weigh more, since natural images have less of them.
    float planes[frequencies][frequencies][sketchBits];

    SketchBasis() {
        Random random(0);
        for (int v = 0; v < frequencies; ++v) {
            for (int i = 0; i < printSide; ++i)
                cosines[v][i] = static_cast<float>(std::cos(std::numbers::pi * (i + 0.5) * v / printSide) *
                                                   (v == 0 ? std::sqrt(0.5) : 1));
            for (int u = 0; u < frequencies; ++u)
                for (float& weight : planes[v][u])
                    weight = static_cast<float>(random.normal() * std::hypot(u, v));
        }
    }
};

std::array<Sketch, 2> sketchesOf(const std::uint8_t* shades) {
    static const SketchBasis basis;
    return vectorised([shades] {
        // Mirroring turns the sign of the odd horizontal frequencies, and changes nothing else.
        float sums[2][sketchBits] = {};
        for (int v = 0; v < frequencies; ++v) {
            float row[printSide] = {};
            for (int y = 0; y < printSide; ++y)
                for (int x = 0; x < printSide; ++x)
                    row[x] += basis.cosines[v][y] * static_cast<float>(shades[y * printSide + x]);
            for (int u = 0; u < frequencies; ++u) {
                const float amplitude = std::inner_product(row, row + printSide, basis.cosines[u], 0.0F);
                for (int bit = 0; bit < sketchBits; ++bit)
                    sums[u % 2][bit] += amplitude * basis.planes[v][u][bit];
            }
        }
        std::array<Sketch, 2> sketches{};
        for (int bit = 0; bit < sketchBits; ++bit) {
            sketches[0][bit / 64] |= std::uint64_t{sums[0][bit] + sums[1][bit] > 0} << bit % 64;
            sketches[1][bit / 64] |= std::uint64_t{sums[0][bit] - sums[1][bit] > 0} << bit % 64;
        }
        return sketches;
    });
}

void addColours(ImagePrint& print, const std::vector<cv::Mat>& planes, const cv::Mat& luma) {
    Exposure& exposure = print.exposure;
    std::int8_t* next = print.colours.data();
    for (const int channel : {0, 2}) {
        cv::Mat difference;
        cv::subtract(planes[channel], luma, difference);
        const auto [least, most] = extremesOf(difference);
        exposure.contrast = std::max(exposure.contrast, (most - least) / 2);
        const cv::Mat cells = shrunkTo(difference, ImagePrint::colourSide);
        const double mean = cv::mean(cells)[0], range = exposure.most - exposure.least;
        for (const float value : std::span(cells.ptr<float>(), cells.total()))
            *next++ = cv::saturate_cast<std::int8_t>(range > 0 ? (value - mean) / range * 127 : 0);
    }
}

} // namespace

ImagePrint printOf(const Tensor& image, bool channelsFirst) {
    const std::vector<cv::Mat> planes = workingPlanes(image, channelsFirst);
    cv::Mat luma = planes[0].clone(), brightest = planes[0].clone(), darkest = planes[0].clone();
    if (planes.size() >= 3) {
        cv::addWeighted(planes[0], 0.299, planes[1], 0.587, 0, luma);
        cv::scaleAdd(planes[2], 0.114, luma, luma);
        for (const int channel : {1, 2}) {
            cv::max(brightest, planes[channel], brightest);
            cv::min(darkest, planes[channel], darkest);
        }
    }
    if (planes.size() == 4) {
        // A drawing may lie in the alpha channel alone.
        const cv::Mat clearness = (extremesOf(planes[3]).second - planes[3]) / 2;
        luma += clearness;
        brightest += clearness;
    }
    ImagePrint print;
    Exposure& exposure = print.exposure;
    exposure.least = extremesOf(darkest).first;
    exposure.most = extremesOf(brightest).second;
    exposure.highlight = highlightOf(brightest, exposure.least, exposure.most);
    const auto [dimmest, lightest] = extremesOf(luma);
    exposure.contrast = lightest - dimmest;
    exposure.sharpness = sharpnessOf(luma);
    if (planes.size() >= 3)
        addColours(print, planes, luma);

    const cv::Mat cells = shrunkTo(luma, printSide);
    const auto [low, high] = extremesOf(cells);
    print.darkest = low;
    print.step = (high - low) / 255;
    if (!std::isnormal(print.step))
        return print;
    cv::threshold(brightest, brightest, exposure.most - (exposure.most - exposure.least) * 0.02, 1, cv::THRESH_BINARY);
    const cv::Mat clipped = shrunkTo(brightest, printSide);
    for (int i = 0; i < ImagePrint::cells; ++i) {
        print.shades[i] = cv::saturate_cast<std::uint8_t>((cells.ptr<float>()[i] - low) / print.step);
        print.clipped[i] = clipped.ptr<float>()[i] > 0.01F;
    }
    print.sketches = sketchesOf(print.shades.data());
    return print;
}

Levels Levels::of(const std::vector<const Exposure*>& images) {
    std::vector<float> lows, highs;
    for (const Exposure* image : images) {
        if (image->contrast > 0) {
            lows.push_back(image->least);
            highs.push_back(image->most);
        }
    }
    if (lows.empty())
        return {};
    const auto tenth = std::ssize(lows) / 10;
    std::ranges::nth_element(lows, lows.begin() + tenth);
    std::ranges::nth_element(highs, highs.begin() + tenth, std::greater());
    return {lows[tenth], highs[tenth]};
}

} // namespace shapescope::auditing
