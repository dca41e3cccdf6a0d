#include "core/base/text.h"
#include "core/formats/image_codecs.h"

#include <cstring>

namespace shapescope {
namespace {

/// TensorFlow's own bound for a JPEG.
constexpr double mostPixelValues = 1 << 29;

template <typename T>
Index numberAt(std::string_view bytes, std::size_t offset) {
    T number{};
    std::memcpy(&number, bytes.data() + offset, sizeof number);
    return number;
}

/// Like TensorFlow, this reads the indices of a palette as shades of grey.
Tensor decodeBmp(std::string_view bytes, const Decoding& decoding) {
    if (bytes.size() < 32)
        throw damagedImage(ImageFormat::Bmp, "its header is cut short");
    const Index start = numberAt<std::int32_t>(bytes, 10), width = numberAt<std::int32_t>(bytes, 18);
    const Index signedHeight = numberAt<std::int32_t>(bytes, 22), height = std::abs(signedHeight);
    const Index bits = numberAt<std::int16_t>(bytes, 28), stored = bits / 8;
    if (stored != 1 && stored != 3 && stored != 4)
        throw damagedImage(ImageFormat::Bmp, fmt::format("it has {} bits to a pixel, not 8, 24 or 32", bits));
    if (width <= 0 || height == 0 || start < 0)
        throw damagedImage(ImageFormat::Bmp, "its header gives no valid size");
    const Index channels = decoding.channels == 0 ? stored : decoding.channels, rowSize = (width * stored + 3) / 4 * 4;
    Tensor image = allocatePixels(DType::UInt8, {height, width, channels});
    if (const Index extra = std::ssize(bytes) - start - height * rowSize; extra != 0)
        throw damagedImage(ImageFormat::Bmp,
                           extra < 0 ? "it is cut short" : "bytes follow its pixels, which TensorFlow refuses");
    auto* out = image.mutableData<char>();
    for (Index y = 0; y < height; ++y) {
        const char* pixel = bytes.data() + start + (signedHeight < 0 ? y : height - 1 - y) * rowSize;
        for (Index x = 0; x < width; ++x, pixel += stored)
            for (Index c = 0; c < channels; ++c)
                *out++ = c < 3 ? pixel[stored == 1 ? 0 : 2 - c] : stored == 4 ? pixel[3] : '\xff';
    }
    return image;
}

} // namespace

std::string_view nameOf(ImageFormat format) {
    constexpr std::string_view names[] = {"JPEG", "PNG", "GIF", "BMP"};
    return names[static_cast<int>(format)];
}

std::optional<ImageFormat> imageFormatOf(std::string_view bytes) {
    constexpr std::string_view signatures[] = {"\xff\xd8\xff", "\x89PNG\r\n\x1a\n", "GIF8", "BM"};
    for (int format = 0; format < std::ssize(signatures); ++format)
        if (bytes.starts_with(signatures[format]))
            return static_cast<ImageFormat>(format);
    return std::nullopt;
}

Error damagedImage(ImageFormat format, std::string_view reason) {
    return {code::NotAnImage, "The {} cannot be decoded: {}", nameOf(format), reason};
}

void refuseHugeImage(const Shape& shape) {
    double count = 1;
    for (const Index size : shape)
        count *= static_cast<double>(size);
    if (count >= mostPixelValues)
        throw Error(code::LimitExceeded, "An image of the shape {} is too large to decode", shape.text());
}

Tensor allocatePixels(DType dtype, const Shape& shape) {
    refuseHugeImage(shape);
    return Tensor::allocate(dtype, shape);
}

Tensor decodeImage(std::string_view bytes, const Decoding& decoding) {
    const std::optional<ImageFormat> format = imageFormatOf(bytes);
    if (bytes.empty())
        throw Error(code::NotAnImage, "The image is empty: it has no bytes");
    if (!format)
        throw Error(code::NotAnImage, "This is no JPEG, PNG, GIF or BMP: {}",
                    isWebP(bytes)   ? "it is a WebP image"
                    : isTiff(bytes) ? "it is a TIFF image"
                                    : "it starts with " + excerpt(bytes, 24));
    const int channels = decoding.channels;
    if ((format == ImageFormat::Jpeg && channels == 4) || (format == ImageFormat::Bmp && channels == 1) ||
        (format == ImageFormat::Gif && channels != 0 && channels != 3))
        throw Error(code::InvalidArgument, "A {} cannot be decoded to {}", nameOf(*format),
                    counted(channels, "channel"));
    switch (*format) {
    case ImageFormat::Jpeg: return decodeJpeg(bytes, decoding);
    case ImageFormat::Png: return decodePng(bytes, decoding);
    case ImageFormat::Gif: return decodeGif(bytes, decoding);
    default: return decodeBmp(bytes, decoding);
    }
}

} // namespace shapescope
