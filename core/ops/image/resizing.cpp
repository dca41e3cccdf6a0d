#include "core/ops/array/support.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/image/box_crops.h"
#include "core/ops/image/images.h"
#include "core/ops/image/resample.h"

#include <algorithm>

namespace shapescope::image {
namespace {

using Grid = Resampling::Grid;

constexpr DTypes resizable{[](DType t) { return isReal(t) && t != DType::UInt32 && t != DType::UInt64; },
                           "numbers other than uint32 and uint64"};

ResizeMethod methodOf(Call& call, bool isVersion1) {
    const Value& given = call["method"];
    if (isVersion1 && given.isInteger() && given.integer() >= 0 && given.integer() < 4)
        return static_cast<ResizeMethod>(given.integer());
    try {
        const ResizeMethod method = resizeMethodNamed(given.isText() ? given.text() : given.repr());
        if (isVersion1 && method > ResizeMethod::Area)
            throw Error(code::InvalidArgument, "TensorFlow 1 has no resize method {}", given.repr());
        return method;
    } catch (Error& error) {
        throw std::move(error).blaming(valueOf("method"));
    }
}

Resampling resamplingOf(Call& call, bool isVersion1) {
    if (isVersion1)
        return {methodOf(call, true), false, call.flag("align_corners") ? Grid::Corners : Grid::Origin};
    return {methodOf(call, false), call.flag("antialias")};
}

TensorType resizedType(const Symbol& images, const Resampling& resampling, const Dim& height, const Dim& width) {
    return {resampling.method == ResizeMethod::Nearest ? images.dtype() : DType::Float32,
            withSides(images.shape(), height, width)};
}

Error badSize(const std::string& text, const ParameterRef& parameter = "size") {
    return Error(code::InvalidArgument, "An image is resized to a positive height and width, not to {}", text)
        .blaming(valueOf(parameter));
}

/// The two sizes in a parameter.
std::pair<Symbol, StaticShape> sidesIn(Call& call, const char* parameter) {
    const Symbol size = call.tensor(parameter, DType::Int32);
    if (!size.shape().admits({2}))
        throw Error(size.rank() == 1 ? code::ShapeMismatch : code::RankMismatch,
                    "{} needs two numbers for {}, the height and the width, but gets {}", call.title(), parameter,
                    size.constant() ? valuesText(*size.constant()) : size.type().text())
            .blaming(valueOf(parameter));
    if (size.constant() && std::ranges::min(size.constant()->integers()) < 0)
        throw badSize(valuesText(*size.constant()), parameter);
    return {size, size.shape().isFull() ? array::shapeFrom(call, size, parameter) : array::allDecidedBy(parameter, 2)};
}

Shape positiveSides(const Tensor& size, const char* parameter) {
    if (size.shape() != Shape{2} || size.integerAt(0) <= 0 || size.integerAt(1) <= 0)
        throw badSize(valuesText(size), parameter);
    return {size.integerAt(0), size.integerAt(1)};
}

/// The largest size within `box` that has the image's proportions.
Shape fitted(Index height, Index width, const Shape& box) {
    const auto h = static_cast<float>(height), w = static_cast<float>(width);
    const float scale = std::min(static_cast<float>(box[0]) / h, static_cast<float>(box[1]) / w);
    return {std::lrint(scale * h), std::lrint(scale * w)};
}

Value emitResize(Call& call, const Resampling& resampling, bool keepsProportions, bool skipsSameSize) {
    const Symbol images = call.tensor(0);
    const StaticShape& shape = images.shape();
    if (!shape.hasRank())
        throw Error(code::UnknownRank, "{} needs to know the rank of its image before running", call.title())
            .helping("State it with image.set_shape([None, None, 3]), or decode with expand_animations=False")
            .blaming(rankOf(0));
    if (shape.rank() < 3 || shape.rank() > 4)
        imagesOf(call);
    auto [size, sides] = sidesIn(call, "size");
    if (keepsProportions && sides.isFull() && shape[-3].size > 0 && shape[-2].size > 0) {
        sides = fitted(shape[-3].size, shape[-2].size, sides.sizes());
    } else if (keepsProportions) {
        for (Dim& side : sides.dims())
            side = Dim::unknown("With preserve_aspect_ratio it depends on the proportions of each image");
    }
    if (skipsSameSize && !keepsProportions && sides.isFull() && shape[-3].is(sides[0].size) &&
        shape[-2].is(sides[1].size))
        return images;
    resizable.require(call, 0, images);
    const TensorType type = resizedType(images, resampling, sides[0], sides[1]);
    const auto selector = [=, dtype = type.dtype](Selection& items, Frame& in) {
        const Layout from = layoutOf(items.shape());
        Shape to = positiveSides(in[1], "size");
        if (keepsProportions && (to = fitted(from.height, from.width, to)).count() == 0)
            throw badSize(to.text());
        Selection::Conversion conversion = items.takeConversion();
        items.start(resized(items.takeUncast(), to[0], to[1], resampling, in.destination(), conversion));
        // The nearest pixels have kept their dtype.
        items.cast(dtype);
        if (items.holdsUncastBytes())
            items.convertBy(std::move(conversion));
    };
    return call.emitSelection({images, size}, type, selector);
}

/// As `fitted`, but not yet rounded.
std::pair<float, float> sidesWithin(Index height, Index width, const Shape& box) {
    const auto real = [](Index size) { return static_cast<float>(size); };
    const float ratio = std::max(real(width) / real(box[1]), real(height) / real(box[0]));
    if (real(std::min(height, width)) / ratio < 1)
        throw Error(code::EmptyInput, "An image of {} by {} is too thin to be fitted into {}", height, width,
                    box.text())
            .blaming(axisOf(0, -1));
    return {real(height) / ratio, real(width) / ratio};
}

Value resizeWithPad(Call& call, bool isVersion1) {
    const Symbol images = imagesOf(call);
    resizable.require(call, 0, images);
    const Resampling resampling = resamplingOf(call, isVersion1);
    const Symbol height = call.indexTensor("target_height"), width = call.indexTensor("target_width");
    for (const int side : {1, 2})
        if (call[side].isInteger() && call[side].integer() <= 0)
            throw badSize(call[side].repr(), side);
    const TensorType type = resizedType(images, resampling, array::sizeFrom(height, "target_height"),
                                        array::sizeFrom(width, "target_width"));
    const Shape known{images.shape()[-3].size, images.shape()[-2].size, type.shape[-3].size, type.shape[-2].size};
    if (std::ranges::min(known) > 0)
        sidesWithin(known[0], known[1], known.slice(2));
    return call.emit({images, height, width}, type, [resampling, mostRank = mostRankOf(images)](Frame& in) {
        const Layout from = layoutOf(in[0].shape(), mostRank);
        const Shape box{array::integerIn(in[1], "target_height"), array::integerIn(in[2], "target_width")};
        if (box[0] <= 0 || box[1] <= 0)
            throw badSize(box.text(), box[0] <= 0 ? 1 : 2);
        const auto [h, w] = sidesWithin(from.height, from.width, box);
        return window(resized(in[0], static_cast<Index>(h), static_cast<Index>(w), resampling),
                      static_cast<Index>((h - static_cast<float>(box[0])) / 2),
                      static_cast<Index>((w - static_cast<float>(box[1])) / 2), box[0], box[1]);
    });
}

struct BoxCropper {
    BoxSampling sampling;

    Tensor operator()(Frame& in) const {
        requireRank("image", in[0], 4);
        const Layout from = layoutOf(in[0].shape());
        const Shape sides = positiveSides(in[3], "crop_size");
        if (in[2].rank() != 1 || in[1].shape() != Shape{in[2].size(), 4})
            throw Error(code::ShapeMismatch,
                        "boxes needs 4 numbers for each of box_indices, but the shapes are {} and {}",
                        in[1].shape().text(), in[2].shape().text())
                .blaming(axisOf("boxes", -1));
        const Tensor images = castTo(in[0], DType::Float32);
        Tensor result = Tensor::allocate(DType::Float32, {in[2].size(), sides[0], sides[1], from.channels});
        for (Index i = 0; i < in[2].size(); ++i) {
            const Index image = in[2].integerAt(i);
            if (image < 0 || image >= from.count)
                throw Error(code::IndexOutOfRange, "There is no image {} among {}", image, from.count)
                    .blaming(valueOf("box_indices"));
            cropBox(result.row(i), images.row(image), in[1].row(i), sampling);
        }
        return result;
    }
};

Value cropAndResize(Call& call) {
    const Symbol images = resizable.tensor(call, "image"), boxes = call.tensor("boxes", DType::Float32),
                 which = call.tensor("box_indices", DType::Int32);
    call.requireRank("image", images, 4);
    call.requireRank("boxes", boxes, 2);
    call.requireRank("box_indices", which, 1);
    if (!boxes.shape().compatibleWith({which.shape()[0], 4}))
        throw Error(code::ShapeMismatch, "boxes needs the shape [{}, 4], but has {}", which.shape()[0].text(),
                    boxes.shape().text())
            .blaming(axisOf("boxes", -1));
    const auto [size, sides] = sidesIn(call, "crop_size");
    const ResizeMethod method = methodOf(call, false);
    if (method > ResizeMethod::Nearest)
        throw Error(code::InvalidArgument, "crop_and_resize is 'bilinear' or 'nearest'").blaming(valueOf("method"));
    const Dim count = which.shape()[0].known() ? which.shape()[0] : boxes.shape()[0];
    return call.emit(
        {images, boxes, which, size}, {DType::Float32, {count, sides[0], sides[1], images.shape()[-1]}},
        BoxCropper{{method == ResizeMethod::Nearest, static_cast<float>(call.real("extrapolation_value"))}});
}

void defineMethods(const Definer& define) {
    constexpr std::string_view constants[] = {"BILINEAR", "NEAREST_NEIGHBOR", "BICUBIC",  "AREA",
                                              "LANCZOS3", "LANCZOS5",         "GAUSSIAN", "MITCHELLCUBIC"};
    for (int i = 0; i < std::ssize(constants); ++i) {
        define.constant(fmt::format("tf.image.ResizeMethod.{}", constants[i]), "A resize method.",
                        [i](Call&) { return std::string(resizeMethodNames[i]); });
        if (i >= 4)
            continue;
        define.constant(fmt::format("tf.compat.v1.image.ResizeMethod.{}", constants[i]), "A resize method.",
                        [i](Call&) { return i; });
        const bool isNearest = static_cast<ResizeMethod>(i) == ResizeMethod::Nearest;
        define.as(OpKind::Resize, isNearest ? Trait::KeepsValues : Traits())
            .function("tf.compat.v1.image.resize_" + lowered(constants[i]),
                      "images, size, align_corners=False, name=None, half_pixel_centers=False",
                      "Resizes a batch of images by one method.", [i](Call& call) {
                          const Symbol images = call.tensor(0);
                          call.requireRank(0, images, 4);
                          const Grid grid = call.flag("align_corners")        ? Grid::Corners
                                            : call.flag("half_pixel_centers") ? Grid::Centres
                                                                              : Grid::Origin;
                          if (!images.shape().hasRank())
                              return call.retrace({call.use("tf.ensure_shape", {images, StaticShape::ofRank(4)}),
                                                   call[1], call[2], call[3], call[4]});
                          return emitResize(call, {static_cast<ResizeMethod>(i), false, grid}, false, false);
                      });
    }
}

} // namespace

void defineResizing(const Definer& define) {
    defineMethods(define);
    define.as(OpKind::Resize)
        .function("tf.image.resize",
                  "images, size, method='bilinear', preserve_aspect_ratio=False, antialias=False, name=None",
                  "Resizes images. The result is float32, unless the method is 'nearest'.", [](Call& call) {
                      return emitResize(call, resamplingOf(call, false), call.flag("preserve_aspect_ratio"), false);
                  });
    define.as(OpKind::Resize)
        .function("tf.compat.v1.image.resize tf.compat.v1.image.resize_images",
                  "images, size, method=0, align_corners=False, preserve_aspect_ratio=False, name=None",
                  "Resizes as TensorFlow 1 does, from the first pixel's corner, which gives other values.",
                  [](Call& call) {
                      return emitResize(call, resamplingOf(call, true), call.flag("preserve_aspect_ratio"), true);
                  });
    constexpr auto padHelp = "Resizes an image in proportion, and pads it with zeros to that size.";
    define.as(OpKind::Resize)
        .function("tf.image.resize_with_pad", "image, target_height, target_width, method='bilinear', antialias=False",
                  padHelp, [](Call& call) { return resizeWithPad(call, false); });
    define.as(OpKind::Resize)
        .function("tf.compat.v1.image.resize_image_with_pad",
                  "image, target_height, target_width, method=0, align_corners=False", padHelp,
                  [](Call& call) { return resizeWithPad(call, true); });
    define.as(OpKind::Resize)
        .function("tf.image.crop_and_resize",
                  "image, boxes, box_indices, crop_size, method='bilinear', extrapolation_value=0.0, name=None",
                  "Cuts boxes out of a batch of images, and resizes them.", cropAndResize);
}

} // namespace shapescope::image
