#include "ui/views/examples/charts_strip.h"

#include "ui/charts/bar_chart.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"
#include "ui/views/figures/figure_text.h"

#include <algorithm>

namespace shapescope::ui {

ChartsStrip::ChartsStrip(BarChart* labels, ExampleFilter& filter, std::function<void()> changed) : m_filter(filter) {
    setLayout(row({}, 16));
    layout()->setContentsMargins({});
    m_labels = addPart(labels);
    m_lengths = addPart(new BarChart(Qt::Vertical));
    m_lengths.chart->setAccessibleName("Lengths of the texts");
    connect(m_lengths.chart, &BarChart::barClicked, this, [this, changed = std::move(changed)](int bar) {
        m_filter.toggleBar({}, m_lengths.chart->bars()[bar].name.toStdString());
        changed();
    });
}

ChartsStrip::Part ChartsStrip::addPart(BarChart* chart) {
    const Part part{new QWidget, label({}, "muted"), chart};
    QVBoxLayout* stack = column(part.whole, 0, 2);
    stack->addWidget(part.caption, 1, Qt::AlignTop);
    stack->addWidget(chart);
    part.whole->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    layout()->addWidget(part.whole);
    return part;
}

void ChartsStrip::describe(const Preview& preview, int chartHeight) {
    const ViewLayout::Kind kind = preview.layout->kind;
    // Each column of a table has a chart of its own.
    const bool hasLabels = !preview.labelCounts.empty() && kind != ViewLayout::Kind::Table;
    const ViewSummary::Histogram& lengths = preview.summary->lengths;
    const bool hasLengths = kind == ViewLayout::Kind::Text && !lengths.bars.empty();
    m_labels.whole->setVisible(hasLabels);
    m_lengths.whole->setVisible(hasLengths);
    setVisible(chartHeight > 0 && (hasLabels || hasLengths));
    for (const Part& part : {m_labels, m_lengths}) {
        part.caption->setFont(textFont(11));
        part.chart->setFixedHeight(std::max(chartHeight, 1));
    }
    const bool isAlone = hasLabels != hasLengths;
    if (hasLabels) {
        const auto [least, most] =
            std::ranges::minmax_element(preview.labelCounts, {}, &std::pair<const Index, Index>::second);
        QString noun = nounOf(kind);
        noun[0] = noun[0].toUpper();
        m_labels.caption->setText(noun + "s per label: " + number(least->second) +
                                  (least->second == most->second ? " each" : " to " + number(most->second)) +
                                  (isAlone ? ". Click a bar to show that label only." : ""));
    }
    if (!hasLengths)
        return;
    std::vector<BarChart::Bar> bars;
    for (const ViewSummary::Histogram::Bar& bar : lengths.bars)
        bars.push_back({qs(bar.name), static_cast<double>(bar.count), amount(bar.count, "text"),
                        m_filter.hasBar({}, bar.name) ? BarChart::Tone::Strong : BarChart::Tone::Plain});
    m_lengths.chart->setBars(std::move(bars));
    const bool isTokens = preview.thumbnails[0].figure->first<figure::Passage>()->isTokens;
    const auto chosen = m_filter.bars.find({});
    m_lengths.caption->setText((isTokens ? "Tokens per text: " : "Words per text: ") +
                               (chosen != m_filter.bars.end() ? "only " + qs(chosen->second)
                                : isAlone                     ? qs(lengths.extent) + ". Click a bar to show those only."
                                                              : qs(lengths.extent)));
}

} // namespace shapescope::ui
