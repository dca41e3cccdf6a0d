#pragma once

#include "core/base/error.h"
#include "core/tensor/composite.h"
#include "core/types/tensor_type.h"

#include <span>
#include <vector>

// Ragged tensors while running. Each function takes a dense tensor too, as one without ragged axes.

namespace shapescope::composite {

/// Any tensor as levels of rows over flat values, to be taken apart and put together again.
struct Levels {
    std::vector<Tensor> splits;
    Tensor values;

    explicit Levels(const Tensor& tensor);
    Levels(std::vector<Tensor> splits, Tensor values) : splits(std::move(splits)), values(std::move(values)) {}

    int raggedRank() const { return static_cast<int>(splits.size()); }
    int rank() const { return raggedRank() + values.rank(); }
    /// Makes dense axes ragged until there are that many. The values have the axes for it.
    Levels& deepen(int raggedRank);
    Tensor tensor() const { return splits.empty() ? values : Ragged::make(splits, values); }
};

/// 0 and the running sums.
Tensor splitsFromLengths(std::span<const Index> lengths);
std::vector<Index> lengthsOf(const Tensor& splits);
/// For `count` rows of one length.
Tensor evenSplits(Index count, Index length);

Index rowCount(const Tensor& tensor);
Tensor rowOf(const Tensor& tensor, Index i);
/// The tensor with its first two axes merged.
Tensor innerRows(const Tensor& ragged);
/// One more ragged axis in front: the reverse of `innerRows`.
Tensor groupedRows(const Tensor& splits, const Tensor& rows);
/// Those rows, all of them in range.
Tensor takenRows(const Tensor& tensor, std::span<const Index> rows);
/// Along the first axis. There is at least one part, and all have one rank. Throws if their dense axes differ.
Tensor joinedRows(std::span<const Tensor> parts, const ParameterRef& parameter);
/// Rows along a new first axis, as `type`: dense, or ragged. Throws if they do not suit it.
Tensor stackedAs(const TensorType& type, std::span<const Tensor> rows, const ParameterRef& parameter);

/// The type of x[i].
TensorType rowType(const TensorType& type);

} // namespace shapescope::composite
