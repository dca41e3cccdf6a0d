#include "core/ops/image/levels.h"

#include "core/base/vectorised.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/image/images.h"
#include "core/ops/random/draws.h"
#include "core/trace/convert.h"

#include <numeric>

// The range, brightness and contrast of images.

namespace shapescope::image {
namespace {

int valueBits(DType dtype) {
    return static_cast<int>(itemSize(dtype)) * 8 - !isUnsigned(dtype);
}

Value convertDType(Call& call) {
    const Term image(call, dtypes::reals.tensor(call, "image"));
    const DType from = image.dtype(), to = call.dtype("dtype");
    if (!isReal(to))
        throw Error(code::DTypeNotAllowed, "An image holds numbers, not {}", nameOf(to)).blaming(valueOf("dtype"));
    const auto narrowed = [&](const Term& x) {
        return call.flag("saturate") ? x.apply("tf.saturate_cast", {to}) : x.cast(to);
    };
    // As in TensorFlow, even this is a tensor of its own.
    if (from == to)
        return image.symbol().withType(call.stamped(image.symbol().type(), {image.symbol()}));
    if (isFloating(from) && isFloating(to))
        return image.cast(to);
    if (isFloating(to))
        return image.cast(to) * (1 / highestOf(from));
    if (isFloating(from))
        return narrowed(image * (highestOf(to) + 0.5));
    const Index factor = Index{1} << std::abs(valueBits(from) - valueBits(to));
    return valueBits(from) > valueBits(to) ? narrowed(image.apply("tf.math.floordiv", {factor}))
                                           : narrowed(image) * factor;
}

/// Of each item's distance from the first. Both are exact for whole numbers, be they held as bytes or as floats.
struct Sums {
    double distances;
    double squares;
};

Sums sumsOf(const float* items, Index size) {
    // Side by side, so that no addition waits for the one before it.
    constexpr Index ways = 32;
    std::array<double, ways> distances{}, squares{};
    const auto add = [&, first = double{*items}](Index way, float item) {
        distances[way] += item - first;
        squares[way] += (item - first) * (item - first);
    };
    Index at = 0;
    for (; at + ways <= size; at += ways)
        for (Index way = 0; way < ways; ++way)
            add(way, items[at + way]);
    for (; at < size; ++at)
        add(0, items[at]);
    return {std::reduce(distances.begin(), distances.end()), std::reduce(squares.begin(), squares.end())};
}

Sums sumsOf(const std::uint8_t* items, Index size) {
    constexpr Index safeLength = 1 << 15;
    Sums sums{};
    for (Index start = 0; start < size; start += safeLength) {
        // Processors sum products of pairs in one step, and single values in several. d * (d + 1) - d * d is d.
        std::int32_t products = 0, squares = 0;
        for (Index at = start, end = std::min(size, start + safeLength); at < end; ++at) {
            const auto distance = static_cast<std::int16_t>(items[at] - *items);
            products += distance * static_cast<std::int16_t>(distance + 1);
            squares += distance * distance;
        }
        sums = {sums.distances + (products - squares), sums.squares + squares};
    }
    return sums;
}

template <typename T>
void standardise(float* out, const T* items, Index size) {
    vectorised([=] {
        const Sums sums = sumsOf(items, size);
        const auto count = static_cast<double>(size), shift = sums.distances / count;
        const auto mean = static_cast<float>(*items + shift);
        const auto scale = static_cast<float>(1 / std::sqrt(larger(sums.squares / count - shift * shift, 1 / count)));
        for (Index at = 0; at < size; ++at)
            out[at] = (static_cast<float>(items[at]) - mean) * scale;
    });
}

void selectStandardised(Selection& items, Frame& in) {
    const Layout layout = layoutOf(items.shape(), -1);
    Tensor images = items.takeUncast();
    if (images.dtype() != DType::UInt8)
        images = castTo(images, DType::Float32);
    Tensor result = placedOver(images, in.destination(), DType::Float32, images.shape());
    for (Index i = 0, size = layout.imageSize(); size > 0 && i < layout.count; ++i) {
        float* out = result.mutableData<float>() + i * size;
        if (images.dtype() == DType::UInt8)
            standardise(out, images.data<std::uint8_t>() + i * size, size);
        else
            standardise(out, images.data<float>() + i * size, size);
    }
    items.start(std::move(result));
}

Value adjustContrast(Call& call) {
    return inFloats(call, true, [&](const Term& image) {
        call.requireRank(0, image.symbol(), 3, -1);
        const Symbol factor = call.tensor("contrast_factor", DType::Float32);
        call.requireRank("contrast_factor", factor, 0);
        const Term mean = image.apply("tf.reduce_mean", {Value::list(Values{-3, -2}), true});
        return (image - mean) * Term(call, factor).cast(image.dtype()) + mean;
    });
}

Value adjustGamma(Call& call) {
    if (call["gamma"].isNumber() && call.real("gamma") < 0)
        throw Error(code::InvalidArgument, "gamma cannot be {}", call.real("gamma")).blaming(valueOf("gamma"));
    return inFloats(call, true,
                    [&](const Term& image) { return image.apply("tf.pow", {call["gamma"]}) * call["gain"]; });
}

/// The argument as a number, unless it is a tensor that only a run knows.
std::optional<double> knownNumber(Call& call, int parameter) {
    const Value value = plainValue(call[parameter]);
    return value.isNumber() ? std::optional(value.real()) : std::nullopt;
}

} // namespace

Value inFloats(Call& call, bool saturates, const std::function<Term(const Term&)>& adjust) {
    const Term image(call, dtypes::reals.tensor(call, 0));
    const Term floats =
        image.dtype() == DType::Float16 ? image : image.apply("tf.image.convert_image_dtype", {DType::Float32});
    return adjust(floats).apply("tf.image.convert_image_dtype", {image.dtype(), saturates});
}

TraceFunction byRandomDelta(std::string_view op, double most) {
    return [=](Call& call) {
        if (const std::optional<double> delta = knownNumber(call, 1); delta && (*delta < 0 || *delta > most))
            throw Error(code::InvalidArgument, "max_delta cannot be {}",
                        *delta < 0 ? "negative" : fmt::format("above {}", most))
                .blaming(valueOf(1));
        const Term high(call, call.tensor(1, DType::Float32));
        return call.use(op, {call[0], drawUniform(call, Value::list(Values{}), -high, high)});
    };
}

TraceFunction byRandomFactor(std::string_view op, DType dtype) {
    return [=](Call& call) {
        const std::optional<double> low = knownNumber(call, 1), high = knownNumber(call, 2);
        if (low && high && (*low < 0 || *high <= *low))
            throw Error(code::InvalidArgument, "{} needs a range that rises from 0 or more, but gets {} to {}",
                        call.title(), *low, *high)
                .blaming(valueOf(1))
                .blaming(valueOf(2));
        return call.use(op, {call[0], drawUniform(call, Value::list(Values{}), call[1], call[2], dtype)});
    };
}

void defineLevels(const Definer& define) {
    define.as(OpKind::ConvertRange)
        .function("tf.image.convert_image_dtype", "image, dtype, saturate=False, name=None",
                  "Converts an image and scales it: integers use their whole range, and floats 0 to 1.", convertDType);
    define.as(OpKind::Standardize)
        .function("tf.image.per_image_standardization", "image", "Gives each image the mean 0 and the deviation 1.",
                  [](Call& call) {
                      const Symbol images = imagesOf(call, -1);
                      dtypes::ordered.require(call, 0, images);
                      return call.emitSelection({images}, {DType::Float32, images.shape()}, selectStandardised);
                  });
    define.as(OpKind::Brightness)
        .function("tf.image.adjust_brightness", "image, delta", "Adds to every value, on a scale of 0 to 1.",
                  [](Call& call) {
                      return inFloats(call, true, [&](const Term& image) {
                          return image + call.use("tf.cast", {call["delta"], image.dtype()});
                      });
                  });
    define.as(OpKind::Colour)
        .function("tf.image.adjust_contrast", "images, contrast_factor",
                  "Scales each value's distance from its channel's mean.", adjustContrast);
    define.as(OpKind::Colour)
        .function("tf.image.adjust_gamma", "image, gamma=1, gain=1", "gain * image ** gamma, on a scale of 0 to 1.",
                  adjustGamma);
    defineRandom(define.as(OpKind::Brightness, Trait::SharedDraw), "brightness", "image, max_delta",
                 "Changes the brightness by a random amount.",
                 byRandomDelta("tf.image.adjust_brightness", std::numeric_limits<double>::infinity()));
    defineRandom(define.as(OpKind::Colour, Trait::SharedDraw), "contrast", "image, lower, upper",
                 "Changes the contrast by a random factor.", byRandomFactor("tf.image.adjust_contrast"));
}

} // namespace shapescope::image
