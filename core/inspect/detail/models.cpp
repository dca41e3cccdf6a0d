#include "core/inspect/detail/models.h"

#include "core/ops/keras/losses/objectives.h"

#include <algorithm>

namespace shapescope {
namespace {

class ModelReporter {
public:
    ModelReporter(const Plan& plan, SpecMaker& specs)
        : m_trace(plan.trace()), m_session(keras::Session::of(plan.interpreter().tracer())), m_specs(specs) {
        for (const keras::EndedCall& call : m_session.calls)
            m_firstCalls.emplace(call.layer->number, &call);
    }

    ModelReport modelReport(const TracedLayer& model) {
        ModelReport report{layerReport(model)};
        for (const TracedFeed& feed : m_trace.feeds)
            if (feed.model == model.number)
                report.feeds.push_back(feedReport(feed, model));
        for (const FeedReport& feed : report.feeds) {
            for (std::size_t i = 0; i < feed.losses.size(); ++i) {
                if (i == report.losses.size())
                    report.losses.push_back(feed.losses[i]);
                else if (feed.losses[i].hasFailed && !report.losses[i].hasFailed)
                    report.losses[i] = feed.losses[i];
            }
        }
        for (const keras::ModelPtr& made : m_session.models)
            if (const auto& compiled = made->compilation;
                made->number == model.number && report.losses.empty() && compiled && !compiled->loss.value.isNone())
                report.losses.push_back({keras::lossNameOf(compiled->loss.value), compiled->loss.span});
        return report;
    }

private:
    LayerReport layerReport(const TracedLayer& layer) {
        const auto isItsMaker = [&](const keras::ModelPtr& model) { return model->site().span == layer.span; };
        const auto maker = std::ranges::find_if(m_session.models, isItsMaker);
        LayerReport report{.number = layer.number,
                           .name = layer.name,
                           .className = layer.className,
                           .span = layer.span,
                           .isWritten = maker == m_session.models.end() || !layer.layers.empty(),
                           .parameters = layer.parameters,
                           .inputs = layer.inputs,
                           .hasFailed = layer.hasFailed,
                           .doubt = layer.doubt};
        if (const auto first = m_firstCalls.find(layer.number); first != m_firstCalls.end()) {
            for (const Operand& operand : std::span(first->second->step->operands).subspan(1))
                addArguments(operand, report.arguments);
            for (const keras::Weight& weight : first->second->layer->weights)
                report.weights.push_back({weight.name, m_specs(TensorType{DType::Float32, weight.shape}).shape});
        }
        for (const TensorType& output : layer.outputs)
            report.outputs.push_back(m_specs(output));
        for (const TracedLayer& part : layer.layers)
            report.layers.push_back(layerReport(part));
        return report;
    }

    void addArguments(const Operand& operand, std::vector<TensorSpec>& arguments) {
        if (operand.type) {
            arguments.push_back(m_specs(*operand.type));
            arguments.back().name = operand.key.value_or("");
        }
        for (const Operand& item : operand.items)
            addArguments(item, arguments);
    }

    /// 0 if it is none of the model's layers that gives it.
    int giverOf(const TensorType& value, const TracedLayer& model) const {
        for (auto call = m_session.calls.rbegin(); call != m_session.calls.rend(); ++call)
            if (std::ranges::count(call->makers, value.maker) > 0 &&
                std::ranges::count(model.layers, call->layer->number, &TracedLayer::number) > 0)
                return call->layer->number;
        return 0;
    }

    FeedReport feedReport(const TracedFeed& feed, const TracedLayer& model) {
        const auto specIfAny = [&](const std::optional<TensorType>& type) {
            return type ? std::optional(m_specs(*type)) : std::nullopt;
        };
        FeedReport report{feed.purpose, feed.stage, feed.step->span};
        for (const TracedLoss& loss : feed.losses)
            report.losses.push_back({loss.name, loss.span, specIfAny(loss.targets), specIfAny(loss.predictions),
                                     loss.hasFailed, loss.predictions ? giverOf(*loss.predictions, model) : 0});
        return report;
    }

    const Trace& m_trace;
    const keras::Session& m_session;
    SpecMaker& m_specs;
    std::map<int, const keras::EndedCall*> m_firstCalls;
};

} // namespace

std::vector<ModelReport> modelReports(const Plan& plan, SpecMaker& specs) {
    ModelReporter reporter(plan, specs);
    std::vector<ModelReport> reports;
    for (const TracedLayer& model : plan.trace().models)
        reports.push_back(reporter.modelReport(model));
    return reports;
}

} // namespace shapescope
