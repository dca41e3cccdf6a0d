#pragma once

#include "core/formats/table/numbers.h"
#include "core/tensor/shape.h"

namespace shapescope {

/// How a table is written in its file.
struct TableDialect {
    char delimiter = ',';
    bool hasHeader = true;
    bool usesQuotes = true;
    /// The lines above the table.
    Index skip = 0;
    /// The rows at the start and at the end of the body that are no data. Empty ones do not count.
    Index skipAfterHeader = 0;
    Index skipFooter = 0;
    NumberFormat numbers;
    /// As Python names it; empty for UTF-8.
    std::string encoding;
    /// No number is rounded, and a file that quotes all its text keeps the spaces within the quotes.
    bool isExact = true;
    /// In a file that quotes all its text.
    bool removesFormulaGuards = true;

    bool operator==(const TableDialect&) const = default;
};

} // namespace shapescope
