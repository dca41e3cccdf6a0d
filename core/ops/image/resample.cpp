#include "core/ops/image/resample.h"

#include "core/base/text.h"
#include "core/base/vectorised.h"
#include "core/ops/array/strided.h"
#include "core/ops/image/bilinear.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

namespace shapescope {
namespace {

using image::Axis;
using image::Layout;
using image::PixelLanes;
using image::pixelLanes;
using enum ResizeMethod;
using Grid = Resampling::Grid;

std::vector<Index> nearestPixels(const Axis& axis) {
    std::vector<Index> pixels(axis.to);
    for (Index i = 0; i < axis.to; ++i) {
        const float place = (static_cast<float>(i) + (axis.grid == Grid::Centres ? 0.5F : 0)) * axis.scale;
        pixels[i] = axis.clamped(axis.grid == Grid::Corners ? std::round(place) : place);
    }
    return pixels;
}

struct Tap {
    Index pixel;
    float weight;
};
using Taps = std::vector<Tap>;

Taps normalised(Taps taps) {
    float sum = 0;
    for (const Tap& tap : taps)
        sum += tap.weight;
    for (Tap& tap : taps)
        tap.weight /= sum;
    return taps;
}

/// Keys's cubic, whose slope at 1 is `a`.
float cubic(float x, float a) {
    return x >= 2 ? 0 : x > 1 ? ((a * x - 5 * a) * x + 8 * a) * x - 4 * a : ((a + 2) * x - (a + 3)) * x * x + 1;
}

Taps bicubicTaps(const Axis& axis, Index i) {
    constexpr float steps = 1024; // TensorFlow reads the weights from a table of this length.
    const float first = std::floor(axis.place(i)), share = std::nearbyint((axis.place(i) - first) * steps) / steps;
    const bool isCentred = axis.grid == Grid::Centres;
    Taps taps;
    for (const float step : {-1.0F, 0.0F, 1.0F, 2.0F})
        if (const Index pixel = axis.clamped(first + step); !isCentred || static_cast<float>(pixel) == first + step)
            taps.push_back({pixel, cubic(std::abs(step - share), isCentred ? -0.5F : -0.75F)});
    return normalised(std::move(taps));
}

Taps areaTaps(const Axis& axis, Index i) {
    const float begin = static_cast<float>(i) * axis.scale, end = static_cast<float>(i + 1) * axis.scale;
    Taps taps;
    for (auto pixel = static_cast<Index>(begin); static_cast<float>(pixel) < end; ++pixel) {
        const auto edge = static_cast<float>(pixel);
        taps.push_back({axis.clamped(edge), (std::min(edge + 1, end) - std::max(edge, begin)) / axis.scale});
    }
    return taps;
}

float radiusOf(ResizeMethod method) {
    return method == Bilinear ? 1 : method == Gaussian ? 1.5F : method == Lanczos3 ? 3 : method == Lanczos5 ? 5 : 2;
}

float filter(ResizeMethod method, float x) {
    const float radius = radiusOf(method), angle = std::numbers::pi_v<float> * x;
    if (x >= radius)
        return 0;
    switch (method) {
    case Bilinear: return 1 - x;
    case Bicubic: return cubic(x, -0.5F);
    case Gaussian: return std::exp(-2 * x * x);
    case MitchellCubic:
        return x >= 1 ? ((-7.0F / 18 * x + 2) * x - 10.0F / 3) * x + 16.0F / 9 : (7.0F / 6 * x - 2) * x * x + 8.0F / 9;
    default: return x <= 1e-3F ? 1 : radius * std::sin(angle) * std::sin(angle / radius) / (angle * angle);
    }
}

Taps filterTaps(const Axis& axis, Index i, const Resampling& resampling) {
    const float scale = 1 / (static_cast<float>(axis.to) / static_cast<float>(axis.from));
    const float spread = resampling.antialias ? std::max(scale, 1.0F) : 1, reach = radiusOf(resampling.method) * spread;
    const float centre = (static_cast<float>(i) + 0.5F) * scale;
    Taps taps;
    for (Index pixel = axis.clamped(std::ceil(centre - reach - 0.5F));
         pixel <= axis.clamped(std::floor(centre + reach - 0.5F)); ++pixel)
        taps.push_back(
            {pixel, filter(resampling.method, std::abs(static_cast<float>(pixel) + 0.5F - centre) * (1 / spread))});
    return normalised(std::move(taps));
}

std::vector<Taps> tapsAlong(const Axis& axis, const Resampling& resampling) {
    std::vector<Taps> all(axis.to);
    for (Index i = 0; i < axis.to; ++i)
        all[i] = resampling.method == Area                               ? areaTaps(axis, i)
                 : resampling.method == Bicubic && !resampling.antialias ? bicubicTaps(axis, i)
                                                                         : filterTaps(axis, i, resampling);
    return all;
}

/// So many rows are brought to their width side by side, so that no sum waits for the one before it.
constexpr Index rowsTogether = 4;

/// The rows lie `outStep` and `inStep` items apart. What spills over into the next pixel is overwritten: by that pixel,
/// or by the turn of its first channels.
void filterColumns(float* out, Index outStep, const float* in, Index inStep, const std::vector<Taps>& columns,
                   Index channels) {
    for (Index first = (channels - 1) / pixelLanes * pixelLanes; first >= 0; first -= pixelLanes) {
        float* next = out + first;
        for (const Taps& taps : columns) {
            PixelLanes sums[rowsTogether] = {}, pixel;
            for (const Tap& tap : taps) {
#pragma GCC unroll 4
                for (Index row = 0; row < rowsTogether; ++row) {
                    std::memcpy(&pixel, in + row * inStep + tap.pixel * channels + first, sizeof pixel);
                    sums[row] += tap.weight * pixel;
                }
            }
#pragma GCC unroll 4
            for (Index row = 0; row < rowsTogether; ++row) {
                pixel = sums[row];
                std::memcpy(next + row * outStep, &pixel, sizeof pixel);
            }
            next += channels;
        }
    }
}

/// Each row of the result is first mixed from rows of the source, and then brought to its width.
template <typename T>
void filterImages(float* out, const T* in, const Layout& from, const std::vector<Taps>& rows,
                  const std::vector<Taps>& columns) {
    const Index length = std::ssize(columns) * from.channels;
    const Index inStep = from.rowSize() + pixelLanes, outStep = length + pixelLanes;
    std::vector<float> mixed(rowsTogether * inStep), finished(rowsTogether * outStep);
    for (Index i = 0; i < from.count; ++i, in += from.imageSize()) {
        for (Index top = 0; top < std::ssize(rows); top += rowsTogether) {
            const Index count = std::min(rowsTogether, std::ssize(rows) - top);
            std::ranges::fill(mixed, 0);
            for (Index row = 0; row < count; ++row) {
                for (const Tap& tap : rows[top + row]) {
                    vectorised([tap, size = from.rowSize(), in, sums = mixed.data() + row * inStep] {
                        for (Index x = 0; x < size; ++x)
                            sums[x] += tap.weight * static_cast<float>(in[tap.pixel * size + x]);
                    });
                }
            }
            filterColumns(finished.data(), outStep, mixed.data(), inStep, columns, from.channels);
            for (Index row = 0; row < count; ++row)
                out = std::copy_n(finished.data() + row * outStep, length, out);
        }
    }
}

} // namespace

ResizeMethod resizeMethodNamed(std::string_view name) {
    const auto* found = std::ranges::find(resizeMethodNames, name);
    if (found == std::end(resizeMethodNames))
        throw Error(code::InvalidArgument, "There is no resize method {}", pythonQuoted(name))
            .helping("The methods are " + joined({std::begin(resizeMethodNames), std::end(resizeMethodNames)}));
    return static_cast<ResizeMethod>(found - resizeMethodNames);
}

Tensor resized(const Tensor& images, Index height, Index width, const Resampling& resampling, const Tensor* destination,
               const Selection::Conversion& conversion) {
    const Layout from(images.shape());
    const Axis rows{from.height, height, resampling.grid}, columns{from.width, width, resampling.grid};
    const int rowAxis = images.rank() - 3;
    // Allocating first refuses an impossible size before any table is made for it.
    Tensor result = placed(destination, DType::Float32, image::withSides(images.shape(), height, width));
    if (resampling.method == Nearest)
        return array::takenAlong(array::takenAlong(images, rowAxis, nearestPixels(rows)), rowAxis + 1,
                                 nearestPixels(columns));
    const bool isLinear = resampling.method == Bilinear && !resampling.antialias;
    if (isLinear && height == from.height && width == from.width)
        return conversion ? conversion(images, &result) : castTo(images, DType::Float32, &result);
    const Tensor source = conversion && !isLinear          ? conversion(images, nullptr)
                          : images.dtype() == DType::UInt8 ? images
                                                           : castTo(images, DType::Float32);
    const auto filterFrom = [&](const auto* items) {
        filterImages(result.mutableData<float>(), items, from, tapsAlong(rows, resampling),
                     tapsAlong(columns, resampling));
    };
    if (isLinear)
        image::blendLinearly(result.mutableData<float>(), source, rows, columns, conversion);
    else if (source.dtype() == DType::UInt8)
        filterFrom(source.data<std::uint8_t>());
    else
        filterFrom(source.data<float>());
    return result;
}

} // namespace shapescope
