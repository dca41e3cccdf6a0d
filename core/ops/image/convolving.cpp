#include "core/ops/image/convolving.h"

#include "core/base/vectorised.h"
#include "core/ops/array/strided.h"

namespace shapescope::image {
namespace {

/// The places [first, end) of a row of the result meet every `stride`th pixel of a row, from `pixel` on.
struct Overlap {
    Index first;
    Index end;
    Index pixel;
    Index stride;

    /// For one column of the window.
    static Overlap of(const Sliding& sliding, Index column, Index width) {
        const Index stride = sliding.strides[1], start = sliding.startAlong(1, width) + column * sliding.gaps[1];
        const auto reaching = [&](Index pixel) {
            return std::clamp<Index>((pixel - start + stride - 1) / stride, 0, sliding.placesAlong(1, width));
        };
        return {reaching(0), reaching(width), start + reaching(0) * stride, stride};
    }

    void addTo(double* sums, const double* row, double weight) const {
        if (first >= end)
            return;
        vectorised([weight, out = sums + first, in = row + pixel, count = end - first, step = stride] {
            if (step == 1)
                for (Index i = 0; i < count; ++i)
                    out[i] += in[i] * weight;
            else
                for (Index i = 0; i < count; ++i)
                    out[i] += in[i * step] * weight;
        });
    }
};

/// One image. Each channel of it and of the result is a plane, so that a weight meets a whole row at once.
void convolvePlanes(Tensor result, const Tensor& planes, const Tensor& weights, const Sliding& sliding,
                    bool isDepthwise) {
    const Index depth = planes.dim(0), height = planes.dim(1), width = planes.dim(2), made = weights.dim(3);
    std::vector<Overlap> overlaps(sliding.window[1]);
    for (Index column = 0; column < sliding.window[1]; ++column)
        overlaps[column] = Overlap::of(sliding, column, width);
    const Index top = sliding.startAlong(0, height);
    auto* sums = result.mutableData<double>();
    for (Index channel = 0; channel < result.dim(0); ++channel) {
        const Index first = isDepthwise ? channel / made : 0, end = isDepthwise ? first + 1 : depth;
        const double* own = weights.data<double>() + channel % made;
        for (Index place = 0; place < result.dim(1); ++place, sums += result.dim(2)) {
            for (Index down = 0; down < sliding.window[0]; ++down) {
                const Index y = top + place * sliding.strides[0] + down * sliding.gaps[0];
                for (Index across = 0; y >= 0 && y < height && across < sliding.window[1]; ++across)
                    for (Index c = first; c < end; ++c)
                        overlaps[across].addTo(sums, planes.data<double>() + (c * height + y) * width,
                                               own[((down * sliding.window[1] + across) * depth + c) * made]);
            }
        }
    }
}

} // namespace

Tensor convolved(const Tensor& images, const Tensor& filters, const Sliding& sliding, bool isDepthwise) {
    const Shape places{sliding.placesAlong(0, images.dim(1)), sliding.placesAlong(1, images.dim(2))};
    const Index channels = filters.dim(3) * (isDepthwise ? images.dim(3) : 1);
    Tensor result = Tensor::allocate(images.dtype(), {images.dim(0), places[0], places[1], channels});
    const Tensor weights = castTo(filters, DType::Float64);
    for (Index i = 0; result.size() > 0 && i < images.dim(0); ++i) {
        const Tensor sums = Tensor::zeros(DType::Float64, places.inserted(0, channels));
        convolvePlanes(sums, castTo(array::transposed(images.row(i), {2, 0, 1}), DType::Float64), weights, sliding,
                       isDepthwise);
        copyItems(result, i * sums.size(), array::transposed(castTo(sums, images.dtype()), {1, 2, 0}), 0, sums.size());
    }
    return result;
}

} // namespace shapescope::image
