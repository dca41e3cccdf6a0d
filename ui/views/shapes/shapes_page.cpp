#include "ui/views/shapes/shapes_page.h"

#include "ui/look/text.h"
#include "ui/views/common/model_text.h"
#include "ui/views/common/shape_counts.h"
#include "ui/views/common/view_text.h"

#include <algorithm>

namespace shapescope::ui {
namespace {

/// "[16–128, 32, 32, 3]": each axis with the range of its sizes.
QString observedText(const std::map<Shape, Index>& shapes) {
    if (shapes.empty())
        return {};
    Shape least = shapes.begin()->first;
    Shape most = least;
    for (const auto& [shape, count] : shapes) {
        if (shape.rank() != least.rank())
            return "ranks differ";
        for (int axis = 0; axis < shape.rank(); ++axis) {
            least[axis] = std::min(least[axis], shape[axis]);
            most[axis] = std::max(most[axis], shape[axis]);
        }
    }
    QStringList sizes;
    for (int axis = 0; axis < least.rank(); ++axis)
        sizes << QString::number(least[axis]) + (least[axis] == most[axis] ? "" : "–" + QString::number(most[axis]));
    return "[" + sizes.join(", ") + "]";
}

QString rangeHtml(const ComponentObservation& seen) {
    QStringList parts;
    if (seen.valuesSeen > seen.nanCount + seen.infinityCount)
        parts << QString("%1 to %2").arg(seen.least, 0, 'g', 4).arg(seen.most, 0, 'g', 4);
    if (seen.nanCount > 0)
        parts << "NaN";
    if (seen.infinityCount > 0)
        parts << "infinity";
    return parts.join(", ");
}

QString cardinalityText(const DatasetSpec& type) {
    const Cardinality& count = type.cardinality;
    if (count.expected == Cardinality::infinite)
        return "It never ends.";
    if (count.declared >= 0)
        return "TensorFlow knows before running that there will be " + elementCount(count.declared, &type) + ".";
    return "TensorFlow does not know before running how many elements there will be.";
}

/// As Keras's `model.summary()`.
void addSummary(QVBoxLayout& layout, const ModelReport& model) {
    constexpr int mostRows = 60;
    std::vector<QStringList> rows;
    for (const LayerReport& layer : model.layers)
        if (rows.size() < mostRows)
            rows.push_back({codeHtml(qs(layer.name)), mutedHtml(qs(layer.className).toHtmlEscaped()),
                            layer.outputs.empty() ? mutedHtml("–") : typesHtml(layer.outputs),
                            layer.parameters ? number(*layer.parameters) : mutedHtml("–")});
    layout.addWidget(label("Layers of " + qs(model.name), "heading"));
    layout.addWidget(richLabel(tableHtml({"Name", "Class", "Output", "Parameters"}, rows)));
    if (model.layers.size() > mostRows)
        layout.addWidget(label("and " + number(std::ssize(model.layers) - mostRows) + " more, at the left", "muted"));
}

} // namespace

void ShapesPage::build(QVBoxLayout& layout) {
    const Report& report = inspection().report();
    const int stage = inspection().document().selected();
    if (const DatasetSpec* type = inspection().typeOf(stage))
        addStage(layout, stage, *type);
    else if (inspection().stage(stage))
        layout.addWidget(emptyHint("The shapes after " + stageName(inspection(), stage) + " cannot be worked out",
                                   "The list of problems says why. Select a stage above it to see what comes in."));
    else if (report.tensors.empty() && report.models.empty())
        layout.addWidget(noDataHint(inspection()));
    for (const ModelReport& model : report.models)
        if (report.stages.empty())
            addSummary(layout, model);
    if (!report.tensors.empty())
        addTensors(layout);
}

void ShapesPage::addStage(QVBoxLayout& layout, int stage, const DatasetSpec& type) {
    const Observed seen = inspection().seen(stage);
    const bool isRecorded = inspection().report().recorded.has_value();
    const bool wasSeen = seen && seen->components.size() == type.element.components.size();
    const QStringList names = componentNames(type.element);
    std::vector<std::string> leaves;
    std::vector<QStringList> rows;
    bool hasUnknown = false;
    constexpr int mostRows = 200;
    for (int i = 0; i < names.size(); ++i) {
        const TensorSpec& component = type.element.components[i];
        leaves.push_back(names[i].toStdString());
        hasUnknown |= !component.shape.isFull();
        if (i >= mostRows)
            continue;
        QStringList cells = {codeHtml(names[i]), mutedHtml(codeHtml(dtypeText(component))),
                             linkedShapeHtml(inspection(), stage, i)};
        if (wasSeen && !component.dataset)
            cells << codeHtml(observedText(seen->components[i].shapes).replace(' ', QChar::Nbsp))
                  << mutedHtml(rangeHtml(seen->components[i]));
        else
            cells << mutedHtml("–") << "";
        rows.push_back(cells);
    }
    QStringList header = {"Component", "Type", isRecorded ? "Shape" : "Before running",
                          isRecorded ? "Seen" : "While running", "Values"};
    // Beside a script's code there is room for three columns.
    if (inspection().inspected().script()) {
        header = {header[0], header[2], header[3]};
        for (QStringList& cells : rows)
            cells = {cells[0] + "<br>" + cells[1], cells[2], cells[3] + "<br>" + cells[4]};
    }
    layout.addWidget(richLabel("<b>Leaving " + stageName(inspection(), stage).toHtmlEscaped() + "</b>&nbsp; " +
                               mutedHtml(codeHtml(qs(type.element.structure.text(leaves)).left(400)))));
    layout.addWidget(linkedLabel(inspection().document(), tableHtml(header, rows)));
    if (names.size() > mostRows)
        layout.addWidget(label("and " + number(names.size() - mostRows) + " more", "muted"));
    QString extent = inspection().stage(stage)->canRun ? "" : "This stage cannot run. ";
    if (seen)
        extent = badgeHtml(completenessOf(inspection(), seen)) + "&nbsp; Seen in " +
                 elementCount(seen->elements, &type) + ". ";
    layout.addWidget(
        richLabel(extent + (isRecorded ? "" : cardinalityText(type)) +
                      (hasUnknown ? " Click a " + unknownHtml() + "&nbsp;to learn where it comes from." : ""),
                  "muted"));

    constexpr int mostCharts = 4;
    for (int i = 0, charts = 0; wasSeen && i < names.size() && charts < mostCharts; ++i) {
        if (seen->components[i].shapes.size() < 2)
            continue;
        ++charts;
        layout.addSpacing(6);
        layout.addWidget(label("Shapes of " + names[i], "heading"));
        auto* chart = new BarChart(Qt::Horizontal);
        chart->setAccessibleName("Shapes of " + names[i]);
        chart->setBars(shapeBars(commonestFirst(seen->components[i].shapes),
                                 [&](Index count) { return elementCount(count, &type); }));
        layout.addWidget(chart);
    }
}

void ShapesPage::addTensors(QVBoxLayout& layout) {
    std::vector<QStringList> rows;
    QStringList reasons;
    for (const TensorReport& tensor : inspection().report().tensors) {
        rows.push_back({mutedHtml(QString::number(tensor.line)), codeHtml(qs(tensor.name)),
                        mutedHtml(codeHtml(dtypeText(tensor.type))), shapeHtml(tensor.type.shape),
                        tensor.runShape ? codeHtml(qs(tensor.runShape->text())) : mutedHtml("–")});
        std::vector<UnknownOriginPtr> origins;
        if (!tensor.type.shape.hasRank)
            origins.push_back(tensor.type.shape.rankOrigin);
        for (const AxisSpec& dim : tensor.type.shape.axes)
            if (!dim.known())
                origins.push_back(dim.origin);
        for (const UnknownOriginPtr& origin : origins)
            if (origin && origin->call && !origin->reason.empty())
                reasons << unknownHtml() + QString(" from line %1: ").arg(origin->call.line()) +
                               proseHtml(qs(origin->reason));
    }
    layout.addWidget(label("Tensors in the script", "heading"));
    layout.addWidget(richLabel(tableHtml({"Line", "Name", "Type", "Before running", "While running"}, rows)));
    reasons.removeDuplicates();
    layout.addWidget(richLabel(reasons.join("<br>"), "muted"));
}

} // namespace shapescope::ui
