#include "ui/views/common/view_text.h"

#include "core/tensor/composite.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <algorithm>

namespace shapescope::ui {

QString stageName(const Inspection& inspection, int stage) {
    const StageReport* report = inspection.stage(stage);
    return "stage " + QString::number(stage) + (report ? ", " + qs(report->title) : "");
}

QString recordName(RecordPlace record) {
    record.file = qs(record.file).section('/', -2).toStdString();
    return qs(record.text());
}

QString elementCount(Index count, const DatasetSpec* type) {
    return type && type->batchAxes > 0 ? amount(count, "batch", "batches")
                                       : amount(count, type && type->holdsWindows ? "window" : "element");
}

QString leavingHtml(const Inspection& inspection) {
    const Preview& preview = *inspection.preview();
    QString html = "leaving " + stageName(inspection, preview.stage).toHtmlEscaped();
    if (preview.stage != preview.requestedStage)
        html += ", " + colouredHtml(QString("since stage %1 gives none").arg(preview.requestedStage), colours().error);
    if (const Index failures = preview.evidence.failureCount; failures > 0)
        html += ", " + colouredHtml("and " + number(failures) + (failures == 1 ? " that fails" : " that fail"),
                                    colours().error);
    return html;
}

QStringList componentNames(const ElementSpec& type) {
    QStringList names;
    for (const std::string& name : type.displayNames())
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
    const TensorSpec& type = inspection.typeOf(stage)->element.components[component];
    if (type.dataset)
        return codeHtml("of " + qs(type.dataset->element.text()));
    const UnknownOriginPtr marked = inspection.markedOrigin();
    const auto unknown = [&](int axis, const UnknownOriginPtr& origin) {
        return unknownHtml(QString("axis:%1/%2/%3").arg(stage).arg(component).arg(axis), marked && origin == marked);
    };
    if (!type.shape.hasRank)
        return unknown(0, type.shape.rankOrigin) + mutedHtml("&nbsp;unknown&nbsp;rank");
    QStringList sizes;
    for (int axis = 0; axis < type.rank(); ++axis) {
        const AxisSpec& dim = type.shape.axes[axis];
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
