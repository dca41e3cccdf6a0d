#include "core/ops/image/pictures.h"

#include "core/tensor/visit.h"

#include <algorithm>
#include <cstring>

namespace shapescope::image {
namespace {

void refuseEmpty(const Shape& sizes) {
    for (int axis = std::max(sizes.rank() - 3, 0); axis < sizes.rank(); ++axis)
        if (sizes[axis] == 0)
            throw Error(code::EmptyInput, "A picture cannot have the empty shape {}", StaticShape(sizes).text())
                .blaming(axisOf(0, axis));
}

template <typename T>
void reverseRow(T* __restrict out, const T* __restrict in, Index width, Index channels) {
    if constexpr (std::is_arithmetic_v<T>) {
        if (channels == 3) {
            // Four items move in one instruction, and the next pixel overwrites the fourth.
            T* last = out + 3 * (width - 1);
            const T* pixel = in + 3 * (width - 1);
            std::memcpy(out, pixel, 3 * sizeof(T));
#pragma GCC unroll 4
            for (out += 3; out < last; out += 3)
                std::memcpy(out, pixel -= 3, 4 * sizeof(T));
            std::memcpy(last, in, 3 * sizeof(T));
            return;
        }
    }
    in += (width - 1) * channels;
    for (Index x = 0; x < width; ++x, in -= channels)
        for (Index c = 0; c < channels; ++c)
            *out++ = in[c];
}

} // namespace

Shape withSides(Shape shape, Index height, Index width) {
    shape[shape.rank() - 3] = height;
    shape[shape.rank() - 2] = width;
    return shape;
}

StaticShape withSides(const StaticShape& shape, Dim height, Dim width) {
    const StaticShape ranked = shape.hasRank() ? shape : StaticShape::ofRank(3);
    return ranked.replaced(ranked.rank() - 3, std::move(height)).replaced(ranked.rank() - 2, std::move(width));
}

Symbol picturesOf(Call& call, int mostRank) {
    Symbol pictures = call.tensor(0);
    try {
        call.requireRank(0, pictures, 3, mostRank);
    } catch (Error& error) {
        if (pictures.rank() == 2)
            error.help = "A grey picture needs an axis for its one channel too: image[..., tf.newaxis]";
        throw;
    }
    if (pictures.shape().hasRank())
        refuseEmpty(pictures.shape().sizes());
    return pictures;
}

Layout layoutOf(const Tensor& pictures, int mostRank) {
    if (pictures.rank() < 3 || (mostRank > 0 && pictures.rank() > mostRank))
        throw Error(code::RankMismatch, "A picture needs the axes [height, width, channels], but has the shape {}",
                    pictures.shape().text())
            .blaming(rankOf(0));
    refuseEmpty(pictures.shape());
    return Layout(pictures.shape());
}

int mostRankOf(const Symbol& pictures) {
    return pictures.shape().hasRank() ? 4 : 3;
}

Tensor window(const Tensor& pictures, Index top, Index left, Index height, Index width) {
    const Layout from(pictures.shape());
    if (top == 0 && left == 0 && height == from.height && width == from.width)
        return pictures;
    const Index firstRow = std::max<Index>(top, 0), endRow = std::min(top + height, from.height);
    const Index firstColumn = std::max<Index>(left, 0), columns = std::min(left + width, from.width) - firstColumn;
    const Shape shape = withSides(pictures.shape(), height, width);
    if (columns <= 0 || endRow <= firstRow)
        return Tensor::zeros(pictures.dtype(), shape);
    Tensor result = Tensor::allocate(pictures.dtype(), shape);
    visitStorage(pictures.dtype(), [&]<typename T>(T) {
        T* const out = result.mutableData<T>();
        T* written = out;
        for (Index i = 0; i < from.count; ++i) {
            for (Index y = firstRow; y < endRow; ++y) {
                T* row = out + ((i * height + y - top) * width + firstColumn - left) * from.channels;
                std::fill(written, row, T{});
                written =
                    std::copy_n(pictures.data<T>() + ((i * from.height + y) * from.width + firstColumn) * from.channels,
                                columns * from.channels, row);
            }
        }
        std::fill(written, out + result.size(), T{});
    });
    return result;
}

Tensor mirrored(const Tensor& pictures, bool upDown, const std::function<bool()>& isChosen) {
    const Layout layout(pictures.shape());
    if (layout.count == 1 && !isChosen())
        return pictures;
    Tensor result = Tensor::allocate(pictures.dtype(), pictures.shape());
    const Index row = layout.rowSize();
    for (Index i = 0; i < layout.count; ++i) {
        const Index start = i * layout.pictureSize();
        if (layout.count > 1 && !isChosen()) {
            copyItems(result, start, pictures, start, layout.pictureSize());
        } else if (upDown) {
            for (Index y = 0; y < layout.height; ++y)
                copyItems(result, start + y * row, pictures, start + (layout.height - 1 - y) * row, row);
        } else {
            visitStorage(pictures.dtype(), [&]<typename T>(T) {
                for (Index at = start; at < start + layout.pictureSize(); at += row)
                    reverseRow(result.mutableData<T>() + at, pictures.data<T>() + at, layout.width, layout.channels);
            });
        }
    }
    return result;
}

void defineRandom(const Definer& define, std::string_view name, std::string_view parameters, std::string_view help,
                  const TraceFunction& trace) {
    define.function(fmt::format("tf.image.random_{}", name), fmt::format("{}, seed=None", parameters), help, trace);
    define.function(fmt::format("tf.image.stateless_random_{}", name), fmt::format("{}, seed", parameters), help,
                    trace);
}

} // namespace shapescope::image
