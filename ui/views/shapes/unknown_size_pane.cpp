#include "ui/views/shapes/unknown_size_pane.h"

#include "ui/charts/bar_chart.h"
#include "ui/look/text.h"
#include "ui/views/common/page.h"
#include "ui/views/common/shape_counts.h"
#include "ui/views/common/view_text.h"

#include <algorithm>

namespace shapescope::ui {
namespace {

/// An unknown rank counts as an unknown axis 0.
std::vector<std::pair<AxisPlace, UnknownOriginPtr>> unknownsAt(const Inspection& inspection, int stage) {
    std::vector<std::pair<AxisPlace, UnknownOriginPtr>> unknowns;
    const DatasetSpec* type = inspection.typeOf(stage);
    for (int component = 0; type && component < std::ssize(type->element.components); ++component) {
        const ShapeSpec& shape = type->element.components[component].shape;
        if (!shape.hasRank)
            unknowns.push_back({{stage, component, 0}, shape.rankOrigin});
        for (int axis = 0; axis < shape.rank(); ++axis)
            if (!shape.axes[axis].known())
                unknowns.push_back({{stage, component, axis}, shape.axes[axis].origin});
    }
    return unknowns;
}

/// A component that has no name goes by its position.
QString componentHtml(const QString& name) {
    return (name.front().isDigit() ? "component " : "") + codeHtml(name);
}

QString makerHtml(const Inspection& inspection, const UnknownOrigin& origin, int stage) {
    constexpr std::size_t longestQuote = 32;
    QString html;
    if (origin.stage > 0 || origin.call) {
        html = origin.stage == stage ? "Made by this stage"
               : origin.stage > 0    ? "Made by " + stageLinkHtml(origin.stage, stageName(inspection, origin.stage))
                                     : "Made on line " + QString::number(origin.call.line());
        if (const std::string_view call = origin.call.text(); !origin.function.empty())
            html += ", in " + codeHtml(qs(call.size() <= longestQuote ? call : origin.function));
        html += ". ";
    }
    if (QString reason = qs(origin.reason); !reason.isEmpty()) {
        // A sentence that starts with a name from the code keeps its spelling.
        if (!reason.section(' ', 0, 0).contains('_') && !reason.section(' ', 0, 0).contains('.'))
            reason[0] = reason[0].toUpper();
        html += proseHtml(reason + ". ");
    }
    if (origin.most && *origin.most != origin.least)
        html += QString("It lies between %1 and %2.").arg(number(origin.least), number(*origin.most));
    return html;
}

QString twinsHtml(const Inspection& inspection, const AxisPlace& place, const UnknownOriginPtr& origin) {
    const QStringList names = componentNames(inspection.typeOf(place.stage)->element);
    QStringList here;
    QStringList elsewhere;
    for (const StageReport& stage : inspection.report().stages) {
        bool isListed = false;
        for (const auto& [other, itsOrigin] : unknownsAt(inspection, stage.number)) {
            if (itsOrigin != origin)
                continue;
            if (other.stage != place.stage && !std::exchange(isListed, true))
                elsewhere << stageLinkHtml(other.stage, QString::number(other.stage));
            else if (other.stage == place.stage && (other.component != place.component || other.axis != place.axis))
                here << QString("axis %1 of ").arg(other.axis) + componentHtml(names[other.component]);
        }
    }
    constexpr int mostNamed = 3;
    if (here.size() > mostNamed)
        here = here.first(mostNamed - 1) << amount(here.size() - mostNamed + 1, "more axis", "more axes");
    QString html = here.isEmpty() ? "" : "The same size as " + here.join(", ") + ". ";
    if (!elsewhere.isEmpty())
        html +=
            (elsewhere.size() == 1 ? "It also leaves stage " : "It also leaves stages ") + elsewhere.join(", ") + ".";
    return html;
}

/// Largest first. Many different sizes are pooled into ranges.
std::vector<BarChart::Bar> sizeBars(const ComponentObservation& seen, int axis, const DatasetSpec& type,
                                    bool hasEnded) {
    std::map<Index, Index> sizes;
    for (const auto& [shape, count] : seen.shapes)
        if (axis < shape.rank())
            sizes[shape[axis]] += count;
    if (sizes.empty())
        return {};
    constexpr Index mostBars = 8;
    const Index least = sizes.begin()->first;
    const Index width = std::ssize(sizes) <= mostBars ? 1 : (sizes.rbegin()->first - least) / mostBars + 1;
    std::map<Index, Index, std::greater<>> pooled;
    for (const auto& [size, count] : sizes)
        pooled[size - (size - least) % width] += count;
    std::vector<BarChart::Bar> bars;
    for (const auto& [size, count] : pooled) {
        const bool isLast =
            hasEnded && count == 1 && sizes.size() == 2 && axis < seen.lastShape.rank() && seen.lastShape[axis] == size;
        bars.push_back({number(size) + (width > 1 ? "–" + number(size + width - 1) : ""), static_cast<double>(count),
                        elementCount(count, &type) + (isLast ? " (the last)" : ""),
                        isLast ? BarChart::Tone::Warning : BarChart::Tone::Strong});
    }
    return bars;
}

} // namespace

UnknownSizePane::UnknownSizePane(Inspection& inspection) : m_inspection(inspection), m_layout(column(this, 0, 6)) {
    setAccessibleName("Why a size is unknown");
    invalidateOnChange(*this, inspection);
}

void UnknownSizePane::refresh() {
    clear(m_layout);
    Document& document = m_inspection.document();
    const auto unknowns = unknownsAt(m_inspection, document.selected());
    if (unknowns.empty())
        return;
    const auto marked = std::ranges::find_if(unknowns, [&](const auto& unknown) {
        const std::optional<AxisPlace>& mark = document.markedAxis();
        return mark && mark->component == unknown.first.component && mark->axis == unknown.first.axis;
    });
    const auto& [place, origin] = marked == unknowns.end() ? unknowns.front() : *marked;
    const DatasetSpec& type = *m_inspection.typeOf(place.stage);
    const bool hasRank = type.element.components[place.component].shape.hasRank;
    const auto add = [this](QWidget* widget) {
        m_layout->addWidget(widget);
        widget->show();
    };

    add(richLabel("<b>Why</b> " + unknownHtml() + "&nbsp; " +
                  mutedHtml((hasRank ? QString("axis %1 of ").arg(place.axis) : "the rank of ") +
                            componentHtml(componentNames(type.element)[place.component]))));
    add(linkedLabel(document, origin ? makerHtml(m_inspection, *origin, place.stage)
                                     : "TensorFlow does not know it before running."));
    if (const QString twins = origin && hasRank ? twinsHtml(m_inspection, place, origin) : ""; !twins.isEmpty())
        add(linkedLabel(document, twins));

    const Observed seen = m_inspection.seen(place.stage);
    if (!seen || place.component >= std::ssize(seen->components))
        return;
    const ComponentObservation& component = seen->components[place.component];
    m_layout->addSpacing(6);
    add(richLabel((hasRank ? "<b>Sizes seen</b>&nbsp; " : "<b>Shapes seen</b>&nbsp; ") +
                  badgeHtml(completenessOf(m_inspection, seen))));
    auto* chart = new BarChart(Qt::Horizontal);
    chart->setAccessibleName("Sizes seen");
    chart->setBars(
        hasRank ? sizeBars(component, place.axis, type, seen.isComplete)
                : shapeBars(commonestFirst(component.shapes), [&](Index count) { return elementCount(count, &type); }));
    add(chart);
}

} // namespace shapescope::ui
