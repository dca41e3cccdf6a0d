#include "ui/flow/models/part_pane.h"

#include "core/base/cells.h"
#include "ui/flow/models/layer_graph.h"
#include "ui/look/metrics.h"
#include "ui/look/text.h"
#include "ui/views/common/model_text.h"
#include "ui/views/common/view_text.h"

#include <algorithm>

namespace shapescope::ui {
namespace {

QString rowHtml(const QString& name, const QString& value) {
    return "<tr><td style=\"padding:3px 10px 0 0; white-space:nowrap\">" + name + "<td style=\"padding-top:3px\">" +
           value;
}

QString rowsHtml(const QString& rows) {
    return rows.isEmpty() ? rows : "<table cellspacing=0>" + rows + "</table>";
}

QString capitalised(const QString& text) {
    return text.left(1).toUpper() + text.mid(1);
}

/// The start of its text, which may be a whole list of layers.
QString excerptOf(const Span& span) {
    constexpr std::size_t longest = 160;
    const QString text = qs(span.text().substr(0, longest * 2)).simplified();
    return text.size() > qsizetype{longest} ? text.left(longest) + "…" : text;
}

} // namespace

PartPane::PartPane(const Inspection& inspection) : m_inspection(inspection), m_layout(column(this, 16, 4)) {
    setAccessibleName("Selected part of the model");
    hide();
}

void PartPane::setCard(const Card* card) {
    m_card = card ? *card : Card();
    setVisible(card != nullptr);
    invalidate();
}

void PartPane::showLine() {
    refresh();
    if (m_code)
        codeWanted(m_code);
}

void PartPane::refresh() {
    clear(m_layout);
    m_code = {};
    const ModelReport* model = m_inspection.report().model(m_card.part.model);
    if (!model)
        return;
    Layers layers;
    for (const int number : m_card.members)
        if (const LayerReport* layer = model->find(number))
            layers.push_back(layer);
    if (m_card.kind == Card::Kind::Model)
        addModel(*model);
    else if (m_card.kind == Card::Kind::Loss && m_card.part.loss < std::ssize(model->losses))
        addLoss(*model, m_card.part.loss);
    else if (!layers.empty())
        addLayers(layers);
    m_layout->addStretch(1);
}

void PartPane::addHeading(const QString& about, const Span& span) {
    m_layout->addWidget(richLabel(QString("<span style=\"font-size:%1px; font-weight:600\">").arg(px(15)) +
                                  m_card.title.toHtmlEscaped() + "</span>"));
    m_layout->addWidget(richLabel(about, "muted"));
    if (!span)
        return;
    m_layout->addSpacing(8);
    QFrame* box = frame("box");
    QLabel* code = richLabel(codeHtml(breakableCode(excerptOf(span))));
    code->setMinimumWidth(1);
    column(box, 10, 0)->addWidget(code);
    m_layout->addWidget(box);
    const SourcePlace& place = span.source->place();
    if (place.kind == SourcePlace::Kind::Argument || place.kind == SourcePlace::Kind::Binding)
        return;
    m_code = span;
    const QString where = place.kind == SourcePlace::Kind::Definitions
                              ? QString("line %1").arg(span.line() - place.firstLine + 1)
                              : qs(placeWords(span));
    m_layout->addWidget(button(
                            "Show " + where, [this] { codeWanted(m_code); }, "link"),
                        0, Qt::AlignLeft);
}

void PartPane::addSection(const QString& title, const QString& html) {
    if (html.isEmpty())
        return;
    m_layout->addSpacing(12);
    m_layout->addWidget(richLabel("<b>" + title + "</b>"));
    QLabel* body = richLabel(html);
    body->setTextInteractionFlags(body->textInteractionFlags() | Qt::LinksAccessibleByMouse);
    connect(body, &QLabel::linkActivated, this,
            [this](const QString& link) { stageWanted(link.section(':', 1).toInt()); });
    m_layout->addWidget(body);
}

void PartPane::addShapes(const std::vector<TensorSpec>& given, const std::vector<TensorSpec>& results) {
    const QString rows = (given.empty() ? "" : rowHtml("Gets", typesHtml(given))) +
                         (results.empty() ? "" : rowHtml("Gives", typesHtml(results)));
    addSection("Shapes", rows.isEmpty() ? mutedHtml("No data gets this far, so they are not known.") : rowsHtml(rows));
    QStringList reasons;
    for (const TensorSpec& result : results)
        for (int axis = 0; axis < result.rank(); ++axis)
            if (const AxisSpec& size = result.shape.axes[axis];
                !size.known() && size.origin && !size.origin->reason.empty())
                reasons << mutedHtml(QString("Axis %1: ").arg(axis)) + proseHtml(qs(size.origin->reason)) + ".";
    reasons.removeDuplicates();
    addSection("Why " + unknownHtml(), reasons.mid(0, 4).join("<br>"));
}

void PartPane::addParameters(const Layers& layers) {
    Index total = 0;
    for (const LayerReport* layer : layers) {
        if (!layer->parameters)
            return addSection("Parameters", mutedHtml("They cannot be counted, since some shape is not known."));
        total += *layer->parameters;
    }
    QString rows;
    if (layers.size() == 1)
        for (const WeightReport& weight : layers.front()->weights)
            rows += rowHtml(codeHtml(qs(weight.name).left(24)), shapeHtml(weight.shape));
    addSection("Parameters", total == 0 ? "None" : rowsHtml(rows + rowHtml("In all", number(total))));
}

void PartPane::addContents(const Layers& layers) {
    QStringList titles;
    for (const LayerReport* layer : layers)
        titles << layerTitle(*layer);
    QStringList distinct = titles;
    distinct.removeDuplicates();
    QString rows;
    for (const QString& title : distinct.mid(0, 20))
        rows += rowHtml(mutedHtml(number(titles.count(title)) + " ×"), title.toHtmlEscaped());
    addSection("Layers", rowsHtml(rows));
}

void PartPane::addModel(const ModelReport& model) {
    addHeading("A model of the class " + codeHtml(qs(model.className)) + ".", model.span);
    addSection("Not checked", model.doubt.empty() ? "" : proseHtml(qs(model.doubt)) + ".");
    QStringList rows;
    for (const FeedReport& feed : model.feeds)
        if (m_inspection.stage(feed.stage))
            rows << rowHtml(capitalised(purposeText(feed.purpose)),
                            stageLinkHtml(feed.stage, stageName(m_inspection, feed.stage)));
    rows.removeDuplicates();
    addSection("Data", rowsHtml(rows.join("")));
    const LayerGraph graph = LayerGraph::of(model);
    std::vector<TensorSpec> inputs;
    for (const LayerReport* layer : graph.layers) {
        if (layer->className == "InputLayer" && !layer->outputs.empty()) {
            inputs.push_back(layer->outputs.front());
            inputs.back().name = layer->name;
        }
    }
    if (inputs.size() == 1)
        inputs.front().name.clear();
    if (inputs.empty())
        inputs =
            model.className == "Sequential" && graph.size() > 0 ? graph.layers.front()->arguments : model.arguments;
    addShapes(inputs, model.outputs);
    addParameters({&model});
    addContents(graph.layers);
}

void PartPane::addLayers(const Layers& layers) {
    const LayerReport &first = *layers.front(), &last = *layers.back();
    const QString name = codeHtml(qs(first.name));
    addHeading(layers.size() == 1 ? "The layer " + name + "."
                                  : "The layers from " + name + " to " + codeHtml(qs(last.name)) + ".",
               first.span);
    addSection("Not checked", first.doubt.empty() ? "" : proseHtml(qs(first.doubt)) + ".");
    addShapes(first.arguments, last.outputs);
    addParameters(layers);
    addContents(layers.size() == 1 ? LayerGraph::of(first).layers : layers);
}

void PartPane::addLoss(const ModelReport& model, int position) {
    addHeading("Compares the labels with what " + codeHtml(qs(model.name)) + " predicts.", model.losses[position].span);
    QStringList shown;
    for (const FeedReport& feed : model.feeds) {
        const QString title = capitalised(purposeText(feed.purpose)) + QString(", from stage %1").arg(feed.stage);
        if (position >= std::ssize(feed.losses) || shown.contains(title))
            continue;
        shown << title;
        const LossReport& loss = feed.losses[position];
        const auto cell = [](const std::optional<TensorSpec>& type) {
            return type ? typesHtml({*type}) : mutedHtml("none");
        };
        addSection(title,
                   rowsHtml(rowHtml("Labels", cell(loss.targets)) + rowHtml("Predictions", cell(loss.predictions))));
    }
    if (shown.isEmpty())
        addSection("Shapes", mutedHtml("No data gets this far, so they are not known."));
}

} // namespace shapescope::ui
