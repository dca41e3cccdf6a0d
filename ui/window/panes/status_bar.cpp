#include "ui/window/panes/status_bar.h"

#include "ui/look/text.h"
#include "ui/look/widgets.h"
#include "ui/views/common/page.h"
#include "ui/views/common/view_text.h"

#include <QProgressBar>

namespace shapescope::ui {

StatusBar::StatusBar(Inspection& inspection)
    : m_inspection(inspection), m_text(label({}, "muted")), m_progress(new QProgressBar),
      m_cancel(button(
          "Cancel", [&inspection] { inspection.cancelRun(); }, "link")),
      m_counts(label({}, "muted")) {
    setSizeGripEnabled(false);
    setContentsMargins(12, 0, 12, 0);
    m_text->setWordWrap(false);
    m_counts->setWordWrap(false);
    m_progress->setFixedWidth(220);
    m_progress->setAccessibleName("Progress of the run");
    m_cancel->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Ignored);
    addWidget(m_text, 1);
    addPermanentWidget(m_progress);
    addPermanentWidget(m_cancel);
    addPermanentWidget(m_counts);
    connect(&inspection, &Inspection::activityChanged, this, &StatusBar::refresh);
    connect(&inspection, &Inspection::progressed, this, [this](qint64 done, qint64 total) {
        showProgress(*m_progress, done, total);
        m_text->setText("Running: " + number(done) + (total > 0 ? " of " + number(total) : "") + " elements");
    });
    refresh();
}

void StatusBar::refresh() {
    // A live run shows its progress in a bar of its own.
    const bool runs = m_inspection.isRunningAll() && !m_inspection.live().isRunning();
    m_progress->setVisible(runs);
    m_cancel->setVisible(runs);
    if (!runs)
        m_text->setText(summary());
    if (m_inspection.depth() < Inspection::Depth::Checked)
        return;
    const Report& report = m_inspection.report();
    QStringList counts;
    if (!report.stages.empty() || report.models.empty())
        counts << amount(std::ssize(report.stages), "stage");
    if (!report.models.empty())
        counts << amount(std::ssize(report.models), "model");
    for (const Severity severity : {Severity::Error, Severity::Warning})
        if (const int count = report.count(severity); count > 0)
            counts << amount(count, nameOf(severity));
    m_counts->setText("  " + counts.join("  ·  "));
}

QString StatusBar::summary() const {
    const Report& report = m_inspection.report();
    if (!m_inspection.failure().isEmpty())
        return "Shapescope had to stop: " + m_inspection.failure().section('\n', 0, 0);
    if (m_inspection.live().isRunning())
        return "The script is running…";
    if (m_inspection.isOutdated())
        return "The figures are from before the last edit. Ctrl+F5 runs the script again.";
    if (m_inspection.depth() == Inspection::Depth::Stale)
        return "Updating. The figures are from before the last edit.";
    if (m_inspection.depth() < Inspection::Depth::Sampled)
        return "Checking…";
    if (const std::optional<LiveExtent>& live = report.recorded)
        return m_inspection.isTryingFixes() ? "Trying fixes in further live runs…"
               : live->python.empty()       ? "Python did not start."
                                            : qs("Recorded with Python " + live->python +
                                                 (live->torch.empty() ? "" : " and PyTorch " + live->torch) + ".");
    if (report.stages.empty() && m_inspection.liveNeed() == Inspection::LiveNeed::PyTorch)
        return "Nothing has been run.";
    if (report.stages.empty() && !report.models.empty())
        return "There is no dataset to run.";
    if (report.stages.empty())
        return report.tensors.empty() ? "There is nothing to run yet." : "The shapes of the tensors are checked.";
    if (!report.elements)
        return report.count(Severity::Error) > 0 ? "The shapes are checked. Nothing can run until the error is mended."
                                                 : "The shapes are checked. There is no data to run on.";
    const QString elements = elementCount(*report.elements, m_inspection.typeOf(report.output));
    const QString done = elements + " in " + duration(report.seconds);
    if (report.evidence.failureCount > 0 && m_inspection.depth() == Inspection::Depth::FullRun)
        return "Full run: " + done + ", and " + amount(report.evidence.failureCount, "failure") + ".";
    if (report.evidence.failureCount > 0)
        return "A run fails " + (*report.elements == 0 ? "at once" : "after " + elements) +
               ". Run all lists every bad record.";
    if (report.evidence.complete)
        return "Full run: " + done + ".";
    if (m_inspection.depth() == Inspection::Depth::FullRun)
        return "The pipeline is endless, so the run was cut off after " + done + ".";
    return "Sample: the first " + done + ". Run all computes the rest.";
}

} // namespace shapescope::ui
