#include "core/ops/composite/ragged.h"

#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"

#include <algorithm>
#include <numeric>

namespace shapescope::composite {

Levels::Levels(const Tensor& tensor) : values(storedValues(tensor)) {
    if (const auto* ragged = tensor.object<Ragged>())
        splits = ragged->splits;
}

Levels& Levels::deepen(int wanted) {
    while (raggedRank() < wanted) {
        splits.push_back(evenSplits(values.dim(0), values.dim(1)));
        values = values.reshaped(values.shape().slice(2).inserted(0, values.shape().count(0, 2)));
    }
    return *this;
}

Tensor splitsFromLengths(std::span<const Index> lengths) {
    Tensor splits = Tensor::zeros(DType::Int64, {std::ssize(lengths) + 1});
    std::partial_sum(lengths.begin(), lengths.end(), splits.mutableData<Index>() + 1);
    return splits;
}

std::vector<Index> lengthsOf(const Tensor& splits) {
    std::vector<Index> lengths(splits.size() - 1);
    for (std::size_t i = 0; i < lengths.size(); ++i)
        lengths[i] = splits.data<Index>()[i + 1] - splits.data<Index>()[i];
    return lengths;
}

Tensor evenSplits(Index count, Index length) {
    Tensor splits = Tensor::allocate(DType::Int64, {count + 1});
    for (Index i = 0; i <= count; ++i)
        splits.mutableData<Index>()[i] = i * length;
    return splits;
}

Index rowCount(const Tensor& tensor) {
    const auto* ragged = tensor.object<Ragged>();
    return ragged ? ragged->rowCount() : tensor.dim(0);
}

Tensor rowOf(const Tensor& tensor, Index i) {
    const auto* ragged = tensor.object<Ragged>();
    return ragged ? ragged->row(i) : tensor.row(i);
}

Tensor innerRows(const Tensor& ragged) {
    Levels levels(ragged);
    levels.deepen(1).splits.erase(levels.splits.begin());
    return levels.tensor();
}

Tensor groupedRows(const Tensor& splits, const Tensor& rows) {
    Levels levels(rows);
    levels.splits.insert(levels.splits.begin(), splits);
    return levels.tensor();
}

Tensor takenRows(const Tensor& tensor, std::span<const Index> rows) {
    const auto* ragged = tensor.object<Ragged>();
    if (!ragged)
        return array::takenAlong(tensor, 0, rows);
    const Index* splits = ragged->splits[0].data<Index>();
    std::vector<Index> lengths, members;
    for (const Index row : rows) {
        lengths.push_back(splits[row + 1] - splits[row]);
        for (Index i = splits[row]; i < splits[row + 1]; ++i)
            members.push_back(i);
    }
    return groupedRows(splitsFromLengths(lengths), takenRows(innerRows(tensor), members));
}

Tensor joinedRows(std::span<const Tensor> parts, const ParameterRef& parameter) {
    if (std::ranges::none_of(parts, &Tensor::object<Ragged>)) {
        const auto differs = [&](const Tensor& part) { return part.shape().slice(1) != parts[0].shape().slice(1); };
        if (const auto other = std::ranges::find_if(parts, differs); other != parts.end())
            throw array::shapesDiffer("Axes that are not ragged need one size", parts[0].shape(), valueOf(parameter),
                                      other->shape(), valueOf(parameter));
        return concatenated(parts);
    }
    std::vector<Index> lengths;
    std::vector<Tensor> inner;
    for (const Tensor& part : parts) {
        std::ranges::copy(lengthsOf(Levels(part).deepen(1).splits[0]), std::back_inserter(lengths));
        inner.push_back(innerRows(part));
    }
    return groupedRows(splitsFromLengths(lengths), joinedRows(inner, parameter));
}

Tensor stackedAs(const TensorType& type, std::span<const Tensor> rows, const ParameterRef& parameter) {
    if (rows.empty()) {
        const StaticShape inner = type.shape.slice(type.raggedRank + 1);
        if (!inner.isFull())
            throw Error(code::EmptyInput, "There is no row to stack, and the shape of a row is not known")
                .blaming(valueOf(parameter));
        return Levels(std::vector(type.raggedRank, evenSplits(0, 0)),
                      Tensor::allocate(type.dtype, inner.sizes().inserted(0, 0)))
            .tensor();
    }
    std::vector<Index> lengths;
    for (const Tensor& row : rows) {
        if (type.isDense() ? row.shape() != rows[0].shape() : Levels(row).rank() != std::max(Levels(rows[0]).rank(), 1))
            throw array::shapesDiffer("Rows that are stacked need one shape", outerShape(rows[0]), valueOf(parameter),
                                      outerShape(row), valueOf(parameter));
        lengths.push_back(type.isDense() ? 0 : rowCount(row));
    }
    return type.isDense() ? stacked(rows) : groupedRows(splitsFromLengths(lengths), joinedRows(rows, parameter));
}

TensorType rowType(const TensorType& type) {
    TensorType row = type.withShape(type.shape.slice(1));
    row.raggedRank = std::max(type.raggedRank - 1, 0);
    row.kind = row.raggedRank > 0 ? TensorKind::Ragged : TensorKind::Dense;
    return row;
}

} // namespace shapescope::composite
