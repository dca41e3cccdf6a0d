#pragma once

#include "core/formats/csv.h"
#include "core/stages/sources/file_source.h"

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
};

Opener csvOpener(CsvLayout layout);

Value makeCsvDataset(Call& call);

} // namespace shapescope::sources
