#include "core/ops/keras/layers/layer_call.h"
#include "core/trace/control_flow.h"
#include "core/trace/needs_opaque.h"

// Layers that apply another.

namespace shapescope::keras {
namespace {

void wrap(const Call& call, Layer& wrapper, const char* parameter) {
    const Value& inner = call[parameter];
    if (inner.is(Value::Kind::Object) && !layerOf(inner))
        throw unsupported(call.title() + " around " + inner.description());
    if (!layerOf(inner))
        throw Error(code::ModelSetup, "{} needs a layer, but gets {}", call.title(), inner.description())
            .blaming(valueOf(parameter));
    wrapper.wrapped.push_back(inner);
}

/// The tensors that a wrapped layer gives.
Values tensorsIn(const Value& result) {
    if (const Value* opaque = result.findOpaque())
        throw NeedsOpaque(*opaque);
    Values leaves = leavesOf(result);
    for (const Value& leaf : leaves)
        if (!leaf.is(Value::Kind::Tensor) || leaf.symbol().rank() < 1)
            throw unsupported("A wrapped layer that gives " + leaf.description());
    return leaves;
}

Value eachStep(Call& call, const Term&) {
    const LayerCall use(call);
    if (call[1].hasSymbol() && call[1].symbol().dtype() == DType::String)
        throw unsupported("TimeDistributed on strings");
    const Symbol x = use.inputOfAtLeast(3, "sequences [batch, steps, ...]");
    const Value step = callLayer(call, use.layer.wrapped[0], {use.moved({x}, x.shape().removed(1), OpKind::Reshape)});
    Values leaves = tensorsIn(step);
    for (Value& leaf : leaves) {
        const Symbol y = leaf.symbol();
        leaf = use.moved({y}, y.shape().inserted(1, x.shape()[1]), OpKind::Reshape);
        // Whatever settled the rank within a step has settled that of the whole.
        TensorType type = leaf.symbol().type();
        type.shape.rankOrigin = (y.rank() == x.rank() - 1 ? x : y).shape().rankOrigin;
        leaf.symbol().refine(std::move(type));
    }
    return withLeaves(step, leaves);
}

void copyWeights(const Layer& from, Layer& to) {
    for (const Weight& weight : from.weights)
        to.addWeight(fmt::format("{} {}", from.number, weight.name), weight.shape, weight.isTrainable);
    for (const Value& part : from.wrapped)
        copyWeights(*layerOf(part), to);
}

Value bothWays(Call& call, const std::string& mode) {
    const LayerCall use(call);
    const Values states = call.has("initial_state") ? leavesOf(call["initial_state"]) : Values();
    if (states.size() % 2 != 0)
        throw use.error(fmt::format("needs states for both directions, but gets {}", states.size()))
            .blaming(structureOf("initial_state"));
    const auto run = [&](const Value& layer, std::size_t half) {
        Arguments arguments{call[1]};
        const auto first = states.begin() + static_cast<Index>(half * states.size() / 2);
        if (!states.empty())
            arguments.emplace_back("initial_state", Value::list(Values(first, first + std::ssize(states) / 2)));
        return tensorsIn(callLayer(call, layer, arguments));
    };
    const Values& layers = use.layer.wrapped;
    const Values forward = run(layers.front(), 0), backward = run(layers.back(), 1);
    if (layers.size() == 1)
        copyWeights(*layerOf(layers[0]), use.layer);
    if (forward.empty() || backward.empty())
        throw unsupported("Bidirectional around a layer that gives nothing");
    Values results{forward[0], backward[0]};
    if (!mode.empty()) {
        const Symbol first = forward[0].symbol(), second = backward[0].symbol();
        const Dim size = mode == "concat" ? sumOf({first.shape()[-1], second.shape()[-1]}) : first.shape()[-1];
        results = {use.result({first, second}, first.shape().replaced(first.rank() - 1, size))};
    }
    results.insert(results.end(), forward.begin() + 1, forward.end());
    results.insert(results.end(), backward.begin() + 1, backward.end());
    return results.size() == 1 ? results[0] : Value::list(results);
}

Behaviour bidirectional(Call& call, Layer& layer) {
    wrap(call, layer, "layer");
    if (call.has("backward_layer"))
        wrap(call, layer, "backward_layer");
    layer.set("forward_layer", call["layer"]);
    layer.set("return_sequences", (*layerOf(call["layer"]))["return_sequences"]);
    return {[mode = call.has("merge_mode") ? choiceOf(call, "merge_mode", "concat sum mul ave")
                                           : ""](Call& inner, const Term&) { return bothWays(inner, mode); }};
}

} // namespace

void defineWrappers(const Definer& define) {
    defineModelLayer(define.as(OpKind::Layer), "TimeDistributed", "layer", "Applies a layer to each step.",
                     [](Call& call, Layer& layer) -> Behaviour {
                         wrap(call, layer, "layer");
                         return {eachStep};
                     });
    defineModelLayer(define.as(OpKind::Recurrent), "Bidirectional",
                     "layer, merge_mode='concat', weights=None, backward_layer=None",
                     "Applies a recurrent layer forwards and backwards.", bidirectional,
                     "sequences, initial_state=None, mask=None, training=None, constants=None");
    defineModelLayer(define.as(OpKind::Layer), "SpectralNormalization", "layer, power_iterations=1",
                     "Applies a layer whose kernel is normalised.", [](Call& call, Layer& layer) -> Behaviour {
                         wrap(call, layer, "layer");
                         return {[&layer](Call& inner, const Term&) {
                             Value result = callLayer(inner, layer.wrapped[0], {inner[1]});
                             if (const std::vector<Weight>& own = layerOf(layer.wrapped[0])->weights; !own.empty())
                                 layer.addWeight("vector_u", own[0].shape.slice(std::max(own[0].shape.rank() - 1, 0)),
                                                 false);
                             return result;
                         }};
                     });
}

} // namespace shapescope::keras
