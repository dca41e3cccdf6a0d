#include "ui/views/common/model_text.h"

#include "core/base/text.h"
#include "ui/look/text.h"

namespace shapescope::ui {

QString purposeText(FeedPurpose purpose) {
    constexpr const char* names[] = {"training", "validation", "evaluation", "prediction"};
    return names[static_cast<int>(purpose)];
}

QString layerTitle(const LayerReport& layer) {
    const bool isPlain = layer.className == "Functional" || layer.className == "Sequential";
    const bool isNamed = !layer.name.starts_with(lowered(layer.className));
    return layer.className == "InputLayer" ? "Input" : qs(isPlain && isNamed ? layer.name : layer.className);
}

QString lossText(const LossReport& loss) {
    return loss.name.empty() && loss.span ? qs(loss.span.text().substr(0, 200)).simplified() : qs(loss.name);
}

QString partName(const Report& report, const ModelPart& part) {
    const ModelReport* model = report.model(part.model);
    if (!model)
        return {};
    if (const LayerReport* layer = part.layer != 0 ? model->find(part.layer) : nullptr)
        return "layer " + qs(layer->name).left(40);
    return part.loss >= 0 ? "the loss" : "the model";
}

QString typesHtml(const std::vector<TensorSpec>& types) {
    constexpr std::size_t mostLines = 12;
    QStringList lines;
    for (const TensorSpec& type : std::span(types).first(std::min(types.size(), mostLines)))
        lines << (type.name.empty() ? "" : codeHtml(qs(type.name).left(24) + " ")) +
                     mutedHtml(codeHtml(dtypeText(type) + " ")) + shapeHtml(type.shape);
    if (types.size() > mostLines)
        lines << mutedHtml("and " + number(std::ssize(types) - mostLines) + " more");
    return lines.join("<br>");
}

} // namespace shapescope::ui
