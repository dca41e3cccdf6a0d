#include "core/base/text.h"
#include "core/ops/keras/image_changes.h"
#include "core/trace/convert.h"

// The layers that make one change to images, and keep their size.

namespace shapescope::keras {
namespace {

constexpr Index mostKernelSide = 4'095;

Range limitsOf(const Call& call) {
    return {call, "value_range"};
}

/// A chance or a share.
Range shareOf(const Call& call, const char* parameter = "factor") {
    return Range::within(call, parameter, 0, 1);
}

/// One number stands for two. Each lies between 1 and `most`.
std::array<Index, 2> sizesOf(const Call& call, const char* parameter, Index most) {
    std::vector<Index> sizes = call.integers(parameter);
    if (!call[parameter].isSequence())
        sizes.resize(2, sizes.at(0));
    if (sizes.size() != 2 || std::ranges::min(sizes) < 1 || std::ranges::max(sizes) > most)
        throw Error(code::InvalidArgument, "{} needs two sizes from 1 to {}, but is {}", parameter, most,
                    call[parameter].repr())
            .blaming(valueOf(parameter));
    return {sizes[0], sizes[1]};
}

Behaviour flip(Call& call) {
    const bool both = call["mode"].equals("horizontal_and_vertical");
    const std::array flips{both || call["mode"].equals("horizontal"), both || call["mode"].equals("vertical")};
    if (!flips[0] && !flips[1])
        call.note(code::InvalidArgument, fmt::format("RandomFlip does nothing in the mode {}: it knows 'horizontal', "
                                                     "'vertical' and 'horizontal_and_vertical'",
                                                     call["mode"].repr()));
    const auto mirror = [flips](Tensor images, Draws& draws) {
        // As in Keras, one draw decides both directions.
        for (const bool upDown : {false, true})
            if (Draws same = draws; flips[upDown])
                images = image::mirrored(images, upDown, [&] { return same.unit() < 0.5; });
        return images;
    };
    return augmenting(call, mirror, mirror);
}

ImageChange blurOf(const Call& call) {
    const auto [columns, rows] = sizesOf(call, "kernel_size", mostKernelSide);
    if (columns % 2 == 0 || rows % 2 == 0)
        throw Error(code::InvalidArgument, "kernel_size must be odd").blaming(valueOf("kernel_size"));
    return blur(shareOf(call), columns, rows, shareOf(call, "sigma"), limitsOf(call));
}

ImageChange erasingOf(const Call& call) {
    std::vector<float> colour;
    if (call.has("fill_value")) {
        const Tensor given = toTensor(call["fill_value"], {DType::Float32});
        colour.assign(given.data<float>(), given.data<float>() + given.size());
    }
    return erasing(shareOf(call), shareOf(call, "scale"), colour, limitsOf(call));
}

ImageChange shearOf(const Call& call, Sampler sampler) {
    const auto factor = [&](const char* parameter) {
        const Range given = shareOf(call, parameter);
        return call[parameter].isSequence() ? given : Range(-given.high, given.high);
    };
    return shear(sampler, factor("x_factor"), factor("y_factor"));
}

/// It draws nothing. Unless it is `trainingOnly`, it does the same with training=False.
Behaviour levelling(std::function<Tensor(const Tensor&)> change, bool trainingOnly = false) {
    Behaviour behaviour{[change = std::move(change)](Call& inner, const Term& x) {
        const Symbol images = floatImages(inner, x);
        return inner.emit({images}, {DType::Float32, images.shape()}, [change](Frame& in) {
            requireRank("inputs", in[0], 3, 4);
            return in[0].size() == 0 ? in[0] : change(in[0]);
        });
    }};
    if (trainingOnly)
        behaviour.infer = floatImages;
    return behaviour;
}

Behaviour equalization(Call& call) {
    return levelling([limits = limitsOf(call), bins = sizesOf(call, "bins", 1 << 20)[0]](
                         const Tensor& images) { return equalized(images, limits, bins); },
                     true);
}

Behaviour tiledEqualization(Call& call) {
    return levelling([limits = limitsOf(call), clip = call.real("clip_limit"),
                      grid = sizesOf(call, "tile_grid_size", 256)](const Tensor& images) {
        return equalizedInTiles(images, limits, clip, grid[0], grid[1]);
    });
}

/// It refuses images that are known not to have three channels.
Behaviour inColour(Behaviour behaviour) {
    behaviour.apply = [apply = behaviour.apply](Call& inner, const Term& x) {
        if (const Dim channels = floatImages(inner, x).shape()[-1]; channels.known())
            requireColour(channels.size);
        return apply(inner, x);
    };
    return behaviour;
}

Sampler usualSampler(const Call& call) {
    return Sampler::of(call);
}

void defineWarps(const Definer& define) {
    const auto add = [&](const char* name, std::string_view parameters, const char* help,
                         ImageChange (*warpOf)(const Call&, Sampler),
                         Sampler (*samplerOf)(const Call&) = usualSampler) {
        defineLayer(define.as(OpKind::Warp, Trait::Random), name, parameters, help, [warpOf, samplerOf](Call& call) {
            const Sampler sampler = samplerOf(call);
            return augmenting(call, warpOf(call, sampler), warpOf(call, sampler.forMasks()));
        });
    };
    const auto sampled = [](std::string_view factors) {
        return fmt::format("{}, fill_mode='reflect', interpolation='bilinear', seed=None, fill_value=0.0", factors);
    };
    add("RandomRotation", sampled("factor"), "Rotates by a random share of a whole turn.",
        [](const Call& call, Sampler sampler) {
            return rotation(sampler, {call, "factor"});
        });
    add("RandomZoom", sampled("height_factor, width_factor=None"),
        "Zooms out, or in for a negative factor, by a random share.", [](const Call& call, Sampler sampler) {
            return zoom(sampler, {call, "height_factor"},
                        call.has("width_factor") ? std::optional(Range(call, "width_factor")) : std::nullopt);
        });
    add("RandomTranslation", sampled("height_factor, width_factor"), "Shifts by a random share of the size.",
        [](const Call& call, Sampler sampler) {
            return translation(sampler, {call, "height_factor"}, {call, "width_factor"});
        });
    add("RandomShear",
        "x_factor=0.0, y_factor=0.0, interpolation='bilinear', fill_mode='reflect', fill_value=0.0, data_format=None, "
        "seed=None",
        "Slants by a random share.", shearOf);
    add(
        "RandomPerspective",
        "factor=1.0, scale=1.0, interpolation='bilinear', fill_value=0.0, seed=None, data_format=None",
        "Moves three corners at random.",
        [](const Call& call, Sampler sampler) {
            return perspective(sampler, shareOf(call), shareOf(call, "scale").high);
        },
        [](const Call& call) {
            return Sampler(Sampler::Fill::Constant, Sampler::takesNearest(call),
                           static_cast<float>(call.real("fill_value")));
        });
    add(
        "RandomElasticTransform",
        "factor=1.0, scale=1.0, interpolation='bilinear', fill_mode='reflect', fill_value=0.0, value_range=(0, 255), "
        "seed=None, data_format=None",
        "Shifts each pixel by smooth noise.",
        [](const Call& call, Sampler sampler) {
            return elasticWarp(sampler, shareOf(call), shareOf(call, "scale"), limitsOf(call));
        },
        [](const Call& call) { return Sampler::of(call, "reflect mirror wrap constant nearest"); });
}

} // namespace

ImageChange eachImage(std::function<void(float* out, const Tensor& in, Draws&)> change) {
    return [change = std::move(change)](const Tensor& images, Draws& draws) {
        const image::Layout layout(images.shape());
        Tensor result = Tensor::allocate(DType::Float32, images.shape());
        for (Index at = 0; at < result.size(); at += layout.imageSize())
            change(result.mutableData<float>() + at, images.view(at, {layout.height, layout.width, layout.channels}),
                   draws);
        return result;
    };
}

void defineAugmentations(const Definer& define) {
    const auto add = [&](OpKind kind, const char* name, std::string_view parameters, const char* help,
                         ImageChange (*changeOf)(const Call&)) {
        defineLayer(define.as(kind, Trait::Random), name, parameters, help,
                    [changeOf](Call& call) { return augmenting(call, changeOf(call)); });
    };
    defineLayer(define.as(OpKind::Flip, Trait::Random), "RandomFlip", "mode='horizontal_and_vertical', seed=None",
                "Mirrors half of the images.", flip);
    defineWarps(define);
    constexpr auto levelled = "factor, value_range=(0, 255), seed=None",
                   formatted = "factor, value_range=(0, 255), data_format=None, seed=None";
    add(OpKind::Brightness, "RandomBrightness", levelled, "Adds a random share of the range of values.",
        [](const Call& call) {
            return brightness({call, "factor"}, limitsOf(call));
        });
    add(OpKind::Colour, "RandomContrast", levelled, "Changes the contrast by a random factor.", [](const Call& call) {
        // In Keras 3, one number only raises the contrast.
        const Range factor(call, "factor");
        return contrast({call["factor"].isSequence() ? factor.low : 0, factor.high}, limitsOf(call));
    });
    add(OpKind::Colour, "RandomGrayscale", "factor=0.5, data_format=None, seed=None",
        "Makes that share of the images grey.", [](const Call& call) { return greying(call.real("factor")); });
    add(OpKind::Colour, "RandomInvert", "factor=1.0, value_range=(0, 255), seed=None", "Inverts a share of the images.",
        [](const Call& call) { return inversion(shareOf(call), limitsOf(call)); });
    add(OpKind::Colour, "RandomColorDegeneration", formatted, "Moves the colours a random share of the way to grey.",
        [](const Call& call) { return colourDegeneration(Range::within(call, "factor", -1, 1), limitsOf(call)); });
    const Definer ofColours = define.as(OpKind::Colour, Trait::Random);
    defineLayer(ofColours, "RandomSaturation", formatted, "Changes the saturation: 0 gives grey, and 0.5 leaves it.",
                [](Call& call) {
                    return inColour(augmenting(call, saturation(Range::within(call, "factor", -1, 1), limitsOf(call))));
                });
    defineLayer(ofColours, "RandomHue", formatted, "Turns the colours by a random share of half their circle.",
                [](Call& call) { return inColour(augmenting(call, hueShift(shareOf(call), limitsOf(call)))); });
    add(OpKind::Colour, "RandomPosterization", formatted, "Keeps a random number of each level's bits.",
        [](const Call& call) { return posterization(Range::within(call, "factor", 1, 8), limitsOf(call)); });
    add(OpKind::Colour, "RandomSharpness", formatted, "Blurs or sharpens: 0.5 leaves the image.",
        [](const Call& call) { return sharpness(shareOf(call), limitsOf(call)); });
    add(OpKind::Colour, "Solarization", "addition_factor=0.0, threshold_factor=0.0, value_range=(0, 255), seed=None",
        "Inverts the levels above a random one.", [](const Call& call) {
            return solarization(shareOf(call, "addition_factor"), shareOf(call, "threshold_factor"), limitsOf(call));
        });
    add(OpKind::Colour, "RandomGaussianBlur",
        "factor=1.0, kernel_size=3, sigma=1.0, value_range=(0, 255), data_format=None, seed=None",
        "Blurs a share of the images.", blurOf);
    add(OpKind::Colour, "RandomErasing",
        "factor=1.0, scale=(0.02, 0.33), fill_value=None, value_range=(0, 255), seed=None, data_format=None",
        "Fills a random rectangle with a colour or with noise.", erasingOf);
    const Definer steady = define.as(OpKind::Colour);
    defineLayer(
        steady, "AutoContrast", "value_range=(0, 255)", "Stretches each channel over the whole range.", [](Call& call) {
            return levelling([limits = limitsOf(call)](const Tensor& images) { return autoContrast(images, limits); });
        });
    defineLayer(steady, "Equalization", "value_range=(0, 255), bins=256, data_format=None",
                "Evens out the histogram of each channel, over the whole batch.", equalization);
    defineLayer(steady, "ContrastLimitedAdaptiveHistogramEqualization",
                "value_range=(0, 255), clip_limit=4.0, tile_grid_size=(8, 8), data_format=None",
                "Evens out the histogram of each tile.", tiledEqualization);
    defineAugmentationPolicies(define);
    defineMixing(define);
}

} // namespace shapescope::keras
