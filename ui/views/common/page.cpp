#include "ui/views/common/page.h"

#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/common/view_text.h"

#include <QScrollArea>
#include <QTimer>

#include <algorithm>

namespace shapescope::ui {

Page::Page(Inspection& inspection) : m_inspection(inspection), m_outer(column(this, 0, 0)) {
    auto* content = new QWidget;
    m_layout = column(content, 16, 10);
    m_outer->addWidget(scrolling(content), 1);
    invalidateOnChange(*this, inspection);
}

void Page::setHeader(QWidget* header) {
    header->setContentsMargins(16, 12, 16, 0);
    m_outer->insertWidget(0, header);
}

void Page::refresh() {
    clear(m_layout);
    build(*m_layout);
    m_layout->addStretch();
    // Shown now and not at the next turn of the event loop, so that the page keeps its height and scroll position.
    for (int i = 0; i < m_layout->count(); ++i)
        if (QWidget* widget = m_layout->itemAt(i)->widget())
            widget->show();
}

void markStaleIfSlow(LazyPane& pane, const Inspection& inspection) {
    auto* debounce = new QTimer(&pane);
    debounce->setSingleShot(true);
    debounce->setInterval(150);
    debounce->callOnTimeout(&pane, &LazyPane::invalidate);
    for (const auto change : {&Document::subjectChanged, &Document::selectionChanged})
        QObject::connect(&inspection.document(), change, debounce, qOverload<>(&QTimer::start));
    QObject::connect(&inspection, &Inspection::previewChanged, debounce, &QTimer::stop);
}

void invalidateOnChange(LazyPane& pane, const Inspection& inspection) {
    const Document* document = &inspection.document();
    markStaleIfSlow(pane, inspection);
    QObject::connect(&inspection, &Inspection::reportChanged, &pane, &LazyPane::invalidate);
    QObject::connect(&inspection, &Inspection::previewChanged, &pane, [&] {
        if (inspection.preview()->isFirst || inspection.preview()->isFinished)
            pane.invalidate();
    });
    for (const auto change : {&Document::selectionChanged, &Document::markChanged})
        QObject::connect(document, change, &pane, &LazyPane::invalidate);
}

QWidget* emptyHint(const QString& title, const QString& text, QWidget* action) {
    auto* hint = new QWidget;
    QVBoxLayout* layout = column(hint, 28, 8);
    layout->addStretch(2);
    for (QLabel* line : {label(title, "heading"), richLabel(proseHtml(text), "muted")}) {
        line->setAlignment(Qt::AlignCenter);
        layout->addWidget(line);
    }
    if (action) {
        layout->addSpacing(4);
        layout->addWidget(action, 0, Qt::AlignHCenter);
    }
    layout->addStretch(3);
    return hint;
}

QWidget* noDataHint(const Inspection& inspection) {
    const Report& report = inspection.report();
    if (inspection.liveNeed() == Inspection::LiveNeed::PyTorch && report.stages.empty() && report.models.empty())
        return report.recorded
                   ? emptyHint("No data was seen", "The live run ended before it met a DataLoader.")
                   : emptyHint("Nothing has been run", "The data of a PyTorch script appears after a live run.");
    if (report.recorded && !inspection.isPreviewStale() && !report.stages.empty() &&
        inspection.preview()->elementCount == 0)
        return emptyHint("No values were recorded here", "Select a stage above it, to see what comes in.");
    if ((inspection.depth() == Inspection::Depth::Stale && !inspection.isOutdated()) ||
        (!report.stages.empty() && inspection.isPreviewStale()))
        return emptyHint("Working…", "The data appears as soon as it is computed.");
    if (report.stages.empty() && !report.models.empty())
        return emptyHint("There are no stages", "This script makes no dataset. Its layers are under Shapes.");
    if (report.stages.empty())
        return emptyHint("There are no stages", report.tensors.empty()
                                                    ? "Open a data file or add a source, and its data appears here."
                                                    : "This script makes no dataset. Its tensors are under Shapes.");
    const Preview& preview = *inspection.preview();
    if (preview.stage == 0)
        return emptyHint("No data gets this far", "The source cannot be read yet. The list of problems says why.");
    return emptyHint("Nothing leaves " + stageName(inspection, preview.stage),
                     preview.evidence.complete ? "It gives no elements. Select a stage above it to see what comes in."
                                               : "It gave no elements for the records that were sampled.");
}

QPushButton* runAllButton(Inspection& inspection, const QString& text) {
    QPushButton* result =
        button(text, [&inspection] { inspection.isRunningAll() ? inspection.cancelRun() : inspection.runAll(); });
    const auto update = [result, &inspection, text] {
        result->setText(inspection.isRunningAll() ? "Cancel the run" : text);
        result->setEnabled(inspection.canRunAll());
    };
    QObject::connect(&inspection, &Inspection::activityChanged, result, update);
    update();
    return result;
}

Completeness completenessOf(const Inspection& inspection, const Observed& seen) {
    if (inspection.depth() == Inspection::Depth::Stale)
        return Completeness::Stale;
    return !seen              ? Completeness::Running
           : !seen.isComplete ? Completeness::Sample
           : seen.hasFailures ? Completeness::Readable
                              : Completeness::Complete;
}

Completeness previewCompleteness(const Inspection& inspection) {
    if (inspection.isPreviewStale() || inspection.isOutdated())
        return Completeness::Stale;
    const Preview& preview = *inspection.preview();
    return !preview.isFinished                 ? Completeness::Running
           : !preview.evidence.complete        ? Completeness::Sample
           : preview.evidence.failureCount > 0 ? Completeness::Readable
                                               : Completeness::Complete;
}

QString badgeHtml(Completeness completeness) {
    const auto badge = [](const char* text, const QColor& ink, const QColor& paper) {
        return QString("<span style=\"font-size:%1px; font-weight:600; white-space:nowrap; color:%2; "
                       "background-color:%3\">&nbsp;%4&nbsp;</span>")
            .arg(QString::number(px(11)), ink.name(), paper.name(), text);
    };
    switch (completeness) {
    case Completeness::Stale: return badge("stale", colours().muted, colours().hover);
    case Completeness::Running: return badge("so far", colours().muted, colours().hover);
    case Completeness::Sample: return badge("sample", colours().warning, colours().warningSoft);
    case Completeness::Readable: return badge("all that can be read", colours().warning, colours().warningSoft);
    case Completeness::Complete: break;
    }
    return badge("all data", colours().accent, colours().accentSoft);
}

} // namespace shapescope::ui
