#pragma once

#include "core/trace/call.h"
#include "core/types/element_type.h"

// The first axis of dense, ragged and sparse components: taking it apart and putting it together.

namespace shapescope {

/// The type of many such components along a new first axis.
TensorType batchedType(TensorType type, const Dim& count);
/// The type of one row of each component, and how many rows there are. Errors blame `parameter`.
struct RowsType {
    ElementType row;
    Dim count;
};
RowsType rowsTypeOf(const Call& call, const ElementType& whole, const ParameterRef& parameter);

/// The rows of all components of one element.
class Rows {
public:
    Rows() = default;
    /// Throws, blaming `parameter`, unless all have a first axis of one size.
    Rows(std::vector<Tensor> components, const ParameterRef& parameter);

    Index count() const { return m_count; }
    void copyRow(Index i, std::vector<Tensor>& row) const;

private:
    std::vector<Tensor> m_components;
    Index m_count = 0;
};

/// Examples that cannot go into one batch.
struct Clash : Error {
    Clash(Error error, std::vector<std::size_t> examples) : Error(std::move(error)), examples(std::move(examples)) {}

    /// Their positions in the batch.
    std::vector<std::size_t> examples;
};
/// The first example has one shape, and the one at `example` another.
Clash shapesDiffer(const Shape& first, const Shape& other, std::size_t example);

/// Dense parts become the rows of a ragged tensor, and ragged ones gain a ragged axis. Throws Clash.
Tensor stackedRagged(std::span<const Tensor> parts);
/// The dense shape holds the largest of the parts. Throws Clash.
Tensor stackedSparse(std::span<const Tensor> parts);

} // namespace shapescope
