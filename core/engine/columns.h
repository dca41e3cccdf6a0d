#pragma once

#include "core/engine/dataset.h"

#include <functional>

// Elements that are all dense and of one shape can travel in columns, which need no memory or step for each of them.

namespace shapescope {

/// Consecutive elements, stacked along a first axis.
struct Columns {
    std::vector<Tensor> components;
    /// One for each element.
    std::vector<Lineage> lineages;

    Index count() const { return std::ssize(lineages); }
};

/// A second way to read an Iterator. The two can take turns.
class ColumnSource {
public:
    virtual ~ColumnSource() = default;

    virtual bool hasColumns() const { return true; }
    /// At most `wanted` elements. None, if whatever comes next is for `pull` to give: a failure or the end, for
    /// example.
    virtual Columns pullColumns(Index wanted) = 0;
};

/// Null unless it has columns.
ColumnSource* columnsOf(Iterator& iterator);

/// The rows of dense tensors that have equally many.
IteratorPtr overRows(Run& run, std::vector<Tensor> components, std::function<Lineage(Index row)> lineageOf);
/// As `batch`, of an input that has columns. A failure costs the examples before it in its batch.
IteratorPtr batchedColumns(Run& run, StepPtr step, IteratorPtr input, Index size, bool dropsRemainder);

} // namespace shapescope
