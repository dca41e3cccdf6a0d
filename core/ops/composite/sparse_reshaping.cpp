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

void splitKernel(Frame& in, Index count) {
    const Sparse& sparse = *in[0].object<Sparse>();
    const int rank = sparse.denseShape.rank(), axis = checkedAxis(array::integerIn(in[1], "axis"), rank, "axis", 0);
    const Index size = sparse.denseShape[axis];
    if (count > size)
        throw Error(code::ShapeMismatch, "An axis of size {} cannot be split into {}", size, counted(count, "part"))
            .blaming(valueOf("num_split"))
            .blaming(axisOf(0, axis));
    Shape shape = sparse.denseShape;
    for (Index part = 0, from = 0; part < count; ++part, from += shape[axis]) {
        shape[axis] = size / count + (part < size % count);
        std::vector<Index> rows;
        for (Index row = 0; row < sparse.values.size(); ++row)
            if (const Index at = sparse.indices.integerAt(row * rank + axis); at >= from && at < from + shape[axis])
                rows.push_back(row);
        std::vector<Index> moved = takenRows(sparse.indices, rows).integers();
        for (std::size_t i = axis; i < moved.size(); i += rank)
            moved[i] -= from;
        in.set(static_cast<int>(part), Sparse::make(Tensor::vector(moved).reshaped({std::ssize(rows), rank}),
                                                    takenRows(sparse.values, rows), shape));
    }
}

Value splitSparse(Call& call) {
    const Symbol input = tensorOfKind(call, 0, TensorKind::Sparse), axis = call.tensor("axis", DType::Int64);
    const Index count = call.integer("num_split");
    if (count < 1 || count > 10'000)
        throw Error(code::InvalidArgument, "split cannot give {} parts", count).blaming(valueOf("num_split"));
    std::vector<TensorType> types(count);
    for (TensorType& type : types)
        type = input.type().withShape(array::allDecidedBy("a dense shape", input.rank()));
    return Value::list(call.emitMany(
        {input, axis}, types, [count](Frame& in) { splitKernel(in, count); }, moving));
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
    define.function(names("split"), "sp_input=None, num_split=None, axis=None, name=None",
                    "Cuts a sparse tensor into parts along an axis, of which the first may be larger by one.",
                    splitSparse);
}

} // namespace shapescope::composite
