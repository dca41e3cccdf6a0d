#include "core/ops/image/bilinear.h"

#include "core/base/vectorised.h"
#include "core/simd/kernels.h"

#include <cmath>
#include <cstring>

namespace shapescope::image {
namespace {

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

/// What spills over into the next pixel is overwritten: by that pixel, or by the turn of its first channels.
void blendColumns(float* out, const float* row, std::span<const Blend> columns, Index channels) {
    for (Index first = (channels - 1) / pixelLanes * pixelLanes; first >= 0; first -= pixelLanes) {
        float* next = out + first;
        const float* items = row + first;
#pragma GCC unroll 4
        for (const Blend& blend : columns) {
            PixelLanes left, right;
            std::memcpy(&left, items + blend.lower, sizeof left);
            std::memcpy(&right, items + blend.upper, sizeof right);
            left += (right - left) * blend.share;
            std::memcpy(next, &left, sizeof left);
            next += channels;
        }
    }
}

/// Blends the columns of a row of bytes a whole vector at a time.
class ByteColumns {
public:
    /// Nothing if the row shrinks so much that the bytes for one vector lie too far apart.
    static std::optional<ByteColumns> of(std::span<const Blend> columns, const Layout& from, Index paddedLength) {
        const auto width = static_cast<Index>(simd::kernels().width);
        const Index reach = width * Index{sizeof(float)}, lastWindow = from.rowSize() - reach;
        if (lastWindow < 0)
            return std::nullopt;
        ByteColumns all(paddedLength, paddedLength / width);
        Index at = 0;
        std::int32_t window = 0;
        for (const Blend& blend : columns) {
            for (std::int32_t channel = 0; channel < from.channels; ++channel, ++at) {
                if ((at & (width - 1)) == 0)
                    all.m_windows[at / width] = window =
                        static_cast<std::int32_t>(std::min<Index>(blend.lower, lastWindow));
                all.m_lower[at] = blend.lower + channel - window;
                all.m_upper[at] = blend.upper + channel - window;
                all.m_shares[at] = blend.share;
                if (all.m_upper[at] >= reach)
                    return std::nullopt;
            }
        }
        return all;
    }

    void blend(float* out, const std::uint8_t* row) const {
        simd::kernels().blendBytes(out, row, {m_windows.data(), m_lower.data(), m_upper.data(), m_shares.data()},
                                   m_shares.size());
    }

private:
    ByteColumns(Index items, Index vectors) : m_windows(vectors), m_lower(items), m_upper(items), m_shares(items) {}

    std::vector<std::int32_t> m_windows;
    std::vector<std::int32_t> m_lower;
    std::vector<std::int32_t> m_upper;
    std::vector<float> m_shares;
};

} // namespace

void blendLinearly(float* result, const Tensor& images, const Axis& rows, const Axis& columns,
                   const Selection::Conversion& conversion) {
    constexpr auto vectorLength = static_cast<Index>(simd::lanes);
    const Layout from(images.shape());
    const Index length = columns.to * from.channels, rowSize = from.rowSize();
    const Index paddedLength = (length + vectorLength - 1) / vectorLength * vectorLength;
    std::vector<Blend> across(columns.to);
    vectorised([columns, from, blends = across.data()] {
        for (Index x = 0; x < columns.to; ++x)
            blends[x] = Blend::of(columns, x, from.channels);
    });
    const bool holdsBytes = images.dtype() == DType::UInt8;
    const std::optional<ByteColumns> byteColumns =
        holdsBytes && !conversion ? ByteColumns::of(across, from, paddedLength) : std::nullopt;

    // Two neighbouring rows are needed at a time, so even rows are kept in one buffer and odd ones in the other.
    const Index bufferLength = paddedLength + vectorLength;
    Tensor buffers = Tensor::zeros(DType::Float32, {2 * bufferLength + rowSize + pixelLanes});
    Tensor floats = buffers.view(2 * bufferLength, {rowSize});
    const auto blendRow = [&](float* out, Index row) {
        if (byteColumns)
            return byteColumns->blend(out, images.data<std::uint8_t>() + row * rowSize);
        if (conversion)
            conversion(images.view(row * rowSize, {rowSize}), &floats);
        vectorised([&, out, source = floats.mutableData<float>(), count = rowSize] {
            if (!holdsBytes)
                std::copy_n(images.data<float>() + row * count, count, source);
            else if (!conversion)
                std::copy_n(images.data<std::uint8_t>() + row * count, count, source);
            blendColumns(out, source, across, from.channels);
        });
    };
    std::array<Index, 2> held{-1, -1};
    const auto blended = [&](Index row) {
        float* buffer = buffers.mutableData<float>() + row % 2 * bufferLength;
        if (std::exchange(held[row % 2], row) != row)
            blendRow(buffer, row);
        return buffer;
    };
    for (Index i = 0; i < from.count; ++i) {
        for (Index y = 0; y < rows.to; ++y, result += length) {
            const Blend down = Blend::of(rows, y, 1);
            vectorised([result, length, share = down.share, top = blended(i * from.height + down.lower),
                        bottom = blended(i * from.height + down.upper)] {
                for (Index x = 0; x < length; ++x)
                    result[x] = top[x] + (bottom[x] - top[x]) * share;
            });
        }
    }
}

} // namespace shapescope::image
