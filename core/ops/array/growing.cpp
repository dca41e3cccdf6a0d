#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"
#include "core/tensor/selection.h"

#include <algorithm>

// Making a tensor larger: tile, repeat and pad.

namespace shapescope::array {
namespace {

Dim product(const Dim& size, const Dim& times) {
    if (times.is(1) || size.is(0))
        return size;
    if (size.is(1) || times.is(0))
        return times;
    Index total = 0;
    if (!size.known() || !times.known())
        return Dim::unknown("It is a product of sizes that are not both known");
    if (__builtin_mul_overflow(size.size, times.size, &total))
        throw Error(code::LimitExceeded, "{} times {} is more than can be counted", size.size, times.size);
    return total;
}

StaticShape tiledShape(const StaticShape& input, StaticShape multiples) {
    if (!multiples.hasRank())
        multiples = allDecidedBy("multiples", input.rank());
    if (input.hasRank() && input.rank() != multiples.rank())
        throw Error(code::RankMismatch, "tile needs one multiple for each axis of {}, but gets {}", input.text(),
                    multiples.rank())
            .blaming(rankOf("input"))
            .blaming(valueOf("multiples"));
    for (int axis = 0; axis < multiples.rank(); ++axis)
        multiples.dims()[axis] = product(input[axis], multiples[axis]);
    return multiples;
}

Value tile(Call& call) {
    const Symbol input = call.tensor("input"), multiples = call.indexTensor("multiples");
    const StaticShape shape = tiledShape(input.shape(), shapeFrom(call, multiples, "multiples"));
    return call.emit(
        {input, multiples}, denseLike(input, shape),
        [](Frame& in) {
            requireRank("multiples", in[1], 1);
            const Shape times = shapeIn(in[1], "multiples"), sizes = tiledShape(in[0].shape(), times).sizes(),
                        strides = stridesOf(in[0].shape());
            Loops loops;
            for (int axis = 0; axis < sizes.rank(); ++axis) {
                loops.add(times[axis], 0);
                loops.add(in[0].dim(axis), strides[axis]);
            }
            return loops.read(in[0], 0, sizes);
        },
        moving);
}

void requireCountPerPosition(const StaticShape& repeats, const StaticShape& input, int axis) {
    if (repeats.rank() == 1 && !repeats[0].is(1) && !repeats[0].compatibleWith(input[axis]))
        throw Error(code::ShapeMismatch, "repeat needs one count, or one for each of {} positions, but gets {}",
                    input[axis].size, repeats[0].size)
            .blaming(axisOf("repeats", 0))
            .blaming(axisOf("input", axis));
}

Tensor repeatKernel(Frame& in, Index axis) {
    const int at = checkedAxis(axis, in[0].rank(), "axis", "input");
    requireRank("repeats", in[1], 0, 1);
    requireCountPerPosition(in[1].shape(), in[0].shape(), at);
    const std::vector<Index> counts = broadcast(in[1], {in[0].dim(at)}).integers();
    Index total = 0;
    for (const Index count : counts)
        total += std::clamp<Index>(count, 0, Buffer::maxSize);
    Tensor positions = Tensor::allocate(DType::Int64, {total});
    Index* next = positions.mutableData<Index>();
    for (Index i = 0; i < std::ssize(counts); ++i)
        next = std::fill_n(next, counts[i], i);
    return takenAlong(in[0], at, positions.values<Index>());
}

Value repeat(Call& call) {
    Symbol input = call.tensor("input");
    const Symbol repeats = call.tensorLike("repeats", DType::Int32);
    call.requireDType("repeats", repeats, isInteger(repeats.dtype()), "whole numbers");
    call.requireRank("repeats", repeats, 0, 1);
    if (!call.has("axis") || input.rank() == 0)
        input = call.apply("tf.reshape", {input, Value::list(Values{-1})});
    const Index axis = call.optionalInteger("axis").value_or(0);
    const bool isOneCount = repeats.shape().count() == 1;
    if (axis < 0 || (!isOneCount && repeats.rank() == 1))
        requireKnownRank(call, "input", input);
    StaticShape shape = input.shape();
    if (shape.hasRank()) {
        const int at = checkedAxis(axis, shape.rank(), "axis", "input");
        requireCountPerPosition(repeats.shape(), shape, at);
        const bool isKnown = isOneCount && repeats.constant() && shape[at].known();
        shape = shape.replaced(at, isKnown ? product(shape[at], sizeFrom(repeats, "repeats"))
                                   : !isOneCount && (repeats.shape().count() == 0 || shape[at].is(0))
                                       ? Dim(0)
                                       : Dim::unknown("It is the sum of the repeats"));
    }
    return call.emit(
        {input, repeats}, denseLike(input, shape), [axis](Frame& in) { return repeatKernel(in, axis); }, moving);
}

enum class Padding { Constant, Reflect, Symmetric };

void requirePairPerAxis(const StaticShape& input, const StaticShape& paddings) {
    if (!paddings.compatibleWith({input.rank(), 2}))
        throw Error(code::RankMismatch, "pad needs a pair of widths for each axis of {}, but paddings has the shape {}",
                    input.text(), paddings.text())
            .blaming(rankOf("tensor"))
            .blaming(valueOf("paddings"));
}

Index checkedWidth(Index width) {
    if (width < 0)
        throw Error(code::NegativeSize, "pad cannot add {} items", width)
            .helping("If the tensor may be too long already, cut it first")
            .blaming(valueOf("paddings"));
    return std::min<Index>(width, Index{1} << 60);
}

Tensor mirrored(Tensor tensor, const Tensor& widths, Padding mode) {
    const Index skipped = mode == Padding::Reflect;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        const Index size = tensor.dim(axis), before = checkedWidth(widths.integerAt(Index{2} * axis)),
                    after = checkedWidth(widths.integerAt(2 * axis + 1));
        if (std::max(before, after) > size - skipped)
            throw Error(code::InvalidArgument, "Axis {} has size {}, which is too few to mirror {} items", axis, size,
                        std::max(before, after))
                .blaming(valueOf("paddings"))
                .blaming(axisOf("tensor", axis));
        std::vector<Index> positions;
        for (Index i = -before; i < size + after; ++i)
            positions.push_back(i < 0 ? skipped - i - 1 : i < size ? i : 2 * size - i - 1 - skipped);
        tensor = before + after == 0 ? tensor : takenAlong(tensor, axis, positions);
    }
    return tensor;
}

void selectPadded(Selection& tensor, Frame& in, Padding mode, bool isZero) {
    if (in[1].shape() != Shape{tensor.rank(), 2})
        requirePairPerAxis(tensor.shape(), in[1].shape());
    if (mode != Padding::Constant)
        return tensor.start(mirrored(tensor.read(), in[1], mode));
    requireRank("constant_values", in[2], 0);
    Shape shape = tensor.shape(), before = shape, corner = shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        before[axis] = checkedWidth(in[1].integerAt(Index{2} * axis));
        corner[axis] = -before[axis];
        shape[axis] += before[axis] + checkedWidth(in[1].integerAt(2 * axis + 1));
    }
    if (isZero || shape == tensor.shape())
        return tensor.window(corner, shape);
    Tensor result = filled(shape, in[2]);
    paste(result, before, tensor.read());
    tensor.start(std::move(result));
}

/// What an axis gains, where its pair in a Python list is made of constants.
std::optional<Index> statedGain(const Value& paddings, int axis) {
    if (!paddings.isSequence() || !paddings.items()[axis].isSequence())
        return std::nullopt;
    Index gain = 0;
    for (const Value& width : paddings.items()[axis].items()) {
        if (width.hasSymbol() && !width.symbol().staticValue())
            return std::nullopt;
        gain += checkedWidth(toTensor(width).integerAt());
    }
    return gain;
}

Value pad(Call& call) {
    const std::string name = lowered(call.text("mode"));
    if (name != "constant" && name != "reflect" && name != "symmetric")
        throw Error(code::InvalidArgument, "mode is 'CONSTANT', 'REFLECT' or 'SYMMETRIC', not {}",
                    excerpt(call.text("mode")))
            .blaming(valueOf("mode"));
    const Padding mode = name == "constant"  ? Padding::Constant
                         : name == "reflect" ? Padding::Reflect
                                             : Padding::Symmetric;
    const Value& given = call["constant_values"];
    const bool isZero = mode != Padding::Constant || (given.isNumber() && given.real() == 0) ||
                        (given.isText() && given.text().empty());
    const Symbol tensor = call.tensor("tensor"), paddings = call.indexTensor("paddings");
    const Symbol filler =
        isZero ? call.constant(zeroOf(tensor.dtype())) : call.tensor("constant_values", tensor.dtype());
    requirePairPerAxis(tensor.shape(), paddings.shape());
    const int rank = tensor.rank() >= 0 ? tensor.rank() : static_cast<int>(paddings.shape()[0].size);
    StaticShape shape = allDecidedBy("paddings", rank);
    for (int axis = 0; axis < rank; ++axis) {
        const Tensor* widths = paddings.constant();
        const std::optional<Index> gain =
            widths ? checkedWidth(widths->integerAt(Index{2} * axis)) + checkedWidth(widths->integerAt(2 * axis + 1))
                   : statedGain(call["paddings"], axis);
        const Dim size = tensor.shape()[axis];
        if (gain)
            shape.dims()[axis] = gain == 0      ? size
                                 : size.known() ? Dim(size.size + *gain)
                                                : Dim::unknown("It is an unknown size with padding added", *gain);
    }
    return call.emitSelection({tensor, paddings, filler}, denseLike(tensor, shape),
                              [=](Selection& items, Frame& in) { selectPadded(items, in, mode, isZero); });
}

} // namespace

void defineGrowing(const Definer& define) {
    define.as(OpKind::Tile)
        .function("tf.tile", "input, multiples, name=None", "Repeats the whole tensor along each axis.", tile);
    define.as(OpKind::Tile)
        .function("tf.repeat", "input, repeats, axis=None, name=None", "Repeats each item along one axis.", repeat);
    define.as(OpKind::Pad)
        .function("tf.pad", "tensor, paddings, mode='CONSTANT', constant_values=0, name=None",
                  "Adds items before and after each axis.", pad);
}

} // namespace shapescope::array
