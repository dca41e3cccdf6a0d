#include "core/ops/keras/image_changes.h"
#include "core/ops/math/reduce.h"

#include <cmath>
#include <numeric>

// The changes that spread an image's levels out.

namespace shapescope::keras {
namespace {

using LevelTable = std::array<float, 256>;

/// What each level becomes in a tile with these counts, of which none may exceed `limit`.
LevelTable spreadLevels(LevelTable counts, float pixels, float limit) {
    float excess = 0;
    for (float& count : counts) {
        excess += std::max(count - limit, 0.0F);
        count = std::min(count, limit);
    }
    float sum = 0;
    for (float& count : counts)
        count = sum += count + excess / 256;
    const float least = counts[0], rest = pixels == least ? 1 : pixels - least;
    for (float& count : counts)
        count = std::clamp((count - least) * 255 / rest, 0.0F, 255.0F);
    return counts;
}

/// The two tiles whose centres lie around a pixel, and the weight of the second.
struct TilePair {
    Index first;
    Index second;
    float weight;

    TilePair(Index at, Index side, Index tiles) {
        const float place = static_cast<float>(at) / static_cast<float>(side) - 0.5F;
        const auto before = static_cast<Index>(std::floor(place));
        first = std::max<Index>(before, 0);
        second = std::min(before + 1, tiles - 1);
        weight = place - static_cast<float>(before);
    }
};

} // namespace

Tensor autoContrast(const Tensor& images, Range limits) {
    Draws none(0, 0);
    return eachImage([limits](float* out, const Tensor& in, Draws&) {
        const Tensor least = reduceAxes(Reducer::Min, in, 0b011), most = reduceAxes(Reducer::Max, in, 0b011);
        for (Index i = 0; i < in.size(); ++i) {
            const float value = in.data<float>()[i], low = least.data<float>()[i % in.dim(2)],
                        high = most.data<float>()[i % in.dim(2)];
            out[i] = high > low ? limits.fromLevel((value - low) / (high - low) * 255) : value;
        }
    })(images, none);
}

Tensor equalized(const Tensor& images, Range limits, Index bins) {
    Tensor result = Tensor::allocate(DType::Float32, images.shape());
    const Index channels = images.shape().back();
    const auto last = static_cast<float>(bins - 1);
    const auto binOf = [&](float place) { return static_cast<Index>(place > 0 ? std::min(place, last) : 0); };
    for (Index channel = 0; channel < channels; ++channel) {
        std::vector<Index> counts(bins);
        for (Index i = channel; i < images.size(); i += channels)
            ++counts[binOf(limits.levelOf(images.data<float>()[i]) * last / 255)];
        std::partial_sum(counts.begin(), counts.end(), counts.begin());
        const auto firstUsed = std::ranges::upper_bound(counts, 0);
        const Index least = firstUsed == counts.end() ? 0 : *firstUsed, rest = counts.back() - least;
        for (Index i = channel; i < images.size(); i += channels) {
            const float value = images.data<float>()[i];
            const Index below = std::max<Index>(0, counts[binOf(limits.levelOf(value) / 255 * last)] - least);
            result.mutableData<float>()[i] =
                rest == 0
                    ? value
                    : limits.fromLevel(std::nearbyint(static_cast<float>(below * 255) / static_cast<float>(rest)));
        }
    }
    return result;
}

Tensor equalizedInTiles(const Tensor& images, Range limits, double clipLimit, Index rows, Index columns) {
    const image::Layout layout(images.shape());
    const Index height = (layout.height + rows - 1) / rows, width = (layout.width + columns - 1) / columns;
    const auto pixels = static_cast<float>(height * width);
    const float limit = clipLimit > 0 ? static_cast<float>(clipLimit) * pixels / 256 : pixels;
    Draws none(0, 0);
    return eachImage([&](float* out, const Tensor& in, Draws&) {
        // The last tiles are filled up with the image's mirror.
        const auto levelAt = [&](Index row, Index column, Index channel) {
            const auto folded = [](Index at, Index size) {
                return std::min(at % (2 * size), 2 * size - 1 - at % (2 * size));
            };
            const Index pixel = folded(row, layout.height) * layout.width + folded(column, layout.width);
            return limits.wholeLevelOf(in.data<float>()[pixel * layout.channels + channel]);
        };
        for (Index channel = 0; channel < layout.channels; ++channel) {
            std::vector<LevelTable> tables(rows * columns);
            for (Index row = 0; row < rows * height; ++row)
                for (Index column = 0; column < columns * width; ++column)
                    ++tables[row / height * columns + column / width][levelAt(row, column, channel)];
            for (LevelTable& table : tables)
                table = spreadLevels(table, pixels, limit);
            for (Index pixel = 0; pixel < layout.height * layout.width; ++pixel) {
                const Index row = pixel / layout.width, column = pixel % layout.width;
                const TilePair down(row, height, rows), across(column, width, columns);
                const auto along = [&, level = levelAt(row, column, channel)](Index tileRow) {
                    return std::lerp(tables[tileRow * columns + across.first][level],
                                     tables[tileRow * columns + across.second][level], across.weight);
                };
                out[pixel * layout.channels + channel] =
                    limits.fromLevel(std::lerp(along(down.first), along(down.second), down.weight));
            }
        }
    })(images, none);
}

} // namespace shapescope::keras
