#include "ui/views/shapes/overview.h"

#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/common/view_text.h"

#include <QScrollBar>
#include <QTextBrowser>

#include <algorithm>

namespace shapescope::ui {
namespace {

constexpr int mostComponents = 24;

/// The sizes, without that of the axis `skipped`.
std::vector<Index> sizesOf(const ShapeSpec& shape, int skipped = -1) {
    std::vector<Index> sizes;
    for (int axis = 0; axis < shape.rank(); ++axis)
        if (axis != skipped)
            sizes.push_back(shape.axes[axis].size);
    return sizes;
}

/// The axis whose removal from `longer` gives `shorter`; -1 if there is none.
int extraAxis(const ShapeSpec& longer, const ShapeSpec& shorter) {
    for (int axis = 0; longer.rank() == shorter.rank() + 1 && axis < longer.rank(); ++axis)
        if (sizesOf(longer, axis) == sizesOf(shorter))
            return axis;
    return -1;
}

QString shapeChange(const ShapeSpec& before, const ShapeSpec& after) {
    if (before.rank() == after.rank() && sizesOf(before) == sizesOf(after))
        return {};
    if (!after.hasRank)
        return "loses its rank";
    if (!before.hasRank)
        return "gets a rank";
    if (const int axis = extraAxis(after, before); axis >= 0)
        return QString("adds axis %1").arg(axis);
    if (const int axis = extraAxis(before, after); axis >= 0)
        return QString("removes axis %1").arg(axis);
    return "was " + qs(before.text());
}

QString changeOf(const TensorSpec& before, const TensorSpec& after) {
    // A nested dataset is a scalar, whatever it holds.
    if (after.dataset)
        return !before.dataset                 ? "gathered into datasets"
               : before.text() == after.text() ? ""
                                               : "was " + qs(before.text());
    if (before.dataset && before.dataset->element.components.size() == 1)
        return changeOf(before.dataset->element.components[0], after);
    if (before.dataset)
        return "was a dataset";
    QStringList changes = {dtypeText(before) == dtypeText(after) ? "" : "was " + dtypeText(before),
                           shapeChange(before.shape, after.shape)};
    changes.removeAll("");
    return changes.join(", ").replace(", was ", " ");
}

QString noteHtml(const QString& text, const QColor& colour) {
    return QString("<br><span style=\"font-size:%1px; color:%2\">").arg(px(11)).arg(colour.name()) +
           text.toHtmlEscaped() + "</span>";
}

} // namespace

Overview::Overview(Inspection& inspection) : m_inspection(inspection), m_table(new QTextBrowser) {
    m_table->setAccessibleName("Shapes after every stage");
    m_table->setOpenLinks(false);
    m_table->setWordWrapMode(QTextOption::WordWrap);
    m_table->document()->setDocumentMargin(16);
    connect(m_table, &QTextBrowser::anchorClicked, this,
            [this](const QUrl& link) { openLink(m_inspection.document(), link.toString()); });
    column(this, 0, 0)->addWidget(m_table);
    invalidateOnChange(*this, inspection);
}

QStringList Overview::rowOf(const StageReport& stage) const {
    QString title = stageLinkHtml(stage.number, QString::number(stage.number) + QChar::Nbsp + qs(stage.title));
    if (stage.number == m_inspection.document().selected())
        title = "<b>" + title + "</b>";
    const DatasetSpec* type = m_inspection.typeOf(stage.number);
    if (const Observed seen = m_inspection.seen(stage.number))
        title += noteHtml(elementCount(seen->elements, type) + (seen.isComplete ? "" : " sampled"), colours().muted);
    else if (!stage.canRun)
        title += noteHtml("cannot run", colours().error);
    if (!type)
        return {title, mutedHtml("not known")};

    const DatasetSpec* input = stage.inputs.empty() ? nullptr : m_inspection.typeOf(stage.inputs.front());
    const QStringList names = componentNames(type->element);
    const QStringList before = input ? componentNames(input->element) : QStringList();
    QStringList cells = {title};
    for (int i = 0; i < std::min<qsizetype>(names.size(), mostComponents); ++i) {
        const TensorSpec& component = type->element.components[i];
        const qsizetype was = before.contains(names[i])       ? before.indexOf(names[i])
                              : before.size() == names.size() ? i
                                                              : -1;
        const QString change = !input ? "" : was < 0 ? "new" : changeOf(input->element.components[was], component);
        const QString name = before.value(i) == names[i] ? "" : "<b>" + codeHtml(names[i]) + "</b><br>";
        const QString text =
            codeHtml(dtypeText(component)) + " <nobr>" + linkedShapeHtml(m_inspection, stage.number, i) + "</nobr>";
        cells << name + (input && change.isEmpty() ? mutedHtml(text) : text) +
                     (change.isEmpty() ? "" : noteHtml(change, colours().accent));
    }
    if (names.size() > mostComponents)
        cells << mutedHtml("and " + number(names.size() - mostComponents) + " more");
    return cells;
}

void Overview::refresh() {
    std::vector<QStringList> rows;
    QStringList header = {"Stage", "What leaves it"};
    for (const StageReport& stage : m_inspection.report().stages) {
        rows.push_back(rowOf(stage));
        header.resize(std::max(header.size(), rows.back().size()));
    }
    for (QStringList& cells : rows)
        cells.resize(header.size());
    const QPoint scroll(m_table->horizontalScrollBar()->value(), m_table->verticalScrollBar()->value());
    m_table->setHtml(rows.empty() ? mutedHtml("Once there are stages, the shapes after each of them stand here.")
                                  : tableHtml(header, rows));
    m_table->horizontalScrollBar()->setValue(scroll.x());
    m_table->verticalScrollBar()->setValue(scroll.y());
}

} // namespace shapescope::ui
