#include "core/ops/array/support.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/image/images.h"
#include "core/ops/random/draws.h"

// Flipping, transposing and rotating by right angles.

namespace shapescope::image {
namespace {

void flip(Selection& images, bool upDown) {
    layoutOf(images.shape());
    images.reverse(images.rank() - (upDown ? 3 : 2));
}

void swapSides(Selection& images) {
    layoutOf(images.shape());
    images.transpose(images.rank() == 3 ? Shape{1, 0, 2} : Shape{0, 2, 1, 3});
}

Value flipAlways(Call& call, bool upDown) {
    const Symbol images = imagesOf(call);
    return call.emitSelection({images}, array::denseLike(images, images.shape()),
                              [upDown](Selection& items, Frame&) { flip(items, upDown); });
}

Value flipAtRandom(Call& call, bool upDown) {
    const Symbol images = imagesOf(call);
    if (images.rank() != 3)
        dtypes::numbers.require(call, 0, images);
    const auto selector = [upDown](Selection& items, Frame&, Draws& draws) {
        layoutOf(items.shape());
        // TensorFlow flips one image on a low number, and those of a batch on a high one.
        if (items.rank() > 3)
            items.start(mirrored(items.read(), upDown, [&] { return draws.unit() > 0.5; }));
        else if (draws.unit() < 0.5)
            flip(items, upDown);
    };
    return emitDrawnSelection(call, {images}, array::denseLike(images, images.shape()), DType::Float32, selector);
}

Value transpose(Call& call) {
    const Symbol images = imagesOf(call);
    const StaticShape& shape = images.shape();
    return call.emitSelection(
        {images}, array::denseLike(images, shape.hasRank() ? withSides(shape, shape[-2], shape[-3]) : shape),
        [](Selection& items, Frame&) { swapSides(items); });
}

Value rotate(Call& call) {
    const Symbol images = imagesOf(call), turns = call.tensor("k", DType::Int32);
    call.requireRank("k", turns, 0);
    StaticShape shape = images.shape();
    if (call.isEager() && turns.constant() && shape.hasRank()) {
        shape = turns.constant()->integerAt() % 2 == 0 ? shape : withSides(shape, shape[-2], shape[-3]);
    } else if (shape.hasRank() && !(shape[-3].known() && shape[-3].size == shape[-2].size)) {
        const auto side = [] {
            return Dim::unknown(
                "rot90 may swap the height and the width, and TensorFlow does not work out whether it does");
        };
        shape = withSides(shape, side(), side());
    }
    return call.emitSelection({images, turns}, array::denseLike(images, shape), [](Selection& items, Frame& in) {
        layoutOf(items.shape());
        const Index quarters = array::integerIn(in[1], "k") & 3;
        if (quarters % 2 == 1)
            swapSides(items);
        if (quarters == 1 || quarters == 2)
            flip(items, true);
        if (quarters >= 2)
            flip(items, false);
    });
}

} // namespace

void defineTurning(const Definer& define) {
    define.as(OpKind::Flip)
        .function("tf.image.flip_left_right", "image", "Mirrors an image from left to right.",
                  [](Call& call) { return flipAlways(call, false); });
    define.as(OpKind::Flip).function("tf.image.flip_up_down", "image", "Turns an image upside down.", [](Call& call) {
        return flipAlways(call, true);
    });
    defineRandom(define.as(OpKind::Flip), "flip_left_right", "image", "Mirrors half of the images from left to right.",
                 [](Call& call) { return flipAtRandom(call, false); });
    defineRandom(define.as(OpKind::Flip), "flip_up_down", "image", "Turns half of the images upside down.",
                 [](Call& call) { return flipAtRandom(call, true); });
    define.as(OpKind::Rotate)
        .function("tf.image.transpose tf.compat.v1.image.transpose_image", "image, name=None",
                  "Swaps the height and the width.", transpose);
    define.as(OpKind::Rotate)
        .function("tf.image.rot90", "image, k=1, name=None", "Turns an image anticlockwise by k right angles.", rotate);
}

} // namespace shapescope::image
