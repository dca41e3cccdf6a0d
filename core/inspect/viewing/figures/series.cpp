#include "core/inspect/viewing/figures/making.h"

#include <algorithm>
#include <cmath>

// Windows of a series, and their targets.

namespace shapescope::viewing {
namespace {

constexpr Index mostLines = 16;
constexpr Index mostPoints = 1'024;

/// A tensor of rank 2 at most, as steps of several lines.
struct Steps {
    Tensor values;
    Index count = 0;
    Index lines = 1;
    bool isTimeLast = false;

    Steps(const Tensor& tensor, bool timeLast) : values(tensor), isTimeLast(timeLast) {
        lines = tensor.rank() == 2 ? std::max<Index>(1, tensor.dim(timeLast ? 0 : 1)) : 1;
        count = tensor.size() / lines;
    }
    double at(Index step, Index line) const {
        return values.realAt(isTimeLast ? line * count + step : step * lines + line);
    }
};

Steps targetStepsOf(const Tensor& target, const Steps& window) {
    const bool isOneStep = target.rank() == 1 && window.lines > 1 && target.size() == window.lines;
    return {isOneStep ? target.reshaped({1, target.size()}) : target, window.isTimeLast && !isOneStep};
}

using Examined = std::vector<std::pair<Steps, Steps>>;

/// The target is the line's values from that step on, as far as the window goes.
bool repeatsAt(const Examined& examples, Index line, Index step) {
    std::set<double> firsts;
    for (const auto& [window, target] : examples) {
        for (Index k = 0; k < target.count && step + k < window.count; ++k)
            if (target.at(k, 0) != window.at(step + k, line) && !std::isnan(target.at(k, 0)))
                return false;
        if (step < window.count && std::isfinite(target.at(0, 0)))
            firsts.insert(target.at(0, 0));
    }
    // Few different values could agree by chance.
    return firsts.size() >= 4;
}

/// The line whose end the target lies closest to, if it lies within that line's swing; otherwise -1.
int nearestLine(const Examined& examples) {
    int best = -1;
    double least = 1;
    for (int line = 0; line < std::min(examples[0].first.lines, mostColumns); ++line) {
        double low = INFINITY, high = -INFINITY, distance = 0;
        for (const auto& [window, target] : examples) {
            for (Index step = 0; step < window.count; ++step) {
                low = std::fmin(low, window.at(step, line));
                high = std::fmax(high, window.at(step, line));
            }
            const double gap = std::abs(target.at(0, 0) - window.at(window.count - 1, line));
            distance += std::isfinite(gap) ? gap / static_cast<double>(examples.size()) : 0;
        }
        if (distance < least * (high - low)) {
            least = distance / (high - low);
            best = line;
        }
    }
    return best;
}

TargetPlace targetPlaceOf(const Examined& examples, Index steps) {
    const auto& [window, target] = examples[0];
    TargetPlace place{.isForEachLine = target.lines > 1 && target.lines == window.lines};
    for (int line = 0; line < (place.isForEachLine ? 1 : std::min(window.lines, mostColumns)); ++line)
        for (Index step = 0; step < steps; ++step)
            if (repeatsAt(examples, line, step))
                return {place.isForEachLine ? -1 : line, place.isForEachLine, step,
                        target.count < steps && step + target.count <= steps};
    place.line = target.lines > 1 ? -1 : nearestLine(examples);
    return place;
}

/// Every few values of a line. One that is not finite is never left out.
std::vector<float> pointsOf(const Steps& steps, Index line, Index stride) {
    std::vector<float> points((steps.count + stride - 1) / stride);
    for (Index step = 0; step < steps.count; ++step)
        if (const auto value = static_cast<float>(steps.at(step, line)); step % stride == 0 || !std::isfinite(value))
            points[step / stride] = value;
    return points;
}

bool isAllFinite(const Tensor& tensor) {
    for (Index i = 0; isFloating(tensor.dtype()) && i < tensor.size(); ++i)
        if (!std::isfinite(tensor.realAt(i)))
            return false;
    return true;
}

} // namespace

void layOutSeries(ViewLayout& layout, const std::vector<Specimen>& specimens) {
    for (const int i : layout.shownAs(View::Spectrogram))
        layout.components[i].isTimeLast =
            specimens[i].hasFrequenciesFirst || (specimens[i].rank() == 3 && specimens[i].shape[0] == 1);
    const std::vector<int> series = layout.shownAs(View::Series), targets = layout.shownAs(View::Target);
    for (const int i : series) {
        const Shape& shape = specimens[i].shape;
        layout.components[i].isTimeLast = shape.rank() == 2 && !layout.type.holdsWindows && shape[0] < 16 &&
                                          shape[1] > std::max<Index>(32, 4 * shape[0]);
    }
    if (series.empty())
        return;
    const Specimen& first = specimens[series[0]];
    std::map<Index, Index> lengths;
    Examined examples;
    for (std::size_t i = 0; i < first.parts.size(); ++i) {
        const Steps window(first.parts[i], layout.components[series[0]].isTimeLast);
        ++lengths[window.count];
        const Steps target = targetStepsOf(targets.empty() ? Tensor() : specimens[targets[0]].parts[i], window);
        if (window.count > 0 && target.count > 0 && (examples.empty() || window.lines == examples[0].first.lines))
            examples.emplace_back(window, target);
    }
    // Series that differ in length anyway have no usual one.
    for (const auto& [length, count] : lengths)
        if (2 * count > std::ssize(first.parts) || layout.type.holdsWindows)
            layout.steps = length;
    if (!examples.empty())
        layout.target = targetPlaceOf(examples, examples[0].first.count);
}

void addWindow(Figure& figure, const ViewLayout& layout, const Tensor& series, bool isTimeLast, const Tensor& target) {
    const Steps steps(series, isTimeLast), ahead = targetStepsOf(target, steps);
    const TargetPlace& place = layout.target;
    const bool isFirst = !figure.first<figure::Window>();
    figure::Window window{.steps = steps.count,
                          .usualSteps = isFirst ? layout.steps : 0,
                          .lineCount = steps.lines,
                          .stride =
                              std::max<Index>(1, (std::max(steps.count, ahead.count) + mostPoints - 1) / mostPoints),
                          .targetStep = place.repeatedStep.value_or(steps.count)};
    // The target's line comes first, so that it is in sight however few there is room for.
    std::vector<Index> order;
    const bool hasOwnLine = ahead.count > 0 && place.line >= 0 && place.line < steps.lines;
    if (hasOwnLine)
        order.push_back(place.line);
    for (Index line = 0; line < steps.lines && std::ssize(order) < mostLines; ++line)
        if (!hasOwnLine || line != place.line)
            order.push_back(line);
    const bool isForEach = place.isForEachLine && ahead.lines == steps.lines;
    for (Index line = 0; ahead.count > 0 && !hasOwnLine && !isForEach && line < std::min<Index>(ahead.lines, 2); ++line)
        window.lines.push_back({.number = -1, .target = pointsOf(ahead, line, window.stride)});
    for (const Index line : order) {
        figure::Line& made = window.lines.emplace_back(figure::Line{line, pointsOf(steps, line, window.stride)});
        if (isForEach || (hasOwnLine && line == place.line))
            made.target = pointsOf(ahead, isForEach ? line : 0, window.stride);
    }
    if (place.isWithin && ahead.count > 0)
        figure.flaws.insert(figure::Flaw::TargetInWindow);
    if (steps.count < window.usualSteps)
        figure.flaws.insert(figure::Flaw::ShortWindow);
    if (!isAllFinite(series) || !isAllFinite(target))
        figure.flaws.insert(figure::Flaw::NotFinite);
    figure.panels.emplace_back(std::move(window));
}

} // namespace shapescope::viewing
