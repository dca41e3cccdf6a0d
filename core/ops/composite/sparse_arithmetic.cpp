#include "core/ops/array/strided.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/composite/composite_ops.h"
#include "core/ops/composite/sparse.h"
#include "core/ops/math/reduce.h"

#include <algorithm>

// Adding and reducing the stored values of sparse tensors.

namespace shapescope::composite {
namespace {

/// The values that share a row-major position, reduced to one.
Tensor reducedAt(Reducer reducer, std::vector<Index> positions, const Tensor& values, const Shape& shape) {
    if (isComplex(values.dtype()))
        throw unsupported("Computing with complex numbers");
    std::vector<Index> places = positions;
    std::ranges::sort(places);
    places.erase(std::unique(places.begin(), places.end()), places.end());
    for (Index& position : positions)
        position = std::ranges::lower_bound(places, position) - places.begin();
    const Tensor reduced =
        reduceSegments(reducer, castTo(values, computedAs(values.dtype())), positions, std::ssize(places));
    return Sparse::make(array::coordinatesOf(places, shape), castTo(reduced, values.dtype()), shape);
}

Error summandsDiffer(const StaticShape& first, const StaticShape& second) {
    return array::shapesDiffer("add needs two tensors of one shape", first, valueOf("a"), second, valueOf("b"));
}

/// As in TensorFlow, the threshold drops sums, and no value that stands alone.
Tensor sparseSum(Frame& in) {
    const Sparse &a = *in[0].object<Sparse>(), &b = *in[1].object<Sparse>();
    if (a.denseShape != b.denseShape)
        throw summandsDiffer(a.denseShape, b.denseShape);
    requireRank("threshold", in[2], 0);
    std::vector<Index> positions = positionsOf(a, "a");
    std::ranges::copy(positionsOf(b, "b"), std::back_inserter(positions));
    const Tensor all = reducedAt(Reducer::Sum, positions, concatenated(std::array{a.values, b.values}), a.denseShape);
    const Sparse& sums = *all.object<Sparse>();
    std::ranges::sort(positions);
    std::vector<Index> kept;
    Index row = 0;
    for (const Index place : positionsOf(sums, "a")) {
        const auto [first, end] = std::equal_range(positions.begin(), positions.end(), place);
        if (end - first == 1 || !(std::abs(sums.values.realAt(row)) < in[2].realAt()))
            kept.push_back(row);
        ++row;
    }
    return Sparse::make(takenRows(sums.indices, kept), takenRows(sums.values, kept), a.denseShape);
}

Value addToDense(Call& call, const char* sparseName, const char* denseName) {
    const Symbol sparse = tensorOfKind(call, sparseName, TensorKind::Sparse);
    dtypes::numbers.require(call, sparseName, sparse);
    const Symbol dense = call.tensor(denseName, sparse.dtype());
    const Symbol checked = call.emit(
        {sparse, dense}, dense.type(),
        [](Frame& in) {
            if (outerShape(in[0]) != in[1].shape())
                throw summandsDiffer(outerShape(in[0]), in[1].shape());
            return in[1];
        },
        moving);
    return call.use("tf.tensor_scatter_nd_add",
                    {checked, call.use("SparseTensor.indices", {sparse}), call.use("SparseTensor.values", {sparse})});
}

Value addSparse(Call& call) {
    if (call["a"].typeName() != "SparseTensor")
        return addToDense(call, "b", "a");
    if (call["b"].typeName() != "SparseTensor")
        return addToDense(call, "a", "b");
    const Symbol a = call.anyTensor("a"), b = call.anyTensor("b");
    dtypes::numbers.require(call, "a", a);
    call.requireDType("b", b, b.dtype() == a.dtype(), nameOf(a.dtype()));
    if (!a.shape().compatibleWith(b.shape()))
        throw summandsDiffer(a.shape(), b.shape());
    const StaticShape both = a.shape().merged(b.shape());
    const StaticShape shape = both.isFull() ? both : array::allDecidedBy("a dense shape", both.rank());
    return call.emit({a, b, call.tensor("threshold", realPartOf(a.dtype()))}, a.type().withShape(shape), sparseSum,
                     moving);
}

StaticShape withoutAxes(const StaticShape& shape, const std::vector<bool>& isReduced, bool keepsAxes) {
    std::vector<Dim> dims;
    for (int axis = 0; axis < shape.rank(); ++axis)
        if (!isReduced[axis] || keepsAxes)
            dims.push_back(isReduced[axis] ? Dim(1) : shape[axis]);
    return dims;
}

/// Without a second input it reduces all axes.
Tensor sparseReduction(Frame& in, Reducer reducer, bool keepsAxes) {
    const Sparse& sparse = *in[0].object<Sparse>();
    const Shape& shape = sparse.denseShape;
    const std::vector<bool> isReduced =
        in.size() > 1 ? array::namedAxes(in[1].integers(), shape.rank(), "axis", 0) : std::vector(shape.rank(), true);
    std::vector<Index> positions = positionsOf(sparse, 0);
    const Index* coordinate = sparse.indices.data<Index>();
    for (Index& position : positions) {
        position = 0;
        for (int axis = 0; axis < shape.rank(); ++axis, ++coordinate)
            position = isReduced[axis] ? position : position * shape[axis] + *coordinate;
    }
    return reducedAt(reducer, std::move(positions), sparse.values, withoutAxes(shape, isReduced, keepsAxes).sizes());
}

/// TensorFlow's shape rule takes the remainder of an axis that is out of range, and passes over one that is still
/// negative. Its kernel then fails.
StaticShape reducedShape(Call& call, const StaticShape& shape, const Tensor* axes) {
    const Index rank = shape.rank();
    std::vector isReduced(rank, !axes);
    for (const Index axis : axes ? axes->integers() : std::vector<Index>()) {
        if ((axis < -rank || axis >= rank) && !call.isEager())
            call.foresee(
                Error(code::AxisOutOfRange, "There is no axis {} in {}", axis, shape.text()).blaming(valueOf("axis")));
        if (const Index taken = rank == 0 ? -1 : (axis % rank + (axis < 0 && axis >= -rank ? rank : 0)) % rank;
            taken >= 0)
            isReduced[taken] = true;
    }
    return withoutAxes(shape, isReduced, call.flag("keepdims"));
}

Value reduceSparse(Call& call, Reducer reducer) {
    const Symbol input = tensorOfKind(call, 0, TensorKind::Sparse);
    (reducer == Reducer::Sum ? dtypes::numbers : dtypes::reals).require(call, 0, input);
    std::vector inputs{input};
    if (call.has("axis"))
        inputs.push_back(call.indexTensor("axis"));
    const Tensor* axes = call.has("axis") ? inputs[1].constant() : nullptr;
    const bool staysSparse = call.flag("output_is_sparse");
    const StaticShape shape = input.shape().isFull() && (axes || !call.has("axis")) && !staysSparse
                                  ? reducedShape(call, input.shape(), axes)
                                  : array::allDecidedBy("a dense shape", -1);
    const Symbol reduced = call.emit(
        inputs, input.type().withShape(shape),
        [reducer, keepsAxes = call.flag("keepdims")](Frame& in) { return sparseReduction(in, reducer, keepsAxes); },
        moving);
    return staysSparse ? reduced : call.use("tf.sparse.to_dense", {reduced});
}

} // namespace

void defineSparseArithmetic(const Definer& define) {
    const auto names = [](std::string_view name) { return namesUnder("tf.sparse. tf.compat.v1.sparse_", name); };
    define.function(names("add"), "a, b, threshold=0", "The sum of two sparse tensors, or of a sparse and a dense one.",
                    addSparse);
    constexpr auto reducing = "sp_input, axis=None, keepdims=None, output_is_sparse=False, name=None";
    define.function(names("reduce_sum"), reducing, "Sums along axes.",
                    [](Call& call) { return reduceSparse(call, Reducer::Sum); });
    define.function(names("reduce_max"), reducing, "The largest stored values along axes, and 0 where there is none.",
                    [](Call& call) { return reduceSparse(call, Reducer::Max); });
}

} // namespace shapescope::composite
