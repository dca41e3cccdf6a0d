#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"
#include "core/ops/image/pictures.h"
#include "core/ops/math/dtypes.h"
#include "core/ops/random/draws.h"

// Flipping, transposing and rotating by right angles.

namespace shapescope::image {
namespace {

Tensor flipped(const Tensor& pictures, bool upDown) {
    layoutOf(pictures);
    return mirrored(pictures, upDown, [] { return true; });
}

Tensor swappedSides(const Tensor& pictures) {
    layoutOf(pictures);
    return array::transposed(pictures, pictures.rank() == 3 ? Shape{1, 0, 2} : Shape{0, 2, 1, 3});
}

Value flip(Call& call, bool upDown) {
    const Symbol pictures = picturesOf(call);
    return call.emit(
        {pictures}, array::denseLike(pictures, pictures.shape()),
        [upDown](Frame& in) { return flipped(in[0], upDown); }, array::moving);
}

Value flipAtRandom(Call& call, bool upDown) {
    const Symbol pictures = picturesOf(call);
    if (pictures.rank() != 3)
        dtypes::numbers.require(call, 0, pictures);
    return emitDrawing(
        call, {pictures}, array::denseLike(pictures, pictures.shape()), [upDown](Frame& in, Draws& draws) {
            layoutOf(in[0]);
            // TensorFlow flips one picture on a low number, and those of a batch on a high one.
            return mirrored(in[0], upDown, [&] { return in[0].rank() == 3 ? draws.unit() < 0.5 : draws.unit() > 0.5; });
        });
}

Value transpose(Call& call) {
    const Symbol pictures = picturesOf(call);
    const StaticShape& shape = pictures.shape();
    return call.emit(
        {pictures}, array::denseLike(pictures, shape.hasRank() ? withSides(shape, shape[-2], shape[-3]) : shape),
        [](Frame& in) { return swappedSides(in[0]); }, array::moving);
}

Value rotate(Call& call) {
    const Symbol pictures = picturesOf(call), turns = call.tensor("k", DType::Int32);
    call.requireRank("k", turns, 0);
    StaticShape shape = pictures.shape();
    if (call.isEager() && turns.constant() && shape.hasRank()) {
        shape = turns.constant()->integerAt() % 2 == 0 ? shape : withSides(shape, shape[-2], shape[-3]);
    } else if (shape.hasRank() && !(shape[-3].known() && shape[-3].size == shape[-2].size)) {
        const auto side = [] {
            return Dim::unknown(
                "rot90 may swap the height and the width, and TensorFlow does not work out whether it does");
        };
        shape = withSides(shape, side(), side());
    }
    return call.emit(
        {pictures, turns}, array::denseLike(pictures, shape),
        [](Frame& in) {
            layoutOf(in[0]);
            switch (array::integerIn(in[1], "k") & 3) {
            case 1: return flipped(swappedSides(in[0]), true);
            case 2: return flipped(flipped(in[0], true), false);
            case 3: return flipped(swappedSides(in[0]), false);
            default: return in[0];
            }
        },
        array::moving);
}

} // namespace

void defineTurning(const Definer& define) {
    define.function("tf.image.flip_left_right", "image", "Mirrors a picture from left to right.",
                    [](Call& call) { return flip(call, false); });
    define.function("tf.image.flip_up_down", "image", "Turns a picture upside down.",
                    [](Call& call) { return flip(call, true); });
    defineRandom(define, "flip_left_right", "image", "Mirrors half of the pictures from left to right.",
                 [](Call& call) { return flipAtRandom(call, false); });
    defineRandom(define, "flip_up_down", "image", "Turns half of the pictures upside down.",
                 [](Call& call) { return flipAtRandom(call, true); });
    define.function("tf.image.transpose tf.compat.v1.image.transpose_image", "image, name=None",
                    "Swaps the height and the width.", transpose);
    define.function("tf.image.rot90", "image, k=1, name=None", "Turns a picture anticlockwise by k right angles.",
                    rotate);
}

} // namespace shapescope::image
