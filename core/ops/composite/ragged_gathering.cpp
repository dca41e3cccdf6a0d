#include "core/ops/common/dtypes.h"
#include "core/ops/common/term.h"
#include "core/ops/composite/composite_ops.h"

// tf.gather and tf.gather_nd, where params or indices is ragged.

namespace shapescope::composite {
namespace {

bool isRagged(const Symbol& tensor) {
    return tensor.type().raggedRank > 0;
}

Symbol gatheredRows(Call& call, const Symbol& params, const Symbol& indices) {
    if (isRagged(indices))
        return withValues(call, indices, gatheredRows(call, params, valuesOf(call, indices)));
    if (!isRagged(params))
        return call.apply("tf.gather", {params, indices});
    array::requireKnownRank(call, "indices", indices);
    const StaticShape counts = array::allDecidedBy("the rows that are gathered", indices.rank());
    if (indices.rank() > 1) {
        const Symbol result = gatheredRows(call, params, deepened(call, indices, indices.rank() - 1));
        return call.isEager()
                   ? result
                   : result.withType(call.stamped(result.type().withShape(counts + params.shape().slice(1))));
    }
    const TensorType type =
        indices.rank() == 0 ? rowType(params.type()) : params.type().withShape(counts + params.shape().slice(1));
    return call.emit(
        {params, indices}, type,
        [](Frame& in) {
            const std::vector<Index> rows = in[1].integers();
            for (const Index at : rows)
                if (at < 0 || at >= rowCount(in[0]))
                    throw Error(code::IndexOutOfRange, "There is no row {} among {}", at, rowCount(in[0]))
                        .blaming(valueOf("indices"));
            return in[1].rank() == 0 ? rowOf(in[0], rows[0]) : takenRows(in[0], rows);
        },
        moving);
}

/// As in TensorFlow, a position is counted on from the start of its row, and may run into the next.
Symbol gatheredInRows(Call& call, const Symbol& params, const Symbol& indices, bool isBatched) {
    array::requireKnownRank(call, "indices", indices);
    const Symbol rows = deepened(call, params, 1);
    Symbol starts = call.apply("tf.cast", {call.use("RaggedTensor.row_starts", {rows}), indices.dtype()});
    while (starts.rank() < indices.rank() + !isBatched)
        starts = call.apply("tf.expand_dims", {starts, -1});
    Symbol positions = call.apply("tf.add", {indices, starts});
    if (isBatched && rows.shape().hasRank() && !rows.shape()[0].known())
        positions = positions.withType(positions.type().withShape(positions.shape().replaced(0, rows.shape()[0])));
    return gatheredRows(call, valuesOf(call, rows), positions);
}

Symbol gathered(Call& call, const Symbol& params, const Symbol& indices, int axis, int batchAxes) {
    if (!isRagged(params) && !isRagged(indices))
        return call.apply("tf.gather", {params, indices, {"axis", axis}, {"batch_dims", batchAxes}});
    if (axis == 0)
        return gatheredRows(call, params, indices);
    if (axis == 1)
        return gatheredInRows(call, params, indices, batchAxes == 1);
    if (batchAxes == 1)
        throw unsupported("gather on ragged tensors with an axis between batch_dims and axis");
    const Symbol rows = deepened(call, params, 1);
    const Symbol inner = batchAxes == 0 ? indices : valuesOf(call, deepened(call, indices, 1));
    return withValues(call, rows, gathered(call, valuesOf(call, rows), inner, axis - 1, std::max(batchAxes - 1, 0)));
}

Value gather(Call& call) {
    const Symbol params = denseOrRagged(call, call["params"], "params");
    const Symbol indices = denseOrRagged(call, call["indices"], "indices");
    dtypes::indices.require(call, "indices", indices);
    const Index given = call.integer("batch_dims");
    if (given == 0 && call.optionalInteger("axis").value_or(0) == 0)
        return gatheredRows(call, params, indices);
    if (indices.rank() < 0 || (params.rank() < 0 && call.optionalInteger("axis").value_or(0) < 0))
        throw unsupported("gather on ragged tensors of unknown rank, with axis or batch_dims");
    const int batchAxes =
        given == indices.rank() ? indices.rank() : checkedAxis(given, indices.rank(), "batch_dims", "indices");
    const int axis = checkedAxis(call.optionalInteger("axis").value_or(batchAxes),
                                 params.rank() < 0 ? Shape::maxRank : params.rank(), "axis", "params");
    if (axis < batchAxes)
        throw Error(code::AxisOutOfRange, "Axis {} is one of the {} batch axes", axis, batchAxes)
            .blaming(valueOf("axis"));
    if (!params.shape().slice(0, batchAxes).compatibleWith(indices.shape().slice(0, batchAxes)))
        throw array::shapesDiffer("With batch_dims, params and indices need the same leading sizes", params.shape(),
                                  valueOf("params"), indices.shape(), valueOf("indices"));
    return gathered(call, params, indices, axis, batchAxes);
}

/// The last axis of `indices` is dense, and has a known size. Positions run on into the next row, as above.
Symbol gatheredAt(Call& call, Symbol params, const Symbol& indices) {
    if (indices.rank() > 2) {
        const Symbol rows = deepened(call, indices, indices.rank() - 2);
        const Symbol values = gatheredAt(call, params, flatValuesOf(call, rows));
        const Symbol result = call.apply("RaggedTensor.with_flat_values", {rows, values});
        return isRagged(indices) || isRagged(values) ? result : call.apply("RaggedTensor.to_tensor", {result});
    }
    if (!isRagged(params))
        return call.apply("tf.gather_nd", {params.withType(denseLike(params, params.shape())), indices});
    const Index depth = indices.shape()[-1].size;
    if (depth == 0)
        throw unsupported("gather_nd on a ragged tensor with rows of no coordinates");
    if (depth == 1)
        return gatheredRows(call, params, call.apply("tf.reshape", {indices, Value::list(Values{-1})}));
    const Term all = Term(call, indices).cast(DType::Int64);
    const auto columns = [&](const Value& key) {
        return all.apply("Tensor.__getitem__", {Value::tuple({Value::ellipsis(), key})});
    };
    Term rows = columns(0);
    for (Index axis = 1; axis < depth; ++axis) {
        if (!isRagged(params)) {
            const Values parts{rows.apply("tf.expand_dims", {-1}), columns(Value::slice(axis, {}, {}))};
            return call.apply("tf.gather_nd", {params, call.use("tf.concat", {Value::list(parts), -1})});
        }
        const Term starts = Term(call, params).apply("RaggedTensor.row_starts").cast(DType::Int64);
        rows = starts.apply("tf.gather", {rows}) + columns(axis);
        params = valuesOf(call, params);
    }
    return gatheredRows(call, params, rows.symbol());
}

Value gatherNd(Call& call) {
    const Symbol params = denseOrRagged(call, call["params"], "params");
    const Symbol indices = denseOrRagged(call, call["indices"], "indices");
    dtypes::indices.require(call, "indices", indices);
    if (call.integer("batch_dims") != 0)
        throw Error(code::InvalidArgument, "gather_nd takes no batch_dims for ragged tensors")
            .blaming(valueOf("batch_dims"));
    array::requireKnownRank(call, "indices", indices);
    call.requireRank("indices", indices, 1, -1);
    if (!indices.shape()[-1].known() || (isRagged(indices) && indices.type().raggedRank + 1 == indices.rank()))
        throw Error(code::StaticSizeUnknown, "gather_nd needs a dense last axis of a known size, but indices is {}",
                    indices.type().text())
            .blaming(axisOf("indices", indices.rank() - 1));
    return gatheredAt(call, params, indices);
}

} // namespace

void defineRaggedGathering(Registry& registry) {
    registry.addOverload("tf.gather", TensorKind::Ragged, gather);
    registry.addOverload("tf.gather_nd", TensorKind::Ragged, gatherNd);
}

} // namespace shapescope::composite
