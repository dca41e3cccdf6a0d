#pragma once

#include "core/base/error.h"
#include "core/formats/table/dialect.h"

// Dialect inference: how a table is written, from its first rows.

namespace shapescope {

struct InferredDialect {
    TableDialect dialect;
    /// What the file leaves open. Each says how it is read, and names the argument of `table` that decides.
    std::vector<Error> ambiguities;
    /// Readings that are likely, and yet worth a word.
    std::vector<Error> notes;
    /// The columns whose numbers can be read in two ways, and so stay text.
    std::vector<std::string> ambiguousColumns;
};

/// The delimiter, the quoting, the lines above the table and the header.
InferredDialect inferDialect(const std::string& path);
/// Adds the marks for fractions and thousands, from about `mostFields` of the body.
void inferNumberFormat(const std::string& path, Index mostFields, InferredDialect& inferred);

// The parts of inferDialect.

struct SampledRow {
    Index line = 0;
    std::vector<std::string> cells;
    /// For each cell.
    std::vector<bool> isQuoted;

    Index filled() const { return std::ssize(cells) - std::ranges::count(cells, ""); }
};

/// Finds the lines above the table and its header. The rows are the first that are as wide as the table is.
void inferHeader(const std::vector<SampledRow>& rows, InferredDialect& inferred);

} // namespace shapescope
