#include "core/ops/image/box_crops.h"

#include "core/base/vectorised.h"

#include <cmath>

namespace shapescope::image {
namespace {

/// The two pixels around a place along one side. With the nearest pixel, that is the lower.
struct Between {
    bool isInside = false;
    Index lower = 0;
    Index upper = 0;
    float share = 0;
};

/// Of `count` pixels between two edges, which are shares of `size`.
std::vector<Between> placesBetween(float begin, float end, Index count, Index size, bool isNearest) {
    const auto last = static_cast<float>(size - 1);
    const float step = (end - begin) * last / static_cast<float>(count - 1);
    std::vector<Between> places(count);
    for (Index i = 0; i < count; ++i) {
        const float at = count == 1 ? 0.5F * (begin + end) * last : begin * last + static_cast<float>(i) * step;
        if (at >= 0 && at <= last)
            places[i] = {true, static_cast<Index>(isNearest ? std::round(at) : at), static_cast<Index>(std::ceil(at)),
                         at - std::floor(at)};
    }
    return places;
}

void sampleRow(float* out, const float* row, const std::vector<Between>& columns, Index channels, bool isNearest) {
    for (Index channel = 0; channel < channels; ++channel) {
        float* next = out + channel;
        for (const Between& x : columns) {
            const float left = row[x.lower * channels + channel], right = row[x.upper * channels + channel];
            *next = isNearest ? left : left + (right - left) * x.share;
            next += channels;
        }
    }
}

} // namespace

void cropBox(Tensor result, const Tensor& image, const Tensor& box, const BoxSampling& sampling) {
    const auto* edges = box.data<float>();
    const Index channels = image.dim(2), length = result.dim(1) * channels;
    const std::vector<Between> columns =
        placesBetween(edges[1], edges[3], result.dim(1), image.dim(1), sampling.isNearest);
    std::vector<Index> outerColumns;
    for (Index x = 0; x < std::ssize(columns); ++x)
        if (!columns[x].isInside)
            outerColumns.push_back(x);
    // Even rows are kept in one half, and odd ones in the other.
    std::vector<float> buffers(2 * length);
    std::array<Index, 2> held{-1, -1};
    const auto sampled = [&](Index row) {
        float* buffer = buffers.data() + row % 2 * length;
        if (std::exchange(held[row % 2], row) != row)
            sampleRow(buffer, image.row(row).data<float>(), columns, channels, sampling.isNearest);
        return buffer;
    };
    auto* out = result.mutableData<float>();
    for (const Between& y : placesBetween(edges[0], edges[2], result.dim(0), image.dim(0), sampling.isNearest)) {
        if (!y.isInside) {
            std::fill_n(out, length, sampling.outside);
        } else if (sampling.isNearest) {
            std::copy_n(sampled(y.lower), length, out);
        } else {
            vectorised([out, length, share = y.share, top = sampled(y.lower), bottom = sampled(y.upper)] {
                for (Index x = 0; x < length; ++x)
                    out[x] = top[x] + (bottom[x] - top[x]) * share;
            });
        }
        for (const Index x : outerColumns)
            std::fill_n(out + x * channels, channels, sampling.outside);
        out += length;
    }
}

} // namespace shapescope::image
