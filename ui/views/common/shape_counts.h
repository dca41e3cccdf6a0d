#pragma once

#include "core/tensor/shape.h"
#include "ui/charts/bar_chart.h"

#include <functional>
#include <map>

namespace shapescope::ui {

using ShapeCounts = std::vector<std::pair<Shape, Index>>;

ShapeCounts commonestFirst(const std::map<Shape, Index>& shapes);
/// A bar for each of the first few shapes, and one for all the others. `noteFor` puts a count into words.
std::vector<BarChart::Bar> shapeBars(const ShapeCounts& counts, const std::function<QString(Index)>& noteFor);

} // namespace shapescope::ui
