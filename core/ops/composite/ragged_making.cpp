#include "core/ops/array/strided.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/composite/composite_ops.h"
#include "core/ops/composite/partition.h"
#include "core/trace/control_flow.h"

#include <algorithm>
#include <cmath>

// Making ragged tensors.

namespace shapescope::composite {
namespace {

Dim raggedSize() {
    return Dim::unknown("The axis is ragged: its rows differ in length");
}

/// The items of a list, or the rows of an array; nothing for a single value.
std::optional<Values> rowsIn(const Value& value) {
    if (value.isSequence())
        return value.items();
    if (!value.hasSymbol() || value.symbol().rank() == 0)
        return std::nullopt;
    const Tensor array = toTensor(value);
    Values rows;
    for (Index i = 0; i < array.dim(0); ++i)
        rows.push_back(Value::array(Symbol::of(array.row(i))));
    return rows;
}

int depthOf(const Value& value) {
    if (!value.isSequence())
        return value.hasSymbol() ? value.symbol().rank() : 0;
    int deepest = 0;
    for (const Value& item : value.items())
        deepest = std::max(deepest, depthOf(item));
    return deepest + 1;
}

Value constant(Call& call) {
    const std::vector<Index> inner = call.has("inner_shape") ? call.integers("inner_shape") : std::vector<Index>();
    const Index raggedRank = call.optionalInteger("ragged_rank")
                                 .value_or(std::max<Index>(depthOf(call["pylist"]) - 1 - std::ssize(inner), 0));
    if (raggedRank < 0 || raggedRank >= Shape::maxRank)
        throw Error(code::InvalidArgument, "A tensor cannot have {} ragged axes", raggedRank)
            .blaming(valueOf("ragged_rank"));
    const Conversion conversion{call.optionalDType("dtype")};
    if (raggedRank == 0)
        return call.constant(toTensor(call["pylist"], conversion));
    std::vector<Tensor> splits;
    std::vector<Dim> counts;
    Values level{call["pylist"]};
    for (Index depth = 0; depth <= raggedRank; ++depth) {
        std::vector<Index> lengths;
        Values next;
        for (const Value& item : level) {
            const std::optional<Values> rows = rowsIn(item);
            if (!rows)
                throw Error(code::ShapeMismatch, "All values need to lie {} lists deep, but {} does not",
                            raggedRank + 1, item.description())
                    .blaming(valueOf("pylist"));
            lengths.push_back(std::ssize(*rows));
            next.insert(next.end(), rows->begin(), rows->end());
        }
        level = std::move(next);
        if (depth > 0) {
            splits.push_back(splitsFromLengths(lengths));
            counts.emplace_back(std::ssize(level));
        }
    }
    Tensor values = toTensor(Value::list(level), conversion);
    if (level.empty())
        values = values.reshaped(Shape(inner).inserted(0, 0));
    const Symbol result = call.constant(Ragged::make(std::move(splits), values)).withSizes(counts);
    return call.use("RaggedTensor.with_row_splits_dtype", {result, call["row_splits_dtype"]});
}

Symbol partitioned(Call& call, Partition how, const Symbol& values, const Value& partition) {
    const Symbol given = call.convert(
        partition, 1, partition.hasSymbol() || tensorDTypeIn(partition) ? std::nullopt : std::optional(DType::Int64));
    dtypes::indices.require(call, 1, given);
    call.requireRank(1, given, 1);
    call.requireRank(0, values, 1, -1);
    const Symbol stated =
        how == Partition::RowIds && call.has("nrows") ? call.indexTensor("nrows") : call.constant(Tensor::scalar(-1));
    Dim rows = given.shape()[0];
    if (how == Partition::Splits)
        rows = rows.size > 0 ? Dim(rows.size - 1) : array::decidedBy("row_splits");
    else if (how == Partition::RowIds)
        rows = call.has("nrows") ? array::sizeFrom(stated, "nrows") : array::decidedBy("value_rowids");
    if (how == Partition::RowIds && given.staticValue() && !call.has("nrows"))
        rows = splitsFrom(how, *given.constant(), given.constant()->size(), -1).size() - 1;
    TensorType type = groupedType(rows, raggedSize(), values.type());
    type.splitsDType = given.dtype();
    return madeOf(call.emit(
                      {values, given, stated}, type,
                      [how](Frame& in) {
                          if (!in[0].object<Ragged>())
                              requireRank("values", in[0], 1, -1);
                          return groupedRows(splitsFrom(how, in[1], rowCount(in[0]), in[2].integerAt()), in[0]);
                      },
                      moving),
                  values);
}

Value nested(Call& call, Partition how) {
    if (!call[1].isSequence())
        throw Error(code::InvalidArgument, "{} needs a list with one vector for each ragged axis", call.title())
            .blaming(structureOf(1));
    Symbol result = call.tensor(0);
    for (auto level = call[1].items().rbegin(); level != call[1].items().rend(); ++level)
        result = partitioned(call, how, result, *level);
    return result;
}

Value uniform(Call& call) {
    const Symbol values = denseOrRagged(call, call[0], 0), length = call.indexTensor("uniform_row_length");
    call.requireRank(0, values, 1, -1);
    const Dim width = array::sizeFrom(length, "uniform_row_length"), total = values.shape()[0];
    if (call.has("nrows") && width.size <= 0)
        throw unsupported("from_uniform_row_length with nrows, for rows that may be empty");
    const Dim rows =
        total.known() && width.size > 0 ? Dim(total.size / width.size) : array::decidedBy("uniform_row_length");
    return madeOf(call.emit(
                      {values, length}, groupedType(rows, width, values.type()),
                      [](Frame& in) {
                          const Index count = rowCount(in[0]), each = array::integerIn(in[1], "uniform_row_length");
                          if (each < 0 || (each == 0 ? count : count % each) != 0)
                              throw Error(code::ShapeMismatch, "{} do not make rows of {}", counted(count, "value"),
                                          each)
                                  .blaming(valueOf("uniform_row_length"));
                          return groupedRows(evenSplits(each == 0 ? 0 : count / each, each), in[0]);
                      },
                      moving),
                  values);
}

void requireLengthPerRow(const Dim& rows, const Dim& lengths) {
    if (!rows.compatibleWith(lengths))
        throw Error(code::ShapeMismatch, "There are {}, but {}", counted(rows.size, "row"),
                    counted(lengths.size, "length"))
            .blaming(axisOf("lengths", 0));
}

/// The first `lengths[i]` items of each row of a dense tensor.
Tensor trimmed(const Tensor& tensor, std::vector<Index> lengths) {
    requireLengthPerRow(tensor.dim(0), std::ssize(lengths));
    std::vector<Index> kept;
    for (Index row = 0; row < tensor.dim(0); ++row) {
        lengths[row] = std::clamp<Index>(lengths[row], 0, tensor.dim(1));
        for (Index i = 0; i < lengths[row]; ++i)
            kept.push_back(row * tensor.dim(1) + i);
    }
    return groupedRows(splitsFromLengths(lengths), takenRows(innerRows(tensor), kept));
}

Value fromTensor(Call& call) {
    const Symbol tensor = call.tensor("tensor");
    const int raggedRank = static_cast<int>(std::clamp<Index>(call.integer("ragged_rank"), 1, Shape::maxRank));
    call.requireRank("tensor", tensor, raggedRank + 1, -1);
    if (!call.has("lengths") && !call.has("padding"))
        return deepened(call, tensor, raggedRank);
    if (call.has("lengths") && call.has("padding"))
        throw Error(code::WrongArguments, "from_tensor takes lengths or padding, but not both");
    if (raggedRank > 1)
        throw unsupported("from_tensor with lengths or padding on several axes");
    const bool isPadded = call.has("padding");
    const Symbol given = isPadded ? call.apply("tf.not_equal", {tensor, call.tensor("padding", tensor.dtype())})
                                  : call.indexTensor("lengths");
    call.requireRank("lengths", given, isPadded ? 2 : 1, isPadded ? -1 : 1);
    requireLengthPerRow(tensor.shape()[0], given.shape()[0]);
    const TensorType type = groupedType(given.shape()[0], raggedSize(), denseLike(tensor, tensor.shape().slice(1)));
    return call.emit(
        {tensor, given}, type,
        [isPadded](Frame& in) {
            requireRank("tensor", in[0], 2, -1);
            if (!isPadded)
                return trimmed(in[0], in[1].integers());
            std::vector<Index> lengths(in[0].dim(0));
            const Index block = in[0].shape().count(2, in[0].rank());
            for (const Index position : array::truePositions(in[1]))
                lengths[position / block / in[0].dim(1)] = position / block % in[0].dim(1) + 1;
            return trimmed(in[0], lengths);
        },
        moving);
}

Value fromSparse(Call& call) {
    const Symbol input = tensorOfKind(call, "st_input", TensorKind::Sparse);
    call.requireRank("st_input", input, 2);
    const Dim rows = input.constant() ? input.shape()[0] : array::decidedBy("a dense shape");
    return call.emit(
        {input}, groupedType(rows, raggedSize(), denseLike(input, {Dim()})),
        [](Frame& in) {
            const Sparse& sparse = *in[0].object<Sparse>();
            std::vector<Index> lengths(sparse.denseShape[0]);
            const std::span<const Index> at = sparse.indices.values<Index>();
            for (std::size_t i = 0; i < at.size(); i += 2)
                if (sparse.denseShape.rank() != 2 || at[i] < (i > 0 ? at[i - 2] : 0) || at[i] >= std::ssize(lengths) ||
                    at[i + 1] != lengths[at[i]]++)
                    throw Error(code::InvalidArgument, "from_sparse needs each row's values side by side from column 0")
                        .blaming(valueOf("st_input"));
            return groupedRows(splitsFromLengths(lengths), sparse.values);
        },
        moving);
}

Tensor rangeKernel(Frame& in) {
    const std::vector<Tensor> bounds = in.rest();
    Index rows = 1;
    for (const Tensor& bound : bounds)
        rows = bound.rank() > 0 ? bound.size() : rows;
    for (const Tensor& bound : bounds)
        if (bound.rank() > 1 || (bound.rank() == 1 && bound.size() != rows))
            throw Error(code::ShapeMismatch, "starts, limits and deltas are single numbers, or vectors of one length")
                .blaming(axisOf("starts", 0));
    const auto at = [&](int bound, Index row) { return bounds[bound].realAt(bounds[bound].rank() == 0 ? 0 : row); };
    std::vector<Index> lengths(rows);
    for (Index row = 0; row < rows; ++row) {
        if (at(2, row) == 0)
            throw Error(code::InvalidArgument, "range cannot step by 0").blaming(valueOf("deltas"));
        const double length = std::ceil((at(1, row) - at(0, row)) / at(2, row));
        lengths[row] = length > 0 ? static_cast<Index>(std::min(length, 0x1p36)) : 0;
    }
    const Tensor splits = splitsFromLengths(lengths);
    Tensor values = Tensor::allocate(DType::Float64, {splits.integerAt(rows)});
    double* next = values.mutableData<double>();
    for (Index row = 0; row < rows; ++row)
        for (Index i = 0; i < lengths[row]; ++i)
            *next++ = at(0, row) + static_cast<double>(i) * at(2, row);
    return groupedRows(splits, castTo(values, bounds[0].dtype()));
}

Value range(Call& call) {
    const char* limits = call.has("limits") ? "limits" : "starts";
    std::vector<Symbol> bounds{call.convert(call.has("limits") ? call["starts"] : Value(0), "starts"),
                               call.tensor(limits), call.tensor("deltas")};
    DType dtype = DType::Int32;
    StaticShape rows = StaticShape::ofRank(1);
    for (const Symbol& bound : bounds) {
        call.requireDType(limits, bound,
                          bound.dtype() == DType::Int32 || bound.dtype() == DType::Int64 || isFloating(bound.dtype()),
                          "int32, int64 or floating-point numbers");
        call.requireRank(limits, bound, 0, 1);
        if (bound.rank() == 1 && !rows.compatibleWith(bound.shape()))
            throw array::shapesDiffer("range needs bounds of one length", rows, valueOf("starts"), bound.shape(),
                                      valueOf(limits));
        rows = bound.rank() == 1 ? rows.merged(bound.shape()) : rows;
        dtype = std::max(dtype, bound.dtype());
    }
    dtype = call.has("dtype") ? call.dtype("dtype") : dtype;
    for (Symbol& bound : bounds)
        bound = call.apply("tf.cast", {bound, dtype});
    const bool areSingle = std::ranges::all_of(bounds, [](const Symbol& bound) { return bound.rank() == 0; });
    return call.emit(bounds, TensorType::ragged(dtype, {areSingle ? Dim(1) : rows[0], raggedSize()}, 1), rangeKernel);
}

Symbol withFlatValues(Call& call, const Symbol& ragged, const Symbol& values) {
    return ragged.type().raggedRank == 0
               ? values
               : withValues(call, ragged, withFlatValues(call, valuesOf(call, ragged), values));
}

Value mapFlatValues(Call& call) {
    Symbol model;
    Arguments arguments;
    const auto flattened = [&](const Value& nest) {
        Values leaves = leavesOf(nest);
        for (Value& leaf : leaves)
            if (leaf.typeName() == "RaggedTensor")
                leaf = flatValuesOf(call, model = leaf.symbol());
        return withLeaves(nest, leaves);
    };
    for (const Value& argument : call["args"].items())
        arguments.emplace_back(flattened(argument));
    for (const auto& [keyword, argument] : call["kwargs"].entries())
        arguments.emplace_back(keyword.text(), flattened(argument));
    const Value result = call.invoke(call["op"], arguments);
    return model && !result.findOpaque() ? withFlatValues(call, model, denseOrRagged(call, result, "op")) : result;
}

TraceFunction withSplitsDType(Value (*make)(Call&)) {
    return [make](Call& call) {
        const Value rows = make(call);
        return call.wasPassed("row_splits_dtype")
                   ? call.use("RaggedTensor.with_row_splits_dtype", {rows, call["row_splits_dtype"]})
                   : rows;
    };
}

} // namespace

void defineRaggedMaking(const Definer& define) {
    define.function("tf.ragged.constant",
                    "pylist, dtype=None, ragged_rank=None, inner_shape=None, name=None, row_splits_dtype=tf.int64",
                    "A ragged tensor from nested lists of any lengths.", constant);
    for (const auto& [name, how] : {std::pair("row_splits", Partition::Splits),
                                    {"row_lengths", Partition::Lengths},
                                    {"row_starts", Partition::Starts},
                                    {"row_limits", Partition::Limits},
                                    {"value_rowids", Partition::RowIds}}) {
        define.function(
            namesUnder("tf.RaggedTensor.from_", name),
            fmt::format("values, {}, {}name=None, validate=True", name, how == Partition::RowIds ? "nrows=None, " : ""),
            "Divides values into rows.",
            [how = how](Call& call) { return partitioned(call, how, denseOrRagged(call, call[0], 0), call[1]); });
        if (how == Partition::Splits || how == Partition::Lengths)
            define.function(namesUnder("tf.RaggedTensor.from_nested_", name),
                            fmt::format("flat_values, nested_{}, name=None, validate=True", name),
                            "Divides values into rows, and those into rows again.",
                            [how = how](Call& call) { return nested(call, how); });
    }
    define.function("tf.RaggedTensor.from_uniform_row_length",
                    "values, uniform_row_length, nrows=None, validate=True, name=None",
                    "Divides values into rows of one length.", uniform);
    define.function("tf.RaggedTensor.from_tensor",
                    "tensor, lengths=None, padding=None, ragged_rank=1, name=None, row_splits_dtype=tf.int64",
                    "The rows of a dense tensor, without their padding.", withSplitsDType(fromTensor));
    define.function("tf.RaggedTensor.from_sparse", "st_input, name=None, row_splits_dtype=tf.int64",
                    "The rows of a sparse matrix.", withSplitsDType(fromSparse));
    define.function("tf.ragged.range",
                    "starts, limits=None, deltas=1, dtype=None, name=None, row_splits_dtype=tf.int64",
                    "One range in each row.", withSplitsDType(range));
    define.function("tf.ragged.map_flat_values", "op, *args, **kwargs",
                    "Applies a function to the values, and keeps the rows.", mapFlatValues);
    define.function("RaggedTensor.with_values", "self, new_values", "The same rows over other values.",
                    [](Call& call) { return withValues(call, call.anyTensor(0), denseOrRagged(call, call[1], 1)); });
    define.function(
        "RaggedTensor.with_flat_values", "self, new_values", "The same rows at every level, over other values.",
        [](Call& call) { return withFlatValues(call, call.anyTensor(0), denseOrRagged(call, call[1], 1)); });
}

} // namespace shapescope::composite
