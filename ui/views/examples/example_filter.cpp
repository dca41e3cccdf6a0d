#include "ui/views/examples/example_filter.h"

#include <algorithm>

namespace shapescope::ui {
namespace {

/// Past the last if there is none of that name.
std::size_t columnNamed(const std::string& name, const ViewLayout& layout) {
    return std::ranges::find(layout.columns, name, &ViewLayout::TableColumn::name) - layout.columns.begin();
}

} // namespace

void ExampleFilter::toggleBar(const std::string& column, const std::string& bar) {
    if (hasBar(column, bar))
        bars.erase(column);
    else
        bars[column] = bar;
}

bool ExampleFilter::hasBar(const std::string& column, const std::string& bar) const {
    const auto found = bars.find(column);
    return found != bars.end() && found->second == bar;
}

void ExampleFilter::fitTo(const Preview& preview) {
    const ViewSummary& summary = *preview.summary;
    if (flaw && !summary.flawCounts.contains(*flaw))
        flaw.reset();
    if (maskClass && !summary.classPixels.contains(*maskClass))
        maskClass.reset();
    std::erase_if(bars, [&](const auto& entry) {
        const std::size_t column = columnNamed(entry.first, *preview.layout);
        const auto* histogram = entry.first.empty()               ? &summary.lengths
                                : column < summary.columns.size() ? &summary.columns[column]
                                                                  : nullptr;
        return !histogram || std::ranges::count(histogram->bars, entry.second, &ViewSummary::Histogram::Bar::name) == 0;
    });
}

bool ExampleFilter::admits(const Thumbnail& thumbnail, const Preview& preview) const {
    const Figure* figure = thumbnail.figure.get();
    if (isEmpty() || !figure)
        return isEmpty();
    const auto* picture = figure->first<figure::Picture>();
    if ((flaw && !figure->flaws.contains(*flaw)) ||
        (maskClass && (!picture || std::ranges::count(picture->areas, *maskClass, &figure::ClassArea::number) == 0)))
        return false;
    return std::ranges::all_of(bars, [&](const auto& entry) {
        const auto isIn = [&](const ViewSummary::Histogram& histogram, const figure::Cell& cell) {
            const int bar = histogram.barOf(cell);
            return bar >= 0 && histogram.bars[bar].name == entry.second;
        };
        if (const auto* passage = figure->first<figure::Passage>(); entry.first.empty())
            return passage && isIn(preview.summary->lengths, {static_cast<double>(passage->length)});
        const std::size_t column = columnNamed(entry.first, *preview.layout);
        return isIn(preview.summary->columns[column], figure->first<figure::Row>()->cells[column]);
    });
}

} // namespace shapescope::ui
