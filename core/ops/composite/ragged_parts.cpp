#include "core/ops/array/strided.h"
#include "core/ops/composite/composite_ops.h"

#include <algorithm>

// What a ragged tensor is made of, and its dense and sparse forms.

namespace shapescope::composite {
namespace {

Symbol selfOf(Call& call) {
    return deepened(call, tensorOfKind(call, "self", TensorKind::Ragged), 1);
}

/// A vector that follows from the outermost splits.
Symbol fromSplits(Call& call, const Symbol& ragged, const Dim& size, Tensor (*derive)(const Tensor&)) {
    const DType dtype = ragged.type().splitsDType;
    return call.emit({ragged}, {dtype, {size}},
                     [=](Frame& in) { return castTo(derive(in[0].object<Ragged>()->splits[0]), dtype); });
}

Symbol rowSplits(Call& call, const Symbol& ragged) {
    const Dim rows = ragged.shape()[0];
    return fromSplits(call, ragged,
                      rows.known() ? Dim(rows.size + 1) : Dim::unknown("It is one more than the number of rows"),
                      [](const Tensor& splits) { return splits; });
}

Symbol rowLengths(Call& call, const Symbol& ragged, int axis) {
    if (axis > 1)
        return withValues(call, ragged, rowLengths(call, deepened(call, valuesOf(call, ragged), 1), axis - 1));
    return fromSplits(call, ragged, ragged.shape()[0],
                      [](const Tensor& splits) { return Tensor::vector(lengthsOf(splits)); });
}

Tensor rowIds(const Tensor& splits) {
    std::vector<Index> ids;
    for (Index row = 1; row < splits.size(); ++row)
        ids.resize(splits.integerAt(row), row - 1);
    return Tensor::vector(ids);
}

Symbol countRows(Call& call, const Symbol& ragged, DType dtype) {
    const Dim rows = ragged.shape()[0];
    if (rows.known())
        return call.constant(castTo(Tensor::scalar(rows.size), dtype));
    return call
        .emit({ragged}, {dtype, {}}, [dtype](Frame& in) { return castTo(Tensor::scalar(rowCount(in[0])), dtype); })
        .withSizes({rows});
}

DType outType(Call& call) {
    return call.has("out_type") ? array::indexDType(call, "out_type") : call[0].symbol().type().splitsDType;
}

Value boundingShape(Call& call) {
    const Symbol self = selfOf(call);
    const DType dtype = outType(call);
    Symbol sizes = call.emit({self}, {dtype, {self.rank()}}, [dtype](Frame& in) {
        const Shape shape = outerShape(in[0]);
        return integerVector({shape.begin(), shape.end()}, dtype);
    });
    return call.has("axis") ? call.apply("tf.gather", {sizes, call["axis"]}) : sizes;
}

Value ofEachLevel(Call& call, std::string_view member) {
    Values levels;
    for (Symbol level = selfOf(call); level.type().raggedRank > 0; level = valuesOf(call, level))
        levels.push_back(call.use(member, {level}));
    return Value::tuple(std::move(levels));
}

Value uniformSize(Call& call) {
    const Fields& shape = *call["self"].as<Fields>();
    const Symbol ragged = shape["tensor"].symbol();
    if (!call["index"].isInteger() || ragged.rank() < 0)
        throw unsupported("that part of a ragged tensor's shape");
    const int axis = checkedAxis(call.integer("index"), ragged.rank(), "index", "self");
    const DType dtype = shape["dtype"].dtype();
    if (const Dim size = ragged.shape()[axis]; size.known())
        return call.constant(castTo(Tensor::scalar(size.size), dtype));
    if (axis > 0 && axis <= ragged.type().raggedRank)
        throw Error(code::KindMismatch, "Axis {} of {} is ragged, so it has no one size", axis, ragged.type().text())
            .helping("row_lengths() gives the length of each row, and bounding_shape() the greatest")
            .blaming(valueOf("index"));
    return axis == 0 ? countRows(call, ragged, dtype)
                     : call.use("RaggedTensor.bounding_shape", {ragged, axis, {"out_type", dtype}});
}

/// Copies what fits of `rows` into the block of `target` that starts at `at` and has `shape`.
void fillBlock(Tensor& target, Index at, const Shape& shape, const Tensor& rows) {
    const Index count = std::min(rowCount(rows), shape[0]), block = shape.count(1, shape.rank());
    if (!rows.object<Ragged>() && rows.shape().slice(1) == shape.slice(1))
        return copyItems(target, at, rows, 0, count * block);
    for (Index i = 0; i < count; ++i)
        fillBlock(target, at + i * block, shape.slice(1), rowOf(rows, i));
}

Value toDense(Call& call) {
    const Symbol self = selfOf(call);
    const Symbol filler = call.has("default_value") ? call.tensor("default_value", self.dtype())
                                                    : call.constant(array::zeroOf(self.dtype()));
    std::vector<Symbol> inputs{self, filler};
    StaticShape shape = self.shape();
    if (call.has("shape")) {
        Values listed = call["shape"].isSequence() ? call["shape"].items() : Values();
        for (const Dim& dim : call["shape"].is(Value::Kind::Shape) ? call["shape"].shape().dims() : std::vector<Dim>())
            listed.emplace_back(dim.size);
        std::ranges::replace_if(listed, &Value::isNone, Value(-1));
        const Symbol& sizes =
            inputs.emplace_back(call.convert(listed.empty() ? call["shape"] : Value::list(listed), "shape"));
        const StaticShape stated = array::shapeFrom(call, sizes, "shape");
        if (stated.hasRank() && shape.hasRank() && stated.rank() != shape.rank())
            throw array::shapesDiffer("to_tensor needs a size for each axis", shape, valueOf("self"), stated,
                                      valueOf("shape"));
        shape = sizes.constant() ? stated.merged(shape) : stated;
    }
    for (int axis = 1; axis <= self.type().raggedRank && axis < shape.rank(); ++axis)
        if (!shape[axis].known())
            shape.dims()[axis] = Dim::unknown("It is the length of the longest row");
    return call.emit(
        inputs, denseLike(self, shape),
        [](Frame& in) {
            Shape sizes = outerShape(in[0]);
            if (in.size() > 2 && in[2].size() != sizes.rank())
                throw Error(code::RankMismatch, "to_tensor needs {} sizes, but gets {}", sizes.rank(),
                            valuesText(in[2]))
                    .blaming(valueOf("shape"));
            for (int axis = 0; axis < sizes.rank() && in.size() > 2; ++axis)
                sizes[axis] = in[2].integerAt(axis) < 0 ? sizes[axis] : in[2].integerAt(axis);
            const int rank = in[1].rank();
            if (rank >= storedValues(in[0]).rank() ||
                (in[1].size() != 1 && in[1].shape() != sizes.slice(sizes.rank() - rank)))
                throw Error(code::ShapeMismatch, "A default of shape {} does not fit the values", in[1].shape().text())
                    .blaming(axisOf("default_value", -1));
            Tensor result = Tensor::allocate(in[1].dtype(), sizes);
            copyItems(result, 0, array::broadcast(in[1], sizes), 0, result.size());
            fillBlock(result, 0, sizes, in[0]);
            return result;
        },
        moving);
}

Tensor toSparseKernel(Frame& in) {
    Levels levels(in[0]);
    const int rank = levels.rank();
    levels.deepen(rank - 1);
    Tensor indices = Tensor::allocate(DType::Int64, {levels.values.size(), rank});
    std::vector<Index> positions(levels.values.size());
    for (Index i = 0; i < std::ssize(positions); ++i)
        positions[i] = i;
    for (int axis = rank - 1; axis >= 0; --axis) {
        const Tensor owners = axis > 0 ? rowIds(levels.splits[axis - 1]) : Tensor();
        for (Index i = 0; i < std::ssize(positions); ++i) {
            const Index row = axis > 0 ? owners.data<Index>()[positions[i]] : 0;
            indices.mutableData<Index>()[i * rank + axis] =
                positions[i] - (axis > 0 ? levels.splits[axis - 1].data<Index>()[row] : 0);
            positions[i] = row;
        }
    }
    return Sparse::make(indices, levels.values, outerShape(in[0]));
}

Symbol mergedAxes(Call& call, const Symbol& tensor, int outer, int inner) {
    if (outer == inner)
        return tensor;
    if (tensor.type().raggedRank == 0) {
        const StaticShape& shape = tensor.shape();
        const Dim merged = shape.isFull() ? Dim(*shape.slice(outer, inner + 1).count())
                                          : Dim::unknown("It is a product of sizes that are not all known");
        return call.emit(
            {tensor}, denseLike(tensor, shape.slice(0, outer) + StaticShape{merged} + shape.slice(inner + 1)),
            [=](Frame& in) {
                const Shape& sizes = in[0].shape();
                return in[0].reshaped(sizes.slice(0, outer) + Shape{sizes.count(outer, inner + 1)} +
                                      sizes.slice(inner + 1));
            },
            moving);
    }
    if (outer == 0)
        return mergedAxes(call, valuesOf(call, tensor), 0, inner - 1);
    if (outer > 1)
        return withValues(call, tensor, mergedAxes(call, valuesOf(call, tensor), outer - 1, inner - 1));
    const Symbol deep = deepened(call, tensor, 2);
    const TensorType type =
        groupedType(deep.shape()[0], Dim::unknown("The axis is ragged"), rowType(rowType(deep.type())));
    return mergedAxes(call,
                      call.emit(
                          {deep}, type,
                          [](Frame& in) {
                              Levels levels(in[0]);
                              levels.splits[1] =
                                  array::takenAlong(levels.splits[1], 0, levels.splits[0].values<Index>());
                              levels.splits.erase(levels.splits.begin());
                              return levels.tensor();
                          },
                          moving),
                      1, inner - 1);
}

Value mergeDims(Call& call) {
    const Symbol self = selfOf(call);
    array::requireKnownRank(call, "self", self);
    const int outer = checkedAxis(call.integer("outer_axis"), self.rank(), "outer_axis", "self");
    const int inner = checkedAxis(call.integer("inner_axis"), self.rank(), "inner_axis", "self");
    if (outer > inner)
        throw Error(code::InvalidArgument, "outer_axis {} lies after inner_axis {}", outer, inner)
            .blaming(valueOf("outer_axis"));
    return mergedAxes(call, self, outer, inner);
}

Value asLists(const Tensor& tensor) {
    if (!tensor.object<Ragged>())
        return toPython(tensor);
    Values rows(rowCount(tensor));
    for (Index i = 0; i < std::ssize(rows); ++i)
        rows[i] = asLists(rowOf(tensor, i));
    return Value::list(std::move(rows));
}

Value toList(Call& call) {
    const Symbol self = selfOf(call);
    if (!call.isEager())
        throw Error(code::TensorAsPythonValue, "A traced tensor has no value yet, so it cannot become a list")
            .blaming(valueOf("self"));
    if (!self.constant())
        throw unsupported("to_list on data that is not at hand");
    return asLists(*self.constant());
}

} // namespace

void defineRaggedParts(const Definer& define) {
    define.property("RaggedTensor.values", "The rows, one after another.",
                    [](Call& call) { return valuesOf(call, selfOf(call)); });
    define.property("RaggedTensor.flat_values", "The values, without any ragged axis.",
                    [](Call& call) { return flatValuesOf(call, selfOf(call)); });
    define.property("RaggedTensor.ragged_rank", "The number of ragged axes.",
                    [](Call& call) { return selfOf(call).type().raggedRank; });
    define.property("RaggedTensor.row_splits", "Where each row starts, and where the last one ends.",
                    [](Call& call) { return rowSplits(call, selfOf(call)); });
    define.property("RaggedTensor.nested_row_splits", "The row splits of each ragged axis.",
                    [](Call& call) { return ofEachLevel(call, "RaggedTensor.row_splits"); });
    define.function("RaggedTensor.nested_row_lengths", "self, name=None", "The row lengths of each ragged axis.",
                    [](Call& call) { return ofEachLevel(call, "RaggedTensor.row_lengths"); });
    define.function("RaggedTensor.nested_value_rowids", "self, name=None", "The row numbers of each ragged axis.",
                    [](Call& call) { return ofEachLevel(call, "RaggedTensor.value_rowids"); });
    define.function("DynamicRaggedShape.__getitem__", "self, index",
                    "The size of an axis that is not ragged, from tf.shape of a ragged tensor.", uniformSize);
    define.function("RaggedTensor.row_lengths", "self, axis=1, name=None", "The length of each row.", [](Call& call) {
        const Symbol self = selfOf(call);
        const int axis = call.integer("axis") == 1 ? 1 : checkedAxis(call.integer("axis"), self.rank(), "axis", "self");
        return axis == 0 ? countRows(call, self, self.type().splitsDType) : rowLengths(call, self, axis);
    });
    define.function("RaggedTensor.row_starts", "self, name=None", "Where each row starts.", [](Call& call) {
        return fromSplits(call, selfOf(call), selfOf(call).shape()[0],
                          [](const Tensor& splits) { return splits.rows(0, splits.size() - 1); });
    });
    define.function("RaggedTensor.row_limits", "self, name=None", "Where each row ends.", [](Call& call) {
        return fromSplits(call, selfOf(call), selfOf(call).shape()[0],
                          [](const Tensor& splits) { return splits.rows(1, splits.size()); });
    });
    define.function("RaggedTensor.value_rowids", "self, name=None", "The row of each value.", [](Call& call) {
        const Symbol self = selfOf(call);
        const bool isFolded = self.constant() && self.shape()[0].is(1);
        return fromSplits(call, self, isFolded ? storedCount(self) : Dim::unknown("It counts the values of all rows"),
                          rowIds);
    });
    define.function("RaggedTensor.nrows", "self, out_type=None, name=None", "The number of rows.",
                    [](Call& call) { return countRows(call, selfOf(call), outType(call)); });
    define.function("RaggedTensor.bounding_shape", "self, axis=None, name=None, out_type=None",
                    "The least dense shape that holds it.", boundingShape);
    define.as(OpKind::ToDense)
        .function("RaggedTensor.to_tensor", "self, default_value=None, name=None, shape=None",
                  "Dense, with rows padded or cut.", toDense);
    define.function("RaggedTensor.to_sparse", "self, name=None", "The same values as a sparse tensor.", [](Call& call) {
        const Symbol self = selfOf(call);
        return call.emit({self},
                         TensorType::sparse(self.dtype(), array::allDecidedBy("the lengths of the rows", self.rank())),
                         toSparseKernel, moving);
    });
    define.function("RaggedTensor.merge_dims", "self, outer_axis, inner_axis", "Makes one axis of several.", mergeDims);
    define.function("RaggedTensor.to_list", "self", "Nested Python lists, of an eager tensor.", toList);
    define.function("RaggedTensor.with_row_splits_dtype", "self, dtype", "The same, with row splits of that dtype.",
                    [](Call& call) {
                        TensorType type = selfOf(call).type();
                        type.splitsDType = array::indexDType(call, "dtype");
                        return selfOf(call).withType(type);
                    });
}

} // namespace shapescope::composite
