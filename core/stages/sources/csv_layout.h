#pragma once

#include "core/formats/csv.h"

namespace shapescope::sources {

/// How the rows of a CSV file become elements.
struct CsvLayout {
    CsvColumns columns;
    std::vector<Tensor> defaults;
    /// Columns that are left out, ascending.
    std::vector<Index> excluded;
    /// For each component, its place among the wanted columns; empty if they keep their order.
    std::vector<int> order;
    Compression compression = Compression::None;
    bool hasHeader = false;

    /// A tensor of that shape for each component.
    std::vector<Tensor> allocate(const Shape& shape) const;
    /// Makes the row that was read last item `at` of the components. Throws Error.
    void store(const CsvRows& rows, std::vector<Tensor>& components, Index at) const;

private:
    int columnOf(std::size_t component) const { return order.empty() ? static_cast<int>(component) : order[component]; }
};

} // namespace shapescope::sources
