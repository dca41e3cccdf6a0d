#include "core/ops/keras/models/wiring.h"
#include "core/trace/control_flow.h"
#include "core/trace/interpreter.h"

#include <algorithm>
#include <set>

// From the layers that a script has made to the plain records of its models.

namespace shapescope::keras {
namespace {

/// A layer may hold one that holds it.
constexpr int deepestNesting = 16;

void collectLayers(const Layer& layer, std::set<const Layer*>& found) {
    for (const Value& part : layer.parts())
        if (const LayerPtr inner = layerOf(part); inner && found.insert(inner.get()).second)
            collectLayers(*inner, found);
}

std::optional<Index> parametersIn(const Layer& whole) {
    std::set<const Layer*> all{&whole};
    collectLayers(whole, all);
    Index total = 0;
    for (const Layer* layer : all) {
        const Values parts = layer->parts();
        if ((parts.empty() && !layer->isBuilt) || std::ranges::count(parts, nullptr, layerOf) > 0)
            return std::nullopt;
        for (const Weight& weight : layer->weights)
            if (const std::optional<Index> count = weight.shape.count();
                !count || __builtin_add_overflow(total, *count, &total))
                return std::nullopt;
    }
    return total;
}

TracedLayer described(const Session& session, const Layer& layer, int depth);

std::vector<TracedLayer> describedParts(const Session& session, const Layer& whole, const Values& parts, int depth) {
    std::vector<TracedLayer> layers;
    Wiring wiring = wiringOf(session, whole, parts);
    for (const Value& part : parts) {
        const LayerPtr inner = layerOf(part);
        const int before = layers.empty() ? 0 : layers.back().number;
        TracedLayer& added = layers.emplace_back(
            inner ? described(session, *inner, depth + 1)
                  : TracedLayer{
                        .name = "unknown", .className = "Layer", .span = part.made, .doubt = "It is not followed"});
        if (wiring.contains(added.number))
            added.inputs = std::move(wiring[added.number]);
        else if (before != 0 && whole.className == "Sequential")
            added.inputs = {before};
    }
    return layers;
}

TracedLayer described(const Session& session, const Layer& layer, int depth) {
    TracedLayer traced{.number = layer.number,
                       .name = layer.name(),
                       .className = layer.className,
                       .span = layer.site().span,
                       .parameters = parametersIn(layer),
                       .hasFailed = layer.hasFailed};
    const auto* model = dynamic_cast<const Model*>(&layer);
    const bool hasOwnOutputs = model && !model->outputs.isNone() && !model->flaw && (depth == 0 || !layer.isBuilt);
    for (const Value& leaf : leavesOf(hasOwnOutputs ? model->outputs : layer.firstResult))
        if (leaf.hasSymbol())
            traced.outputs.push_back(leaf.symbol().type());
    traced.layers = describedParts(session, layer, depth < deepestNesting ? layer.parts() : Values(), depth);
    return traced;
}

/// The layers that lead to a node which failed before any model was made of them.
TracedLayer unfinishedModel(Session& session, std::size_t failed) {
    std::set<std::size_t> needed{failed};
    for (std::size_t position = failed + 1; position-- > 0;)
        if (needed.contains(position))
            for (const Symbol& input : session.nodes()[position].inputs)
                needed.insert(*session.producerOf(input));
    std::set<const Layer*> met;
    Values parts;
    for (const std::size_t position : needed)
        if (const LayerPtr& layer = session.nodes()[position].layer; layer && met.insert(layer.get()).second)
            parts.push_back(Value::object(layer));
    const KerasNode& node = session.nodes()[failed];
    return {.number = session.nextNumber(),
            .name = "unfinished model",
            .className = "Functional",
            .span = node.site.span,
            .layers = describedParts(session, *node.layer, parts, 0),
            .hasFailed = true};
}

std::string doubtAbout(const Model& model) {
    if (model.flaw && !model.flaw->opaque().reported)
        return model.flaw->opaque().reason;
    if (const Value* opaque = model.firstResult.findOpaque(); opaque && !opaque->opaque().reported)
        return opaque->opaque().reason;
    return model.isUsed || model.flaw || !model.doubt.empty() ? model.doubt : "Shapescope sees no data reach it";
}

/// The last variable that holds it, or else the one that its making was meant for.
std::string variableOf(const Interpreter& interpreter, const Model& model) {
    std::string held, meant;
    for (const Assignment& assignment : interpreter.assignments()) {
        if (layerOf(assignment.value).get() == &model)
            held = assignment.name;
        else if (!held.empty() && assignment.name == held)
            held.clear();
        if (assignment.value.is(Value::Kind::Opaque) && assignment.span.contains(model.site().span))
            meant = assignment.name;
    }
    return held.empty() ? meant : held;
}

} // namespace

void describeModels(Tracer& tracer) {
    Session& session = Session::of(tracer);
    std::set<const Layer*> nested;
    for (const ModelPtr& model : session.models)
        collectLayers(*model, nested);
    for (const ModelPtr& model : session.models) {
        const std::string variable = variableOf(tracer.interpreter(), *model);
        const bool isFed = std::ranges::count(tracer.trace().feeds, model->number, &TracedFeed::model) > 0;
        const Values parts = model->parts();
        const auto isNested = [&](const Value& part) { return nested.contains(layerOf(part).get()); };
        // A backbone whose layers another model has taken over is a part of that.
        const bool isTakenOver = !model->isUsed && std::ranges::any_of(session.models, [&](const ModelPtr& other) {
            const auto isShared = [&](const Value& part) { return layerOf(part) == layerOf(parts.front()); };
            return other != model && other->number > model->number && !parts.empty() && isNested(parts.front()) &&
                   std::ranges::any_of(other->parts(), isShared);
        });
        if (!isFed && (nested.contains(model.get()) || isTakenOver))
            continue;
        TracedLayer& traced = tracer.trace().models.emplace_back(described(session, *model, 0));
        traced.name = variable.empty() ? traced.name : variable;
        traced.doubt = doubtAbout(*model);
    }
    for (std::size_t position = 0; position < session.nodes().size(); ++position)
        if (const KerasNode& node = session.nodes()[position]; node.layer && node.layer->hasFailed &&
                                                               node.result.is(Value::Kind::Opaque) &&
                                                               nested.insert(node.layer.get()).second)
            tracer.trace().models.push_back(unfinishedModel(session, position));
}

} // namespace shapescope::keras
