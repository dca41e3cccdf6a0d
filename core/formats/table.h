#pragma once

#include "core/formats/csv.h"

// Tables as people save them: with a byte order mark, a title, empty rows, or spaces around the values.

namespace shapescope {

struct TableLayout {
    char delimiter = ',';
    /// The lines above the table.
    Index skip = 0;
    bool hasHeader = true;
    bool usesQuotes = true;
    bool hasDecimalComma = false;
};

/// What people write for a number that they do not have.
inline constexpr std::string_view missingNumbers[] = {"", "?", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None"};
bool isMissingNumber(std::string_view text);

/// The rows of a file that may be compressed with gzip, without the empty ones. Throws Error, naming the line.
class TableRows {
public:
    /// Reads the header.
    TableRows(const std::string& path, const TableLayout& layout);

    /// No two are the same. A column without a name is called "column_1" and so on.
    const std::vector<std::string>& names() const { return m_names; }
    /// False at the end. After code::CsvBadField or code::CsvFieldCount the next row can still be read.
    bool next();
    /// As `next`, but takes a row of any width or with wrong quotes.
    bool nextOfAnyWidth();

    // These are of the row that was read last.
    const CsvFields& fields() const { return m_fields; }
    bool hasWrongQuotes() const { return m_rows.flaw().has_value(); }
    /// From 1.
    Index line() const { return m_rows.line() + 1; }
    /// A scalar. A missing floating-point number is NaN.
    Tensor value(std::size_t column, DType dtype) const;

    /// So far, TensorFlow's CsvDataset would have given the same fields.
    bool isPlain() const { return m_isPlain; }

private:
    ByteReader opened();

    std::string m_path;
    TableLayout m_layout;
    bool m_isPlain = true;
    CsvRows m_rows;
    CsvFields m_fields;
    std::vector<std::string> m_names;
    /// A row may leave out the nameless columns after these.
    std::size_t m_leastWidth = 0;
    /// Without a header, the first row has been read to count the columns.
    bool m_isAhead = false;
};

/// With a decimal point in place of a decimal comma. A point in the text then makes it no number.
std::string withDecimalPoint(std::string_view text);

} // namespace shapescope
