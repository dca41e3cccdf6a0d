#include "core/ops/image/patches.h"

#include "core/ops/array/support.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/common/term.h"
#include "core/ops/image/images.h"
#include "core/tensor/loops.h"

// The ops that look at each pixel's neighbours.

namespace shapescope::image {
namespace {

Shape sidesOf(const Call& call, const char* parameter) {
    const std::vector<Index> all = call.integers(parameter);
    if (all.size() != 4 || all[0] != 1 || all[3] != 1 || std::ranges::min(all) < 1)
        throw Error(code::InvalidArgument, "{} is [1, height, width, 1], not {}", parameter, call[parameter].repr())
            .blaming(valueOf(parameter));
    return {all[1], all[2]};
}

Value extractPatches(Call& call) {
    const Symbol images = dtypes::ordered.tensor(call, 0);
    call.requireRank(0, images, 4);
    const std::string padding = call.text("padding");
    if (padding != "SAME" && padding != "VALID")
        throw Error(code::InvalidArgument, "padding is 'SAME' or 'VALID', not '{}'", padding)
            .blaming(valueOf("padding"));
    const Sliding sliding{sidesOf(call, "sizes"), sidesOf(call, "strides"), sidesOf(call, "rates"), padding == "SAME"};
    const StaticShape& shape = images.shape();
    const bool hasSides = shape[1].known() && shape[2].known();
    const StaticShape made{shape[0], sliding.placesAlong(0, hasSides ? shape[1].size : -1),
                           sliding.placesAlong(1, hasSides ? shape[2].size : -1),
                           shape[3].size * sliding.window.count()};
    return call.emit(
        {images}, array::denseLike(images, made),
        [sliding](Frame& in) {
            requireRank(0, in[0], 4);
            return patchesOf(in[0], sliding);
        },
        array::moving);
}

/// Between neighbours along the height, which is side 0, or the width.
Term differences(const Term& images, int side) {
    const auto part = [&](const Value& start, const Value& stop) {
        Values key{Value::ellipsis(), Value::slice(start, stop, {})};
        key.insert(key.end(), 2 - side, Value::slice({}, {}, {}));
        return images.apply("Tensor.__getitem__", {Value::tuple(std::move(key))});
    };
    return part(1, {}) - part({}, -1);
}

Value paddings(Index top, Index bottom, Index left, Index right) {
    return Symbol::of(Tensor::vector<Index>({0, 0, top, bottom, left, right, 0, 0}).reshaped({4, 2}));
}

Term batchOfImages(Call& call) {
    const Symbol images = dtypes::reals.tensor(call, 0);
    array::requireKnownRank(call, 0, images);
    call.requireRank(0, images, 4);
    return {call, images};
}

Value sobelEdges(Call& call) {
    const Term images = batchOfImages(call);
    dtypes::floats.require(call, 0, images.symbol());
    const Term mirrored = images.apply("tf.pad", {paddings(1, 1, 1, 1), "REFLECT"});
    const Tensor both = Tensor::vector<float>({-1, -1, -2, 0, -1, 1, 0, -2, 0, 0, 0, 2, 1, -1, 2, 0, 1, 1});
    const Term sizes = images.apply("tf.shape");
    const Term filters = Term(call, call.constant(castTo(both, images.dtype()).reshaped({3, 3, 1, 2})))
                             .apply("tf.tile", {Value::list(Values{1, 1, sizes.apply("Tensor.__getitem__", {3}), 1})});
    const Value shape = call.use("tf.concat", {Value::list(Values{sizes, Value::list(Values{2})}), 0});
    const Symbol edges =
        mirrored.apply("tf.nn.depthwise_conv2d", {filters, 1, "VALID"}).apply("tf.reshape", {shape}).symbol();
    return edges.withType(call.stamped(edges.type().withShape(images.symbol().shape() + StaticShape{2})));
}

} // namespace

Index Sliding::placesAlong(int side, Index size) const {
    const Index reach = pads ? 1 : (window[side] - 1) * gaps[side] + 1;
    if (size >= 0 && size - reach + strides[side] < 0)
        throw Error(code::NegativeSize, "A window of {} does not fit into an axis of {}", reach, size)
            .blaming(axisOf(0, side + 1));
    return size < 0 ? -1 : (size - reach + strides[side]) / strides[side];
}

Index Sliding::startAlong(int side, Index size) const {
    const Index excess = (placesAlong(side, size) - 1) * strides[side] + (window[side] - 1) * gaps[side] + 1 - size;
    return -std::max<Index>(excess, 0) / 2;
}

Tensor patchesOf(const Tensor& images, const Sliding& sliding) {
    const Layout from(images.shape());
    const Shape places{sliding.placesAlong(0, from.height), sliding.placesAlong(1, from.width)};
    const Shape corner{sliding.startAlong(0, from.height), sliding.startAlong(1, from.width)};
    const Index area = sliding.window.count();
    Tensor result = Tensor::zeros(images.dtype(), {from.count, places[0], places[1], area * from.channels});
    // Along one side: the first position in the window that lies on the image, its pixel, and how many do so.
    const auto overlap = [&](int side, Index place) {
        const Index size = images.dim(side + 1), gap = sliding.gaps[side];
        const Index start = corner[side] + place * sliding.strides[side];
        const auto reaching = [&](Index pixel) {
            return std::clamp<Index>((pixel - start + gap - 1) / gap, 0, sliding.window[side]);
        };
        return std::tuple(reaching(0), start + reaching(0) * gap, reaching(size) - reaching(0));
    };
    for (Index place = 0; result.size() > 0 && place < places.count(); ++place) {
        const auto [top, y, height] = overlap(0, place / places[1]);
        const auto [left, x, width] = overlap(1, place % places[1]);
        Loops loops;
        loops.add(from.count, from.imageSize(), places.count() * area * from.channels);
        loops.add(height, sliding.gaps[0] * from.rowSize(), sliding.window[1] * from.channels);
        loops.add(width, sliding.gaps[1] * from.channels, from.channels);
        loops.add(from.channels, 1, 1);
        loops.copy(result, (place * area + top * sliding.window[1] + left) * from.channels, images,
                   y * from.rowSize() + x * from.channels);
    }
    return result;
}

void definePatches(const Definer& define) {
    define.with(Trait::OnImages)
        .function("tf.image.extract_patches", "images, sizes, strides, rates, padding, name=None",
                  "Slides a window over a batch of images, and flattens what it sees.", extractPatches);
    define.with(Trait::OnImages)
        .function("tf.image.sobel_edges", "image", "The vertical and the horizontal edges of a batch of images.",
                  sobelEdges);
    define.with(Trait::OnImages)
        .function("tf.image.image_gradients", "image", "The steps to the pixel below, and to that on the right.",
                  [](Call& call) {
                      const Term images = batchOfImages(call);
                      return Value::tuple({differences(images, 0).apply("tf.pad", {paddings(0, 1, 0, 0)}),
                                           differences(images, 1).apply("tf.pad", {paddings(0, 0, 0, 1)})});
                  });
    define.with(Trait::OnImages)
        .function("tf.image.total_variation", "images, name=None", "The sum of the steps between neighbouring pixels.",
                  [](Call& call) {
                      const Term images(call, imagesOf(call));
                      array::requireKnownRank(call, 0, images.symbol());
                      const auto sum = [&](int side) {
                          return differences(images, side)
                              .apply("tf.abs")
                              .apply("tf.reduce_sum", {Value::list(Values{-3, -2, -1})});
                      };
                      return sum(0) + sum(1);
                  });
}

} // namespace shapescope::image
