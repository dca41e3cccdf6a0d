#include "core/ops/composite/partition.h"

#include "core/base/text.h"
#include "core/ops/composite/composite_ops.h"

#include <algorithm>

namespace shapescope::composite {

Tensor splitsFrom(Partition how, const Tensor& given, Index valueCount, Index rowCount) {
    requireRank(1, given, 1);
    std::vector<Index> edges = given.integers();
    if (how == Partition::RowIds) {
        rowCount = rowCount >= 0 ? rowCount : edges.empty() ? 0 : edges.back() + 1;
        if (!std::ranges::is_sorted(edges) || (!edges.empty() && (edges.front() < 0 || edges.back() >= rowCount)))
            throw Error(code::InvalidArgument, "Row numbers rise from 0 and stay below nrows, but these are {}",
                        valuesText(given))
                .blaming(valueOf(1));
        Tensor lengths = Tensor::zeros(DType::Int64, {rowCount});
        for (const Index row : edges)
            ++lengths.mutableData<Index>()[row];
        edges = lengths.integers();
    }
    if (how == Partition::Lengths || how == Partition::RowIds)
        edges = splitsFromLengths(edges).integers();
    else if (how != Partition::Splits)
        edges.insert(how == Partition::Starts ? edges.end() : edges.begin(), how == Partition::Starts ? valueCount : 0);
    if (edges.empty() || edges.front() != 0 || !std::ranges::is_sorted(edges) || edges.back() != valueCount)
        throw Error(code::InvalidArgument, "{} does not divide {} into rows", valuesText(given),
                    counted(valueCount, "value"))
            .blaming(valueOf(1))
            .blaming(axisOf(0, 0));
    return Tensor::vector(edges);
}

} // namespace shapescope::composite
