#include "core/formats/csv.h"

#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/formats/number_text.h"

namespace shapescope {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t longestRow = 64 << 20;

bool isBreak(char c) {
    return c == '\n' || c == '\r';
}

bool isNumber(const CsvField& field) {
    return readsAs(DType::Float64, field.text);
}

Error badQuotes(std::string_view row, std::size_t column, std::string_view what) {
    return Error(code::CsvBadField, "Column {} of {} {}", column, excerpt(row), what)
        .helping("Put the field in quotes and write its own quotes twice, or pass use_quote_delim=False");
}

/// The field whose opening quote is at `at`, which moves to its closing one, or to the end if there is none.
CsvField quotedField(std::string_view data, std::size_t& at) {
    const std::size_t start = ++at;
    bool hasEscapes = false;
    while ((at = std::min(data.find('"', at), data.size())) + 1 < data.size() && data[at + 1] == '"') {
        hasEscapes = true;
        at += 2;
    }
    return {data.substr(start, at - start), hasEscapes, true};
}

/// Where a field without quotes ends, or meets a quote.
std::size_t plainEnd(std::string_view data, std::size_t at, const CsvDialect& dialect) {
    const char quote = dialect.usesQuotes ? '"' : '\n';
    while (at < data.size() && data[at] != dialect.delimiter && data[at] != quote && !isBreak(data[at]))
        ++at;
    return at;
}

/// What a row that does not fit suggests about the file.
std::string likelyDelimiter(std::string_view row, char used, std::size_t count) {
    for (const char other : {',', ';', '\t', '|', ' '})
        if (other != used && count > 1 && static_cast<std::size_t>(std::ranges::count(row, other)) + 1 == count)
            return {other};
    return {};
}

} // namespace

std::string CsvField::unescaped() const {
    std::string result;
    for (std::size_t at = 0; at < text.size(); at += hasEscapes && text[at] == '"' ? 2 : 1)
        result += text[at];
    return result;
}

bool looksLikeHeader(const CsvFields& fields) {
    return std::ranges::none_of(fields, isNumber);
}

void splitCsvLine(std::string_view line, const CsvDialect& dialect, std::size_t most, CsvFields& fields) {
    fields.clear();
    for (std::size_t at = 0; at < line.size() && fields.size() < most; ++at) {
        if (isBreak(line[at]))
            continue;
        if (dialect.usesQuotes && line[at] == '"') {
            fields.push_back(quotedField(line, at));
            if (at++ == line.size())
                throw badQuotes(line, fields.size() - 1, "opens a quote and never closes it");
        } else {
            const std::size_t start = std::exchange(at, plainEnd(line, at, dialect));
            fields.emplace_back().text = {line.data() + start, at - start};
        }
        if (at < line.size() && line[at] != dialect.delimiter)
            throw badQuotes(line, fields.size() - 1,
                            isBreak(line[at]) ? "has a line break in it" : "has a stray quote in it");
    }
    if (fields.size() < most && line.ends_with(dialect.delimiter))
        fields.emplace_back();
}

bool CsvRows::next() {
    std::string_view data = m_reader.ahead(1);
    if (data.empty())
        return false;
    m_line += 1 + m_innerBreaks;
    std::size_t length = scan(data, false);
    while (length == npos) {
        if (data.size() > longestRow)
            throw Error(code::LimitExceeded, "Line {} of {} starts a row of more than {} MiB", grouped(m_line + 1),
                        m_reader.name(), longestRow >> 20)
                .helping("Look there for a quote that is never closed");
        const std::size_t wanted = data.size() * 2;
        data = m_reader.ahead(wanted);
        length = scan(data, data.size() < wanted);
    }
    m_text = m_reader.share(data.substr(0, length));
    skip(std::min(data.size(), length + (data.substr(length).starts_with("\r\n") ? 2 : 1)), 0);
    return true;
}

void CsvRows::skip(std::size_t bytes, Index lines) {
    m_reader.skip(bytes);
    m_offset += bytes;
    m_innerBreaks += lines;
}

std::size_t CsvRows::scan(std::string_view data, bool isAll) {
    m_fields.clear();
    m_flaw.reset();
    m_innerBreaks = 0;
    m_wasLenient = false;
    const auto flag = [&](std::string_view what) {
        if (!m_flaw)
            m_flaw = badQuotes(data.substr(0, data.find_first_of("\r\n")), m_fields.size() - 1, what);
    };
    for (std::size_t at = 0;; ++at) {
        const auto isInside = [&] { return at < data.size() && data[at] != m_dialect.delimiter && !isBreak(data[at]); };
        if (m_dialect.isLenient && m_dialect.delimiter != ' ') {
            const std::size_t first = std::min(data.find_first_not_of(' ', at), data.size());
            if (first > at && data.substr(first).starts_with('"')) {
                at = first;
                m_wasLenient = true;
            }
        }
        if (m_dialect.usesQuotes && at < data.size() && data[at] == '"') {
            m_innerBreaks += std::ranges::count(m_fields.emplace_back(quotedField(data, at)).text, '\n');
            while (at < data.size() && (++at, isInside())) {
                flag("has a stray quote in it");
                m_innerBreaks += std::ranges::count(quotedField(data, at).text, '\n');
            }
            if (m_fields.back().text.end() == data.end())
                flag("opens a quote and never closes it");
        } else {
            const std::size_t start = std::exchange(at, plainEnd(data, at, m_dialect));
            for (; m_dialect.isLenient && isInside(); at = plainEnd(data, at + 1, m_dialect))
                m_wasLenient = true;
            m_fields.emplace_back().text = {data.data() + start, at - start};
            for (; isInside(); at = plainEnd(data, at + 1, m_dialect))
                flag("has a stray quote in it");
        }
        // A carriage return may be half of a line break.
        if (at + 1 >= data.size() && !isAll)
            return npos;
        if (at == data.size() || isBreak(data[at]))
            return at;
    }
}

void CsvColumns::requireCount(const CsvFields& fields, const Bytes& row, std::size_t count) const {
    if (selected.empty() ? fields.size() == count : std::ssize(fields) > selected.back())
        return;
    const std::string has = row.empty()
                                ? "The line is empty"
                                : fmt::format("{} has {}", excerpt(row.view()), counted(std::ssize(fields), "field"));
    Error error = selected.empty() ? Error(code::CsvFieldCount, "{}, but {} has {}", has, defaultsParameter, count)
                                   : Error(code::CsvFieldCount, "{}, but column {} is selected", has, selected.back());
    if (const std::string other = likelyDelimiter(row.view(), dialect.delimiter, count); !other.empty())
        throw std::move(error)
            .blaming(valueOf("field_delim"))
            .helping("It would fit with field_delim=" + pythonQuoted(other));
    if (row.empty())
        throw std::move(error).helping("Filter out empty lines before parsing them");
    throw std::move(error)
        .blaming(selected.empty() ? structureOf(defaultsParameter) : valueOf("select_cols"))
        .helping("Give one default for each column, or choose columns with select_cols");
}

void CsvColumns::store(const CsvFields& fields, const Bytes& row, int i, const Tensor& fallback, Tensor& target,
                       Index at) const {
    const Index column = selected.empty() ? i : selected[i];
    const CsvField& field = fields[column];
    if (field.text.empty() || field.text == dialect.missingValue) {
        if (fallback.size() == 0)
            throw Error(code::CsvMissingField, "Column {} of {} is empty, and has no default", column,
                        excerpt(row.view()))
                .blaming(valueOf(defaultsParameter, i))
                .helping("A dtype or an empty list makes a column required; give a value to use instead");
        copyItems(target, at, fallback, 0, 1);
    } else if (target.dtype() == DType::String) {
        target.mutableData<Bytes>()[at] = field.hasEscapes ? Bytes(field.unescaped()) : row.part(field.text);
    } else if (!parseNumber(field.text, target, at)) {
        const bool hasMark = field.text.starts_with(byteOrderMark);
        throw Error(code::CsvBadField, "Column {} of {} holds {}, which is no {}", column, excerpt(row.view()),
                    excerpt(field.text, 30), nameOf(target.dtype()))
            .blaming(dtypeOf(defaultsParameter, i))
            .helping(hasMark ? "The file starts with a byte order mark, which TensorFlow does not skip"
                     : isNumber(field)
                         ? "The default decides on the dtype: 0.0 reads fractions, and tf.int64 large numbers"
                     : looksLikeHeader(fields) ? "This looks like a header, which has to be skipped"
                                               : "Give the column the default '', or name this text as na_value");
    }
}

} // namespace shapescope
