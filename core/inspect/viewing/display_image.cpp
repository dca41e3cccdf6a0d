#include "core/inspect/display_image.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/image.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>

namespace shapescope {
namespace {

/// Other numbers as bytes, by the convention that their range suggests.
Tensor asBytes(const Tensor& tensor, DisplayScaling& scaling) {
    const Tensor real = castTo(tensor, DType::Float32);
    float least = INFINITY;
    float most = -INFINITY;
    for (const float value : real.values<float>()) {
        if (std::isfinite(value)) {
            least = std::min(least, value);
            most = std::max(most, value);
        }
    }
    // Resizing and colour jitter overshoot a little, which should not change the convention.
    if (least >= -0.01F && most <= 1.01F) {
        scaling = DisplayScaling::FromUnit;
        least = 0;
        most = 1;
    } else if (least >= -1 && most > 16 && most <= 256) {
        scaling = DisplayScaling::FromBytes;
        least = 0;
        most = 255;
    } else {
        scaling = DisplayScaling::Stretched;
    }
    const float factor = most > least ? 255 / (most - least) : 0;
    Tensor bytes = Tensor::allocate(DType::UInt8, tensor.shape());
    std::ranges::transform(real.values<float>(), bytes.mutableData<std::uint8_t>(), [&](float value) {
        const float level = (value - least) * factor;
        return static_cast<std::uint8_t>(level > 0 ? std::min(level, 254.5F) + 0.5F : 0);
    });
    return bytes;
}

Tensor withChannelsLast(const Tensor& bytes, const ImageLayout& layout) {
    const Shape shape{layout.height, layout.width, layout.channels};
    if (!layout.channelsFirst)
        return bytes.reshaped(shape);
    Tensor result = Tensor::allocate(DType::UInt8, shape);
    auto* next = result.mutableData<std::uint8_t>();
    for (Index y = 0; y < layout.height; ++y)
        for (Index x = 0; x < layout.width; ++x)
            for (Index channel = 0; channel < layout.channels; ++channel)
                *next++ = bytes.data<std::uint8_t>()[layout.offset(y, x, channel)];
    return result;
}

/// Of no items if the file is broken.
Tensor decodedForDisplay(std::string_view bytes) {
    try {
        const Tensor pixels = decodeImage(bytes, {.allowsTruncation = true});
        return pixels.dim(2) == 2 ? decodeImage(bytes, {.channels = 4}) : pixels;
    } catch (const Error&) {
        return {};
    }
}

Tensor shrunk(Tensor pixels, int longestSide) {
    const Index longest = std::max(pixels.dim(0), pixels.dim(1));
    if (longest <= longestSide)
        return pixels;
    const auto side = [&](int axis) { return std::max<Index>(1, pixels.dim(axis) * longestSide / longest); };
    const auto matrixOver = [](Tensor& image) {
        return cv::Mat(static_cast<int>(image.dim(0)), static_cast<int>(image.dim(1)),
                       CV_8UC(static_cast<int>(image.dim(2))), image.mutableData<std::uint8_t>());
    };
    Tensor result = Tensor::allocate(DType::UInt8, {side(0), side(1), pixels.dim(2)});
    cv::Mat target = matrixOver(result);
    cv::resize(matrixOver(pixels), target, target.size(), 0, 0, cv::INTER_AREA);
    return result;
}

} // namespace

std::optional<ImageLayout> ImageLayout::of(const Shape& shape) {
    const auto isChannels = [](Index size) { return size == 1 || size == 3 || size == 4; };
    const auto isSide = [](Index size, Index least) { return size >= least && size <= 32'000; };
    if (shape.rank() == 2 && isSide(shape[0], 8) && isSide(shape[1], 8))
        return ImageLayout{shape[0], shape[1]};
    if (shape.rank() == 3 && isChannels(shape[2]) && isSide(shape[0], 2) && isSide(shape[1], 2))
        return ImageLayout{shape[0], shape[1], shape[2]};
    if (shape.rank() == 3 && isChannels(shape[0]) && isSide(shape[1], 5) && isSide(shape[2], 5))
        return ImageLayout{shape[1], shape[2], shape[0], true};
    return {};
}

Bitmap DisplayImage::bitmap() const {
    if (!*this)
        return {};
    const auto size = [this](int axis) { return static_cast<int>(pixels.dim(axis)); };
    return {pixels.data<std::uint8_t>(), size(0), size(1), size(2)};
}

std::string DisplayImage::png() const {
    return encodePng(pixels);
}

std::string DisplayImage::remark() const {
    std::vector<std::string> parts;
    switch (scaling) {
    case DisplayScaling::None: break;
    case DisplayScaling::FromUnit: parts = {"values from 0 to 1 are scaled for display"}; break;
    case DisplayScaling::FromBytes: parts = {"values are shown on a scale of 0 to 255"}; break;
    case DisplayScaling::Stretched:
        parts = {"each image is rescaled from its own minimum and maximum for display"};
        break;
    case DisplayScaling::Decoded: parts = {"these are file bytes, decoded for display only"}; break;
    }
    if (channelsFirst)
        parts.emplace_back("channels come first");
    return joined(parts, "; ");
}

bool isEncodedImage(std::string_view bytes) {
    const std::optional<ImageFormat> format = imageFormatOf(bytes);
    return format == ImageFormat::Png || format == ImageFormat::Jpeg;
}

DisplayImage displayImage(const Tensor& tensor, int longestSide) {
    DisplayImage image;
    const std::optional<ImageLayout> layout = ImageLayout::of(tensor.shape());
    if (tensor.dtype() == DType::String && tensor.rank() == 0 && isEncodedImage(tensor.stringAt())) {
        image = {decodedForDisplay(tensor.stringAt()), DisplayScaling::Decoded};
    } else if (layout && (isReal(tensor.dtype()) || tensor.dtype() == DType::Bool)) {
        const Tensor bytes = tensor.dtype() == DType::UInt8 ? tensor : asBytes(tensor, image.scaling);
        image.pixels = withChannelsLast(bytes, *layout);
        image.channelsFirst = layout->channelsFirst;
    }
    if (image) {
        image.height = image.pixels.dim(0);
        image.width = image.pixels.dim(1);
        image.pixels = shrunk(std::move(image.pixels), longestSide);
    }
    return image;
}

DisplayImage firstImageIn(const std::vector<Tensor>& components, int longestSide) {
    for (Tensor tensor : components) {
        while (tensor.rank() > 3 && tensor.dim(0) > 0)
            tensor = tensor.row(0);
        if (DisplayImage image = displayImage(tensor, longestSide))
            return image;
    }
    return {};
}

} // namespace shapescope
