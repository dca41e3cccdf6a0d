#include "core/trace/definitions.h"

#include "core/trace/call.h"
#include "core/trace/tracer.h"

#include <algorithm>

namespace shapescope {
namespace {

/// However long a script's loops run, no more are kept outside its stages, and ten times as many in all.
constexpr std::size_t mostDefinitions = 20'000;
constexpr std::size_t mostResults = 1'000;

/// Its number; 0 if there is no room for it.
int add(const Call& call, Definition definition) {
    Tracer& tracer = call.tracer();
    std::vector<Definition>& all = tracer.trace().definitions;
    if (all.size() >= mostDefinitions * (tracer.stage() == 0 ? 1 : 10))
        return 0;
    definition.step = call.step();
    definition.inFunction = tracer.inFunction();
    all.push_back(std::move(definition));
    return static_cast<int>(all.size());
}

void defineSymbol(const Call& call, Semantics semantics, const Symbol& symbol,
                  std::optional<std::vector<Operand>> inputs) {
    TensorType type = symbol.type();
    type.definition = add(call, {.semantics = semantics, .symbol = symbol.withType(type), .inputs = std::move(inputs)});
    symbol.refine(std::move(type));
}

Operand inputOf(const Symbol& symbol) {
    return {.type = symbol.type(), .constant = symbol.data().constant};
}

void collectTensors(const Value& value, std::vector<Symbol>& found) {
    if (value.hasSymbol() && value.symbol().kind() != TensorKind::Dataset)
        found.push_back(value.symbol());
    else if (value.isSequence() && value.items().size() <= mostResults)
        for (const Value& item : value.items())
            collectTensors(item, found);
    else if (value.is(Value::Kind::Dict) && value.entries().size() <= mostResults)
        for (const auto& entry : value.entries())
            collectTensors(entry.second, found);
}

} // namespace

void defineValue(const Call& call, Semantics semantics, const Symbol& symbol, const std::vector<Symbol>& inputs) {
    if (symbol.kind() == TensorKind::Dataset)
        return;
    std::vector<Operand> operands;
    std::ranges::transform(inputs, std::back_inserter(operands), inputOf);
    defineSymbol(call, semantics, symbol, std::move(operands));
}

void defineResults(const Call& call, const Value& result) {
    const Semantics& semantics = call.op().semantics;
    if (call.isPartOfPrimitive() || call.op().stage)
        return;
    std::vector<Symbol> results;
    collectTensors(result, results);
    if (semantics.is(OpKind::Permute) && result.isNone())
        collectTensors(call.arguments().back().value, results);
    // Python's own functions, such as `list` and `dict.get`, only hand tensors on.
    const auto isNew = [&](const Symbol& symbol) {
        const StepPtr& maker = symbol.type().maker;
        return symbol.type().definition == 0 && maker && maker.get() == &call.step()->written();
    };
    for (const Symbol& symbol : results)
        if (isNew(symbol))
            defineSymbol(call, semantics, symbol, std::nullopt);
    // A draw or a new seed matters even if it gives no tensor.
    if (results.empty() && semantics.is({OpKind::Reseed, Trait::Random}))
        add(call, {.semantics = semantics});
}

Symbol withDefinedComponents(const Call& call, const Symbol& dataset) {
    DatasetType defined = *dataset.type().dataset;
    for (TensorType& component : defined.element.components)
        component.definition =
            add(call, {.semantics = OpKind::Component, .inputs = std::vector{Operand{.type = component}}});
    TensorType type = dataset.type();
    type.dataset = std::make_shared<DatasetType>(std::move(defined));
    return dataset.withType(std::move(type));
}

} // namespace shapescope
