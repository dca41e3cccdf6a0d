#include "ui/views/audit/audit_page.h"

#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/audit/audit_parts.h"
#include "ui/views/common/page.h"

#include <QComboBox>
#include <QElapsedTimer>
#include <QProgressBar>
#include <QScrollArea>

#include <algorithm>

namespace shapescope::ui {

AuditPage::AuditPage(Inspection& inspection, std::function<void()> showRecord)
    : m_inspection(inspection), m_document(inspection.document()), m_showRecord(std::move(showRecord)),
      m_run(button("Audit all data",
                   [this] { isBusy() ? stop() : start(m_where->currentIndex() == 0 ? 0 : m_document.selected()); })),
      m_where(comboBox("Where to audit", {"At the end", "At this stage"})),
      m_normalise(button("Normalise", [this] { apply("Normalise", withNormalising); })),
      m_save(iconButton("export", "Export the audit", [this] { save(); })), m_progress(new QProgressBar),
      m_activity(label({}, "muted")), m_job([this](const QString& failure) {
          m_failure = failure;
          updateControls();
          invalidate();
      }) {
    setAccessibleName("Audit");
    m_where->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_where->setToolTip("Audits each dataset at its end, or as it leaves the selected stage");
    m_normalise->setToolTip("Inserts a stage that subtracts the training data's mean, and divides by its deviation");
    m_save->setToolTip("Exports the whole audit as one HTML page, or the listed records as CSV");
    m_progress->setAccessibleName("Progress of the audit");
    QLayout* controls = wrappingRow();
    for (QWidget* control : std::initializer_list<QWidget*>{m_run, m_where, m_normalise, m_save})
        controls->addWidget(control);
    auto* header = new QWidget;
    QVBoxLayout* top = column(header, 0, 6);
    top->setContentsMargins(16, 12, 16, 4);
    top->addLayout(controls);
    top->addWidget(m_progress);
    top->addWidget(m_activity);
    auto* content = new QWidget;
    m_layout = column(content, 0, 4);
    m_layout->setContentsMargins(16, 6, 16, 16);
    QVBoxLayout* outer = column(this, 0, 0);
    outer->addWidget(header);
    outer->addWidget(scrolling(content), 1);

    connect(&m_document, &Document::opened, this, [this] {
        m_audit.reset();
        m_openSections.clear();
        m_failure.clear();
        stop();
    });
    connect(&m_document, &Document::subjectChanged, this, [this] {
        m_isStale = true;
        std::exchange(m_auditsAgain, false) ? start(m_stage) : stop();
    });
    updateControls();
}

void AuditPage::start(int stage) {
    m_failure.clear();
    m_job.start([this, withAllData = m_inspection.withAllData(0), stage](const Job::Context& job) {
        const OpenFile file = withAllData(job.cancel);
        QElapsedTimer sinceShown;
        std::string shown;
        const auto report = [&](const AuditProgress& progress) {
            if (progress.activity == shown && sinceShown.elapsed() < 100)
                return;
            shown = progress.activity;
            sinceShown.start();
            job.deliver([this, progress] {
                showProgress(*m_progress, progress.done, progress.total);
                m_activity->setText(qs(progress.activity) + (progress.done > 0 ? ": " + number(progress.done) : "…"));
            });
        };
        auto audit = std::make_shared<const Audit>(
            auditOf(file, {.stage = stage, .showsRecords = true, .progress = report, .cancel = job.cancel}));
        job.deliver([this, audit, file, stage] {
            if (!m_audit && audit->findings.empty() && !audit->splits.empty())
                m_openSections.insert("split 0");
            m_audit = audit;
            m_audited = file;
            m_stage = stage;
            m_isStale = false;
        });
    });
    showProgress(*m_progress, 0, 0);
    m_activity->setText("Starting…");
    updateControls();
    invalidate();
}

void AuditPage::stop() {
    m_job.cancel();
    updateControls();
    invalidate();
}

void AuditPage::apply(const QString& title, Change change) {
    m_failure.clear();
    m_job.start([this, title, change = std::move(change), file = m_audited, audit = m_audit,
                 stage = m_stage](const Job::Context& job) {
        try {
            const OpenFile edited = change(file, *audit);
            // With one dataset, all that is new lies above the stage that was audited, or just below it.
            const int added = static_cast<int>(edited.outline().stages.size() - file.outline().stages.size());
            const bool isAlone = std::ranges::count(audit->splits, true, &AuditedSplit::isInFile) == 1;
            const int next = stage > 0 && isAlone ? stage + added : 0;
            job.deliver([this, title, edited, next] {
                m_stage = next;
                m_auditsAgain = true;
                m_document.edit(title, edit::Replace{edited.subject()}, next > 0 ? next : edited.outline().output);
            });
        } catch (const Error& error) {
            job.deliver([this, why = describe(error)] { showFailure(this, "The file is left as it was", why); });
        }
    });
    showProgress(*m_progress, 0, 0);
    m_activity->setText("Making the stage…");
    updateControls();
    invalidate();
}

void AuditPage::save() {
    askForTarget(this, "Export the audit", "The whole audit (*.html);;The list of records (*.csv)", "audit.html",
                 [this, audit = m_audit](const QString& path) {
                     attempt(this, "The audit was not written", [&] { saveAudit(*audit, path.toStdString()); });
                 });
}

void AuditPage::openRecord(std::size_t position) {
    const AuditRecord& record = m_audit->records[position];
    m_document.select(m_audit->splits[record.split].stage);
    m_document.moveCursor(*record.example);
    m_showRecord();
}

void AuditPage::updateControls() {
    m_run->setText(isBusy() ? "Cancel" : m_audit ? "Audit again" : "Audit all data");
    m_where->setEnabled(!isBusy());
    m_normalise->setVisible(m_audit && canNormalise(*m_audit));
    m_normalise->setEnabled(!isBusy() && !m_isStale);
    m_save->setVisible(m_audit != nullptr);
    m_save->setEnabled(!isBusy());
    m_progress->setVisible(isBusy());
    m_activity->setVisible(isBusy());
}

void AuditPage::addSection(const QString& key, const QString& title, const QIcon& mark,
                           std::function<QWidget*()> build) {
    m_layout->addWidget(
        foldingSection(title, mark, m_openSections.contains(key), std::move(build), [this, key](bool isOpen) {
            isOpen ? void(m_openSections.insert(key)) : void(m_openSections.erase(key));
        }));
}

QWidget* AuditPage::findingPart(const AuditFinding& finding) {
    auto* part = new QWidget;
    QVBoxLayout* layout = column(part, 0, 8);
    layout->addWidget(label(qs(finding.advice), "muted"));
    const bool isCurrent = !m_isStale && !isBusy();
    if (const std::vector<std::size_t> records = recordsToLeaveOut(*m_audit, finding); !records.empty()) {
        using enum AuditFinding::Kind;
        const QString title = "Leave out " + (finding.kind == Leak     ? amount(std::ssize(records), "training record")
                                              : finding.kind == Copies ? amount(std::ssize(records), "copy", "copies")
                                                                       : amount(std::ssize(records), "record"));
        QPushButton* leaveOut = button(title, [this, title, records] {
            apply(title,
                  [records](const OpenFile& file, const Audit& audit) { return withoutRecords(file, audit, records); });
        });
        leaveOut->setToolTip("Inserts a filter. The data stays as it is");
        leaveOut->setEnabled(isCurrent);
        layout->addWidget(leaveOut, 0, Qt::AlignLeft);
    }
    layout->addWidget(recordsPart(*m_audit, finding,
                                  isCurrent ? [this](std::size_t record) { openRecord(record); }
                                            : std::function<void(std::size_t)>()));
    return part;
}

void AuditPage::refresh() {
    clear(m_layout);
    if (!m_failure.isEmpty())
        m_layout->addWidget(label("The audit broke off: " + m_failure, "error"));
    if (!m_audit) {
        m_layout->addWidget(emptyHint(isBusy() ? "Reading all data…" : "Audit the data before training",
                                      "An audit reads every record. It measures them, and finds copies, leaks into "
                                      "validation, and records that are unreadable or blank. It changes no data."),
                            1);
        return;
    }
    const Audit& audit = *m_audit;
    m_layout->addWidget(richLabel("<b>" + plainHtml(qs(audit.verdict())) + "</b>" +
                                  (m_isStale ? "&nbsp; " + badgeHtml(Completeness::Stale) : "")));
    for (const std::string& gap : audit.gaps)
        m_layout->addWidget(richLabel(colouredHtml("Incomplete: ", colours().warning) + plainHtml(qs(gap))));
    for (const std::string& remark : audit.remarks)
        m_layout->addWidget(label(qs(remark), "muted"));
    // A section is opened later, and must keep its own audit alive.
    for (const AuditFinding& finding : audit.findings)
        addSection(qs(nameOf(finding.kind)), qs(finding.title),
                   finding.failsStrict() ? icon("error", &Colours::error) : icon("warning", &Colours::warning),
                   [this, &finding, kept = m_audit] { return kept == m_audit ? findingPart(finding) : new QWidget; });
    for (const SplitComparison& comparison : audit.comparisons) {
        const Index differences = std::ranges::count(comparison.rows, true, &SplitComparison::Row::differs);
        addSection("comparison " + number(comparison.heldOut),
                   qs(audit.splits[comparison.training].name + " beside " + audit.splits[comparison.heldOut].name) +
                       ": " + (differences > 0 ? amount(differences, "difference") : "alike"),
                   differences > 0 ? icon("warning", &Colours::warning) : icon("fine", &Colours::good),
                   [&comparison, kept = m_audit] { return comparisonPart(*kept, comparison); });
    }
    for (const AuditedSplit& split : audit.splits)
        addSection("split " + number(&split - audit.splits.data()),
                   "Statistics of " + qs(split.name) + ": " + amount(split.count, "example") + " leaving stage " +
                       number(split.stage),
                   icon("note", &Colours::muted), [&split, kept = m_audit] { return statisticsPart(split); });
    m_layout->addStretch();
}

} // namespace shapescope::ui
