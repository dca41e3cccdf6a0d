#include "ui/views/common/shape_counts.h"

#include "ui/look/text.h"

#include <algorithm>

namespace shapescope::ui {

ShapeCounts commonestFirst(const std::map<Shape, Index>& shapes) {
    ShapeCounts counts(shapes.begin(), shapes.end());
    std::ranges::stable_sort(counts, std::greater(), &ShapeCounts::value_type::second);
    return counts;
}

std::vector<BarChart::Bar> shapeBars(const ShapeCounts& counts, const std::function<QString(Index)>& noteFor) {
    constexpr std::size_t mostBars = 7;
    const std::size_t named = counts.size() <= mostBars ? counts.size() : mostBars - 1;
    std::vector<BarChart::Bar> bars;
    Index others = 0;
    for (const auto& [shape, count] : counts) {
        if (bars.size() < named)
            bars.push_back({qs(shape.text()), static_cast<double>(count), noteFor(count), BarChart::Tone::Strong});
        else
            others += count;
    }
    if (others > 0)
        bars.push_back({amount(static_cast<Index>(counts.size() - named), "other shape"), static_cast<double>(others),
                        noteFor(others)});
    return bars;
}

} // namespace shapescope::ui
