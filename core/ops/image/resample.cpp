#include "core/ops/image/resample.h"

#include "core/base/text.h"
#include "core/base/vectorised.h"
#include "core/ops/array/strided.h"
#include "core/ops/image/images.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

// Places and weights are worked out in float32, as in TensorFlow: which pixel a place falls on depends on it.

namespace shapescope {
namespace {

using image::Layout;
using enum ResizeMethod;
using Grid = Resampling::Grid;

/// How the pixels along one side of the result lie over those of the source.
struct Axis {
    Index from;
    Index to;
    Grid grid;
    float scale = grid == Grid::Corners && to > 1 ? static_cast<float>(from - 1) / static_cast<float>(to - 1)
                                                  : static_cast<float>(from) / static_cast<float>(to);

    float place(Index i) const {
        return grid == Grid::Centres ? (static_cast<float>(i) + 0.5F) * scale - 0.5F : static_cast<float>(i) * scale;
    }
    Index clamped(float position) const { return std::clamp<Index>(static_cast<Index>(position), 0, from - 1); }
};

std::vector<Index> nearestPixels(const Axis& axis) {
    std::vector<Index> pixels(axis.to);
    for (Index i = 0; i < axis.to; ++i) {
        const float place = (static_cast<float>(i) + (axis.grid == Grid::Centres ? 0.5F : 0)) * axis.scale;
        pixels[i] = axis.clamped(axis.grid == Grid::Corners ? std::round(place) : place);
    }
    return pixels;
}

/// Where the two pixels around a place start, among items that are `step` apart from one pixel to the next.
struct Blend {
    std::int32_t lower;
    std::int32_t upper;
    float share;

    static Blend of(const Axis& axis, Index i, Index step) {
        const float place = axis.place(i);
        return {static_cast<std::int32_t>(axis.clamped(std::floor(place)) * step),
                static_cast<std::int32_t>(axis.clamped(std::ceil(place)) * step), place - std::floor(place)};
    }
};

/// The channels of a pixel are blended four at a time, so rows have room for this many more after their end.
constexpr Index lanes = 4;
using Lanes [[gnu::vector_size(lanes * sizeof(float))]] = float;

/// What spills over into the next pixel is overwritten: by that pixel, or by the turn of its first channels.
void blendColumns(float* out, const float* row, std::span<const Blend> columns, Index channels) {
    for (Index first = (channels - 1) / lanes * lanes; first >= 0; first -= lanes) {
        float* next = out + first;
        const float* items = row + first;
#pragma GCC unroll 4
        for (const Blend& blend : columns) {
            Lanes left, right;
            std::memcpy(&left, items + blend.lower, sizeof left);
            std::memcpy(&right, items + blend.upper, sizeof right);
            left += (right - left) * blend.share;
            std::memcpy(next, &left, sizeof left);
            next += channels;
        }
    }
}

template <typename T>
void blendLinearly(float* result, const T* in, const Layout& from, const Axis& rows, const Axis& columns) {
    const Index length = columns.to * from.channels, rowSize = from.rowSize();
    // Two neighbouring rows are needed at a time, so even rows are kept in one buffer and odd ones in the other.
    Tensor buffers = Tensor::zeros(DType::Float32, {2 * (length + lanes) + rowSize + lanes});
    std::vector<Blend> blends(columns.to);
    vectorised([=, across = std::span(blends), memory = buffers.mutableData<float>()] {
        for (Index x = 0; x < columns.to; ++x)
            across[x] = Blend::of(columns, x, from.channels);
        float *source = memory + 2 * (length + lanes), *out = result;
        std::array<Index, 2> held{-1, -1};
        const auto blended = [&](Index row) {
            float* buffer = memory + row % 2 * (length + lanes);
            if (std::exchange(held[row % 2], row) != row) {
                std::copy_n(in + row * rowSize, rowSize, source);
                blendColumns(buffer, source, across, from.channels);
            }
            return buffer;
        };
        for (Index i = 0; i < from.count; ++i) {
            for (Index y = 0; y < rows.to; ++y, out += length) {
                const Blend down = Blend::of(rows, y, 1);
                const float *top = blended(i * from.height + down.lower),
                            *bottom = blended(i * from.height + down.upper);
                for (Index x = 0; x < length; ++x)
                    out[x] = top[x] + (bottom[x] - top[x]) * down.share;
            }
        }
    });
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

/// It spills over as `blendColumns` does.
void filterColumns(float* out, const float* row, const std::vector<Taps>& columns, Index channels) {
    for (Index first = (channels - 1) / lanes * lanes; first >= 0; first -= lanes) {
        float* next = out + first;
        for (const Taps& taps : columns) {
            Lanes sum{}, pixel;
            for (const Tap& tap : taps) {
                std::memcpy(&pixel, row + tap.pixel * channels + first, sizeof pixel);
                sum += tap.weight * pixel;
            }
            std::memcpy(next, &sum, sizeof sum);
            next += channels;
        }
    }
}

/// Each row of the result is first mixed from rows of the source, and then brought to its width.
template <typename T>
void filterImages(float* out, const T* in, const Layout& from, const std::vector<Taps>& rows,
                  const std::vector<Taps>& columns) {
    const Index length = std::ssize(columns) * from.channels;
    std::vector<float> mixed(from.rowSize() + lanes), finished(length + lanes);
    for (Index i = 0; i < from.count; ++i, in += from.imageSize()) {
        for (const Taps& taps : rows) {
            std::ranges::fill(mixed, 0);
            for (const Tap& tap : taps) {
                vectorised([tap, size = from.rowSize(), in, sums = mixed.data()] {
                    for (Index x = 0; x < size; ++x)
                        sums[x] += tap.weight * static_cast<float>(in[tap.pixel * size + x]);
                });
            }
            filterColumns(finished.data(), mixed.data(), columns, from.channels);
            out = std::copy_n(finished.data(), length, out);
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

Tensor resized(const Tensor& images, Index height, Index width, const Resampling& resampling,
               const Tensor* destination) {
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
        return castTo(images, DType::Float32, destination);
    const auto fill = [&](const auto* items) {
        if (isLinear)
            blendLinearly(result.mutableData<float>(), items, from, rows, columns);
        else
            filterImages(result.mutableData<float>(), items, from, tapsAlong(rows, resampling),
                         tapsAlong(columns, resampling));
    };
    if (images.dtype() == DType::UInt8)
        fill(images.data<std::uint8_t>());
    else
        fill(castTo(images, DType::Float32).data<float>());
    return result;
}

} // namespace shapescope
