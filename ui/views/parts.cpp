#include "ui/views/parts.h"

#include "core/tensor/composite.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <QScrollArea>
#include <QTimer>

#include <algorithm>

namespace shapescope::ui {

Page::Page(Inspection& inspection) : m_inspection(inspection), m_outer(column(this, 0, 0)) {
    auto* content = new QWidget;
    m_layout = column(content, 16, 10);
    m_outer->addWidget(scrolling(content), 1);
    follow(*this, inspection);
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
    auto* patience = new QTimer(&pane);
    patience->setSingleShot(true);
    patience->setInterval(150);
    patience->callOnTimeout(&pane, &LazyPane::invalidate);
    for (const auto change : {&Document::subjectChanged, &Document::selectionChanged})
        QObject::connect(&inspection.document(), change, patience, qOverload<>(&QTimer::start));
    QObject::connect(&inspection, &Inspection::previewChanged, patience, &QTimer::stop);
}

void follow(LazyPane& pane, const Inspection& inspection) {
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
    if (inspection.depth() == Inspection::Depth::Stale || (!report.stages.empty() && inspection.isPreviewStale()))
        return emptyHint("Working…", "The data appears as soon as it is computed.");
    if (report.stages.empty())
        return emptyHint("There are no stages", report.tensors.empty()
                                                    ? "Open a data file or add a source, and its data appears here."
                                                    : "This script makes no dataset. Its tensors are under Shapes.");
    const Preview& preview = *inspection.preview();
    if (preview.stage == 0)
        return emptyHint("No data gets this far", "The source cannot be read yet. The message below says why.");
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

Basis basisOf(const Inspection& inspection, const Seen& seen) {
    if (inspection.depth() == Inspection::Depth::Stale)
        return Basis::Stale;
    return !seen ? Basis::Running : seen.isComplete ? Basis::Complete : Basis::Sample;
}

Basis previewBasis(const Inspection& inspection) {
    if (inspection.isPreviewStale())
        return Basis::Stale;
    const Preview& preview = *inspection.preview();
    return !preview.isFinished ? Basis::Running : preview.evidence.complete ? Basis::Complete : Basis::Sample;
}

QString basisHtml(Basis basis) {
    const auto badge = [](const char* text, const QColor& ink, const QColor& paper) {
        return QString("<span style=\"font-size:%1px; font-weight:600; white-space:nowrap; color:%2; "
                       "background-color:%3\">&nbsp;%4&nbsp;</span>")
            .arg(QString::number(px(11)), ink.name(), paper.name(), text);
    };
    switch (basis) {
    case Basis::Stale: return badge("stale", colours().muted, colours().hover);
    case Basis::Running: return badge("so far", colours().muted, colours().hover);
    case Basis::Sample: return badge("sample", colours().warning, colours().warningSoft);
    case Basis::Complete: break;
    }
    return badge("all data", colours().accent, colours().accentSoft);
}

QString stageName(const Inspection& inspection, int stage) {
    const StageReport* report = inspection.stage(stage);
    return "stage " + QString::number(stage) + (report ? ", " + qs(report->title) : "");
}

QString recordName(RecordPlace record) {
    record.file = qs(record.file).section('/', -2).toStdString();
    return qs(record.text());
}

QString elementCount(Index count, const DatasetType* type) {
    return type && type->batchAxes > 0 ? amount(count, "batch", "batches") : amount(count, "element");
}

QString leavingHtml(const Inspection& inspection) {
    const Preview& preview = *inspection.preview();
    QString html = "leaving " + stageName(inspection, preview.stage).toHtmlEscaped();
    if (preview.stage != preview.requestedStage)
        html += ", " + colouredHtml(QString("since stage %1 gives none").arg(preview.requestedStage), colours().error);
    return html;
}

QString mutedHtml(const QString& html) {
    return colouredHtml(html, colours().muted);
}

QStringList componentNames(const ElementType& type) {
    QStringList names;
    for (const std::string& name : type.names())
        names << (name.empty() ? "element" : qs(name));
    return names;
}

QString briefValues(const Tensor& tensor, const ClassNames& names) {
    if (names && tensor.rank() == 0 && isInteger(tensor.dtype()))
        return labelText(tensor.integerAt(), names);
    if (names && tensor.dtype() == DType::Float32 && tensor.shape() == Shape{std::ssize(*names)}) {
        const auto values = tensor.values<float>();
        const auto hot = std::ranges::find(values, 1.0F);
        if (hot != values.end() && std::ranges::count(values, 0.0F) + 1 == tensor.size())
            return "one-hot for " + labelText(hot - values.begin(), names);
    }
    if (storedValues(tensor).dtype() == DType::Variant)
        return "a nested dataset";
    const QString text = qs(valuesText(tensor, 12));
    constexpr int longest = 120;
    return text.size() > longest ? text.left(longest) + "…" : text;
}

QString tableHtml(const QStringList& header, const std::vector<QStringList>& rows) {
    const auto line = [](const QStringList& cells, const QString& style) {
        QString html = "<tr>";
        for (const QString& cell : cells)
            html += QString("<td style=\"padding:6px 14px 6px 0; border-bottom:1px solid %1; %2\">")
                        .arg(colours().border.name(), style) +
                    cell + "</td>";
        return html + "</tr>";
    };
    QString html = "<table width=\"100%\" style=\"border-collapse:collapse\">";
    html += line(header, "white-space:nowrap; color:" + colours().muted.name());
    for (const QStringList& cells : rows)
        html += line(cells, {});
    return html + "</table>";
}

QString linkedShapeHtml(const Inspection& inspection, int stage, int component) {
    const TensorType& type = inspection.typeOf(stage)->element.components[component];
    if (type.dataset)
        return codeHtml("of " + qs(type.dataset->element.text()));
    const OriginPtr marked = inspection.markedOrigin();
    const auto unknown = [&](int axis, const OriginPtr& origin) {
        return unknownHtml(QString("axis:%1/%2/%3").arg(stage).arg(component).arg(axis), marked && origin == marked);
    };
    if (!type.shape.hasRank())
        return unknown(0, type.shape.rankOrigin) + mutedHtml("&nbsp;unknown&nbsp;rank");
    QStringList sizes;
    for (int axis = 0; axis < type.rank(); ++axis) {
        const Dim dim = type.shape[axis];
        sizes << (dim.known() ? QString::number(dim.size) : unknown(axis, dim.origin));
    }
    return codeHtml("[@]").replace('@', sizes.join(",&nbsp;"));
}

QString stageLinkHtml(int stage, const QString& text) {
    return QString("<a href=\"stage:%1\" style=\"text-decoration:none; color:%2\">%3</a>")
        .arg(QString::number(stage), colours().accent.name(), text.toHtmlEscaped());
}

void openLink(Document& document, const QString& link) {
    const auto part = [&](int i) { return link.section(':', 1).section('/', i, i).toInt(); };
    if (link.startsWith("axis:"))
        document.markAxis({part(0), part(1), part(2)});
    else
        document.select(part(0));
}

QLabel* linkedLabel(Document& document, const QString& html) {
    QLabel* result = richLabel(html);
    QObject::connect(result, &QLabel::linkActivated, &document,
                     [&document](const QString& link) { openLink(document, link); });
    return result;
}

} // namespace shapescope::ui
