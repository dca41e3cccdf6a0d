#include "ui/views/timing/timing_page.h"

#include "ui/charts/bar_chart.h"
#include "ui/look/text.h"
#include "ui/views/common/view_text.h"

#include <algorithm>

namespace shapescope::ui {
namespace {

/// Each loader is timed on its own.
RunEvidence evidenceOfLoader(const Report& report, int stage) {
    RunEvidence evidence{.stage = loaderOf(report, stage)};
    evidence.observations = report.evidence.observations;
    std::erase_if(evidence.observations,
                  [&](const auto& seen) { return loaderOf(report, seen.first) != evidence.stage; });
    return evidence;
}

} // namespace

void TimingPage::build(QVBoxLayout& layout) {
    const Report& report = inspection().report();
    // One run for all stages, so that their times can be compared: the pipeline's, or else the preview's.
    const bool hasRun = !report.evidence.observations.empty() || inspection().isPreviewStale();
    const RunEvidence evidence = report.recorded ? evidenceOfLoader(report, inspection().document().selected())
                                 : hasRun        ? report.evidence
                                                 : inspection().preview()->evidence;
    if (evidence.observations.empty())
        return layout.addWidget(emptyHint("Nothing has been timed yet", "Times appear once a stage has run."));

    double total = 0;
    double longest = 0;
    for (const auto& [stage, seen] : evidence.observations) {
        total += seen.seconds;
        longest = std::max(longest, seen.seconds);
    }
    std::vector<int> stages;
    std::vector<BarChart::Bar> bars;
    std::vector<QStringList> rows;
    for (const StageReport& stage : report.stages) {
        const auto found = evidence.observations.find(stage.number);
        if (found == evidence.observations.end())
            continue;
        const StageObservation& seen = found->second;
        const QString name = QString::number(stage.number) + " " + qs(stage.title);
        const bool isSlowest = longest > 0 && seen.seconds == longest;
        stages.push_back(stage.number);
        bars.push_back({name, seen.seconds, duration(seen.seconds) + (isSlowest ? ", the slowest" : ""),
                        isSlowest ? BarChart::Tone::Warning : BarChart::Tone::Strong});
        QStringList incoming;
        for (const int input : stage.inputs)
            if (evidence.observations.contains(input))
                incoming << number(evidence.observations.at(input).elements);
        rows.push_back({stageLinkHtml(stage.number, name), incoming.join(" + "), number(seen.elements),
                        total > 0 ? QString::number(qRound(100 * seen.seconds / total)) + "%" : ""});
    }

    const Observed last{&evidence.observations.rbegin()->second, evidence.complete};
    auto* top = new QWidget;
    QHBoxLayout* line = row({richLabel("<b>Time per stage</b>&nbsp; " + badgeHtml(completenessOf(inspection(), last)) +
                                       mutedHtml("&nbsp; " + duration(total) + " in all, up to " +
                                                 stageName(inspection(), evidence.stage).toHtmlEscaped())),
                             runAllButton(inspection(), "Time a full run")});
    line->setStretch(0, 1);
    // A scan times no steps.
    if (report.recorded)
        line->itemAt(1)->widget()->hide();
    column(top, 0, 0)->addLayout(line);
    layout.addWidget(top);
    auto* chart = new BarChart(Qt::Horizontal);
    chart->setAccessibleName("Time per stage");
    chart->setBars(std::move(bars));
    Document& document = inspection().document();
    connect(chart, &BarChart::barClicked, this, [&document, stages](int bar) { document.select(stages[bar]); });
    layout.addWidget(chart);
    layout.addWidget(
        linkedLabel(document, tableHtml({"Stage", "Elements in", "Elements out", "Share of the time"}, rows)));
    layout.addWidget(label(report.recorded
                               ? "Each is the median time in your Python for the first records, times the "
                                 "records that were read. Workers share this work."
                               : "These are Shapescope's own times. TensorFlow may rank the stages differently.",
                           "muted"));
}

} // namespace shapescope::ui
