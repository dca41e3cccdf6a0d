#include "core/ops/keras/models/model.h"
#include "core/trace/control_flow.h"
#include "core/trace/interpreter.h"

#include <algorithm>

// A model that the script's own loop feeds.

namespace shapescope::keras {
namespace {

const TensorType* firstTensorIn(const std::vector<Operand>& operands) {
    for (const Operand& operand : operands)
        if (const TensorType* type = operand.type ? &*operand.type : firstTensorIn(operand.items))
            return type;
    return nullptr;
}

/// The stage whose element the value is made of; 0 if there is none.
int stageBehind(const Trace& trace, const TensorType& value) {
    for (const TensorType* type = &value; type && type->definition != 0;) {
        const Definition& definition = trace.definitions[type->definition - 1];
        if (definition.semantics.is(OpKind::Component))
            return definition.step->stage;
        // What another model has made of the data is that model's.
        if (isOfModel(definition.semantics))
            return 0;
        const TensorType* before = firstTensorIn(definition.inputs ? *definition.inputs : definition.step->operands);
        type = before && before->definition < type->definition ? before : nullptr;
    }
    return 0;
}

FeedPurpose purposeOf(Call& call) {
    for (const Argument& argument : call.arguments()) {
        const Value* training = argument.keyword == "training" ? &argument.value
                                : argument.keyword == "kwargs" ? argument.value.find("training")
                                                               : nullptr;
        if (training && !training->isNone())
            return training->equals(false) ? FeedPurpose::Evaluation : FeedPurpose::Training;
    }
    const auto isTape = [](const Opaque& unknown) { return unknown.origin.ends_with(".GradientTape"); };
    const bool hasTrained =
        std::ranges::count(call.tracer().trace().feeds, selfOf(call).number, &TracedFeed::model) > 0;
    return !hasTrained && std::ranges::any_of(call.tracer().interpreter().unknowns(), isTape) ? FeedPurpose::Training
                                                                                              : FeedPurpose::Prediction;
}

} // namespace

void noteDirectFeed(Call& call) {
    Trace& trace = call.tracer().trace();
    const Values given = leavesOf(call[1]);
    const int stage = !given.empty() && given[0].hasSymbol() ? stageBehind(trace, given[0].symbol().type()) : 0;
    const int model = selfOf(call).number;
    const auto isIt = [&](const TracedFeed& feed) {
        return feed.model == model && feed.stage == stage && (feed.graph || feed.step->span == call.site().span);
    };
    if (stage != 0 && std::ranges::none_of(trace.feeds, isIt))
        trace.feeds.push_back({purposeOf(call), model, stage, call.step()});
}

Value onceForEachShape(Call& call, Model& model, const std::function<Value()>& apply) {
    // A loop gives batch after batch of the same shapes, and a deep model is slow to trace.
    std::string key =
        fmt::format("{} {} {}", call.site().span.begin, call.tracer().trace().feeds.size(), model.layers.size());
    std::vector<Symbol> inputs;
    for (const Value& leaf : leavesOf(call[1])) {
        if (!leaf.is(Value::Kind::Tensor) || !leaf.symbol().shape().isFull() || call.tracer().stage() != 0)
            return apply();
        key += inputs.emplace_back(leaf.symbol()).type().text();
    }
    const auto known = model.resultsByInput.find(key);
    if (known == model.resultsByInput.end()) {
        Value result = apply();
        const auto hasNoValues = [&](const Value& leaf) {
            return leaf.is(Value::Kind::Tensor) && !leaf.symbol().isConstant();
        };
        const auto hasWeights = [](const Value& layer) { return layerOf(layer) && !layerOf(layer)->weights.empty(); };
        if (std::ranges::all_of(leavesOf(result), hasNoValues) && std::ranges::count_if(model.layers, hasWeights) > 1)
            model.resultsByInput.emplace(key, result);
        return result;
    }
    Values leaves = leavesOf(known->second);
    for (Value& leaf : leaves) {
        const TensorType type = leaf.symbol().type();
        leaf = emitWithoutValues(call, inputs, {type})[0].withType(type);
    }
    return withLeaves(known->second, leaves);
}

} // namespace shapescope::keras
