#pragma once

#include "core/formats/table/rows.h"

// Schema inference: the dtypes of a table's columns, from its first rows.

namespace shapescope {

struct ColumnSchema {
    std::string name;
    /// The first of int64, float32, float64 and string that holds all its values as they are written.
    DType dtype = DType::Int64;
    Index numbers = 0;
    Index texts = 0;
    /// The texts that end as the names of images do.
    Index images = 0;
    /// Its values are 0, 1, 2 and so on, or count from 1.
    bool countsRows = true;
    /// Its numbers are all in quotes, in a file that quotes text and no numbers.
    bool isQuotedAsText = false;
    std::optional<TableExcerpt> firstText;
    std::optional<TableExcerpt> firstZeroPadded;
    std::optional<TableExcerpt> firstBeyondFloat32;
    std::optional<TableExcerpt> firstBeyondFloat64;

    bool isEmpty() const { return numbers + texts == 0; }
};

struct TableSchema {
    std::vector<ColumnSchema> columns;
    Index rows = 0;
    /// These are all the rows.
    bool isWhole = false;
    /// As TableRows::skipped.
    std::vector<TableExcerpt> skipped;
    /// Of the first row that does not fit.
    std::optional<Error> flaw;
};

/// For a file that is being opened.
inline constexpr Index fieldsSampledOnOpening = 1'000'000;
/// Enough to count the rows of a small table, and little enough to do so after every edit.
inline constexpr Index fieldsSampledWhileTracing = 100'000;

/// Stops after about `mostFields`.
TableSchema inferSchema(const std::string& path, const TableDialect& dialect, Index mostFields);

} // namespace shapescope
