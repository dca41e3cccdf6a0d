#include "core/ops/version1/graph_state.h"

#include "core/ops/keras/models/session.h"
#include "core/trace/control_flow.h"

#include <algorithm>

namespace shapescope::version1 {
namespace {

/// The placeholders and the layers, each with those that it reads through any other ops.
std::vector<TracedLayer> layersOf(Tracer& tracer, const GraphState& state) {
    constexpr std::size_t mostLayers = 300;
    constexpr OpPattern shown{OpKind::Dense,     OpKind::MatMul,    OpKind::Convolution,   OpKind::Pooling,
                              OpKind::Recurrent, OpKind::Embedding, OpKind::Normalisation, OpKind::Loss};
    std::vector<TracedLayer> layers;
    std::map<int, std::set<int>> behind;
    const auto slotOf = [](const Value& leaf) {
        return leaf.is(Value::Kind::Tensor) && !leaf.asMutable() ? leaf.symbol().data().slot : -1;
    };
    for (const python::GraphCall& call : tracer.interpreter().version1().graphs.calls()) {
        std::set<int> read;
        for (const Argument& argument : call.arguments)
            for (const Value& leaf : leavesOf(argument.value))
                if (const auto found = behind.find(slotOf(leaf)); found != behind.end())
                    read.insert(found->second.begin(), found->second.end());
        const Value& first = call.results.front();
        const bool isInput = state.placeholders.contains(slotOf(first)) && !behind.contains(slotOf(first));
        if ((isInput ? first.symbol().rank() > 0 : call.op->semantics.is(shown) && slotOf(first) >= 0) &&
            layers.size() < mostLayers) {
            const std::string name = call.op->name.substr(call.op->name.rfind('.') + 1);
            const std::string type = name == "__call__" ? call.op->name.substr(0, call.op->name.find('.')) : name;
            layers.push_back(
                {.number = keras::Session::of(tracer).nextNumber(),
                 .name = fmt::format("{}_{}", type, layers.size()),
                 .className = type,
                 .span = call.site.span,
                 .outputs = {first.symbol().type()},
                 .inputs = {read.begin(), read.end()},
                 .hasFailed = std::ranges::count(state.failures, call.site.span, &std::pair<Span, Span>::first) > 0});
            read = {layers.back().number};
        }
        for (const Value& leaf : call.results)
            if (slotOf(leaf) >= 0)
                behind[slotOf(leaf)] = read;
    }
    return layers;
}

} // namespace

void PlaceholderKernel::operator()(Frame& in) const {
    if (!*lasting)
        throw Error(code::NeedsInput, "This placeholder has been given no value")
            .helping("Feed it, or put data in its place");
    in.set(0, **lasting);
}

GraphState& GraphState::of(Tracer& tracer) {
    Value& kept = tracer.interpreter().libraryState()["tf.Graph"];
    if (kept.isNone())
        kept = Value::object(std::make_shared<GraphState>());
    return *kept.as<GraphState>();
}

void GraphState::addWeight(const Call& call, const StaticShape& shape) {
    if (isReplaying || call.isEager())
        return;
    firstWeight = firstWeight ? firstWeight : call.site().span;
    const std::optional<Index> count = shape.count();
    parameters = parameters && count ? std::optional(*parameters + *count) : std::nullopt;
}

void GraphState::doubt(const Opaque& cause) {
    if (flaw.empty() && !cause.reported && cause.reason != python::modelValues)
        flaw = cause.reason;
}

void describeGraph(Tracer& tracer) {
    tracer.interpreter().version1().graphs.reportHiddenFaults();
    const GraphState& state = GraphState::of(tracer);
    if (!state.firstWeight && !(state.isFed && tracer.trace().stages.empty()))
        return;
    TracedLayer model{.number = keras::Session::of(tracer).nextNumber(),
                      .name = "graph",
                      .className = "Graph",
                      .span = state.firstWeight,
                      .parameters = state.parameters == 0 ? std::nullopt : state.parameters,
                      .layers = layersOf(tracer, state),
                      .doubt = state.flaw};
    if (!state.placeholders.empty())
        model.span = state.placeholders.begin()->second.tensor.type().maker->span;
    const bool hasError = std::ranges::count(tracer.trace().findings, Finding::Kind::Error, &Finding::kind) > 0;
    if (model.doubt.empty() && !state.hasRun && !hasError)
        model.doubt = "Shapescope sees no session run it";
    tracer.trace().models.push_back(std::move(model));
}

} // namespace shapescope::version1
