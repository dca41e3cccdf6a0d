#include "core/formats/table/schema.h"

#include "core/formats/listing.h"
#include "core/formats/number_text.h"

#include <charconv>

namespace shapescope {
namespace {

/// Takes the cells of one column, from the top.
class ColumnInference {
public:
    explicit ColumnInference(std::string name) : m_column{std::move(name)} {}

    void add(const CsvField& field, const NumberFormat& format, Index row, Index line) {
        const std::string_view number = format.normalized(field.text, m_buffer);
        const std::optional<Numeral> numeral = Numeral::of(number);
        m_column.countsRows = m_column.countsRows && numeral && numeral->isInteger && continuesCount(number, row);
        const auto remember = [&](std::optional<TableExcerpt>& first) {
            if (!first)
                first = {line, std::string(field.text)};
        };
        if (numeral) {
            ++m_column.numbers;
            hasBareNumbers |= !field.isQuoted;
            // A number with a comma in it cannot do without quotes.
            m_hasNumbersAsSuch |= !field.isQuoted || number != field.text;
            const int order = numeral->lowestPlace + numeral->digits;
            m_isInt64 &= numeral->isInteger && (order < 19 || readsAs(DType::Int64, number));
            m_isLong |= numeral->digits > 6 || order > 7;
            if (numeral->isZeroPadded)
                remember(m_column.firstZeroPadded);
            if (!m_column.firstBeyondFloat32 && !numeral->fits(DType::Float32, number))
                remember(m_column.firstBeyondFloat32);
            if (m_column.firstBeyondFloat32 && !m_column.firstBeyondFloat64 && !numeral->fits(DType::Float64, number))
                remember(m_column.firstBeyondFloat64);
        } else if (isMissingNumber(field.text)) {
            m_isInt64 = false;
        } else if (field.text.size() < 10 && isNumberIn(format, field.text)) {
            ++m_column.numbers;
            m_isInt64 = false;
            hasBareNumbers |= !field.isQuoted;
            m_hasNumbersAsSuch |= !field.isQuoted;
        } else {
            ++m_column.texts;
            m_column.images += hasEnding(field.text, pictureEndings);
            remember(m_column.firstText);
        }
    }

    /// `quotesMeanText`: the file puts quotes around all its text, and around nothing else.
    ColumnSchema result(bool isWhole, bool quotesMeanText) && {
        m_column.isQuotedAsText = quotesMeanText && m_column.numbers > 0 && !m_hasNumbersAsSuch;
        if (m_column.texts > 0 || m_column.isEmpty() || m_column.firstZeroPadded || m_column.isQuotedAsText)
            m_column.dtype = DType::String;
        else if (m_isInt64)
            m_column.dtype = DType::Int64;
        else if (m_column.firstBeyondFloat64)
            m_column.dtype = DType::String;
        // Only some long numbers fit a float32, and those that were not seen need not.
        else
            m_column.dtype = m_column.firstBeyondFloat32 || (m_isLong && !isWhole) ? DType::Float64 : DType::Float32;
        return std::move(m_column);
    }

    bool hasBareNumbers = false;

private:
    bool continuesCount(std::string_view integer, Index row) {
        Index value = -1;
        std::from_chars(integer.data(), integer.data() + integer.size(), value);
        if (row == 0)
            m_firstCount = value == 1 ? 1 : 0;
        return value == m_firstCount + row;
    }

    ColumnSchema m_column;
    bool m_isInt64 = true;
    bool m_isLong = false;
    bool m_hasNumbersAsSuch = false;
    Index m_firstCount = 0;
    std::string m_buffer;
};

} // namespace

TableSchema inferSchema(const std::string& path, const TableDialect& dialect, Index mostFields) {
    TableRows rows(path, dialect);
    std::vector<ColumnInference> columns(rows.names().begin(), rows.names().end());
    TableSchema schema;
    for (; schema.rows * std::ssize(columns) < mostFields; ++schema.rows) {
        try {
            if ((schema.isWhole = !rows.next()))
                break;
        } catch (const Error& error) {
            schema.flaw = schema.flaw.value_or(error);
            if (error.code != code::CsvBadField && error.code != code::CsvFieldCount)
                break;
            continue;
        }
        for (std::size_t i = 0; i < columns.size(); ++i)
            columns[i].add(rows.fields()[i], dialect.numbers, schema.rows, rows.line());
    }
    // One column gives nothing to compare with, and as text it loses nothing.
    const bool quotesMeanText =
        rows.quotesAllText() && (columns.size() == 1 || std::ranges::any_of(columns, &ColumnInference::hasBareNumbers));
    for (ColumnInference& column : columns)
        schema.columns.push_back(std::move(column).result(schema.isWhole, quotesMeanText));
    schema.skipped = rows.skipped();
    return schema;
}

} // namespace shapescope
