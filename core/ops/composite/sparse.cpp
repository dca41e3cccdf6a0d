#include "core/ops/composite/sparse.h"

#include "core/ops/array/strided.h"
#include "core/ops/composite/composite_ops.h"
#include "core/types/step.h"

#include <algorithm>
#include <numeric>

// Making sparse tensors, their parts, and their dense form.

namespace shapescope::composite {
namespace {

void requireFittingParts(const StaticShape& indices, const StaticShape& values, const StaticShape& sizes) {
    if (!indices.compatibleWith({values[0], sizes[0]}))
        throw Error(code::ShapeMismatch,
                    "indices needs a row for each of {} values and a column for each of {} axes, but has the shape {}",
                    values[0].text(), sizes[0].text(), indices.text())
            .blaming(axisOf("indices", -1));
}

Symbol fromParts(Call& call, const Symbol& indices, const Symbol& values, const Symbol& sizes) {
    const auto kernel = [](Frame& in) {
        requireRank("values", in[1], 1);
        requireRank("dense_shape", in[2], 1);
        requireFittingParts(in[0].shape(), in[1].shape(), in[2].shape());
        return Sparse::make(in[0], in[1], array::shapeIn(in[2], "dense_shape"));
    };
    requireFittingParts(indices.shape(), values.shape(), sizes.shape());
    const StaticShape shape = sizes.staticValue() || sizes.data().sizes
                                  ? sizes.asShape()
                                  : array::allDecidedBy("dense_shape", static_cast<int>(sizes.shape()[0].size));
    return call.emit({indices, values, sizes}, TensorType::sparse(values.dtype(), shape), kernel, moving)
        .withSizes({values.shape()[0]});
}

Value create(Call& call) {
    const Symbol indices = call.tensor("indices", DType::Int64), values = call.tensor("values"),
                 sizes = call.tensor("dense_shape", DType::Int64);
    call.requireRank("indices", indices, 2);
    call.requireRank("values", values, 1);
    call.requireRank("dense_shape", sizes, 1);
    return fromParts(call, indices, values, sizes);
}

Symbol sparseIn(Call& call) {
    return tensorOfKind(call, 0, TensorKind::Sparse);
}

Symbol indicesOf(Call& call) {
    const Symbol self = sparseIn(call);
    return call.emit({self}, {DType::Int64, {storedCount(self), self.rank()}},
                     [](Frame& in) { return in[0].object<Sparse>()->indices; });
}

Symbol denseShapeOf(Call& call) {
    return call.apply("tf.shape", {sparseIn(call), DType::Int64});
}

Tensor denseOf(const Sparse& sparse, const Tensor& filler, bool validates) {
    requireRank("default_value", filler, 0);
    const std::vector<Index> positions = positionsOf(sparse, 0);
    if (validates && std::ranges::adjacent_find(positions, std::greater_equal()) != positions.end())
        throw Error(code::InvalidArgument, "The indices of the sparse tensor repeat or are out of order")
            .helping("tf.sparse.reorder sorts them")
            .blaming(valueOf(0));
    Tensor result = filled(sparse.denseShape, filler);
    for (Index i = 0; i < std::ssize(positions); ++i)
        copyItems(result, positions[i], sparse.values, i, 1);
    return result;
}

Value sparseToDense(Call& call) {
    const Symbol input = sparseIn(call);
    const Symbol filler = call.has("default_value") ? call.tensor("default_value", input.dtype())
                                                    : call.constant(array::zeroOf(input.dtype()));
    // The dense shape of a placeholder is fed too, and its sizes are known only if all of them are.
    const StepPtr& maker = input.type().maker;
    const bool isFed = maker && maker->op.ends_with("sparse_placeholder") && !input.shape().isFull();
    return call.emit(
        {input, filler}, denseLike(input, isFed ? array::allDecidedBy("a dense shape", input.rank()) : input.shape()),
        [validates = call.flag("validate_indices")](Frame& in) {
            return denseOf(*in[0].object<Sparse>(), in[1], validates);
        },
        moving);
}

Value partsToDense(Call& call) {
    const Symbol sizes = call.indexTensor("output_shape");
    const auto wide = [&](const Symbol& numbers) { return call.apply("tf.cast", {numbers, DType::Int64}); };
    const Symbol indices = call.apply("tf.reshape", {wide(call.indexTensor("sparse_indices")),
                                                     Value::list(Values{-1, call.use("tf.size", {sizes})})});
    const Value count = call.use("Tensor.__getitem__", {call.use("tf.shape", {indices}), Value::slice({}, 1, {})});
    const Symbol sparse =
        fromParts(call, indices, call.apply("tf.broadcast_to", {call["sparse_values"], count}), wide(sizes));
    return call.use("tf.sparse.to_dense", {sparse, call["default_value"], call["validate_indices"]});
}

Value fromDense(Call& call) {
    const Symbol tensor = call.tensor("tensor");
    const Symbol isStored = call.apply("tf.not_equal", {tensor, call.constant(array::zeroOf(tensor.dtype()))});
    return call.emit(
        {tensor, isStored}, TensorType::sparse(tensor.dtype(), tensor.shape()),
        [](Frame& in) {
            requireRank("tensor", in[0], 1, -1);
            const std::vector<Index> positions = array::truePositions(in[1]);
            return sparseAt(positions, array::takenAlong(in[0].reshaped({in[0].size()}), 0, positions), in[0].shape());
        },
        moving);
}

Value retain(Call& call) {
    const Symbol input = sparseIn(call), mask = call.tensor("to_retain", DType::Bool);
    return call.emit(
        {input, mask}, input.type(),
        [](Frame& in) {
            const Sparse& sparse = *in[0].object<Sparse>();
            if (in[1].shape() != sparse.values.shape())
                throw array::shapesDiffer("retain needs one bool for each stored value", sparse.values.shape(),
                                          valueOf(0), in[1].shape(), valueOf(1));
            const std::vector<Index> kept = array::truePositions(in[1]);
            return Sparse::make(takenRows(sparse.indices, kept), takenRows(sparse.values, kept), sparse.denseShape);
        },
        moving);
}

} // namespace

std::vector<Index> positionsOf(const Sparse& sparse, const ParameterRef& parameter) {
    std::vector<Index> positions(sparse.values.size());
    const Index* next = sparse.indices.data<Index>();
    for (Index i = 0; i < std::ssize(positions); ++i) {
        for (const Index size : sparse.denseShape) {
            if (*next < 0 || *next >= size)
                throw Error(code::IndexOutOfRange, "The index {} lies outside the dense shape {}",
                            valuesText(sparse.indices.row(i)), sparse.denseShape.text())
                    .blaming(valueOf(parameter));
            if (__builtin_mul_overflow(positions[i], size, &positions[i]))
                throw Error(code::LimitExceeded, "The shape {} holds more items than can be counted",
                            sparse.denseShape.text());
            positions[i] += *next++;
        }
    }
    return positions;
}

Tensor sparseAt(std::span<const Index> positions, const Tensor& values, const Shape& shape) {
    std::vector<Index> order(positions.size()), sorted(positions.begin(), positions.end());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index i) { return positions[i]; });
    std::ranges::sort(sorted);
    return Sparse::make(array::coordinatesOf(sorted, shape), takenRows(values, order), shape);
}

void defineSparse(const Definer& define) {
    define.function("tf.SparseTensor tf.sparse.SparseTensor", "indices, values, dense_shape",
                    "Values at rows of coordinates, and zero elsewhere.", create);
    define.property("SparseTensor.indices", "The coordinates of the stored values.", indicesOf);
    define.property("SparseTensor.dense_shape", "The sizes while running.", denseShapeOf);
    define.property("SparseTensor.values", "The stored values.", [](Call& call) {
        const Symbol self = sparseIn(call);
        return call.emit(
            {self}, denseLike(self, {storedCount(self)}), [](Frame& in) { return storedValues(in[0]); }, moving);
    });
    define.function("SparseTensor.with_values", "self, new_values", "Other values at the same places.", [](Call& call) {
        return call.use("tf.SparseTensor", {indicesOf(call), call[1], denseShapeOf(call)});
    });
    define.as(OpKind::ToDense)
        .function("tf.sparse.to_dense tf.compat.v1.sparse_tensor_to_dense",
                  "sp_input, default_value=None, validate_indices=True, name=None",
                  "Dense, with a default where nothing is stored.", sparseToDense);
    define.function("tf.compat.v1.sparse_to_dense",
                    "sparse_indices, output_shape, sparse_values, default_value=0, validate_indices=True, name=None",
                    "A dense tensor from the parts of a sparse one.", partsToDense);
    define.function("tf.sparse.from_dense", "tensor, name=None", "The items that are not zero.", fromDense);
    define.function("tf.sparse.retain tf.compat.v1.sparse_retain", "sp_input, to_retain",
                    "The stored values that a mask marks.", retain);
}

} // namespace shapescope::composite
