#pragma once

#include "core/base/error.h"
#include "core/formats/byte_reader.h"
#include "core/tensor/tensor.h"

// CSV as TensorFlow reads it. Its two readers treat line breaks and columns that are not selected differently.

namespace shapescope {

struct CsvDialect {
    char delimiter = ',';
    bool usesQuotes = true;
    /// Counts as an empty field.
    std::string missingValue;
    /// Unlike in TensorFlow, spaces may precede an opening quote, and a field without one may hold quotes.
    bool isLenient = false;
};

struct CsvField {
    /// Without the quotes around it.
    std::string_view text;
    /// A quote in it is written twice.
    bool hasEscapes = false;
    bool isQuoted = false;

    std::string unescaped() const;
};
using CsvFields = std::vector<CsvField>;

/// None of them is a number.
bool looksLikeHeader(const CsvFields& fields);

/// As decode_csv: replaces `fields` by those of a line, but looks at no more than `most`. Throws code::CsvBadField.
void splitCsvLine(std::string_view line, const CsvDialect& dialect, std::size_t most, CsvFields& fields);

/// As CsvDataset: the rows of a file, in which quoted fields may hold line breaks.
class CsvRows {
public:
    CsvRows(ByteReader reader, CsvDialect dialect) : m_reader(std::move(reader)), m_dialect(std::move(dialect)) {}

    /// False at the end. Throws what ByteReader throws.
    bool next();

    /// What follows the rows so far, as ByteReader::ahead gives it.
    Bytes unread(std::size_t count) { return m_reader.share(m_reader.ahead(count)); }
    /// How many bytes and lines the rows so far took.
    std::size_t offset() const { return m_offset; }
    Index lineCount() const { return m_line + 1 + m_innerBreaks; }
    /// Moves past whole rows that were read elsewhere.
    void skip(std::size_t bytes, Index lines);

    // These are of the row that was read last.
    const CsvFields& fields() const { return m_fields; }
    const Bytes& text() const { return m_text; }
    /// The line on which it starts, from 0.
    Index line() const { return m_line; }
    /// Its quotes are wrong.
    const std::optional<Error>& flaw() const { return m_flaw; }
    /// It would have a flaw if the dialect were not lenient.
    bool wasLenient() const { return m_wasLenient; }

private:
    /// The length of the row, without its line break; npos if that cannot be told without more data.
    std::size_t scan(std::string_view data, bool isAll);

    ByteReader m_reader;
    CsvDialect m_dialect;
    CsvFields m_fields;
    Bytes m_text;
    std::size_t m_offset = 0;
    Index m_line = -1;
    Index m_innerBreaks = 0;
    bool m_wasLenient = false;
    std::optional<Error> m_flaw;
};

/// Turns fields into values. Its errors blame an item of the parameter that holds the defaults.
struct CsvColumns {
    CsvDialect dialect;
    /// The columns that are wanted, ascending; empty for all.
    std::vector<Index> selected;
    std::string defaultsParameter = "record_defaults";

    /// Throws code::CsvFieldCount unless the row has a field for each of `count` defaults.
    void requireCount(const CsvFields& fields, const Bytes& row, std::size_t count) const;
    /// Stores the `i`th wanted field as item `at` of `target`. `fallback` has one item, or none if a value is required.
    void store(const CsvFields& fields, const Bytes& row, int i, const Tensor& fallback, Tensor& target,
               Index at) const;
};

} // namespace shapescope
