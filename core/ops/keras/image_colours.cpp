#include "core/ops/image/hue.h"
#include "core/ops/keras/image_changes.h"
#include "core/ops/math/reduce.h"

// The changes that give each pixel another colour.

namespace shapescope::keras {
namespace {

float greyOf(const float* pixel) {
    return 0.2989F * pixel[0] + 0.587F * pixel[1] + 0.114F * pixel[2];
}

/// `recolour` gets each pixel, and the number that `draw` gave for its image.
template <typename Draw, typename Recolour>
ImageChange eachHue(Draw draw, Recolour recolour) {
    return eachImage([=](float* out, const Tensor& in, Draws& draws) {
        requireColour(in.dim(2));
        const double number = draw(draws);
        for (const float *pixel = in.data<float>(), *end = pixel + in.size(); pixel < end; pixel += 3)
            for (const double value : recolour(image::Hued::of({pixel[0], pixel[1], pixel[2]}), number))
                *out++ = static_cast<float>(value);
    });
}

} // namespace

void requireColour(Index channels) {
    if (channels != 3)
        throw Error(code::ShapeMismatch, "This layer needs 3 channels, but gets {}", channels)
            .blaming(axisOf("inputs", -1));
}

ImageChange brightness(Range factor, Range limits) {
    return eachImage([=](float* out, const Tensor& in, Draws& draws) {
        const double delta = factor.draw(draws) * (limits.high - limits.low);
        for (const float value : in.values<float>())
            *out++ = limits.clamp(value + delta);
    });
}

ImageChange contrast(Range factor, Range limits) {
    return eachImage([=](float* out, const Tensor& in, Draws& draws) {
        const double scale = std::lerp(1 - factor.low, 1 + factor.high, draws.unit());
        const Tensor means = reduceAxes(Reducer::Mean, in, 0b011);
        for (const float *value = in.data<float>(), *end = value + in.size(); value < end;)
            for (const float mean : means.values<float>())
                *out++ = limits.clamp((*value++ - mean) * scale + mean);
    });
}

ImageChange greying(double chance) {
    return eachImage([chance](float* out, const Tensor& in, Draws& draws) {
        std::copy_n(in.data<float>(), in.size(), out);
        if (draws.unit() >= chance || in.dim(2) != 3)
            return;
        for (Index i = 0; i < in.size(); i += 3)
            std::fill_n(out + i, 3, greyOf(out + i));
    });
}

ImageChange colourDegeneration(Range factor, Range limits) {
    return eachImage([=](float* out, const Tensor& in, Draws& draws) {
        const double share = factor.draw(draws);
        const Index channels = in.dim(2);
        if (channels != 1)
            requireColour(in.dim(2));
        for (const float *pixel = in.data<float>(), *end = pixel + in.size(); pixel < end; pixel += channels) {
            const float grey = channels == 1 ? *pixel : greyOf(pixel);
            for (Index c = 0; c < channels; ++c)
                *out++ = limits.clamp(pixel[c] + share * (grey - pixel[c]));
        }
    });
}

/// A factor of 0.5 changes nothing. Keras holds the saturation itself to the limits, and not the colours.
ImageChange saturation(Range factor, Range limits) {
    const auto draw = [factor](Draws& draws) {
        const double drawn = factor.draw(draws);
        return drawn / (1 - drawn + 1e-7);
    };
    return eachHue(draw, [limits](image::Hued colour, double scale) {
        colour.least = colour.most * (1 - limits.clamp(colour.saturation() * scale));
        return colour.rgb();
    });
}

ImageChange hueShift(Range factor, Range limits) {
    const auto draw = [factor](Draws& draws) {
        const double sixths = draws.unit() > 0.5 ? -3 : 3;
        return sixths * factor.draw(draws);
    };
    return eachHue(draw, [limits](image::Hued colour, double shift) {
        colour.hue = std::fmod(colour.hue + shift + 6, 6);
        image::Pixel pixel = colour.rgb();
        for (double& value : pixel)
            value = limits.clamp(value);
        return pixel;
    });
}

ImageChange inversion(Range chance, Range limits) {
    return eachImage([chance, peak = static_cast<float>(limits.high)](float* out, const Tensor& in, Draws& draws) {
        const bool inverts = chance.happens(draws);
        for (const float value : in.values<float>())
            *out++ = inverts ? peak - value : value;
    });
}

ImageChange posterization(Range bits, Range limits) {
    return eachImage([=](float* out, const Tensor& in, Draws& draws) {
        const int dropped = 8 - std::clamp(static_cast<int>(bits.draw(draws)), 0, 8);
        for (const float value : in.values<float>())
            *out++ = limits.fromLevel(static_cast<float>(limits.wholeLevelOf(value) >> dropped << dropped));
    });
}

/// Keras scales only the upper ends of these two ranges to the levels.
ImageChange solarization(Range addition, Range threshold, Range limits) {
    return eachImage([=](float* out, const Tensor& in, Draws& draws) {
        const double added = Range(addition.low, 255 * addition.high).draw(draws);
        const double turn = Range(threshold.low, 255 * threshold.high).draw(draws);
        for (const float value : in.values<float>()) {
            const float level = Range(0, 255).clamp(limits.levelOf(value) + added);
            *out++ = limits.fromLevel(level < turn ? level : 255 - level);
        }
    });
}

} // namespace shapescope::keras
