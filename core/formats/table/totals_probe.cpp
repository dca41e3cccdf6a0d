#include "core/base/text.h"
#include "core/formats/archive.h"
#include "core/formats/encoding.h"
#include "core/formats/table/totals.h"

#include <charconv>
#include <cmath>

namespace shapescope {
namespace {

constexpr std::size_t probedBytes = 64 << 10;
constexpr std::size_t probedRows = 100;
/// Compressed or encoded data can only be read from its start.
constexpr Index largestStreamedFile = 16 << 20;

/// A row as the size of each number, or -1 for any other cell.
struct Magnitudes {
    std::vector<double> cells;
    bool saysTotal = false;

    Magnitudes(const CsvFields& fields, const NumberFormat& format) {
        std::string buffer;
        for (const CsvField& field : fields) {
            const std::string_view number = format.normalized(trimmed(field.text), buffer);
            double value = 0;
            const bool isNumber = Numeral::of(number).has_value();
            std::from_chars(number.data(), number.data() + number.size(), value);
            cells.push_back(isNumber ? std::abs(value) : -1);
            saysTotal |= !isNumber && totalsNameOf(trimmed(field.text)) != TotalsName::None;
        }
    }

    /// The sum of thousands of rows dwarfs any one of them.
    bool standsOutFrom(std::span<const Magnitudes> others) const {
        Index numbers = 0, larger = 0;
        for (std::size_t i = 0; i < cells.size(); ++i) {
            const auto isDwarfed = [&](const Magnitudes& row) {
                return i >= row.cells.size() || row.cells[i] * 4 < cells[i];
            };
            numbers += cells[i] >= 0;
            larger += cells[i] > 0 && std::ranges::all_of(others, isDwarfed);
        }
        return numbers > 0 && (saysTotal || larger * 3 >= numbers);
    }
};

/// Its first row may be cut in two.
CsvRows lastRows(const std::string& path, const TableDialect& dialect, bool isStreamed, std::size_t bytes) {
    const CsvDialect csv{.delimiter = dialect.delimiter, .usesQuotes = dialect.usesQuotes, .isLenient = true};
    const auto opened = [&] {
        return dialect.encoding.empty() ? StoredFile{path}.open() : decoded(StoredFile{path}.open(), dialect.encoding);
    };
    return {readerOf(isStreamed ? lastBytes(opened(), bytes) : lastBytes(path, bytes), path), csv};
}

} // namespace

TotalsName totalsNameOf(std::string_view cell) {
    constexpr std::string_view words = "total totals sum sums overall summe gesamt gesamtsumme gesamtergebnis "
                                       "insgesamt totaal totale totales totalt somme suma soma summa razem celkem "
                                       "toplam Итого итого Всего всего 合计 总计 合計 總計 総計 합계";
    if (cell.size() > 40)
        return TotalsName::None;
    const std::string lower = lowered(cell.substr(0, cell.find_last_not_of(":* ") + 1));
    if (isAmong(lower, words) || lower == "grand total")
        return TotalsName::Whole;
    const auto isWord = [&](std::string_view word) { return isAmong(word, words); };
    return lower == "all" || std::ranges::any_of(split(lower, ' '), isWord) ? TotalsName::Within : TotalsName::None;
}

bool mayHaveTotals(const std::string& path, const TableDialect& dialect) {
    std::vector<Magnitudes> head, tail;
    std::size_t bytes = 0;
    TableRows rows(path, dialect);
    for (; head.size() < probedRows; bytes += rows.text().size()) {
        if (!rows.nextOfAnyWidth())
            return true;
        head.emplace_back(rows.fields(), dialect.numbers);
    }
    const bool isStreamed = !dialect.encoding.empty() || compressionOf(path) == Compression::Gzip;
    if (head[0].saysTotal || fileSize(path) < Index{probedBytes})
        return true;
    if (isStreamed && fileSize(path) > largestStreamedFile)
        return false;
    for (CsvRows last = lastRows(path, dialect, isStreamed, std::max(bytes / 2, probedBytes / 8)); last.next();)
        if (!trimmed(last.text().view()).empty())
            tail.emplace_back(last.fields(), dialect.numbers);
    // Below the totals there may be footnotes, and a few rows such as averages.
    constexpr std::size_t mostSummaries = 5;
    std::erase_if(tail, [](const Magnitudes& row) { return std::ranges::max(row.cells) < 0; });
    const std::size_t body = tail.size() - std::min(tail.size(), mostSummaries);
    head.insert(head.end(), tail.begin(), tail.begin() + static_cast<std::ptrdiff_t>(body));
    return std::ranges::any_of(std::span(tail).subspan(body), [&](const auto& row) { return row.standsOutFrom(head); });
}

} // namespace shapescope
