#include "core/ops/composite/ragged.h"
#include "core/stages/batching/batcher.h"
#include "core/stages/rows.h"
#include "core/tensor/composite.h"

// Batches without padding.

namespace shapescope {
namespace {

using enum StageInfo::Group;

/// TensorFlow keeps a fresh batch of ragged or sparse examples as a vector of them, and stacks only equal vectors.
Joiner ofEqualLengths(Joiner join) {
    return [join = std::move(join)](std::span<const Tensor> parts) {
        for (std::size_t i = 1; i < parts.size(); ++i)
            if (outerShape(parts[i])[0] != outerShape(parts[0])[0])
                throw shapesDiffer(outerShape(parts[0]).slice(0, 1), outerShape(parts[i]).slice(0, 1), i);
        return join(parts);
    };
}

Value batch(Call& call) {
    BatchCall batches(call);
    requireParallelism(call, "num_parallel_calls");
    const ElementType& element = batches.input.type.element;
    std::vector<Joiner> joiners = joinersFor(element);
    if (const std::string_view above = opAbove(call, batches.input.symbol); above == "batch" || above == "ragged_batch")
        for (Joiner& join : joiners)
            join = join ? ofEqualLengths(join) : nullptr;
    return batches.emit(element, {}, [joiners](auto) { return joiners; });
}

Value raggedBatch(Call& call) {
    BatchCall batches(call);
    ElementType element = batches.input.type.element;
    std::vector<Joiner> joiners = joinersFor(element);
    for (std::size_t i = 0; i < joiners.size(); ++i) {
        TensorType& type = element.components[i];
        if (!type.isDense() || !type.shape.hasRank() || type.shape.isFull())
            continue;
        type.kind = TensorKind::Ragged;
        type.splitsDType = call.dtype("row_splits_dtype");
        for (type.raggedRank = type.rank() - 1; type.shape[type.raggedRank].known();)
            --type.raggedRank;
        joiners[i] = [raggedRank = type.raggedRank](std::span<const Tensor> parts) {
            std::vector<Tensor> rows;
            for (const Tensor& part : parts)
                rows.push_back(composite::Levels(part).deepen(raggedRank).tensor());
            return stackedRagged(rows);
        };
    }
    return batches.emit(element, {}, [joiners](auto) { return joiners; });
}

/// Stores every item, zeros too.
Tensor sparseFromDense(const Tensor& dense, const Shape& denseShape) {
    const int rank = dense.rank();
    Tensor indices = Tensor::allocate(DType::Int64, {dense.size(), rank});
    for (Index item = 0; item < dense.size(); ++item) {
        Index rest = item;
        for (int axis = rank; axis-- > 0; rest /= dense.dim(axis))
            indices.mutableData<Index>()[item * rank + axis] = rest % dense.dim(axis);
    }
    return Sparse::make(std::move(indices), dense.reshaped({dense.size()}), denseShape);
}

Value sparseBatch(Call& call) {
    BatchCall batches(call);
    ElementType element = batches.input.type.element;
    if (element.structure.kind != Structure::Kind::Leaf || !element.components[0].isDense())
        throw Error(code::StructureMismatch, "sparse_batch needs single dense tensors, but gets {}", element.text())
            .blaming(structureOf("self"));
    element.components[0].kind = TensorKind::Sparse;
    element.components[0].shape = call.shape("row_shape");
    const Joiner join = [limits = element.components[0].shape.sizes()](std::span<const Tensor> parts) {
        std::vector<Tensor> rows;
        for (const Tensor& part : parts) {
            const auto fits = [](Index size, Index limit) { return limit < 0 || size <= limit; };
            if (!std::ranges::equal(part.shape(), limits, fits))
                throw Clash(Error(code::PaddedShapeMismatch, "An example of shape {} does not fit the row shape {}",
                                  part.shape().text(), StaticShape(limits).text())
                                .blaming(valueOf("row_shape")),
                            {rows.size()});
            Shape shape = part.shape();
            for (int axis = 0; axis < shape.rank(); ++axis)
                shape[axis] = std::max(shape[axis], limits[axis]);
            rows.push_back(sparseFromDense(part, shape));
        }
        return stackedSparse(rows);
    };
    return batches.emit(element, {}, [join](auto) { return std::vector{join}; });
}

} // namespace

void registerBatching(Registry& registry) {
    addStage(registry, OpKind::Batch,
             {"batch",
              "Batch",
              Batch,
              "self, batch_size, drop_remainder=False, num_parallel_calls=None, deterministic=None, name=None",
              "Stacks examples of one shape along a new first axis.",
              {batchSizeField(), dropRemainderField()}},
             batch);
    addStage(registry, OpKind::PaddedBatch,
             {"ragged_batch",
              "Ragged batch",
              Batch,
              "self, batch_size, drop_remainder=False, row_splits_dtype=tf.int64, name=None",
              "Batches examples of differing sizes without padding: axes of unknown size become ragged.",
              {batchSizeField(), dropRemainderField()}},
             raggedBatch);
    addStage(registry, OpKind::PaddedBatch,
             {"sparse_batch",
              "Sparse batch",
              Batch,
              "self, batch_size, row_shape, name=None",
              "Batches single tensors of differing sizes into one sparse tensor.",
              {batchSizeField(),
               {"row_shape", Field::Kind::Expression, "The dense shape of one row; None takes the largest size.",
                "[None]"}}},
             sparseBatch);
}

} // namespace shapescope
