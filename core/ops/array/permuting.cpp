#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"

#include <algorithm>
#include <numeric>

// Rearrangements for sequences, permutations and blocks of pixels.

namespace shapescope::array {
namespace {

Value invertPermutation(Call& call) {
    const Symbol x = call.indexTensor("x");
    call.requireRank("x", x, 1);
    return call.emit({x}, denseLike(x, {x.shape()[0]}), [](Frame& in) {
        requireRank("x", in[0], 1);
        std::vector<Index> places(in[0].size(), -1);
        for (Index i = 0; i < in[0].size(); ++i) {
            const Index at = in[0].integerAt(i);
            if (at < 0 || at >= in[0].size() || std::exchange(places[at], i) >= 0)
                throw Error(code::InvalidArgument, "{} does not hold each position once", valuesText(in[0]))
                    .blaming(valueOf("x"));
        }
        return integerVector(places, in[0].dtype());
    });
}

void requireLengthPerExample(const Dim& examples, const StaticShape& lengths, int axis) {
    if (!lengths.compatibleWith({examples}))
        throw Error(code::ShapeMismatch, "reverse_sequence needs a length for each of {} examples, but gets {}",
                    examples.text(), lengths.text())
            .blaming(axisOf("seq_lengths", -1))
            .blaming(axisOf("input", axis));
}

Tensor reversedSequences(const Tensor& input, const Tensor& lengths, Index stepAxis, Index batchAxis) {
    const int steps = checkedAxis(stepAxis, input.rank(), "seq_axis", "input");
    const int batch = checkedAxis(batchAxis, input.rank(), "batch_axis", "input");
    requireLengthPerExample(input.dim(batch), lengths.shape(), batch);
    std::vector<Tensor> examples;
    for (const Index length : lengths.integers()) {
        if (length < 0 || length > input.dim(steps) || steps == batch)
            throw Error(code::IndexOutOfRange, "Axis {} of {} holds no sequence of {}", steps, input.shape().text(),
                        counted(length, "step"))
                .blaming(valueOf("seq_lengths"));
        std::vector<Index> order(input.dim(steps));
        std::iota(order.begin(), order.end(), 0);
        std::reverse(order.begin(), order.begin() + length);
        examples.push_back(takenAlong(slicedAlong(input, batch, std::ssize(examples), 1), steps, order));
    }
    return examples.empty() ? input : joinedAlong(examples, batch);
}

Value reverseSequence(Call& call) {
    const Symbol input = call.tensor("input"), lengths = call.indexTensor("seq_lengths");
    const Index steps = call.integer("seq_axis"), batch = call.optionalInteger("batch_axis").value_or(0);
    const int at = input.rank() < 0 ? 0 : checkedAxis(batch, input.rank(), "batch_axis", "input");
    requireLengthPerExample(input.shape()[at], lengths.shape(), at);
    const StaticShape shape = input.shape().replaced(at, lengths.shape().merged({input.shape()[at]})[0]);
    return call.emit(
        {input, lengths}, denseLike(input, shape),
        [=](Frame& in) { return reversedSequences(in[0], in[1], steps, batch); }, moving);
}

StaticShape withBlocksMoved(const StaticShape& shape, Index block, bool toDepth) {
    const auto scaled = [&](int axis, Index factor, bool divides) -> Dim {
        if (!shape[axis].known())
            return Dim::unknown("It follows from a size that is not known before running");
        if (divides && shape[axis].size % factor != 0)
            throw Error(code::ShapeMismatch, "Axis {} of {} is no multiple of {}", axis, shape.text(), factor)
                .blaming(axisOf("input", axis));
        return divides ? shape[axis].size / factor : shape[axis].size * factor;
    };
    return {shape[0], scaled(1, block, toDepth), scaled(2, block, toDepth), scaled(3, block * block, !toDepth)};
}

Value moveBlocks(Call& call, bool toDepth) {
    const Symbol input = call.tensor("input");
    const Index block = call.integer("block_size");
    if (call.text("data_format") != "NHWC")
        throw unsupported("channels before rows");
    if (block < 2 || block > 65'536)
        throw Error(code::InvalidArgument, "A block cannot have the size {}", block).blaming(valueOf("block_size"));
    call.requireRank("input", input, 4);
    const auto kernel = [=](Frame& in) {
        requireRank("input", in[0], 4);
        const Shape &from = in[0].shape(), to = withBlocksMoved(from, block, toDepth).sizes();
        const Shape parts = toDepth ? Shape{from[0] * to[1], block, to[2], block * from[3]}
                                    : Shape{from[0] * from[1], from[2], block, block * to[3]};
        return transposed(in[0].reshaped(parts), {0, 2, 1, 3}).reshaped(to);
    };
    return call.emit({input}, denseLike(input, withBlocksMoved(input.shape(), block, toDepth)), kernel, moving);
}

} // namespace

void definePermuting(const Definer& define) {
    define.function("tf.math.invert_permutation", "x, name=None", "Where each position stands in a permutation.",
                    invertPermutation);
    define.function("tf.reverse_sequence", "input, seq_lengths, seq_axis=None, batch_axis=None, name=None",
                    "Reverses the first steps of each example.", reverseSequence);
    const std::string parameters = "input, block_size, data_format='NHWC', name=None";
    define.function("tf.nn.space_to_depth", parameters, "Moves each block of pixels into the channels.",
                    [](Call& call) { return moveBlocks(call, true); });
    define.function("tf.nn.depth_to_space", parameters, "Spreads channels over blocks of pixels.",
                    [](Call& call) { return moveBlocks(call, false); });
}

} // namespace shapescope::array
