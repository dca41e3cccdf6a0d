#include "core/ops/keras/image_layers.h"

#include "core/ops/image/images.h"
#include "core/ops/keras/models/session.h"
#include "core/ops/random/seeding.h"
#include "core/trace/convert.h"

#include <algorithm>

// The layers that resize and crop.

namespace shapescope::keras {
namespace {

using image::Layout;

constexpr auto interpolations = "bilinear nearest bicubic area lanczos3 lanczos5 gaussian mitchellcubic";

Tensor centred(const Tensor& images, Index height, Index width) {
    const Layout from(images.shape());
    return image::window(images, (from.height - height) / 2, (from.width - width) / 2, height, width);
}

Index positive(const Call& call, const char* parameter) {
    const Index size = call.integer(parameter);
    if (size <= 0)
        throw Error(code::InvalidArgument, "{} must be at least 1, but is {}", parameter, size)
            .blaming(valueOf(parameter));
    return size;
}

Fitting fittingOf(const Call& call) {
    return {positive(call, "height"), positive(call, "width"), {}, true};
}

Layout layoutOfInputs(const Shape& images) {
    try {
        return image::layoutOf(images);
    } catch (Error& error) {
        error.suspects.at(0).parameter = "inputs";
        throw;
    }
}

/// `change` may be given bytes in place of their floats, and may leave them so.
Symbol emitSized(Call& call, const Term& inputs, Index height, Index width,
                 std::function<Tensor(const Tensor&)> change) {
    const Symbol images = floatImages(call, inputs);
    return call.emitSelection({images}, {DType::Float32, image::withSides(images.shape(), height, width)},
                              [change = std::move(change)](Selection& items, Frame&) {
                                  layoutOfInputs(items.shape());
                                  items.start(change(items.takeUncast()));
                                  items.cast(DType::Float32);
                              });
}

/// Of a layer that draws nothing, and so needs no more than to do something to each.
Behaviour sizing(const std::function<Value(Call&, const Term&)>& ofImages,
                 std::function<Value(Call&, const Term&)> ofMasks) {
    return {.apply = ofImages,
            .applyTogether = [ofImages, ofMasks = std::move(ofMasks)](Call& inner, const Value& example) {
                example.set("images", ofImages(inner, {inner, *example.find("images")}));
                example.set(masksKey, ofMasks(inner, {inner, *example.find(masksKey)}));
            }};
}

Behaviour resizing(Call& call) {
    Fitting fitting = fittingOf(call);
    fitting.resampling = {resizeMethodNamed(chosen(call, "interpolation", interpolations)), call.flag("antialias")};
    fitting.crops = call.flag("crop_to_aspect_ratio");
    fitting.pads = call.flag("pad_to_aspect_ratio");
    if (fitting.pads && call.real("fill_value") != 0)
        throw unsupported("padding with another fill_value than 0");
    Fitting nearest = fitting;
    nearest.resampling = {resizeMethodNamed("nearest")};
    return sizing([fitting](Call& inner, const Term& x) { return emitFitted(inner, x, fitting); },
                  [nearest](Call& inner, const Term& x) { return emitFitted(inner, x, nearest); });
}

/// An image that is too small is enlarged.
Behaviour centreCrop(Call& call) {
    const auto crop = [fitting = fittingOf(call)](Call& inner, const Term& x) {
        return emitSized(inner, x, fitting.height, fitting.width, [fitting](const Tensor& images) {
            const Layout from(images.shape());
            return from.height >= fitting.height && from.width >= fitting.width
                       ? centred(images, fitting.height, fitting.width)
                       : fitting(images);
        });
    };
    return sizing(crop, crop);
}

Behaviour randomCrop(Call& call) {
    const Fitting fitting = fittingOf(call);
    const auto crop = [fitting](const Tensor& images, Draws& draws) {
        const Layout from(images.shape());
        if (from.height < fitting.height || from.width < fitting.width)
            return fitting(images);
        const auto top = static_cast<Index>(draws.below(from.height - fitting.height + 1));
        return image::window(images, top, static_cast<Index>(draws.below(from.width - fitting.width + 1)),
                             fitting.height, fitting.width);
    };
    Behaviour behaviour = augmenting(call, crop, crop, [fitting](const StaticShape& shape) {
        return image::withSides(shape, fitting.height, fitting.width);
    });
    // Keras 3 leaves the images as they are. Keras 2 fitted them, which the models of its time rely on.
    behaviour.infer = [fitting](Call& inner, const Term& x) {
        const bool isInModel = Session::of(inner).depth > 1 && inner.tracer().stage() == 0;
        return isInModel ? emitFitted(inner, x, fitting) : floatImages(inner, x);
    };
    return behaviour;
}

Behaviour randomSide(Call& call, bool isHeight) {
    const auto stretch = [isHeight, range = Range(call, "factor"),
                          method = resizeMethodNamed(chosen(call, "interpolation", interpolations))](
                             const Tensor& images, Draws& draws) {
        const Layout from(images.shape());
        const auto side = std::max<Index>(
            1, static_cast<Index>((1 + range.draw(draws)) * static_cast<double>(isHeight ? from.height : from.width)));
        return resized(images, isHeight ? side : from.height, isHeight ? from.width : side, {method});
    };
    return augmenting(call, stretch, {}, [isHeight](const StaticShape& shape) {
        const Dim side = Dim::unknown("It is drawn at random", 1);
        return image::withSides(shape, isHeight ? side : shape[-3], isHeight ? shape[-2] : side);
    });
}

} // namespace

Symbol floatImages(Call& call, const Term& inputs) {
    if (Session::of(call).hasChannelsFirst)
        throw unsupported(call.title() + " with the channels first");
    const Symbol images = call.convert(inputs, "inputs");
    call.requireRank("inputs", images, 3, 4);
    return inputs.cast(DType::Float32).symbol();
}

Behaviour augmenting(Call& call, ImageChange change, ImageChange ofMasks,
                     std::function<StaticShape(const StaticShape&)> shape) {
    const auto emit = [generator = SeedGenerator::ofLayer(call), change = std::move(change), ofMasks,
                       shape = std::move(shape)](Call& inner, const std::vector<Symbol>& inputs) {
        std::vector<TensorType> types;
        for (const Symbol& input : inputs)
            types.push_back({DType::Float32, shape ? shape(input.shape()) : input.shape()});
        return emitSeeded(inner, generator->next(inner), inputs, std::move(types),
                          [change, ofMasks](Frame& in, Draws& draws) {
                              layoutOfInputs(in[0].shape());
                              if (in.size() > 1) {
                                  layoutOfInputs(in[1].shape());
                                  Draws same = draws;
                                  in.set(1, ofMasks(in[1], same));
                              }
                              in.set(0, change(in[0], draws));
                          });
    };
    Behaviour behaviour{[emit](Call& inner, const Term& x) { return emit(inner, {floatImages(inner, x)})[0]; },
                        floatImages};
    if (ofMasks) {
        behaviour.applyTogether = [emit](Call& inner, const Value& example) {
            const std::vector<Symbol> both = emit(inner, {floatImages(inner, {inner, *example.find("images")}),
                                                          floatImages(inner, {inner, *example.find(masksKey)})});
            example.set("images", both[0]);
            example.set(masksKey, both[1]);
        };
    }
    return behaviour;
}

Range::Range(const Call& call, const char* parameter) {
    if (!call[parameter].isSequence()) {
        high = std::abs(call.real(parameter));
        low = -high;
        return;
    }
    const Tensor pair = toTensor(call[parameter], {DType::Float64});
    if (pair.size() != 2)
        throw Error(code::InvalidArgument, "{} is one number or two, not {}", parameter, valuesText(pair))
            .blaming(valueOf(parameter));
    low = std::min(pair.realAt(0), pair.realAt(1));
    high = std::max(pair.realAt(0), pair.realAt(1));
}

Range Range::within(const Call& call, const char* parameter, double least, double most) {
    const Range given(call, parameter);
    if (call[parameter].isSequence())
        return given;
    if (const double number = call.real(parameter); number < least || number > most)
        throw Error(code::InvalidArgument, "{} must lie between {} and {}, but is {}", parameter, least, most, number)
            .blaming(valueOf(parameter));
    return {std::max(given.low, least), given.high};
}

Tensor Fitting::operator()(const Tensor& images) const {
    const Layout from(images.shape());
    const auto fitted = [&](Index own, Index ideal) {
        return crops ? std::clamp<Index>(ideal, 1, own) : pads && ideal > own ? own + (ideal - own) / 2 * 2 : own;
    };
    return resized(centred(images, fitted(from.height, from.width * height / width),
                           fitted(from.width, from.height * width / height)),
                   height, width, resampling);
}

Symbol emitFitted(Call& call, const Term& inputs, const Fitting& fitting) {
    return emitSized(call, inputs, fitting.height, fitting.width, fitting);
}

void defineImageLayers(const Definer& define) {
    defineLayer(define.as(OpKind::Resize), "Resizing",
                "height, width, interpolation='bilinear', crop_to_aspect_ratio=False, pad_to_aspect_ratio=False, "
                "fill_mode='constant', fill_value=0.0, antialias=False",
                "Resizes images.", resizing);
    defineLayer(define.as(OpKind::Crop), "CenterCrop", "height, width", "Cuts out the centre of images.", centreCrop);
    defineLayer(define.as(OpKind::Crop, Trait::Random), "RandomCrop", "height, width, seed=None",
                "Cuts out a random part, the same for a whole batch.", randomCrop);
    constexpr auto stretching = "factor, interpolation='bilinear', seed=None";
    defineLayer(define.as(OpKind::Resize, Trait::Random), "RandomHeight", stretching,
                "Changes the height by a random share.", [](Call& call) { return randomSide(call, true); });
    defineLayer(define.as(OpKind::Resize, Trait::Random), "RandomWidth", stretching,
                "Changes the width by a random share.", [](Call& call) { return randomSide(call, false); });
}

} // namespace shapescope::keras
