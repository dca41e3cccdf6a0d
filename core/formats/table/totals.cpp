#include "core/formats/table/totals.h"

#include "core/base/text.h"
#include "core/formats/file_memo.h"

#include <charconv>
#include <cmath>
#include <deque>
#include <set>

namespace shapescope {
namespace {

/// So many of the last rows may be totals, averages and footnotes.
constexpr std::size_t mostFooterRows = 24;

struct SummedCell {
    /// Empty for a number.
    std::string text;
    std::optional<Numeral> numeral;
    double value = 0;
};

struct SummedRow {
    TableExcerpt source;
    std::vector<SummedCell> cells;

    SummedRow(const TableRows& rows, const NumberFormat& format)
        : source{rows.line(), std::string(rows.text().view())}, cells(rows.names().size()) {
        std::string buffer;
        for (std::size_t i = 0; i < std::min(cells.size(), rows.fields().size()); ++i) {
            const std::string_view text = rows.fields()[i].text, number = format.normalized(text, buffer);
            if ((cells[i].numeral = Numeral::of(number)))
                std::from_chars(number.data() + number.starts_with('+'), number.data() + number.size(), cells[i].value);
            else if (!isMissingNumber(text))
                cells[i].text = text;
        }
    }

    TotalsName name() const {
        TotalsName name = TotalsName::None;
        for (const SummedCell& cell : cells)
            name = std::max(name, totalsNameOf(cell.text));
        return name;
    }
    /// Such as a row of averages.
    bool isSummary() const {
        return std::ranges::any_of(cells, [](const SummedCell& cell) {
            return isAmong(lowered(cell.text), "average avg mean median min max minimum maximum count");
        });
    }
    /// Such as a footnote.
    bool hasNoNumbers() const {
        return std::ranges::none_of(cells, [](const SummedCell& cell) { return cell.numeral.has_value(); });
    }
};

struct ColumnSum {
    long double sum = 0;
    Index numbers = 0, nonZero = 0, texts = 0;
    /// The power of ten of the finest digit.
    int lowestPlace = 400;
    /// Some of its texts.
    std::set<std::string> seen;
};

enum class Verdict { Data, MaybeTotals, Totals };

class Sums {
public:
    explicit Sums(std::size_t width) : m_columns(width) {}

    void add(const SummedRow& row) {
        ++m_rows;
        for (std::size_t i = 0; i < m_columns.size(); ++i) {
            const SummedCell& cell = row.cells[i];
            ColumnSum& column = m_columns[i];
            column.sum += cell.value;
            column.numbers += cell.numeral.has_value();
            column.texts += !cell.text.empty();
            column.nonZero += cell.value != 0;
            if (cell.value != 0)
                column.lowestPlace = std::min(column.lowestPlace, cell.numeral->lowestPlace);
            if (!cell.text.empty() && column.seen.size() < 100)
                column.seen.insert(cell.text);
        }
    }

    /// Weighs, in bits, how unlikely it is that the row matches the sums by chance: 1, 2 and 3 often follow one
    /// another, and a row that calls itself a total needs less. The rows hold each number `copies` times.
    Verdict judge(const SummedRow& row, int copies = 1) const {
        const TotalsName name = row.name();
        double bits = 0;
        Index matches = 0, mismatches = 0, mostAddends = 0;
        bool isLabelled = false, breaksPattern = false;
        for (std::size_t i = 0; i < m_columns.size(); ++i) {
            const SummedCell& cell = row.cells[i];
            const ColumnSum& column = m_columns[i];
            if (!cell.numeral) {
                isLabelled |= !cell.text.empty() && !column.seen.contains(cell.text);
                breaksPattern |= cell.text.empty() ? column.texts == m_rows || (i == 0 && column.numbers == m_rows)
                                                   : column.numbers == m_rows;
            } else if (column.nonZero > 0 && addsUp(column, cell.value * copies, name != TotalsName::None)) {
                ++matches;
                mostAddends = std::max(mostAddends, column.nonZero);
                if (column.nonZero > 1)
                    bits += std::log2(std::max(1.0, std::abs(cell.value) / std::pow(10.0, column.lowestPlace))) +
                            2.0 * static_cast<double>(std::min<Index>(column.nonZero - 2, 3));
            } else {
                mismatches += column.nonZero > 0 || cell.value != 0;
            }
        }
        const bool isNew = isLabelled || breaksPattern;
        if (name == TotalsName::Whole && isNew && matches + mismatches > 0)
            return matches > 0 ? Verdict::Totals : Verdict::MaybeTotals;
        const auto beyond = [&](double needed, double forEachMismatch) {
            return bits - needed - forEachMismatch * static_cast<double>(mismatches);
        };
        const bool isShort = mostAddends < 3;
        const double surplus = name != TotalsName::None && isNew ? beyond(1.5, 3)
                               : breaksPattern                   ? beyond(4.5, 3)
                               : isLabelled                      ? beyond(isShort ? 12 : 4.5, 6)
                                                                 : beyond(isShort ? 16 : 10, 6);
        if (surplus >= 0)
            return Verdict::Totals;
        const bool isPlausible = isShort ? isLabelled && beyond(7, 6) >= 0 : surplus > -3 || mismatches == 0;
        return isPlausible ? Verdict::MaybeTotals : Verdict::Data;
    }

private:
    /// A spreadsheet adds the numbers up before it rounds them for show.
    static bool addsUp(const ColumnSum& column, double total, bool mayBeRounded) {
        const double size = std::abs(total);
        const double rounding = std::pow(10.0, column.lowestPlace) * std::sqrt(static_cast<double>(column.nonZero));
        return std::abs(column.sum - total) <= size * 1e-12 + (mayBeRounded ? std::min(rounding, size / 100) : 0);
    }

    std::vector<ColumnSum> m_columns;
    Index m_rows = 0;
};

/// `rows` end the table, and `sums` are of all above them. Averages may precede the totals, and footnotes follow too.
std::optional<TotalsRow> totalsAtStartOf(std::span<const SummedRow> rows, const Sums& sums) {
    const auto row = std::ranges::find_if_not(rows, &SummedRow::isSummary);
    const auto isNoData = [](const SummedRow& other) { return other.isSummary() || other.hasNoNumbers(); };
    if (row == rows.end())
        return std::nullopt;
    const Verdict verdict = sums.judge(*row);
    if (!std::all_of(row + 1, rows.end(), isNoData))
        return row->name() == TotalsName::Whole && verdict == Verdict::Totals
                   ? std::optional(TotalsRow{.row = row->source, .skipFooter = std::ssize(rows)})
                   : std::nullopt;
    const bool isDoubled =
        verdict != Verdict::Totals && row->name() == TotalsName::Whole && sums.judge(*row, 2) == Verdict::Totals;
    if (verdict == Verdict::Data)
        return std::nullopt;
    return TotalsRow{.row = row->source,
                     .skipFooter = std::ssize(rows),
                     .isCertain = verdict == Verdict::Totals || isDoubled,
                     .followsSubtotals = isDoubled};
}

std::optional<TotalsRow> searchWholeTable(const std::string& path, const TableDialect& dialect) {
    TableRows rows(path, dialect);
    if (!rows.nextOfAnyWidth())
        return std::nullopt;
    const SummedRow first(rows, dialect.numbers);
    Sums all(first.cells.size()), belowFirst = all;
    all.add(first);
    std::deque<SummedRow> window;
    while (rows.nextOfAnyWidth()) {
        belowFirst.add(window.emplace_back(rows, dialect.numbers));
        if (window.size() > mostFooterRows) {
            all.add(window.front());
            window.pop_front();
        }
    }
    const std::vector<SummedRow> last(window.begin(), window.end());
    std::optional<TotalsRow> found;
    for (std::size_t i = 0; i < last.size() && !(found && found->isCertain); all.add(last[i++]))
        if (std::optional<TotalsRow> next = totalsAtStartOf(std::span(last).subspan(i), all))
            found = !found || next->isCertain ? next : found;
    if (found)
        return found;
    // Tables are often sorted with the largest first, so the sums alone say less here.
    if (first.name() != TotalsName::None && last.size() > 1 && belowFirst.judge(first) == Verdict::Totals)
        return TotalsRow{.row = first.source, .skipAfterHeader = 1, .isCertain = true};
    return std::nullopt;
}

} // namespace

std::optional<TotalsRow> findTotalsRow(const std::string& path, const TableDialect& dialect) try {
    static FileMemo<std::optional<TotalsRow>, TableDialect> memo;
    return memo.get(
        path, [&] { return mayHaveTotals(path, dialect) ? searchWholeTable(path, dialect) : std::nullopt; }, dialect);
} catch (const Error&) {
    return std::nullopt;
}

} // namespace shapescope
