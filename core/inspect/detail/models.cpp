#include "core/inspect/detail/models.h"

namespace shapescope {
namespace {

LayerReport layerReport(const TracedLayer& layer, SpecMaker& specs) {
    LayerReport report{.number = layer.number,
                       .name = layer.name,
                       .className = layer.className,
                       .span = layer.span,
                       .parameters = layer.parameters,
                       .inputs = layer.inputs,
                       .hasFailed = layer.hasFailed};
    for (const TensorType& output : layer.outputs)
        report.outputs.push_back(specs(output));
    for (const TracedLayer& part : layer.layers)
        report.layers.push_back(layerReport(part, specs));
    return report;
}

FeedReport feedReport(const TracedFeed& feed, SpecMaker& specs) {
    const auto specIfAny = [&](const std::optional<TensorType>& type) {
        return type ? std::optional(specs(*type)) : std::nullopt;
    };
    FeedReport report{feed.purpose, feed.stage, feed.step->span};
    for (const TracedLoss& loss : feed.losses)
        report.losses.push_back(
            {loss.name, loss.span, specIfAny(loss.targets), specIfAny(loss.predictions), loss.hasFailed});
    return report;
}

} // namespace

std::vector<ModelReport> modelReports(const Trace& trace, SpecMaker& specs) {
    std::vector<ModelReport> reports;
    for (const TracedLayer& model : trace.models) {
        ModelReport& report = reports.emplace_back(ModelReport{layerReport(model, specs)});
        for (const TracedFeed& feed : trace.feeds)
            if (feed.model == model.number)
                report.feeds.push_back(feedReport(feed, specs));
    }
    return reports;
}

} // namespace shapescope
