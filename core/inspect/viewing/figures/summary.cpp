#include "core/base/text.h"
#include "core/inspect/viewing/figures/making.h"

#include <algorithm>
#include <cmath>

namespace shapescope {
namespace viewing {
namespace {

using Bars = ViewSummary::Histogram;

constexpr std::size_t mostColumnBars = 12;
constexpr std::size_t mostLengthBars = 24;

bool isMissing(const figure::Cell& cell) {
    return cell.text ? cell.text->empty() : !std::isfinite(cell.number);
}

/// 1, 2 or 5 times a power of ten, and at least that much.
double roundStep(double least) {
    const double power = std::pow(10, std::floor(std::log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

std::string boundText(double number) {
    return fmt::format("{:.6g}", number == 0 ? 0 : number);
}

/// One bar for each number where they are few, or else for each of some equal ranges.
void addNumberBars(Bars& histogram, const std::vector<double>& numbers, std::size_t most, bool keepsGaps) {
    std::set<double> levels;
    bool isWhole = true;
    for (const double number : numbers) {
        isWhole = isWhole && number == std::floor(number);
        if (levels.size() <= most)
            levels.insert(number);
    }
    const auto [least, greatest] = std::ranges::minmax(numbers);
    histogram.extent = least == greatest ? "always " + boundText(least)
                       : isWhole         ? boundText(least) + " to " + boundText(greatest)
                                         : fmt::format("{:.3g} to {:.3g}", least, greatest);
    if (levels.size() <= most && !keepsGaps) {
        for (const double level : levels)
            histogram.bars.push_back({Bars::Holds::Numbers, boundText(level), level, std::nextafter(level, INFINITY)});
        return;
    }
    const auto bars = static_cast<double>(most);
    const double step = roundStep(std::max(isWhole ? 1 : 1e-300, greatest / bars - least / bars));
    const double first = std::floor(least / step);
    for (std::size_t i = 0; i <= most && (i == 0 || histogram.bars.back().high <= greatest); ++i) {
        const double low = (first + static_cast<double>(i)) * step, high = (first + static_cast<double>(i + 1)) * step;
        histogram.bars.push_back(
            {Bars::Holds::Numbers,
             boundText(low) + (isWhole && step == 1 ? "" : " to " + boundText(isWhole ? high - 1 : high)), low, high});
    }
    // Rounding must not leave the extremes out.
    histogram.bars.front().low = std::min(histogram.bars.front().low, least);
    histogram.bars.back().high = std::max(histogram.bars.back().high, std::nextafter(greatest, INFINITY));
}

void addTextBars(Bars& histogram, const std::unordered_map<std::string_view, Index>& counts) {
    std::vector<std::pair<Index, std::string_view>> ranked;
    for (const auto& [text, count] : counts)
        ranked.emplace_back(-count, text);
    const std::size_t shown = std::min(ranked.size(), mostColumnBars);
    std::ranges::partial_sort(ranked, ranked.begin() + static_cast<Index>(shown));
    for (const auto& entry : std::span(ranked).first(shown))
        histogram.bars.push_back({Bars::Holds::Text, std::string(entry.second)});
    if (shown < ranked.size())
        histogram.bars.push_back(
            {Bars::Holds::OtherTexts, counted(static_cast<Index>(ranked.size() - shown), "other")});
    histogram.extent = counted(std::ssize(ranked), "value");
}

Bars histogramOf(const std::vector<const figure::Cell*>& cells, std::size_t most, bool keepsGaps = false) {
    std::vector<double> numbers;
    std::unordered_map<std::string_view, Index> texts;
    bool hasMissing = false;
    for (const figure::Cell* cell : cells) {
        if (isMissing(*cell))
            hasMissing = true;
        else if (cell->text)
            ++texts[*cell->text];
        else
            numbers.push_back(cell->number);
    }
    Bars histogram;
    if (!numbers.empty())
        addNumberBars(histogram, numbers, most, keepsGaps);
    if (!texts.empty())
        addTextBars(histogram, texts);
    if (hasMissing)
        histogram.bars.push_back({Bars::Holds::Missing, texts.empty() ? "NaN, infinite or missing" : "empty"});
    for (const figure::Cell* cell : cells)
        if (const int bar = histogram.barOf(*cell); bar >= 0)
            ++histogram.bars[bar].count;
    return histogram;
}

void addPictureCounts(ViewSummary& summary, const figure::Picture& picture) {
    for (const figure::ClassArea& area : picture.areas)
        summary.classPixels[area.number] += area.pixels;
    summary.strayPixels += picture.strayPixels;
    summary.boxCount += std::ssize(picture.boxes);
}

void addPassageCounts(ViewSummary& summary, const figure::Passage& passage) {
    summary.tokenCount += passage.length - passage.cutCount.value_or(0);
    summary.unknownCount += passage.unknownCount;
    summary.paddingCount += passage.paddingBefore + passage.paddingAfter;
    summary.measuredCount += passage.cutCount.has_value();
    summary.unpaddedCount += passage.paddingBefore + passage.paddingAfter == 0;
}

} // namespace

ViewSummary summaryOf(const Preview& preview) {
    ViewSummary summary;
    std::vector<figure::Cell> lengths;
    std::vector<const figure::Row*> rows;
    for (const Thumbnail& thumbnail : preview.thumbnails) {
        if (!thumbnail.figure)
            continue;
        for (const figure::Flaw flaw : thumbnail.figure->flaws)
            ++summary.flawCounts[flaw];
        if (const auto* picture = thumbnail.figure->first<figure::Picture>())
            addPictureCounts(summary, *picture);
        if (const auto* passage = thumbnail.figure->first<figure::Passage>()) {
            addPassageCounts(summary, *passage);
            lengths.push_back({static_cast<double>(passage->length)});
        }
        if (const auto* row = thumbnail.figure->first<figure::Row>())
            rows.push_back(row);
    }
    std::vector<const figure::Cell*> cells;
    for (const figure::Cell& length : lengths)
        cells.push_back(&length);
    summary.lengths = histogramOf(cells, mostLengthBars, true);
    for (std::size_t column = 0; column < preview.layout->columns.size(); ++column) {
        cells.clear();
        for (const figure::Row* row : rows)
            cells.push_back(&row->cells[column]);
        summary.columns.push_back(histogramOf(cells, mostColumnBars));
    }
    return summary;
}

} // namespace viewing

int ViewSummary::Histogram::barOf(const figure::Cell& cell) const {
    const bool isMissing = viewing::isMissing(cell);
    const auto found = std::ranges::find_if(bars, [&](const Bar& bar) {
        if (isMissing)
            return bar.holds == Holds::Missing;
        if (cell.text)
            return bar.holds == Holds::OtherTexts || (bar.holds == Holds::Text && bar.name == *cell.text);
        return bar.holds == Holds::Numbers && cell.number >= bar.low && cell.number < bar.high;
    });
    return found == bars.end() ? -1 : static_cast<int>(found - bars.begin());
}

} // namespace shapescope
