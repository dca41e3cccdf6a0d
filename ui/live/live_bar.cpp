#include "ui/live/live_bar.h"

#include "core/inspect/snapshot.h"
#include "ui/live/live_dialog.h"
#include "ui/live/output_view.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"
#include "ui/views/common/page.h"

#include <QProgressBar>

namespace shapescope::ui {

LiveBar::LiveBar(Inspection& inspection)
    : m_inspection(inspection), m_runs(inspection.live()), m_button(button({}, [this] { press(); })),
      m_text(richLabel({})), m_progress(new QProgressBar),
      m_scan(button(
          "Scan all records", [&inspection] { inspection.runAll(); }, "link")),
      m_options(button(
          "Options…", [this] { showOptions(); }, "link")),
      m_output(new OutputView) {
    setObjectName("notices");
    setAccessibleName("Live run");
    const auto toggle = [this] {
        m_output->setVisible(m_output->isHidden());
        m_isOutputUnasked = false;
        refresh();
    };
    m_toggle = button({}, toggle, "link");
    m_progress->setAccessibleName("Progress of the live run");
    m_progress->setFixedWidth(160);
    m_progress->setTextVisible(false);
    m_text->setMinimumWidth(1);
    m_output->hide();
    QHBoxLayout* line = row({m_button, m_text, m_progress, m_scan, m_toggle, m_options}, 14);
    line->setStretch(1, 1);
    QVBoxLayout* layout = column(this, 0, 6);
    layout->setContentsMargins(12, 5, 16, 6);
    layout->addLayout(line);
    layout->addWidget(m_output);

    connect(&m_runs, &LiveRuns::changed, this, &LiveBar::refresh);
    connect(&inspection, &Inspection::reportChanged, this, &LiveBar::refresh);
    connect(&Theme::instance(), &Theme::changed, this, &LiveBar::refresh);
    connect(&m_runs, &LiveRuns::printed, m_output, &OutputView::add);
    connect(&m_runs, &LiveRuns::started, this, [this] {
        m_output->restart();
        if (std::exchange(m_isOutputUnasked, false))
            m_output->hide();
        showProgress(*m_progress, 0, -1);
    });
    connect(&m_runs, &LiveRuns::progressed, this, [this](qint64 records) {
        if (m_runs.mode() != LiveRuns::Mode::Scan)
            return;
        const Report& report = m_inspection.report();
        showProgress(*m_progress, records,
                     report.recorded && report.pipelines.size() < 2 ? report.recorded->recordCount : -1);
        m_text->setText("Scanning: " + amount(records, "record") + " read.");
    });
    connect(&inspection, &Inspection::reportChanged, this, [this] {
        // What it printed is then all that there is to see, such as the arguments that it wants.
        const Report& report = m_inspection.report();
        if (m_inspection.depth() == Inspection::Depth::Shapes && report.recorded && report.stages.empty() &&
            report.models.empty() && m_output->hasOutput() && m_output->isHidden()) {
            m_isOutputUnasked = true;
            m_output->show();
            refresh();
        }
    });
    connect(&inspection.document(), &Document::opened, this, [this] {
        m_output->restart();
        m_output->hide();
        refresh();
    });
    hide();
}

void LiveBar::runOrAsk() {
    m_runs.wasAllowed() ? m_inspection.document().afterEdits([this] { m_runs.start(); }) : showOptions();
}

void LiveBar::showOptions() {
    if (const Script* script = m_inspection.document().script(); script && isOfSnapshot(*script)) {
        m_runs.start(); // It says why it cannot.
    } else if (script) {
        auto* dialog = new LiveDialog(window(), m_runs);
        connect(&m_inspection.document(), &Document::opened, dialog, &QDialog::reject);
        dialog->open();
    }
}

void LiveBar::press() {
    if (m_runs.isRunning())
        m_runs.cancel();
    else if (m_runs.settings().python.empty())
        showOptions();
    else
        m_inspection.document().afterEdits([this] { m_runs.start(); });
}

QString LiveBar::description() const {
    try {
        return qs(describeLiveRun(m_runs.script(), m_runs.settings()));
    } catch (const Error& error) {
        return proseText(error.message) + ".";
    }
}

QString LiveBar::outcomeHtml() const {
    const LiveRun& run = m_runs.result()->run;
    const std::optional<LiveExtent>& extent = m_inspection.report().recorded;
    QString html = QString(extent && extent->isScan ? "Scan" : "Live run") + " of " + duration(run.seconds);
    if (extent && !m_inspection.report().coverage.extent.empty())
        html += ", " + plainHtml(qs(m_inspection.report().coverage.extent));
    html += ".";
    const LiveSettings& settings = m_runs.settings();
    if (settings.isUnconfined || settings.allowsWrites || settings.allowsNetwork)
        html += settings.isUnconfined || settings.allowsWrites ? " The script can change your files."
                                                               : " The script can use the network.";
    for (const std::string& remark : {run.ending.message, run.ending.refusal})
        if (!remark.empty())
            html += " <b>" + proseHtml(withOptionNames(qs(remark))) + ".</b>";
    return html;
}

void LiveBar::refresh() {
    const LiveRuns::Result* result = m_runs.result();
    const bool runs = m_runs.isRunning();
    const Inspection::LiveNeed need = m_inspection.liveNeed();
    setVisible(m_inspection.document().script() &&
               (need != Inspection::LiveNeed::None || result || runs || !m_runs.failure().isEmpty()));
    if (isHidden())
        return;
    const std::string& python = m_runs.settings().python;
    // An edit to a tf.data script leaves the answers valid, unless it changes the code behind one.
    const bool isStale = m_runs.isStale() &&
                         (need != Inspection::LiveNeed::None || m_inspection.report().count(Severity::Unsupported) > 0);
    m_button->setText(runs             ? "Cancel"
                      : python.empty() ? "Choose a Python…"
                                       : runLiveTitle(result ? "Run again" : "Run live", python));
    m_button->setToolTip(runs ? "Keeps what has been seen so far" : plainHtml(description()));
    m_button->setProperty("role", !runs && (!result || isStale) ? "primary" : "");
    m_button->style()->polish(m_button);
    m_progress->setVisible(runs);
    m_options->setVisible(!runs);
    m_scan->setVisible(!runs && m_inspection.report().recorded && m_inspection.canRunAll() &&
                       !m_inspection.report().evidence.complete);
    m_toggle->setVisible(result || runs || !m_output->isHidden());
    m_toggle->setText(m_output->isHidden() ? "Show the output" : "Hide the output");
    const bool isSnapshot = isOfSnapshot(*m_inspection.document().script());
    m_button->setVisible(!isSnapshot);
    if (isSnapshot)
        for (QPushButton* link : {m_options, m_scan, m_toggle})
            link->hide();

    if (runs)
        m_text->setText(m_runs.mode() == LiveRuns::Mode::Scan ? "Scanning all records…" : "The script is running…");
    else if (!m_runs.failure().isEmpty())
        m_text->setText(colouredHtml("Nothing was run. ", colours().error) +
                        proseHtml(QString(m_runs.failure()).replace("\n\n", ". ").simplified()));
    else if (isStale)
        m_text->setText(badgeHtml(Completeness::Stale) + "&nbsp; The code has changed since the last live run.");
    else if (isSnapshot)
        m_text->setText("<b>A snapshot of an object in your Python</b>, " +
                        plainHtml(qs(m_inspection.report().coverage.extent)) + ". Show it again to see a change.");
    else if (m_runs.isStale())
        m_text->setText("The answers of the last live run still hold for the code as it is now.");
    else if (result && m_runs.wasAllowed())
        m_text->setText(outcomeHtml());
    else
        m_text->setText((result ? outcomeHtml() + " "
                         : need == Inspection::LiveNeed::PyTorch
                             ? "<b>PyTorch is checked by running it.</b> "
                             : "<b>A live run can answer the open questions.</b> ") +
                        plainHtml(description()));
}

} // namespace shapescope::ui
