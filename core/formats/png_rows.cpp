#include "core/formats/png_rows.h"

#include "core/base/vectorised.h"
#include "core/formats/byte_reader.h"

#include <libdeflate.h>

#include <cstring>

namespace shapescope {
namespace {

enum class PngFilter : std::uint8_t { None, Left, Above, Average, Paeth };

/// A vector holds the channels of one pixel, and then bytes of the next ones. So rows need this much room after them.
constexpr Index pixelLanes = 8;
using PngBytes [[gnu::vector_size(pixelLanes)]] = std::uint8_t;
using PngPixel [[gnu::vector_size(2 * pixelLanes)]] = std::int16_t;

/// The contents of the data chunks, which follow each other and end the file; empty otherwise.
std::string compressedRows(std::string_view bytes) {
    constexpr std::size_t signature = 8, framing = 12;
    const auto numberAt = [&](std::size_t at) { return __builtin_bswap32(littleEndian<std::uint32_t>(&bytes[at])); };
    std::string data;
    for (bytes.remove_prefix(signature); bytes.size() >= framing && numberAt(0) <= bytes.size() - framing;) {
        const std::size_t length = numberAt(0);
        const std::string_view type = bytes.substr(4, 4);
        if (libdeflate_crc32(0, type.data(), type.size() + length) != numberAt(8 + length))
            break;
        if (type == "IEND" && length == 0)
            return data;
        if (type == "IDAT")
            data += bytes.substr(8, length);
        else if (!data.empty())
            break;
        bytes.remove_prefix(framing + length);
    }
    return {};
}

PngPixel pngPixelAt(const std::uint8_t* bytes) {
    PngBytes channels;
    std::memcpy(&channels, bytes, sizeof channels);
    return __builtin_convertvector(channels, PngPixel);
}

/// Whichever is nearest to left + above - corner.
PngPixel paethOf(PngPixel left, PngPixel above, PngPixel corner) {
    const auto sizeOf = [](PngPixel x) { return x < 0 ? -x : x; };
    const PngPixel toLeft = sizeOf(above - corner), toAbove = sizeOf(left - corner);
    const PngPixel toCorner = sizeOf(left + (above - corner - corner));
    return ((toLeft <= toAbove) & (toLeft <= toCorner)) ? left : toAbove <= toCorner ? above : corner;
}

/// False for a filter that does not exist.
bool unfilterRow(PngFilter filter, std::uint8_t* out, const std::uint8_t* in, const std::uint8_t* before, Index length,
                 Index channels) {
    const auto eachPixel = [=](auto predict) {
        PngPixel left{}, corner{};
        for (Index at = 0; at < length; at += channels) {
            const PngPixel above = pngPixelAt(before + at);
            left = (pngPixelAt(in + at) + predict(left, above, corner)) & 255;
            corner = above;
            const auto bytes = __builtin_convertvector(left, PngBytes);
            std::memcpy(out + at, &bytes, sizeof bytes);
        }
    };
    switch (filter) {
    case PngFilter::None: std::copy_n(in, length, out); break;
    case PngFilter::Left: eachPixel([](PngPixel left, PngPixel, PngPixel) { return left; }); break;
    case PngFilter::Above: std::transform(in, in + length, before, out, std::plus()); break;
    case PngFilter::Average:
        eachPixel([](PngPixel left, PngPixel above, PngPixel) { return (left + above) >> 1; });
        break;
    case PngFilter::Paeth: eachPixel([](auto... neighbours) { return paethOf(neighbours...); }); break;
    default: return false;
    }
    return true;
}

} // namespace

std::optional<Tensor> plainPngPixels(std::string_view bytes, const Shape& shape) {
    const Index height = shape[0], length = shape[1] * shape[2];
    const auto size = static_cast<std::size_t>(height * (1 + length));
    const std::string data = compressedRows(bytes);
    // The first byte says how far back the data may refer. zlib holds it to that, and libdeflate to the usual 32 KiB.
    if (data.empty() || (256U << (data[0] >> 4 & 7)) < std::min<std::size_t>(size, 32 << 10))
        return std::nullopt;
    const Buffer filtered(size + pixelLanes);
    std::fill_n(filtered.data() + size, pixelLanes, 0);
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!inflater || libdeflate_zlib_decompress(inflater.get(), data.data(), data.size(), filtered.data(), size,
                                                nullptr) != LIBDEFLATE_SUCCESS)
        return std::nullopt;
    Tensor pixels = Tensor::allocate(DType::UInt8, {shape.count() + pixelLanes});
    const std::vector<std::uint8_t> blank(length + pixelLanes);
    const bool isSound = vectorised([&] {
        const auto* in = reinterpret_cast<const std::uint8_t*>(filtered.data());
        auto* out = pixels.mutableData<std::uint8_t>();
        for (Index y = 0; y < height; ++y, in += 1 + length, out += length)
            if (!unfilterRow(PngFilter{*in}, out, in + 1, y == 0 ? blank.data() : out - length, length, shape[2]))
                return false;
        return true;
    });
    return isSound ? std::optional(pixels.reshaped(shape)) : std::nullopt;
}

} // namespace shapescope
