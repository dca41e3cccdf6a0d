#include "core/formats/table/rows.h"

#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/formats/archive.h"
#include "core/formats/encoding.h"
#include "core/formats/number_text.h"
#include "core/formats/table/formula_guard.h"

#include <set>

namespace shapescope {
namespace {

constexpr Index mostColumns = 20'000;

/// Without the empty fields at its end.
std::size_t filledWidth(const CsvFields& fields) {
    return fields.rend() - std::find_if(fields.rbegin(), fields.rend(), [](auto field) { return !field.text.empty(); });
}

bool mayBePadded(std::string_view text) {
    return !text.empty() && std::min<unsigned char>(text.front(), text.back()) <= ' ';
}

} // namespace

std::string defaultColumnName(std::size_t column) {
    return fmt::format("column_{}", column + 1);
}

TableRows::TableRows(const std::string& path, const TableDialect& dialect)
    : m_path(path), m_dialect(dialect),
      m_rows(opened(), {.delimiter = dialect.delimiter, .usesQuotes = dialect.usesQuotes, .isLenient = true}) {
    do {
        if (!nextFilled())
            throw Error(code::FileCorrupt, "{} has no rows{}", path,
                        dialect.skip > 0 ? " after the skipped lines" : "");
    } while (line() <= dialect.skip);
    readNames();
    m_isAhead = !dialect.hasHeader;
    m_isPlain &= dialect.skip == 0 && dialect.skipAfterHeader == 0 && dialect.skipFooter == 0 &&
                 dialect.numbers == NumberFormat() && dialect.encoding.empty();
    for (Index i = 0; i < dialect.skipAfterHeader && nextFilled(); ++i)
        if (i == 0)
            m_skipped.push_back({line(), std::string(text().view())});
    if (dialect.skipFooter > 0) {
        TableDialect whole = dialect;
        whole.skipFooter = 0;
        m_lookahead = std::make_unique<TableRows>(path, whole);
        for (Index i = 0; i < dialect.skipFooter && m_lookahead->nextFilled();)
            ++i;
    }
}

ByteReader TableRows::opened() {
    ByteReader reader = StoredFile{m_path}.open();
    if (!m_dialect.encoding.empty())
        reader = decoded(std::move(reader), m_dialect.encoding);
    if (reader.peek(byteOrderMark.size()) == byteOrderMark) {
        reader.skip(byteOrderMark.size());
        m_isPlain = false;
    }
    return reader;
}

void TableRows::readNames() {
    if (std::ssize(m_fields) > mostColumns)
        throw Error(code::LimitExceeded, "{} has {}, and the limit is {}", m_path,
                    counted(std::ssize(m_fields), "column"), grouped(mostColumns));
    m_quotesAllText =
        m_dialect.hasHeader && m_dialect.delimiter == ',' && std::ranges::all_of(m_fields, &CsvField::isQuoted);
    cleanFields();
    m_leastWidth = m_dialect.hasHeader ? filledWidth(m_fields) : m_fields.size();
    std::set<std::string> taken;
    for (const CsvField& field : m_fields) {
        std::string name =
            m_dialect.hasHeader && !field.text.empty() ? field.unescaped() : defaultColumnName(m_names.size());
        while (!taken.insert(name).second)
            name += fmt::format("_{}", m_names.size() + 1);
        m_names.push_back(std::move(name));
    }
}

std::string TableRows::knownName(const std::string& name) const {
    const std::string_view unguarded = withoutFormulaGuard(name);
    return unguarded == name || std::ranges::count(m_names, name) > 0 ? name : std::string(unguarded);
}

bool TableRows::cleanFields() {
    m_fields = m_rows.fields();
    bool isFilled = hasWrongQuotes();
    for (CsvField& field : m_fields) {
        const bool isText = m_quotesAllText && field.isQuoted, isVerbatim = isText && m_dialect.isExact;
        if (isText && m_dialect.removesFormulaGuards && withoutFormulaGuard(field.text).size() < field.text.size()) {
            field.text.remove_prefix(1);
            m_isPlain = false;
        }
        if (mayBePadded(field.text)) {
            field.text = isVerbatim ? field.text : trimmed(field.text);
            m_isPlain &= !isVerbatim && !field.text.empty();
        }
        isFilled |= isVerbatim || !field.text.empty();
    }
    m_isPlain &= isFilled && !m_rows.wasLenient();
    return isFilled;
}

bool TableRows::nextFilled() {
    if (std::exchange(m_isAhead, false))
        return true;
    while (m_rows.next())
        if (cleanFields())
            return true;
    return false;
}

bool TableRows::nextOfAnyWidth() {
    m_hasEnded = m_hasEnded || !nextFilled();
    if (!m_hasEnded && m_lookahead && !m_lookahead->nextFilled()) {
        m_skipped.push_back({line(), std::string(text().view())});
        m_hasEnded = true;
    }
    return !m_hasEnded;
}

bool TableRows::joinsWholeLines(std::size_t width) const {
    const auto isWhole = [&](std::string_view line) { return split(line, '\t').size() == width; };
    return m_dialect.delimiter == '\t' && width > 1 && text().view().find('\n') != std::string_view::npos &&
           std::ranges::all_of(split(trimmed(text().view()), '\n'), isWhole);
}

bool TableRows::next() {
    if (!nextOfAnyWidth())
        return false;
    if (m_rows.flaw())
        throw Error(code::CsvBadField, "Line {} of {} has wrong quotes: {}", grouped(line()), m_path,
                    m_rows.flaw()->message)
            .helping("Write a quote within quotes twice, or set use_quote_delim to false");
    if (m_dialect.isExact && joinsWholeLines(m_names.size()))
        throw Error(code::CsvBadField, "A quote on line {} of {} joins lines that each look like a row: {}",
                    grouped(line()), m_path, excerpt(text().view()))
            .helping("Set use_quote_delim to false if quotes are part of the text, or else exact to false");
    if (m_fields.size() == m_names.size())
        return true;
    m_isPlain = false;
    if (m_fields.size() < m_leastWidth || filledWidth(m_fields) > m_names.size())
        throw Error(code::CsvFieldCount, "Line {} of {} has {}, but the table has {}: {}", grouped(line()), m_path,
                    counted(std::ssize(m_fields), "field"), counted(std::ssize(m_names), "column"),
                    excerpt(text().view()))
            .helping("Mend or delete that line. An ignore_errors stage skips such lines, and skip_footer those below "
                     "the table");
    m_fields.resize(m_names.size());
    return true;
}

void TableRows::store(std::size_t column, Tensor& target, Index at) {
    const CsvField& field = m_fields[column];
    const DType dtype = target.dtype();
    if (dtype == DType::String) {
        target.mutableData<Bytes>()[at] = field.hasEscapes ? Bytes(field.unescaped()) : text().part(field.text);
        return;
    }
    const std::string_view number = m_dialect.numbers.normalized(field.text, m_number);
    if (!parseNumber(number, target, at)) {
        if (!isMissingNumber(trimmed(field.text)) || !parseNumber("nan", target, at))
            throw misfit(column, dtype);
    } else if (m_dialect.isExact && isFloating(dtype)) {
        if (const std::optional<Numeral> numeral = Numeral::of(number); numeral && !numeral->fits(dtype, number))
            throw misfit(column, dtype);
    }
}

Error TableRows::misfit(std::size_t column, DType dtype) {
    const std::string_view cell = m_fields[column].text, number = m_dialect.numbers.normalized(cell, m_number);
    const std::optional<Numeral> numeral = Numeral::of(number);
    const bool isRounded = numeral && isFloating(dtype);
    const bool fitsFloat64 = numeral ? numeral->fits(DType::Float64, number) : isMissingNumber(cell);
    const DType wider = numeral && readsAs(DType::Int64, number) && (isInteger(dtype) || !fitsFloat64) ? DType::Int64
                        : fitsFloat64                                                                  ? DType::Float64
                                                                                                       : DType::String;
    return Error(code::CsvBadField, "Line {} of {} has {} in the column {}, which {}", grouped(line()), m_path,
                 cell.empty() ? "nothing" : excerpt(cell), excerpt(m_names[column]),
                 isRounded ? fmt::format("{} would round", nameOf(dtype)) : fmt::format("is no {}", nameOf(dtype)))
        .blaming(valueOf("columns"))
        .helping(isRounded ? fmt::format("Read the column as tf.{}, or set exact to false to round it", nameOf(wider))
                           : fmt::format("Mend that line, or read the column as tf.{}", nameOf(wider)));
}

} // namespace shapescope
