#include "core/formats/table.h"

#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/formats/archive.h"
#include "core/formats/number_text.h"

#include <set>

namespace shapescope {
namespace {

constexpr Index mostColumns = 20'000;

/// Without the empty fields at its end.
std::size_t filledWidth(const CsvFields& fields) {
    return fields.rend() - std::find_if(fields.rbegin(), fields.rend(), [](auto field) { return !field.text.empty(); });
}

} // namespace

bool isMissingNumber(std::string_view text) {
    return std::ranges::count(missingNumbers, text) > 0;
}

std::string withDecimalPoint(std::string_view text) {
    std::string swapped(text);
    for (char& c : swapped)
        c = c == ',' ? '.' : c == '.' ? ',' : c;
    return swapped;
}

TableRows::TableRows(const std::string& path, const TableLayout& layout)
    : m_path(path), m_layout(layout),
      m_rows(opened(), {.delimiter = layout.delimiter, .usesQuotes = layout.usesQuotes, .isLenient = true}) {
    do {
        if (!nextOfAnyWidth())
            throw Error(code::FileCorrupt, "{} has no rows{}", path, layout.skip > 0 ? " after the skipped lines" : "");
    } while (line() <= layout.skip);
    if (std::ssize(m_fields) > mostColumns)
        throw Error(code::LimitExceeded, "{} has {}, and the limit is {}", path,
                    counted(std::ssize(m_fields), "column"), grouped(mostColumns));
    m_isAhead = !layout.hasHeader;
    m_isPlain &= layout.skip == 0 && !layout.hasDecimalComma;
    m_leastWidth = layout.hasHeader ? filledWidth(m_fields) : m_fields.size();
    std::set<std::string> taken;
    for (const CsvField& field : m_fields) {
        const std::size_t number = m_names.size() + 1;
        std::string name =
            layout.hasHeader && !field.text.empty() ? field.unescaped() : fmt::format("column_{}", number);
        while (!taken.insert(name).second)
            name += fmt::format("_{}", number);
        m_names.push_back(std::move(name));
    }
}

ByteReader TableRows::opened() {
    ByteReader reader = StoredFile{m_path}.open();
    if (reader.peek(byteOrderMark.size()) == byteOrderMark) {
        reader.skip(byteOrderMark.size());
        m_isPlain = false;
    }
    return reader;
}

bool TableRows::nextOfAnyWidth() {
    if (std::exchange(m_isAhead, false))
        return true;
    while (m_rows.next()) {
        m_fields = m_rows.fields();
        for (CsvField& field : m_fields) {
            const std::size_t length = field.text.size();
            field.text = trimmed(field.text);
            m_isPlain &= !field.text.empty() || length == 0;
        }
        m_isPlain &= !m_rows.wasLenient();
        if (filledWidth(m_fields) > 0 || m_rows.flaw())
            return true;
        m_isPlain = false;
    }
    return false;
}

bool TableRows::next() {
    if (!nextOfAnyWidth())
        return false;
    if (m_rows.flaw())
        throw Error(code::CsvBadField, "Line {} of {} has wrong quotes: {}", grouped(line()), m_path,
                    m_rows.flaw()->message)
            .helping("Write a quote within quotes twice, or set use_quote_delim to false");
    if (m_fields.size() == m_names.size())
        return true;
    m_isPlain = false;
    if (m_fields.size() < m_leastWidth || filledWidth(m_fields) > m_names.size())
        throw Error(code::CsvFieldCount, "Line {} of {} has {}, but the table has {}: {}", grouped(line()), m_path,
                    counted(std::ssize(m_fields), "field"), counted(std::ssize(m_names), "column"),
                    excerpt(m_rows.text().view()))
            .helping("Mend or delete that line; an ignore_errors stage skips such lines");
    m_fields.resize(m_names.size());
    return true;
}

Tensor TableRows::value(std::size_t column, DType dtype) const {
    const CsvField& field = m_fields[column];
    if (dtype == DType::String)
        return Tensor::scalar(field.hasEscapes ? Bytes(field.unescaped()) : m_rows.text().part(field.text));
    Tensor number = Tensor::allocate(dtype, {});
    if (m_layout.hasDecimalComma ? parseNumber(withDecimalPoint(field.text), number, 0)
                                 : parseNumber(field.text, number, 0))
        return number;
    if (isMissingNumber(field.text) && parseNumber("nan", number, 0))
        return number;
    const bool fitsFloat = isMissingNumber(field.text) || readsAs(DType::Float64, field.text);
    throw Error(code::CsvBadField, "Line {} of {} has {} in the column {}, which is no {}", grouped(line()), m_path,
                field.text.empty() ? "nothing" : excerpt(field.text), excerpt(m_names[column]), nameOf(dtype))
        .blaming(valueOf("columns"))
        .helping(fmt::format("Mend that line, or read the column as tf.{}",
                             fitsFloat && isInteger(dtype) ? "float32" : "string"));
}

} // namespace shapescope
