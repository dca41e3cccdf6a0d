#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"

#include <algorithm>

// Picking by tensors of positions.

namespace shapescope::array {
namespace {

Symbol positionsOf(Call& call) {
    const Symbol indices = call.tensor("indices");
    call.requireDType("indices", indices, indices.dtype() >= DType::Int16 && indices.dtype() <= DType::Int64,
                      "int32 or int64");
    return indices;
}

Error outOfRange(Index position, int axis, Index size) {
    return Error(code::IndexOutOfRange, "There is no position {} on axis {}, which has size {}", position, axis, size)
        .helping(position < 0 ? "Unlike x[i], gather does not count negative positions from the end" : "")
        .blaming(valueOf("indices"))
        .blaming(axisOf("params", axis));
}

void requireSameBatch(const StaticShape& params, const StaticShape& indices, int batchAxes) {
    if (!params.slice(0, batchAxes).compatibleWith(indices.slice(0, batchAxes)))
        throw shapesDiffer("With batch_dims, params and indices need the same leading sizes", params, valueOf("params"),
                           indices, valueOf("indices"));
}

int checkedBatchAxes(Index batchDims, int paramsRank, int indicesRank) {
    const Index count = batchDims < 0 ? batchDims + indicesRank : batchDims;
    if ((indicesRank >= 0 && std::abs(batchDims) > indicesRank) || (paramsRank >= 0 && count >= paramsRank))
        throw Error(code::RankMismatch, "batch_dims is {}, but params and indices do not have enough axes for that",
                    batchDims)
            .blaming(valueOf("batch_dims"))
            .blaming(rankOf(indicesRank >= 0 && std::abs(batchDims) > indicesRank ? "indices" : "params"));
    return static_cast<int>(std::min<Index>(count, Shape::maxRank));
}

Tensor gathered(const Tensor& params, const Tensor& indices, Index axis, Index batchDims) {
    requireRank("params", params, 1, -1);
    const int at = checkedAxis(axis, params.rank(), "axis", "params");
    const int batchAxes = checkedBatchAxes(batchDims, params.rank(), indices.rank());
    if (at < batchAxes)
        throw Error(code::AxisOutOfRange, "Axis {} is one of the {} batch axes", at, batchAxes)
            .blaming(valueOf("axis"));
    if (batchAxes > 0)
        requireSameBatch(params.shape(), indices.shape(), batchAxes);
    const Shape shape = params.shape().slice(0, at) + indices.shape().slice(batchAxes) + params.shape().slice(at + 1);
    if (shape.count() == 0)
        return Tensor::allocate(params.dtype(), shape);
    const std::vector<Index> positions = indices.integers();
    for (const Index position : positions)
        if (position < 0 || position >= params.dim(at))
            throw outOfRange(position, at, params.dim(at));
    if (batchAxes == 0)
        return takenAlong(params, at, positions).reshaped(shape);
    const Index batches = shape.count(0, batchAxes), each = indices.size() / batches;
    const Tensor rows = params.reshaped(params.shape().slice(batchAxes).inserted(0, batches));
    std::vector<Tensor> parts(batches);
    for (Index i = 0; i < batches; ++i)
        parts[i] = takenAlong(rows.row(i), at - batchAxes, std::span(positions).subspan(i * each, each));
    return stacked(parts).reshaped(shape);
}

/// A constant position that lies outside a known size, which TensorFlow notices only while running.
std::optional<Error> foreseenOutOfRange(const Symbol& indices, const StaticShape& params, int axis,
                                        const StaticShape& result) {
    if (!indices.constant() || !params[axis].known() || result.count() == 0)
        return std::nullopt;
    for (const Index position : indices.constant()->integers())
        if (position < 0 || position >= params[axis].size)
            return outOfRange(position, axis, params[axis].size);
    return std::nullopt;
}

Value gather(Call& call) {
    const Symbol params = call.tensor("params"), indices = positionsOf(call);
    const Symbol axis = call.indexTensor(call.has("axis") ? "axis" : "batch_dims");
    const Index batchDims = axis.staticValue() && constantInteger(axis) == 0 ? 0 : call.integer("batch_dims");
    call.requireRank("params", params, 1, -1);
    call.requireRank("axis", axis, 0);
    const int batchAxes = checkedBatchAxes(batchDims, params.rank(), indices.rank());
    StaticShape shape = params.rank() < 0 ? params.shape() : indices.shape();
    std::optional<Error> failure;
    if (params.rank() >= 0 && axis.constant()) {
        const int at = checkedAxis(axis.constant()->integerAt(), params.rank(), "axis", "params");
        shape = params.shape().slice(0, at) + indices.shape().slice(batchAxes) + params.shape().slice(at + 1);
        failure = foreseenOutOfRange(indices, params.shape(), at, shape);
    } else if (shape.hasRank()) {
        shape = allDecidedBy("axis", params.rank() + indices.rank() - 1 - batchAxes);
    }
    if (failure)
        call.foresee(*failure);
    return call.emit(
        {params, indices, axis}, denseLike(params, shape),
        [batchDims](Frame& in) { return gathered(in[0], in[1], integerIn(in[2], "axis"), batchDims); }, moving);
}

StaticShape gatheredByRows(const StaticShape& params, const StaticShape& indices, int batchAxes) {
    if (!params.hasRank() || !indices.hasRank())
        return params.hasRank() ? indices : params;
    if (!indices[-1].known())
        return allDecidedBy("the size of the last axis of indices", -1);
    if (batchAxes + indices[-1].size > params.rank())
        throw Error(code::RankMismatch, "Each row of indices names {}, but params {} has {} to pick from",
                    counted(indices[-1].size, "axis", "axes"), params.text(), params.rank() - batchAxes)
            .blaming(axisOf("indices", indices.rank() - 1))
            .blaming(rankOf("params"));
    return params.slice(0, batchAxes) + indices.slice(batchAxes, indices.rank() - 1) +
           params.slice(batchAxes + static_cast<int>(indices[-1].size));
}

Tensor gatherNdKernel(Frame& in, int batchAxes) {
    const Tensor &params = in[0], &indices = in[1];
    requireRank("params", params, batchAxes + 1, -1);
    requireRank("indices", indices, batchAxes + 1, -1);
    requireSameBatch(params.shape(), indices.shape(), batchAxes);
    const Shape shape = gatheredByRows(params.shape(), indices.shape(), batchAxes).sizes();
    const int depth = static_cast<int>(indices.shape().back());
    const Index rows = indices.shape().count(0, indices.rank() - 1),
                perBatch = indices.shape().count(batchAxes, indices.rank() - 1);
    const std::vector<Index> positions = indices.integers();
    std::vector<Index> flat(rows);
    for (Index row = 0; row < rows; ++row) {
        flat[row] = row / perBatch;
        for (int i = 0; i < depth; ++i) {
            const Index position = positions[row * depth + i], size = params.dim(batchAxes + i);
            if (position < 0 || position >= size)
                throw outOfRange(position, batchAxes + i, size);
            flat[row] = flat[row] * size + position;
        }
    }
    const int named = batchAxes + depth;
    return takenAlong(params.reshaped({params.shape().count(0, named), params.shape().count(named, params.rank())}), 0,
                      flat)
        .reshaped(shape);
}

Value gatherNd(Call& call) {
    const Symbol params = call.tensor("params"), indices = positionsOf(call);
    const Index batchDims = call.integer("batch_dims");
    if (batchDims < 0 || batchDims >= Shape::maxRank)
        throw Error(code::InvalidArgument, "gather_nd cannot have {} batch axes", batchDims)
            .blaming(valueOf("batch_dims"));
    const int batchAxes = static_cast<int>(batchDims);
    call.requireRank("indices", indices, batchAxes + 1, -1);
    if (batchAxes > 0) {
        call.requireRank("params", params, batchAxes + 1, -1);
        requireKnownRank(call, "params", params);
    }
    return call.emit(
        {params, indices}, denseLike(params, gatheredByRows(params.shape(), indices.shape(), batchAxes)),
        [batchAxes](Frame& in) { return gatherNdKernel(in, batchAxes); }, moving);
}

} // namespace

void defineGathering(const Definer& define) {
    const std::string_view help = "Picks positions along one axis; with batch_dims, other ones for each example.";
    define.as(OpKind::Gather)
        .function("tf.gather", "params, indices, validate_indices=None, axis=None, batch_dims=0, name=None", help,
                  gather);
    define.as(OpKind::Gather)
        .function("tf.compat.v1.gather", "params, indices, validate_indices=None, name=None, axis=None, batch_dims=0",
                  help, [](Call& call) {
                      return call.use("tf.gather",
                                      {call["params"], call["indices"], Value(), call["axis"], call["batch_dims"]});
                  });
    define.function("tf.compat.v1.batch_gather", "params, indices, name=None",
                    "Picks other positions for each example.", [](Call& call) {
                        const Symbol indices = positionsOf(call);
                        requireKnownRank(call, "indices", indices);
                        return call.use("tf.gather", {call["params"], indices, {"batch_dims", indices.rank() - 1}});
                    });
    define.as(OpKind::Gather)
        .function("tf.gather_nd", "params, indices, batch_dims=0, name=None", "Picks by rows of coordinates.",
                  gatherNd);
}

} // namespace shapescope::array
