#include "core/formats/table_survey.h"

#include "core/base/text.h"
#include "core/formats/listing.h"
#include "core/formats/number_text.h"

#include <cmath>
#include <map>
#include <set>

namespace shapescope {
namespace {

constexpr std::size_t sampledRows = 200;
/// Past this, float32 cannot tell neighbouring whole numbers apart.
constexpr double exactInFloat32 = 1 << 24;

struct Row {
    Index line = 0;
    std::vector<std::string> cells;

    Index distinct() const {
        std::set<std::string_view> seen(cells.begin(), cells.end());
        seen.erase("");
        return std::ssize(seen);
    }
    Index filled() const { return std::ssize(cells) - std::ranges::count(cells, ""); }
};

/// The first rows, as one layout reads them.
struct Sample {
    TableLayout layout;
    std::vector<Row> rows;
    /// The commonest number of fields, and the share of the rows that have it.
    std::size_t width = 0;
    double agreement = 0;
};

Sample sampleOf(const std::string& path, char delimiter, bool usesQuotes) {
    Sample sample{{.delimiter = delimiter, .hasHeader = false, .usesQuotes = usesQuotes}};
    std::map<std::size_t, Index> widths;
    for (TableRows rows(path, sample.layout); sample.rows.size() < sampledRows && rows.nextOfAnyWidth();) {
        Row& row = sample.rows.emplace_back(Row{rows.line()});
        for (const CsvField& field : rows.fields())
            row.cells.emplace_back(field.text);
        widths[row.cells.size()] += !rows.hasWrongQuotes();
    }
    for (const auto& [width, count] : widths) {
        if (const double share = static_cast<double>(count) / std::ssize(sample.rows); share >= sample.agreement) {
            sample.width = width;
            sample.agreement = share;
        }
    }
    return sample;
}

/// Commas come late, since they also stand in texts and numbers.
Sample bestSample(const std::string& path) {
    std::optional<Sample> best;
    for (const char delimiter : {'\t', ';', ',', '|'}) {
        Sample sample = sampleOf(path, delimiter, true);
        // Many programs write tabs between fields and leave the quotes in them as they are.
        if (delimiter == '\t' && sample.agreement < 1)
            if (Sample unquoted = sampleOf(path, delimiter, false); unquoted.agreement == 1)
                sample = std::move(unquoted);
        if (sample.width > 1 && sample.agreement >= 0.5 && (!best || sample.agreement > best->agreement))
            best = std::move(sample);
    }
    return best ? *best : sampleOf(path, ',', true);
}

bool isNumber(std::string_view text, bool hasDecimalComma) {
    return readsAs(DType::Float64, hasDecimalComma ? withDecimalPoint(text) : text);
}

/// It could not be the name of a column.
bool isData(std::string_view text) {
    return isNumber(text, false) || isNumber(text, true) || hasEnding(text, imageEndings);
}

/// "1,234" may be a thousand, so it decides nothing.
bool hasDecimalComma(const Sample& sample) {
    Index commas = 0, points = 0;
    for (const Row& row : sample.rows) {
        for (const std::string& cell : row.cells) {
            const std::size_t mark = cell.find_first_of(",.");
            if (mark != std::string::npos && (cell.size() - mark != 4 || cell.starts_with('0')) && isData(cell))
                (cell[mark] == ',' ? commas : points) += !hasEnding(cell, imageEndings);
        }
    }
    return commas > points;
}

/// The columns in which the later rows mostly hold numbers or the names of images.
std::vector<std::size_t> tellingColumns(const std::vector<Row>& rows) {
    std::vector<std::size_t> columns;
    for (std::size_t column = 0; column < rows[0].cells.size(); ++column) {
        Index balance = 0;
        for (const Row& row : std::span(rows).subspan(rows.size() / 2))
            balance += isData(row.cells[column]) ? 1 : isMissingNumber(row.cells[column]) ? 0 : -1;
        if (balance > 0)
            columns.push_back(column);
    }
    return columns;
}

/// A name, and then years that follow one another.
bool namesYears(const Row& row) {
    const std::size_t count = row.cells.size();
    for (int year = 1900; year < 2100 && count > 2 && !isData(row.cells[0]); ++year)
        if (row.cells[count - 2] == std::to_string(year) && row.cells[count - 1] == std::to_string(year + 1))
            return true;
    return false;
}

/// Finds where the table starts among the rows that are as wide as it is.
void findStart(const std::vector<Row>& rows, TableLayout& layout) {
    const Index usual = rows[rows.size() / 2].filled();
    const auto isTitle = [&](const Row& row) {
        return row.filled() < usual && row.filled() <= std::min<Index>(2, usual / 2);
    };
    const std::vector<std::size_t> telling = tellingColumns(rows);
    const auto isHeading = [&](const Row& row) {
        Index balance = 0;
        for (const std::size_t column : telling)
            balance += isData(row.cells[column]) ? -1 : !isMissingNumber(row.cells[column]);
        return balance > 0;
    };
    auto start = std::ranges::find_if_not(rows, isTitle);
    const auto body = std::find_if(start, rows.end(), [&](const Row& row) { return !isTitle(row) && !isHeading(row); });
    layout.hasHeader = body != start;
    // Of several headings, the one with the most different names is the header.
    if (layout.hasHeader)
        start = std::ranges::max_element(start, body, {}, &Row::distinct);
    // Numbers as names, or a table of nothing but texts, leave less to go by.
    const auto recurs = [&](std::size_t column) {
        return std::any_of(start + 1, rows.end(),
                           [&](const Row& row) { return row.cells[column] == start->cells[column]; });
    };
    const auto isName = [&](std::size_t column) {
        return !isData(start->cells[column]) && !isMissingNumber(start->cells[column]);
    };
    if (telling.empty()) {
        layout.hasHeader = true;
        for (std::size_t column = 0; column < start->cells.size(); ++column)
            layout.hasHeader &= start->cells[column].empty() || !recurs(column);
    } else if (!layout.hasHeader) {
        layout.hasHeader = (telling[0] == 0 && isName(0) && !recurs(0)) || namesYears(*start);
    }
    layout.skip = (layout.hasHeader ? *start : rows[0]).line - 1;
}

bool saysTotal(const CsvField& field) {
    constexpr std::string_view words[] = {"total", "totals", "total:", "grand total", "sum"};
    return std::ranges::count(words, lowered(field.text.substr(0, 12))) > 0;
}

void account(ColumnSurvey& column, std::string_view text, bool hasDecimalComma, Index line) {
    const auto widen = [&](DType dtype) { column.dtype = std::max(column.dtype, dtype); };
    if (readsAs(DType::Int64, text)) {
        ++column.numbers;
    } else if (isMissingNumber(text)) {
        widen(DType::Float32);
    } else if (text.find_first_not_of("+-0123456789") != std::string_view::npos && isNumber(text, hasDecimalComma)) {
        ++column.numbers;
        widen(DType::Float32);
    } else {
        widen(DType::String);
        column.images += hasEnding(text, imageEndings);
        if (column.texts++ == 0) {
            column.firstText = text;
            column.firstTextLine = line;
        }
    }
}

} // namespace

TableLayout guessTableLayout(const std::string& path) {
    Sample sample = bestSample(path);
    sample.layout.hasDecimalComma = hasDecimalComma(sample);
    // The header may lack a separator that ends every other row.
    std::erase_if(sample.rows, [&](const Row& row) {
        return row.cells.size() != sample.width &&
               (row.cells.size() + 1 != sample.width || row.filled() < 2 || row.line > 1);
    });
    for (Row& row : sample.rows)
        row.cells.resize(sample.width);
    findStart(sample.rows, sample.layout);
    return sample.layout;
}

TableSurvey surveyTable(const std::string& path, const TableLayout& layout, Index mostFields) {
    TableRows rows(path, layout);
    TableSurvey survey;
    for (const std::string& name : rows.names())
        survey.columns.push_back({name});
    std::vector<bool> isLarge(survey.columns.size());
    bool hasSaidTotal = false;
    Tensor number = Tensor::allocate(DType::Float64, {});
    for (; survey.rows * std::ssize(survey.columns) < mostFields; ++survey.rows) {
        try {
            if ((survey.isWhole = !rows.next()))
                break;
        } catch (const Error& error) {
            survey.flaw = survey.flaw.value_or(error);
            if (error.code != code::CsvBadField && error.code != code::CsvFieldCount)
                break;
            continue;
        }
        survey.totalsLine = std::ranges::any_of(rows.fields(), saysTotal) && !hasSaidTotal ? rows.line() : 0;
        hasSaidTotal |= survey.totalsLine > 0;
        for (std::size_t i = 0; i < survey.columns.size(); ++i) {
            const std::string_view text = rows.fields()[i].text;
            account(survey.columns[i], text, layout.hasDecimalComma, rows.line());
            if (survey.columns[i].dtype != DType::String &&
                parseNumber(layout.hasDecimalComma ? withDecimalPoint(text) : text, number, 0))
                isLarge[i] =
                    isLarge[i] || (std::isfinite(number.realAt()) && std::abs(number.realAt()) > exactInFloat32);
        }
    }
    for (std::size_t i = 0; i < survey.columns.size(); ++i) {
        ColumnSurvey& column = survey.columns[i];
        if (column.isEmpty())
            column.dtype = DType::String;
        else if (column.dtype == DType::Float32 && isLarge[i])
            column.dtype = DType::Float64;
    }
    return survey;
}

} // namespace shapescope
