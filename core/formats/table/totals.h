#pragma once

#include "core/formats/table/rows.h"

namespace shapescope {

/// A row that sums the others up.
struct TotalsRow {
    TableExcerpt row;
    /// The values of TableDialect's fields that leave it out, with the averages and footnotes around it.
    Index skipAfterHeader = 0;
    Index skipFooter = 0;
    /// Otherwise its sums may be chance, only its name speaks for it, or more numbers follow it.
    bool isCertain = false;
    /// The rows above it add up to twice its numbers.
    bool followsSubtotals = false;
};

/// Among the last rows, or in the first. A large file is read to its end only if those rows stand out from their
/// neighbours. Nothing if the file cannot be read.
std::optional<TotalsRow> findTotalsRow(const std::string& path, const TableDialect& dialect);

// The parts of findTotalsRow.

enum class TotalsName { None, Within, Whole };
/// Whether a cell says "Total", in one of several languages.
TotalsName totalsNameOf(std::string_view cell);
/// Without reading all of a large file: the first row or one of the last may be totals.
bool mayHaveTotals(const std::string& path, const TableDialect& dialect);

} // namespace shapescope
