#include "core/ops/array/strided.h"
#include "core/ops/composite/composite_ops.h"
#include "core/ops/composite/sparse.h"

#include <algorithm>
#include <numeric>

// Moving the values of sparse tensors to other places.

namespace shapescope::composite {
namespace {

Tensor inOrder(const Sparse& sparse) {
    return sparseAt(positionsOf(sparse, 0), sparse.values, sparse.denseShape);
}

Value reorder(Call& call) {
    const Symbol input = tensorOfKind(call, 0, TensorKind::Sparse);
    return call.emit(
        {input}, input.type(), [](Frame& in) { return inOrder(*in[0].object<Sparse>()); }, moving);
}

Value transpose(Call& call) {
    const Symbol input = tensorOfKind(call, 0, TensorKind::Sparse);
    array::requireKnownRank(call, 0, input);
    std::vector<Index> order(input.rank());
    std::iota(order.rbegin(), order.rend(), 0);
    const std::vector<Index> given = call.has("perm") ? call.integers("perm") : order;
    if (!std::ranges::is_permutation(given, order))
        throw Error(code::RankMismatch, "transpose needs each axis of {} once", input.shape().text())
            .blaming(valueOf("perm"));
    StaticShape shape = array::allDecidedBy("a dense shape", input.rank());
    for (int axis = 0; axis < input.rank() && input.shape().isFull(); ++axis)
        shape.dims()[axis] = input.shape()[static_cast<int>(given[axis])];
    return call.emit(
        {input}, input.type().withShape(shape),
        [given](Frame& in) {
            const Sparse& sparse = *in[0].object<Sparse>();
            Shape sizes;
            for (const Index axis : given)
                sizes.append(sparse.denseShape[static_cast<int>(axis)]);
            return inOrder({array::takenAlong(sparse.indices, 1, given), sparse.values, sizes});
        },
        moving);
}

Shape resolvedShape(const Shape& from, const Tensor& sizes) {
    requireRank("shape", sizes, 1);
    Shape shape(sizes.integers());
    const int open = static_cast<int>(std::ranges::find(shape, -1) - shape.begin());
    if (open < shape.rank())
        shape[open] = from.count() / std::max<Index>(-shape.count(), 1);
    if (shape.count() != from.count() || std::ranges::any_of(shape, [](Index size) { return size < 0; }))
        throw Error(code::ReshapeMismatch, "The shape {} holds {}, which do not fill {}", from.text(),
                    counted(from.count(), "item"), valuesText(sizes))
            .blaming(valueOf("shape"))
            .blaming(axisOf(0, -1));
    return shape;
}

Value reshapeSparse(Call& call) {
    const Symbol input = tensorOfKind(call, 0, TensorKind::Sparse), sizes = call.indexTensor("shape");
    call.requireRank("shape", sizes, 1);
    const StaticShape stated = sizes.asShape();
    const bool isDecided = input.shape().isFull() && stated.hasRank() &&
                           (sizes.staticValue() || std::ranges::count(stated.sizes(), -1) <= 1);
    const Shape wanted = isDecided ? stated.sizes() : Shape();
    const StaticShape shape =
        isDecided ? resolvedShape(input.shape().sizes(), integerVector({wanted.begin(), wanted.end()}, DType::Int64))
                  : array::allDecidedBy("a dense shape", static_cast<int>(sizes.shape()[0].size));
    return call.emit(
        {input, sizes}, input.type().withShape(shape),
        [](Frame& in) {
            const Sparse& sparse = *in[0].object<Sparse>();
            const Shape resolved = resolvedShape(sparse.denseShape, in[1]);
            return Sparse::make(array::coordinatesOf(positionsOf(sparse, 0), resolved), sparse.values, resolved);
        },
        moving);
}

Value expandDims(Call& call) {
    const Symbol input = tensorOfKind(call, 0, TensorKind::Sparse);
    array::requireKnownRank(call, 0, input);
    const int axis = checkedAxis(call.optionalInteger("axis").value_or(-1), input.rank() + 1, "axis", 0);
    return call.emit(
        {input}, input.type().withShape(array::allDecidedBy("a dense shape", input.rank()).inserted(axis, 1)),
        [axis](Frame& in) {
            const Sparse& sparse = *in[0].object<Sparse>();
            const Shape shape = sparse.denseShape.inserted(axis, 1);
            return Sparse::make(array::coordinatesOf(positionsOf(sparse, 0), shape), sparse.values, shape);
        },
        moving);
}

/// TensorFlow compares the other axes only while running.
StaticShape joinedShape(const StaticShape& first, const StaticShape& next, int axis, bool isRunning) {
    if (first.rank() != next.rank() || (isRunning && first.removed(axis) != next.removed(axis)))
        throw array::shapesDiffer("concat needs the same sizes on the other axes", first, valueOf("sp_inputs"), next,
                                  valueOf("sp_inputs"));
    return first.replaced(axis, first[axis].known() && next[axis].known()
                                    ? Dim(first[axis].size + next[axis].size)
                                    : Dim::unknown("It is a sum of sizes that are not all known"));
}

Tensor concatKernel(Frame& in, int axis) {
    Shape shape = in[0].object<Sparse>()->denseShape;
    shape[axis] = 0;
    std::vector<Tensor> indices, values;
    for (const Tensor& part : in.rest()) {
        const Sparse& sparse = *part.object<Sparse>();
        std::vector<Index> moved = sparse.indices.integers();
        for (std::size_t i = axis; i < moved.size(); i += shape.rank())
            moved[i] += shape[axis];
        indices.push_back(Tensor::vector(moved).reshaped(sparse.indices.shape()));
        values.push_back(sparse.values);
        shape = joinedShape(shape, sparse.denseShape, axis, true).sizes();
    }
    return inOrder({concatenated(indices), concatenated(values), shape});
}

Value concat(Call& call) {
    if (call.flag("expand_nonconcat_dims"))
        throw unsupported("expand_nonconcat_dims");
    std::vector<Symbol> parts;
    for (const Value& item : call["sp_inputs"].isSequence() ? call["sp_inputs"].items() : Values()) {
        if (item.typeName() != "SparseTensor" || (!parts.empty() && item.symbol().dtype() != parts[0].dtype()))
            throw Error(code::KindMismatch, "concat needs sparse tensors of one dtype, but gets {}", item.description())
                .blaming(structureOf("sp_inputs"));
        array::requireKnownRank(call, "sp_inputs", parts.emplace_back(item.symbol()));
    }
    if (parts.empty())
        throw Error(code::EmptyInput, "concat needs a list of sparse tensors").blaming(valueOf("sp_inputs"));
    const int axis = checkedAxis(call.integer("axis"), parts[0].rank(), "axis", "sp_inputs");
    StaticShape shape = parts[0].shape();
    for (const Symbol& part : std::span(parts).subspan(1))
        shape = joinedShape(shape, part.shape(), axis, false);
    return call.emit(
        parts, parts[0].type().withShape(shape), [axis](Frame& in) { return concatKernel(in, axis); }, moving);
}

Value reduceSum(Call& call) {
    if (call.flag("output_is_sparse"))
        throw unsupported("output_is_sparse");
    const Symbol dense = call.apply("tf.sparse.to_dense", {call[0], Value(), false});
    if (const Index rank = dense.rank(); call["axis"].isInteger() && rank > 0 && dense.shape().isFull()) {
        if (const Index axis = call.integer("axis"); axis < -rank || axis >= rank) {
            // TensorFlow's shape rule takes the remainder, and passes over an axis that is still negative.
            const Index taken = axis % rank;
            const Symbol built = taken < 0 ? dense : call.apply("tf.reduce_sum", {dense, taken, call.flag("keepdims")});
            return array::doomed(call, {dense}, built.type(),
                                 Error(code::AxisOutOfRange, "There is no axis {} in {}", axis, dense.shape().text())
                                     .blaming(valueOf("axis")));
        }
    }
    const Symbol sum = call.apply("tf.reduce_sum", {dense, call["axis"], call.flag("keepdims")});
    return sum.withType(sum.type().withShape(
        dense.shape().isFull() || call.isEager() ? sum.shape() : array::allDecidedBy("a dense shape", -1)));
}

} // namespace

void defineSparseReshaping(const Definer& define) {
    const auto names = [](std::string_view name) { return namesUnder("tf.sparse. tf.compat.v1.sparse_", name); };
    define.function(names("reorder"), "sp_input, name=None", "Sorts the stored values by their coordinates.", reorder);
    define.function(names("transpose"), "sp_input, perm=None, name=None", "Puts the axes in another order.", transpose);
    define.function(names("reshape"), "sp_input, shape, name=None", "The same items in another dense shape.",
                    reshapeSparse);
    define.function("tf.sparse.expand_dims", "sp_input, axis=None, name=None", "Adds an axis of size 1.", expandDims);
    define.function(names("concat"), "axis, sp_inputs, expand_nonconcat_dims=False, name=None",
                    "Joins sparse tensors along an axis.", concat);
    define.function(names("reduce_sum"), "sp_input, axis=None, keepdims=None, output_is_sparse=False, name=None",
                    "Dense sums along axes.", reduceSum);
}

} // namespace shapescope::composite
