#include "core/base/text.h"
#include "core/formats/image_codecs.h"

#include <webp/decode.h>
#include <webp/demux.h>

#include <cstring>

namespace shapescope {
namespace {

Error damagedWebP() {
    return {code::NotAnImage, "The WebP cannot be decoded: it is damaged or cut short"};
}

ImageHeader webPHeader(std::string_view bytes) {
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(), &features) != VP8_STATUS_OK)
        throw damagedWebP();
    return {"WebP", features.height, features.width, features.has_alpha != 0 ? 4 : 3};
}

/// The decoder of animations takes a still image too.
Tensor decodeWebP(std::string_view bytes) {
    const ImageHeader header = webPHeader(bytes);
    Tensor image = allocatePixels(DType::UInt8, {header.height, header.width, 4});
    const WebPData data{reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
    const std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder(WebPAnimDecoderNew(&data, nullptr),
                                                                               WebPAnimDecoderDelete);
    WebPAnimInfo canvas;
    std::uint8_t* pixels = nullptr;
    int time = 0;
    if (!decoder || WebPAnimDecoderGetInfo(decoder.get(), &canvas) == 0 || canvas.canvas_width != header.width ||
        canvas.canvas_height != header.height || WebPAnimDecoderGetNext(decoder.get(), &pixels, &time) == 0)
        throw damagedWebP();
    std::memcpy(image.mutableData<char>(), pixels, image.byteSize());
    return image;
}

Tensor withoutAlpha(const Tensor& rgba) {
    Tensor rgb = Tensor::allocate(DType::UInt8, {rgba.dim(0), rgba.dim(1), 3});
    for (Index pixel = 0, count = rgba.size() / 4; pixel < count; ++pixel)
        std::memcpy(rgb.mutableData<char>() + pixel * 3, rgba.data<char>() + pixel * 4, 3);
    return rgb;
}

ImageFormat usualFormatOf(std::string_view bytes) {
    if (const std::optional<ImageFormat> format = imageFormatOf(bytes))
        return *format;
    throw bytes.empty() ? Error(code::NotAnImage, "The image is empty: it has no bytes")
                        : Error(code::NotAnImage, "This is no JPEG, PNG, GIF, BMP, WebP or TIFF: it starts with {}",
                                excerpt(bytes, 24));
}

} // namespace

bool isWebP(std::string_view bytes) {
    return bytes.starts_with("RIFF") && bytes.size() >= 12 && bytes.substr(8, 4) == "WEBP";
}

bool isTiff(std::string_view bytes) {
    using namespace std::string_view_literals;
    const std::string_view mark = bytes.substr(0, 4);
    return mark == "II*\0"sv || mark == "MM\0*"sv || mark == "II+\0"sv || mark == "MM\0+"sv;
}

ImageHeader pictureHeaderOf(std::string_view bytes) {
    if (isWebP(bytes) || isTiff(bytes))
        return isTiff(bytes) ? tiffHeader(bytes) : webPHeader(bytes);
    const ImageFormat format = usualFormatOf(bytes);
    const auto number = [&](std::size_t offset, std::size_t size, bool isBigEndian) {
        if (offset + size > bytes.size())
            throw damagedImage(format, "its header is cut short");
        std::uint32_t value = 0;
        for (std::size_t i = 0; i < size; ++i)
            value = value << 8 | static_cast<std::uint8_t>(bytes[offset + (isBigEndian ? i : size - 1 - i)]);
        return Index{static_cast<std::int32_t>(value)};
    };
    switch (format) {
    case ImageFormat::Png: {
        constexpr int channelsOfType[] = {1, 1, 3, 3, 2, 2, 4, 4};
        return {nameOf(format), number(20, 4, true), number(16, 4, true), channelsOfType[number(25, 1, true) & 7]};
    }
    case ImageFormat::Gif: return {nameOf(format), number(8, 2, false), number(6, 2, false), 3};
    case ImageFormat::Bmp:
        return {nameOf(format), std::abs(number(22, 4, false)), number(18, 4, false),
                static_cast<int>(std::clamp<Index>(number(28, 2, false) / 8, 1, 4))};
    case ImageFormat::Jpeg: break;
    }
    const Shape shape = jpegShape(bytes);
    return {nameOf(format), shape[0], shape[1], shape[2] == 1 ? 1 : 3, shape[2] == 4};
}

Tensor decodePicture(std::string_view bytes, bool withAlpha) {
    if (!isWebP(bytes) && !isTiff(bytes)) {
        usualFormatOf(bytes);
        return decodeImage(bytes, {.channels = withAlpha ? 4 : 3});
    }
    const Tensor rgba = isTiff(bytes) ? decodeTiff(bytes) : decodeWebP(bytes);
    return withAlpha ? rgba : withoutAlpha(rgba);
}

} // namespace shapescope
