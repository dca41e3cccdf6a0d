#include "core/base/text.h"
#include "core/formats/listing.h"
#include "core/formats/table/dialect_inference.h"

#include <set>
#include <span>

// Telling the header of a table from a title above it and from its first row.

namespace shapescope {
namespace {

using SampledRows = std::span<const SampledRow>;

enum class FirstRow { Header, LikelyHeader, MaybeHeader, MaybeData, Data };

/// It could not be the name of a column.
bool isData(std::string_view text) {
    constexpr NumberFormat formats[] = {{'.', ','}, {',', '.'}, {',', ' '}, {'.', '\''}};
    return std::ranges::any_of(formats, [&](const NumberFormat& format) { return isNumberIn(format, text); }) ||
           hasEnding(text, pictureEndings);
}

bool isWholeNumber(std::string_view text) {
    const std::optional<Numeral> numeral = Numeral::of(text);
    return numeral && numeral->isInteger;
}

/// The cells of one column below the first row, without the missing ones.
std::vector<std::string_view> cellsBelow(SampledRows rows, std::size_t column) {
    std::vector<std::string_view> cells;
    for (const SampledRow& row : rows.subspan(1))
        if (!isMissingNumber(row.cells[column]))
            cells.emplace_back(row.cells[column]);
    return cells;
}

bool recurs(SampledRows rows, std::size_t column) {
    return std::ranges::count(cellsBelow(rows, column), rows[0].cells[column]) > 0;
}

/// The columns in which the later rows mostly hold numbers or the names of images.
std::vector<std::size_t> tellingColumns(SampledRows rows) {
    std::vector<std::size_t> columns;
    for (std::size_t column = 0; column < rows[0].cells.size(); ++column) {
        Index balance = 0;
        for (const SampledRow& row : rows.subspan(rows.size() / 2))
            balance += isData(row.cells[column]) ? 1 : isMissingNumber(row.cells[column]) ? 0 : -1;
        if (balance > 0)
            columns.push_back(column);
    }
    return columns;
}

/// It ends in years that follow one another.
bool namesYears(const SampledRow& row) {
    const std::size_t count = row.cells.size();
    for (int year = 1900; year < 2100 && count > 2; ++year)
        if (row.cells[count - 2] == std::to_string(year) && row.cells[count - 1] == std::to_string(year + 1))
            return true;
    return false;
}

/// pandas calls the columns of an array 0, 1, 2 and so on. Named ones may stand among them, and a nameless index first.
std::optional<FirstRow> judgeNumberedColumns(SampledRows rows) {
    const std::vector<std::string>& cells = rows[0].cells;
    Index count = 0;
    bool standsOut = false;
    for (std::size_t column = 0; column < cells.size(); ++column) {
        const std::vector<std::string_view> below = cellsBelow(rows, column);
        if (cells[column] == std::to_string(count)) {
            ++count;
            standsOut |= !below.empty() && (std::ranges::none_of(below, isWholeNumber) ||
                                            std::ranges::count_if(below, isData) * 2 < std::ssize(below));
        } else if (column == 0 && cells[0].empty()) {
            standsOut |= below.size() + 1 == rows.size();
        } else if (isData(cells[column]) || isMissingNumber(cells[column]) || recurs(rows, column)) {
            return std::nullopt;
        } else {
            standsOut |= !below.empty() && std::ranges::all_of(below, isData);
        }
    }
    if (count == 0 || rows.size() < 2)
        return std::nullopt;
    if (standsOut)
        return cells[0].empty() ? FirstRow::Header : FirstRow::LikelyHeader;
    const bool goesOnCounting = rows[1].cells[0] == std::to_string(count);
    if (goesOnCounting || (count < std::ssize(cells) && count < 3))
        return std::nullopt;
    return count < 3 ? FirstRow::MaybeData : count < 8 ? FirstRow::MaybeHeader : FirstRow::LikelyHeader;
}

bool isUsualName(const std::string& cell) {
    constexpr std::string_view names =
        "id key name title text texts label labels class category target source value type word words sentence "
        "question answer query review comment message description content body input output prompt response file "
        "filename path image url date time city country author user tag sentiment summary language english";
    const std::string lower = lowered(cell);
    const std::string last = lower.substr(lower.rfind('_') + 1);
    return isAmong(last.substr(0, last.find_first_of("0123456789")), names);
}

bool isSentence(std::string_view text) {
    return std::ranges::count(text, ' ') >= 2 || text.ends_with('.') || text.ends_with('!') || text.ends_with('?') ||
           text.size() > 40;
}

bool hasDigit(std::string_view text) {
    return text.find_first_of("0123456789") != std::string_view::npos;
}

/// Above zero if the first cell of a column of texts is unlike the others, and below if it is one of them.
int headerVote(SampledRows rows, std::size_t column) {
    const std::string& first = rows[0].cells[column];
    const std::vector<std::string_view> below = cellsBelow(rows, column);
    if (first.empty())
        return 0;
    if (recurs(rows, column))
        return -2;
    if (isUsualName(first) || (below.size() >= 8 && std::set(below.begin(), below.end()).size() * 4 <= below.size()))
        return 2;
    for (const auto looksSo : {isSentence, hasDigit}) {
        const Index alike = std::ranges::count_if(below, looksSo);
        if (looksSo(first) && alike * 2 >= std::ssize(below))
            return -1;
        if (!looksSo(first) && alike > 1 && alike == std::ssize(below))
            return 1;
    }
    return 0;
}

FirstRow judgeTexts(SampledRows rows, char delimiter) {
    const SampledRow& first = rows[0];
    const auto isWord = [](const std::string& cell) { return !isSentence(cell); };
    const bool quotesNames = std::ranges::count(first.isQuoted, false) == 0 && std::ranges::all_of(first.cells, isWord);
    int votes = 0;
    bool isUnanimous = true;
    for (std::size_t column = 0; column < first.cells.size(); ++column) {
        const int vote = headerVote(rows, column);
        votes += vote;
        isUnanimous &= vote > 0;
    }
    if (rows.size() == 1)
        return FirstRow::Header;
    // A list of words and their translations may well start with "time".
    if (votes > 0)
        return delimiter == '\t' && votes <= 2 && !isUnanimous ? FirstRow::MaybeHeader : FirstRow::Header;
    if (quotesNames && votes >= -2)
        return FirstRow::MaybeHeader;
    // Commas usually come with a header, and text between tabs often without.
    if (votes == 0)
        return delimiter == '\t' ? FirstRow::MaybeData : FirstRow::MaybeHeader;
    return votes == -1 ? FirstRow::MaybeData : FirstRow::Data;
}

/// For a first row that has numbers where the others do.
FirstRow judgeNumbers(SampledRows rows, const std::vector<std::size_t>& telling) {
    const SampledRow& first = rows[0];
    const bool startsWithName = !isData(first.cells[0]) && !isMissingNumber(first.cells[0]);
    const auto aloneIsQuoted = [&](std::size_t column) {
        return std::ranges::none_of(rows.subspan(1), [&](const SampledRow& row) { return row.isQuoted[column]; });
    };
    if ((telling[0] == 0 && startsWithName && !recurs(rows, 0)) ||
        (rows.size() > 1 && std::ranges::count(first.isQuoted, false) == 0 &&
         std::ranges::any_of(telling, aloneIsQuoted)))
        return FirstRow::Header;
    // pandas gives its index no name.
    bool namesAllButIndex = first.cells[0].empty() && cellsBelow(rows, 0).size() + 1 == rows.size();
    for (std::size_t column = 1; column < first.cells.size(); ++column)
        namesAllButIndex &= !isData(first.cells[column]) && !first.cells[column].empty() && !recurs(rows, column);
    if (namesAllButIndex)
        return FirstRow::Header;
    if (!namesYears(first) || (rows.size() > 1 && namesYears(rows[1])))
        return FirstRow::Data;
    return isData(first.cells[0]) ? FirstRow::MaybeHeader : FirstRow::Header;
}

} // namespace

void inferHeader(const std::vector<SampledRow>& rows, InferredDialect& inferred) {
    const Index usual = rows[rows.size() / 2].filled();
    const auto isTitle = [&](const SampledRow& row) {
        const bool isIndexed = row.cells.size() == 2 && row.cells[0].empty();
        return row.filled() < usual && row.filled() <= std::min<Index>(2, usual / 2) && !isIndexed;
    };
    const std::vector<std::size_t> telling = tellingColumns(rows);
    const auto isHeading = [&](const SampledRow& row) {
        Index balance = 0;
        for (const std::size_t column : telling)
            balance += isData(row.cells[column]) ? -1 : !isMissingNumber(row.cells[column]);
        return balance > 0;
    };
    const auto distinct = [](const SampledRow& row) {
        std::set<std::string_view> seen(row.cells.begin(), row.cells.end());
        return seen.size() - seen.count("");
    };
    auto start = std::ranges::find_if_not(rows, isTitle);
    const auto body =
        std::find_if(start, rows.end(), [&](const SampledRow& row) { return !isTitle(row) && !isHeading(row); });
    const SampledRows table(start, rows.end());
    FirstRow verdict = FirstRow::Header;
    // Of several headings, the one with the most different names is the header.
    if (body != start)
        start = std::ranges::max_element(start, body, {}, distinct);
    else if (const FirstRow byNumbers = telling.empty() ? FirstRow::Data : judgeNumbers(table, telling);
             byNumbers != FirstRow::Data)
        verdict = byNumbers;
    else
        verdict = judgeNumberedColumns(table).value_or(telling.empty() ? judgeTexts(table, inferred.dialect.delimiter)
                                                                       : FirstRow::Data);

    TableDialect& dialect = inferred.dialect;
    dialect.hasHeader = verdict < FirstRow::MaybeData;
    dialect.skip = (dialect.hasHeader ? *start : rows[0]).line - 1;
    if (verdict == FirstRow::Header || verdict == FirstRow::Data)
        return;
    const bool isOpen = verdict != FirstRow::LikelyHeader;
    (isOpen ? inferred.ambiguities : inferred.notes)
        .push_back(Error(code::CsvBadField, "Line {}, {}, {} is read as {}", grouped(start->line),
                         excerpt(joined(start->cells, {&dialect.delimiter, 1})),
                         isOpen ? "may be a header or data, and" : "numbers the columns as pandas does, and",
                         dialect.hasHeader ? "the header" : "data")
                       .helping(dialect.hasHeader ? "If it is data, set header to false"
                                                  : "If it names the columns, set header to true"));
}

} // namespace shapescope
