#include "core/stages/rows.h"

#include "core/base/text.h"
#include "core/tensor/composite.h"

namespace shapescope {
namespace {

Error sizesDiffer(const ParameterRef& parameter, Index first, int firstItem, Index other, int otherItem) {
    return Error(code::SliceSizesDiffer, "All components need the same number of rows, but one has {} and another {}",
                 grouped(first), grouped(other))
        .blaming(axisOf(parameter, 0, otherItem))
        .blaming(axisOf(parameter, 0, firstItem));
}

Tensor sparseRow(const Sparse& whole, Index i) {
    const int rank = whole.denseShape.rank();
    const auto* indices = whole.indices.data<Index>();
    const auto start = [&](Index row) {
        Index low = 0;
        for (Index high = whole.values.size(); low < high;) {
            const Index middle = (low + high) / 2;
            indices[middle * rank] < row ? low = middle + 1 : high = middle;
        }
        return low;
    };
    const Index from = start(i), to = start(i + 1);
    Tensor inner = Tensor::allocate(DType::Int64, {to - from, rank - 1});
    for (Index entry = from; entry < to; ++entry)
        copyItems(inner, (entry - from) * (rank - 1), whole.indices, entry * rank + 1, rank - 1);
    return Sparse::make(std::move(inner), whole.values.rows(from, to), whole.denseShape.slice(1));
}

void requireOrderedRows(const Sparse& whole, const ParameterRef& parameter) {
    const int rank = whole.denseShape.rank();
    const auto* indices = whole.indices.data<Index>();
    for (Index entry = 1; entry < whole.values.size(); ++entry)
        if (indices[entry * rank] < indices[(entry - 1) * rank])
            throw Error(code::InvalidArgument, "A sparse tensor can be split into rows only if they are in order")
                .helping("Use tf.sparse.reorder")
                .blaming(valueOf(parameter));
}

} // namespace

TensorType batchedType(TensorType type, const Dim& count) {
    type.shape = type.shape.inserted(0, count);
    type.raggedRank += type.kind == TensorKind::Ragged;
    return type;
}

RowsType rowsTypeOf(const Call& call, const ElementType& whole, const ParameterRef& parameter) {
    RowsType rows{whole};
    int counter = 0;
    for (int i = 0; i < std::ssize(whole.components); ++i) {
        TensorType& type = rows.row.components[i];
        if (type.rank() == 0)
            throw Error(code::RankMismatch, "{} splits along the first axis, but {} has no axes", call.title(),
                        type.text())
                .blaming(rankOf(parameter, i));
        const Dim count = type.shape[0];
        // TensorFlow compares the rows of a sparse tensor only while running.
        if (!count.compatibleWith(rows.count) && type.kind != TensorKind::Sparse &&
            whole.components[counter].kind != TensorKind::Sparse)
            throw sizesDiffer(parameter, rows.count.size, counter, count.size, i);
        if (i == 0 || (count.known() && !rows.count.known())) {
            rows.count = count;
            counter = i;
        }
        type.shape = type.shape.slice(1);
        // unbatch leaves a single ragged row to the run.
        if (type.raggedRank == 0 && call.op().semantics.is(OpKind::Unbatch))
            continue;
        if (type.kind == TensorKind::Ragged && type.raggedRank-- == 0)
            throw Error(code::KindMismatch, "{} cannot split a single row of a ragged tensor", call.title())
                .helping("Pass the elements through map(lambda x: x), which makes them dense")
                .blaming(structureOf(parameter, i));
    }
    return rows;
}

Rows::Rows(std::vector<Tensor> components, const ParameterRef& parameter) : m_components(std::move(components)) {
    for (int i = 0; i < std::ssize(m_components); ++i) {
        const Shape shape = outerShape(m_components[i]);
        if (shape.rank() == 0)
            throw Error(code::RankMismatch, "A scalar has no first axis to split along").blaming(rankOf(parameter, i));
        if (shape.rank() == 1 && m_components[i].object<Sparse>())
            throw Error(code::RankMismatch, "A sparse tensor needs at least 2 axes to be split into rows")
                .blaming(rankOf(parameter, i));
        if (i > 0 && shape[0] != m_count)
            throw sizesDiffer(parameter, m_count, 0, shape[0], i);
        if (const auto* sparse = m_components[i].object<Sparse>())
            requireOrderedRows(*sparse, parameter);
        m_count = shape[0];
    }
}

void Rows::copyRow(Index i, std::vector<Tensor>& row) const {
    row.reserve(m_components.size());
    for (const Tensor& whole : m_components) {
        if (const auto* ragged = whole.object<Ragged>())
            row.push_back(ragged->row(i));
        else if (const auto* sparse = whole.object<Sparse>())
            row.push_back(sparseRow(*sparse, i));
        else
            row.push_back(whole.row(i));
    }
}

Clash shapesDiffer(const Shape& first, const Shape& other, std::size_t example) {
    const auto axis = static_cast<int>(std::ranges::mismatch(first, other).in1 - first.begin());
    return {Error(code::BatchShapesDiffer, "A batch needs examples of one shape, but one is {} and another {}",
                  first.text(), other.text())
                .blaming(first.rank() == other.rank() ? axisOf("self", axis) : rankOf("self")),
            {0, example}};
}

Tensor stackedRagged(std::span<const Tensor> parts) {
    const auto* first = parts[0].object<Ragged>();
    std::vector<std::vector<Index>> levels(1 + (first ? first->splits.size() : 0), {0});
    std::vector<Tensor> values;
    for (const Tensor& part : parts) {
        const Tensor& stored = values.emplace_back(storedValues(part));
        if (stored.rank() == 0 || stored.shape().slice(1) != values[0].shape().slice(1))
            throw shapesDiffer(outerShape(parts[0]), outerShape(part), values.size() - 1);
        const auto* ragged = part.object<Ragged>();
        levels[0].push_back(levels[0].back() + (ragged ? ragged->rowCount() : part.dim(0)));
        for (std::size_t level = 1; level < levels.size(); ++level) {
            const Index offset = levels[level].back();
            for (const Index edge : ragged->splits[level - 1].values<Index>().subspan(1))
                levels[level].push_back(offset + edge);
        }
    }
    std::vector<Tensor> splits;
    for (const std::vector<Index>& level : levels)
        splits.push_back(Tensor::vector(level));
    return Ragged::make(std::move(splits), concatenated(values));
}

Tensor stackedSparse(std::span<const Tensor> parts) {
    Shape largest = outerShape(parts[0]);
    const int rank = largest.rank();
    std::vector<Index> indices;
    std::vector<Tensor> values;
    for (const Tensor& part : parts) {
        const Sparse& sparse = *part.object<Sparse>();
        if (sparse.denseShape.rank() != rank)
            throw shapesDiffer(outerShape(parts[0]), sparse.denseShape, values.size());
        for (int axis = 0; axis < rank; ++axis)
            largest[axis] = std::max(largest[axis], sparse.denseShape[axis]);
        for (Index entry = 0; entry < sparse.values.size(); ++entry) {
            indices.push_back(std::ssize(values));
            std::copy_n(sparse.indices.data<Index>() + entry * rank, rank, std::back_inserter(indices));
        }
        values.push_back(sparse.values);
    }
    return Sparse::make(Tensor::vector(indices).reshaped({std::ssize(indices) / (rank + 1), rank + 1}),
                        concatenated(values), largest.inserted(0, std::ssize(parts)));
}

} // namespace shapescope
