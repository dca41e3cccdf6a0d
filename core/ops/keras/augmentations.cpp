#include "core/base/text.h"
#include "core/base/vectorised.h"
#include "core/ops/common/shape_only.h"
#include "core/ops/image/images.h"
#include "core/ops/keras/image_layers.h"
#include "core/ops/math/reduce.h"

#include <algorithm>
#include <cmath>
#include <numbers>

// The layers that change each image at random, and keep its size.

namespace shapescope::keras {
namespace {

using image::Layout;

/// Where each pixel of the result is taken from, with both counted from the image's centre.
struct Warp {
    double xFromX = 1;
    double xFromY = 0;
    double yFromX = 0;
    double yFromY = 1;
    double xShift = 0;
    double yShift = 0;
};

class Sampler {
public:
    explicit Sampler(const Call& call)
        : m_fill(fillNamed(chosen(call, "fill_mode", "reflect wrap constant nearest"))),
          m_isNearest(chosen(call, "interpolation", "bilinear nearest") == "nearest"),
          m_outside(static_cast<float>(call.real("fill_value"))) {}

    void draw(float* out, const float* in, const Layout& layout, const Warp& warp) const {
        const double xMiddle = static_cast<double>(layout.width - 1) / 2,
                     yMiddle = static_cast<double>(layout.height - 1) / 2;
        for (Index row = 0; row < layout.height; ++row) {
            for (Index column = 0; column < layout.width; ++column, out += layout.channels) {
                const double u = static_cast<double>(column) - xMiddle, v = static_cast<double>(row) - yMiddle;
                blend(out, in, layout, warp.yFromX * u + warp.yFromY * v + warp.yShift + yMiddle,
                      warp.xFromX * u + warp.xFromY * v + warp.xShift + xMiddle);
            }
        }
    }

private:
    enum class Fill { Reflect, Wrap, Constant, Nearest };

    static Fill fillNamed(std::string_view name) {
        return name == "reflect"    ? Fill::Reflect
               : name == "wrap"     ? Fill::Wrap
               : name == "constant" ? Fill::Constant
                                    : Fill::Nearest;
    }

    /// The pixel that stands in for one that may lie outside; -1 for the constant.
    Index inside(Index at, Index size) const {
        if (at >= 0 && at < size)
            return at;
        const Index folded = (at % (2 * size) + 2 * size) % (2 * size);
        switch (m_fill) {
        case Fill::Reflect: return folded < size ? folded : 2 * size - 1 - folded;
        case Fill::Wrap: return folded % size;
        case Fill::Nearest: return at < 0 ? 0 : size - 1;
        default: return -1;
        }
    }

    void blend(float* out, const float* in, const Layout& layout, double y, double x) const {
        const double top = m_isNearest ? std::round(y) : std::floor(y),
                     left = m_isNearest ? std::round(x) : std::floor(x);
        const double down = m_isNearest ? 0 : y - top, across = m_isNearest ? 0 : x - left;
        const Index rows[] = {inside(std::llrint(top), layout.height), inside(std::llrint(top) + 1, layout.height)};
        const Index columns[] = {inside(std::llrint(left), layout.width), inside(std::llrint(left) + 1, layout.width)};
        const auto corner = [&](Index row, Index column, double weight) {
            const float* pixel =
                row < 0 || column < 0 ? nullptr : in + row * layout.rowSize() + column * layout.channels;
            return
                [=, this](Index channel) { return static_cast<float>(weight) * (pixel ? pixel[channel] : m_outside); };
        };
        const auto topLeft = corner(rows[0], columns[0], (1 - down) * (1 - across)),
                   topRight = corner(rows[0], columns[1], (1 - down) * across),
                   bottomLeft = corner(rows[1], columns[0], down * (1 - across)),
                   bottomRight = corner(rows[1], columns[1], down * across);
        for (Index c = 0; c < layout.channels; ++c)
            out[c] = topLeft(c) + topRight(c) + bottomLeft(c) + bottomRight(c);
    }

    Fill m_fill;
    bool m_isNearest;
    float m_outside;
};

/// `change` writes one image from another.
Behaviour eachImage(Call& call, std::function<void(float* out, const Tensor& in, Draws&)> change) {
    return augmenting(call, [change = std::move(change)](const Tensor& images, Draws& draws) {
        const Layout layout(images.shape());
        Tensor result = Tensor::allocate(DType::Float32, images.shape());
        for (Index at = 0; at < result.size(); at += layout.imageSize())
            change(result.mutableData<float>() + at, images.view(at, {layout.height, layout.width, layout.channels}),
                   draws);
        return result;
    });
}

Behaviour warping(Call& call, std::function<Warp(const Layout&, Draws&)> draw) {
    return eachImage(call,
                     [sampler = Sampler(call), draw = std::move(draw)](float* out, const Tensor& in, Draws& draws) {
                         const Layout layout(in.shape());
                         vectorised([=, items = in.data<float>(), warp = draw(layout, draws)] {
                             sampler.draw(out, items, layout, warp);
                         });
                     });
}

Behaviour rotation(Call& call) {
    return warping(call, [turns = Range(call, "factor")](const Layout&, Draws& draws) {
        const double angle = 2 * std::numbers::pi * turns.draw(draws);
        return Warp{std::cos(angle), -std::sin(angle), std::sin(angle), std::cos(angle)};
    });
}

Behaviour zoom(Call& call) {
    const std::optional<Range> across =
        call.has("width_factor") ? std::optional(Range(call, "width_factor")) : std::nullopt;
    return warping(call, [down = Range(call, "height_factor"), across](const Layout&, Draws& draws) {
        const double scale = 1 + down.draw(draws);
        return Warp{.xFromX = across ? 1 + across->draw(draws) : scale, .yFromY = scale};
    });
}

Behaviour translation(Call& call) {
    return warping(call, [down = Range(call, "height_factor"),
                          across = Range(call, "width_factor")](const Layout& layout, Draws& draws) {
        return Warp{.xShift = -across.draw(draws) * static_cast<double>(layout.width),
                    .yShift = -down.draw(draws) * static_cast<double>(layout.height)};
    });
}

Behaviour flip(Call& call) {
    const bool both = call["mode"].equals("horizontal_and_vertical");
    const std::array flips{both || call["mode"].equals("horizontal"), both || call["mode"].equals("vertical")};
    if (!flips[0] && !flips[1])
        call.note(code::InvalidArgument, fmt::format("RandomFlip does nothing in the mode {}: it knows 'horizontal', "
                                                     "'vertical' and 'horizontal_and_vertical'",
                                                     call["mode"].repr()));
    return augmenting(call, [flips](Tensor images, Draws& draws) {
        // As in Keras, one draw decides both directions.
        for (const bool upDown : {false, true})
            if (Draws same = draws; flips[upDown])
                images = image::mirrored(images, upDown, [&] { return same.unit() < 0.5; });
        return images;
    });
}

Behaviour brightness(Call& call) {
    return eachImage(call, [factor = Range(call, "factor"),
                            limits = Range(call, "value_range")](float* out, const Tensor& in, Draws& draws) {
        const double delta = factor.draw(draws) * (limits.high - limits.low);
        for (const float value : in.values<float>())
            *out++ = static_cast<float>(std::clamp(value + delta, limits.low, limits.high));
    });
}

Behaviour contrast(Call& call) {
    // A pair gives how far the factor may lie below and above 1. In Keras 3, one number only raises the contrast.
    Range factor(call, "factor");
    if (!call["factor"].isSequence())
        factor.low = 0;
    return eachImage(call, [factor, limits = Range(call, "value_range")](float* out, const Tensor& in, Draws& draws) {
        const double scale = std::lerp(1 - factor.low, 1 + factor.high, draws.unit());
        const Tensor means = reduceAxes(Reducer::Mean, in, 0b011);
        for (Index i = 0; i < in.size(); ++i) {
            const float mean = means.data<float>()[i % in.dim(2)];
            out[i] =
                static_cast<float>(std::clamp((in.data<float>()[i] - mean) * scale + mean, limits.low, limits.high));
        }
    });
}

Behaviour greyscale(Call& call) {
    return eachImage(call, [chance = call.real("factor")](float* out, const Tensor& in, Draws& draws) {
        const float* items = in.data<float>();
        std::copy_n(items, in.size(), out);
        if (draws.unit() >= chance || in.dim(2) != 3)
            return;
        for (Index i = 0; i < in.size(); i += 3)
            std::fill_n(out + i, 3, 0.2989F * items[i] + 0.587F * items[i + 1] + 0.114F * items[i + 2]);
    });
}

Behaviour inversion(Call& call) {
    Range chance(call, "factor");
    chance.low = std::max(chance.low, 0.0);
    return eachImage(call, [chance, peak = static_cast<float>(Range(call, "value_range").high)](
                               float* out, const Tensor& in, Draws& draws) {
        const double threshold = chance.draw(draws);
        const bool inverts = draws.unit() < threshold;
        for (const float value : in.values<float>())
            *out++ = inverts ? peak - value : value;
    });
}

Behaviour keepingShape(Call& /*call*/) {
    return {[](Call& inner, const Term& x) {
        const Symbol images = floatImages(inner, x);
        return emitShapeOnly(inner, {images}, {DType::Float32, images.shape()});
    }};
}

} // namespace

void defineAugmentations(const Definer& define) {
    const auto sampled = [](std::string_view factors) {
        return fmt::format("{}, fill_mode='reflect', interpolation='bilinear', seed=None, fill_value=0.0", factors);
    };
    defineLayer(define.as(OpKind::Flip, Trait::Random), "RandomFlip", "mode='horizontal_and_vertical', seed=None",
                "Mirrors half of the images.", flip);
    defineLayer(define.as(OpKind::Warp, Trait::Random), "RandomRotation", sampled("factor"),
                "Rotates by a random share of a whole turn.", rotation);
    defineLayer(define.as(OpKind::Warp, Trait::Random), "RandomZoom", sampled("height_factor, width_factor=None"),
                "Zooms out, or in for a negative factor, by a random share.", zoom);
    defineLayer(define.as(OpKind::Warp, Trait::Random), "RandomTranslation", sampled("height_factor, width_factor"),
                "Shifts by a random share of the size.", translation);
    defineLayer(define.as(OpKind::Colour, Trait::Random), "RandomGrayscale", "factor=0.5, data_format=None, seed=None",
                "Makes that share of the images grey.", greyscale);
    defineLayer(define.as(OpKind::Colour, Trait::Random), "RandomInvert", "factor=1.0, value_range=(0, 255), seed=None",
                "Inverts a share of the images.", inversion);
    for (const std::string_view name : split(
             "AugMix AutoContrast Equalization RandAugment RandomColorDegeneration RandomColorJitter "
             "RandomElasticTransform RandomErasing RandomGaussianBlur RandomHue RandomPerspective RandomPosterization "
             "RandomSaturation RandomSharpness RandomShear Solarization",
             ' '))
        defineLayer(define, std::string(name), "*args", "Changes images and keeps their size (shape only).",
                    keepingShape);
    constexpr auto levelled = "factor, value_range=(0, 255), seed=None";
    defineLayer(define.as(OpKind::Brightness, Trait::Random), "RandomBrightness", levelled,
                "Adds a random share of the range of values.", brightness);
    defineLayer(define.as(OpKind::Colour, Trait::Random), "RandomContrast", levelled,
                "Changes the contrast by a random factor.", contrast);
}

} // namespace shapescope::keras
