#include "ui/charts/bar_chart.h"
#include "ui/look/metrics.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/audit/audit_parts.h"
#include "ui/views/common/view_text.h"

#include <algorithm>

namespace shapescope::ui {
namespace {

constexpr std::size_t auditColumnsShown = 48;
constexpr std::size_t auditBarsShown = 12;

QWidget* columnFigures(const QString& name, const ColumnStatistics& figures) {
    const int width = px(200);
    QFrame* box = frame("box");
    QVBoxLayout* layout = column(box, 8, 2);
    const Index odd = figures.nanCount + figures.infinityCount;
    QLabel* text = richLabel(
        "<b>" + plainHtml(elided(name, textFont(13, QFont::Bold), width)) + "</b><br>" + mutedHtml("mean ") +
        qs(figureText(figures.mean)) + mutedHtml(", std ") + qs(figureText(figures.deviation)) + "<br>" +
        mutedHtml("from ") + qs(figureText(figures.least)) + mutedHtml(" to ") + qs(figureText(figures.most)) +
        (odd > 0
             ? "<br>" + colouredHtml(number(figures.nanCount) + " NaN, " + number(figures.infinityCount) + " infinite",
                                     colours().warning)
             : ""));
    text->setWordWrap(false);
    text->setToolTip(plainHtml(name));
    layout->addWidget(text);
    std::vector<BarChart::Bar> bars;
    for (const Index count : figures.bins) {
        const double start = figures.binStart + static_cast<double>(bars.size()) * figures.binWidth;
        // The axis has only the first word of each name, and the text above gives the range.
        bars.push_back({" from " + qs(figureText(start)), static_cast<double>(count), amount(count, "value"),
                        BarChart::Tone::Strong});
    }
    auto* chart = new BarChart(Qt::Vertical);
    chart->setAccessibleName("Histogram of " + name);
    chart->setFixedSize(width, px(56));
    chart->setBars(std::move(bars));
    layout->addWidget(chart);
    return box;
}

QWidget* sharesChart(const QString& title, const Shares& shares, Index total, bool showsAll) {
    const bool isUpright = showsAll && shares.size() > auditBarsShown && shares.size() <= 1000;
    std::vector<BarChart::Bar> bars;
    for (const auto& [name, count] :
         std::span(shares).first(isUpright ? shares.size() : std::min(shares.size(), auditBarsShown)))
        bars.push_back({(isUpright ? " " : "") + elided(qs(name).simplified(), textFont(12), px(160)),
                        static_cast<double>(count),
                        number(count) + " · " + QString::number(100.0 * double(count) / double(total), 'f', 1) + "%",
                        BarChart::Tone::Strong});
    auto* chart = new BarChart(isUpright ? Qt::Vertical : Qt::Horizontal);
    chart->setAccessibleName(title);
    if (isUpright)
        chart->setFixedHeight(px(100));
    chart->setBars(std::move(bars));
    return chart;
}

} // namespace

QWidget* comparisonPart(const Audit& audit, const SplitComparison& comparison) {
    std::vector<QStringList> rows;
    for (const SplitComparison::Row& row : comparison.rows) {
        QStringList cells{plainHtml(qs(row.aspect)), plainHtml(qs(row.training)), plainHtml(qs(row.heldOut)),
                          row.differs ? "<b>differs</b>" : ""};
        for (QString& cell : cells)
            cell = row.differs ? colouredHtml(cell, colours().warning) : cell;
        rows.push_back(cells);
    }
    return richLabel(tableHtml({"", plainHtml(qs(audit.splits[comparison.training].name)),
                                plainHtml(qs(audit.splits[comparison.heldOut].name)), ""},
                               rows));
}

QWidget* statisticsPart(const AuditedSplit& split) {
    auto* part = new QWidget;
    QVBoxLayout* layout = column(part, 0, 8);
    QLayout* columns = wrappingRow(8);
    layout->addLayout(columns);
    Index hidden = 0;
    for (const ComponentStatistics& component : split.components)
        for (std::size_t i = 0; i < component.columns.size() && !(component.isLabel && !split.classes.empty()); ++i)
            if (std::cmp_less(columns->count(), auditColumnsShown))
                columns->addWidget(columnFigures(qs(component.columnName(i)), component.columns[i]));
            else
                ++hidden;
    if (hidden > 0)
        layout->addWidget(
            label("And " + amount(hidden, "more column") + ". shapescope audit --json gives all.", "muted"));
    for (const auto& [title, shares] : split.shares()) {
        const bool areClasses = shares == &split.classes;
        const bool isCut = shares->size() > (areClasses ? 1000 : auditBarsShown);
        layout->addWidget(
            label(qs(title) + (shares->size() <= auditBarsShown ? ""
                               : isCut ? ": " + number(auditBarsShown) + " of " + number(std::ssize(*shares))
                                       : ": " + number(std::ssize(*shares))),
                  "muted"));
        layout->addWidget(sharesChart(qs(title), *shares, split.count, areClasses));
    }
    if (layout->count() == 1 && columns->count() == 0)
        layout->addWidget(label("These elements hold no numbers and no classes.", "muted"));
    return part;
}

} // namespace shapescope::ui
