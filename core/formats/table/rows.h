#pragma once

#include "core/formats/csv.h"
#include "core/formats/table/dialect.h"

// Tables as people save them: with a byte order mark, a title, empty rows, or spaces around the values.

namespace shapescope {

/// A cell or a row, for messages.
struct TableExcerpt {
    /// From 1.
    Index line = 0;
    std::string text;
};

/// The rows of a file that may be compressed with gzip, without the empty ones. Throws Error, naming the line.
class TableRows {
public:
    /// Reads the header.
    TableRows(const std::string& path, const TableDialect& dialect);

    /// No two are the same. A column without a name is called `defaultColumnName`.
    const std::vector<std::string>& names() const { return m_names; }
    /// The name that `names` has for a column, which may also be called with the formula guard of its header.
    std::string knownName(const std::string& name) const;
    /// It is a CSV file with every name of its header in quotes, as Shapescope writes them.
    bool quotesAllText() const { return m_quotesAllText; }
    /// False at the end. After code::CsvBadField or code::CsvFieldCount the next row can still be read.
    bool next();
    /// As `next`, but takes a row of any width or with wrong quotes.
    bool nextOfAnyWidth();

    // These are of the row that was read last.
    const CsvFields& fields() const { return m_fields; }
    /// As it stands in the file.
    const Bytes& text() const { return m_rows.text(); }
    bool hasWrongQuotes() const { return m_rows.flaw().has_value(); }
    /// Its quotes join lines of a tab-separated file that each have the width of a row.
    bool joinsWholeLines(std::size_t width) const;
    /// From 1.
    Index line() const { return m_rows.line() + 1; }
    /// Stores a field as item `at` of `target`. A missing floating-point number is NaN.
    void store(std::size_t column, Tensor& target, Index at);

    /// The rows of the body that the dialect has left out so far; of a footer, the first.
    const std::vector<TableExcerpt>& skipped() const { return m_skipped; }
    /// So far, TensorFlow's CsvDataset would have given the same fields.
    bool isPlain() const { return m_isPlain; }

private:
    ByteReader opened();
    void readNames();
    /// Sets the fields from the row that was read last; false if it is empty.
    bool cleanFields();
    bool nextFilled();
    Error misfit(std::size_t column, DType dtype);

    std::string m_path;
    TableDialect m_dialect;
    bool m_isPlain = true;
    bool m_quotesAllText = false;
    CsvRows m_rows;
    CsvFields m_fields;
    std::vector<std::string> m_names;
    /// A row may leave out the nameless columns after these.
    std::size_t m_leastWidth = 0;
    /// Without a header, the first row has been read to count the columns.
    bool m_isAhead = false;
    /// Runs ahead by the length of the footer, and so ends where the body does.
    std::unique_ptr<TableRows> m_lookahead;
    bool m_hasEnded = false;
    std::vector<TableExcerpt> m_skipped;
    std::string m_number;
};

/// "column_1" for the first.
std::string defaultColumnName(std::size_t column);

} // namespace shapescope
