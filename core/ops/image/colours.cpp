#include "core/base/vectorised.h"
#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/image/hue.h"
#include "core/ops/image/images.h"
#include "core/ops/image/levels.h"

#include <algorithm>

// Colour spaces, hue and saturation.

namespace shapescope::image {
namespace {

Error wrongChannels(const std::string& title, Index wanted, const StaticShape& shape) {
    return Error(code::ShapeMismatch, "{} needs {} in the last axis, but gets the shape {}", title,
                 wanted == 1 ? "1 channel" : "3 channels", shape.text())
        .blaming(axisOf(0, shape.rank() - 1));
}

/// Fills `result` from the pixels and the op's one number, if it has one.
using Recolour = std::function<void(const Tensor& pixels, double number, Tensor& result)>;

/// From a function of the three channels of one pixel and that number. It gives the `made` channels of the result.
template <int made = 3, typename Function>
Recolour eachPixel(Function function) {
    return [function](const Tensor& pixels, double number, Tensor& result) {
        visitFloating(result.dtype(), [&]<typename T>(T) {
            vectorised([=, in = pixels.data<T>(), out = result.mutableData<T>(), count = pixels.size() / 3] {
                for (std::size_t i = 0; i < static_cast<std::size_t>(count); ++i) {
                    const PixelOf<T> pixel =
                        function(PixelOf<T>{in[3 * i], in[3 * i + 1], in[3 * i + 2]}, static_cast<T>(number));
#pragma GCC unroll 3
                    for (int channel = 0; channel < made; ++channel)
                        out[made * i + channel] = pixel[channel];
                }
            });
        });
    };
}

Symbol emitPixels(Call& call, const std::vector<Symbol>& inputs, StaticShape shape, int leastRank, Index made,
                  Recolour recolour) {
    call.requireRank(0, inputs[0], leastRank, -1);
    const auto kernel = [=, title = call.title(), recolour = std::move(recolour)](Frame& in) {
        requireRank(0, in[0], leastRank, -1);
        if (in[0].shape().back() != 3)
            throw wrongChannels(title, 3, in[0].shape());
        if (in.size() > 1)
            requireRank(1, in[1], 0);
        const double number = in.size() > 1 ? in[1].realAt() : 0;
        Shape sizes = in[0].shape();
        sizes[sizes.rank() - 1] = made;
        Tensor result = placed(in.destination(), in[0].dtype(), sizes);
        recolour(in[0], number, result);
        return result;
    };
    return call.emit(inputs, {inputs[0].dtype(), std::move(shape)}, kernel);
}

/// Gives `made` channels for each three.
Symbol convert(Call& call, const Symbol& pixels, Index made, Recolour recolour) {
    const StaticShape& shape = pixels.shape();
    call.requireRank(0, pixels, 1, -1);
    if (!shape[-1].compatibleWith(3))
        throw wrongChannels(call.title(), 3, shape);
    return emitPixels(call, {pixels}, shape.replaced(shape.rank() - 1, made), 1, made, std::move(recolour));
}

TraceFunction converting(auto function) {
    return [recolour = eachPixel(function)](Call& call) {
        const Symbol pixels = dtypes::floats.tensor(call, 0);
        if (call.op().name.find("hsv") == std::string::npos)
            array::requireKnownRank(call, 0, pixels);
        return convert(call, pixels, 3, recolour);
    };
}

/// Each row holds the weights of one channel of the result.
auto mixing(const std::array<Pixel, 3>& rows) {
    return [rows]<typename T>(const PixelOf<T>& x, T) {
        const auto mix = [&](const Pixel& row) { return T(row[0]) * x[0] + T(row[1]) * x[1] + T(row[2]) * x[2]; };
        return PixelOf<T>{mix(rows[0]), mix(rows[1]), mix(rows[2])};
    };
}

TraceFunction adjusting(auto function) {
    return [recolour = eachPixel(function)](Call& call) {
        return inFloats(call, false, [&](const Term& image) {
            const StaticShape& shape = image.symbol().shape();
            if (shape.rank() >= 3 && !shape[-1].compatibleWith(3) && !call.isEager())
                call.foresee(wrongChannels(call.title(), 3, shape));
            return Term(call,
                        emitPixels(call, {image.symbol(), call.tensor(1, DType::Float32)}, shape, 3, 3, recolour));
        });
    };
}

Value toGrey(Call& call) {
    const Term image(call, dtypes::reals.tensor(call, 0));
    const Symbol floats = image.apply("tf.image.convert_image_dtype", {DType::Float32}).symbol();
    const Symbol grey = convert(call, floats, 1, eachPixel<1>(mixing({Pixel{0.2989, 0.587, 0.114}})));
    return call.use("tf.image.convert_image_dtype", {grey, image.dtype()});
}

Value fromGrey(Call& call) {
    const Symbol grey = call.tensor(0);
    const StaticShape& shape = grey.shape();
    call.requireRank(0, grey, 2, -1);
    if (!shape[-1].compatibleWith(1))
        throw wrongChannels(call.title(), 1, shape);
    const auto kernel = [leastRank = shape.isFull() ? 2 : 3, title = call.title()](Frame& in) {
        requireRank(0, in[0], leastRank, -1);
        if (in[0].shape().back() != 1)
            throw wrongChannels(title, 1, in[0].shape());
        return array::takenAlong(in[0], in[0].rank() - 1, std::array<Index, 3>{});
    };
    return call.emit({grey}, array::denseLike(grey, shape.replaced(shape.rank() - 1, 3)),
                     grey.dtype() == DType::UInt16 ? lackingKernel(call, 0, grey.dtype()) : Kernel(kernel),
                     array::moving);
}

} // namespace

void defineColours(const Definer& define) {
    define.as(OpKind::Grayscale)
        .function("tf.image.rgb_to_grayscale", "images, name=None", "One grey channel from red, green and blue.",
                  toGrey);
    define.as(OpKind::ToRgb)
        .function("tf.image.grayscale_to_rgb", "images, name=None", "Repeats one channel three times.", fromGrey);
    define.as(OpKind::Colour)
        .function("tf.image.rgb_to_hsv", "images, name=None", "Hue, saturation and value from red, green and blue.",
                  converting([]<typename T>(const PixelOf<T>& rgb, T) {
                      const auto colour = HuedOf<T>::of(rgb);
                      return PixelOf<T>{colour.hue / 6, colour.saturation(), colour.most};
                  }));
    define.as(OpKind::Colour)
        .function("tf.image.hsv_to_rgb", "images, name=None", "Red, green and blue from hue, saturation and value.",
                  converting([]<typename T>(const PixelOf<T>& hsv, T) {
                      return HuedOf<T>{hsv[0] * 6, hsv[2] * (1 - hsv[1]), hsv[2]}.rgb();
                  }));
    constexpr Pixel luma{0.299, 0.587, 0.114};
    define.as(OpKind::Colour)
        .function(
            "tf.image.rgb_to_yuv", "images", "YUV from red, green and blue.",
            converting(mixing({luma, {-0.14714119, -0.28886916, 0.43601035}, {0.61497538, -0.51496512, -0.10001026}})));
    define.as(OpKind::Colour)
        .function("tf.image.yuv_to_rgb", "images", "Red, green and blue from YUV.",
                  converting(mixing({Pixel{1, 0, 1.13988303}, {1, -0.394642334, -0.58062185}, {1, 2.03206185, 0}})));
    define.as(OpKind::Colour)
        .function(
            "tf.image.rgb_to_yiq", "images", "YIQ from red, green and blue.",
            converting(mixing({luma, {0.59590059, -0.27455667, -0.32134392}, {0.2115, -0.52273617, 0.31119955}})));
    define.as(OpKind::Colour)
        .function("tf.image.yiq_to_rgb", "images", "Red, green and blue from YIQ.",
                  converting(mixing(
                      {Pixel{1, 0.95598634, 0.6208248}, {1, -0.27201283, -0.64720424}, {1, -1.10674021, 1.70423049}})));

    define.as(OpKind::Colour)
        .function("tf.image.adjust_hue", "image, delta, name=None",
                  "Turns the colour circle by that share of a whole turn.",
                  adjusting([]<typename T>(const PixelOf<T>& rgb, T delta) {
                      auto colour = HuedOf<T>::of(rgb);
                      const T turned = colour.hue + 6 * (delta - std::floor(delta));
                      colour.hue = turned < 6 ? turned : turned - 6;
                      return colour.rgb();
                  }));
    define.as(OpKind::Colour)
        .function("tf.image.adjust_saturation", "image, saturation_factor, name=None", "Multiplies the saturation.",
                  adjusting([]<typename T>(const PixelOf<T>& rgb, T factor) {
                      const auto colour = HuedOf<T>::of(rgb);
                      const T most = colour.most, range = most - colour.least;
                      const T stretch = range > 0 ? stronger<T>(weaker(range * factor, most), 0) / range : 0;
                      const auto channel = [&](T value) { return most - (most - value) * stretch; };
                      return PixelOf<T>{channel(rgb[0]), channel(rgb[1]), channel(rgb[2])};
                  }));
    defineRandom(define.as(OpKind::Colour, Trait::SharedDraw), "hue", "image, max_delta",
                 "Changes the hue by a random amount.", byRandomDelta("tf.image.adjust_hue", 0.5));
    defineRandom(define.as(OpKind::Colour, Trait::SharedDraw), "saturation", "image, lower, upper",
                 "Changes the saturation by a random factor.", byRandomFactor("tf.image.adjust_saturation"));
}

} // namespace shapescope::image
