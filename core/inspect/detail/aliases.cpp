#include "core/inspect/detail/aliases.h"

#include "core/base/text.h"

#include <algorithm>

namespace shapescope {
namespace {

using Aliases = std::vector<std::string>;

/// Only then does each component have a parameter or a result of its own.
bool isFlatTuple(const ElementSpec& element) {
    const Structure& nest = element.structure;
    return nest.kind == Structure::Kind::Tuple && nest.keys.empty() &&
           std::ranges::count(nest.items, Structure::Kind::Leaf, &Structure::kind) == std::ssize(nest.items);
}

Aliases aliasesOf(const ElementSpec& element) {
    Aliases aliases;
    std::ranges::transform(element.components, std::back_inserter(aliases), &TensorSpec::alias);
    return aliases;
}

/// Gives these to the components that have no name yet, as far as they tell them apart.
void offerAliases(ElementSpec& element, const Aliases& aliases) {
    if (!isFlatTuple(element) || aliases.size() != element.components.size())
        return;
    for (std::size_t i = 0; i < aliases.size(); ++i) {
        TensorSpec& component = element.components[i];
        if (!component.isNamedBySource && component.alias.empty() && !aliases[i].starts_with('_') &&
            std::ranges::count(aliases, aliases[i]) == 1 && std::ranges::count(element.displayNames(), aliases[i]) == 0)
            component.alias = aliases[i];
    }
}

std::optional<FunctionInfo> functionOfStage(const Plan& plan, int stage) {
    for (const Argument& argument : plan.stage(stage).arguments)
        if (std::optional<FunctionInfo> function = plan.interpreter().describeFunction(argument.value))
            return function;
    return std::nullopt;
}

/// What is read from a path is no path.
Aliases resultAliases(const FunctionInfo& function, const ElementSpec& element) {
    Aliases aliases = function.results;
    for (std::size_t i = 0; i < std::min(aliases.size(), element.components.size()); ++i) {
        const std::string name = lowered(aliases[i]);
        if (element.components[i].dtype != DType::String &&
            (name.find("path") != std::string::npos || name.find("file") != std::string::npos))
            aliases[i].clear();
    }
    return aliases;
}

} // namespace

void addAliases(const Plan& plan, std::vector<StageReport>& stages) {
    // For each stage: the input whose components it hands on, if any.
    std::vector<ElementSpec*> handedOn(stages.size());
    std::vector<ElementSpec*> inputs(stages.size());
    std::vector<std::optional<FunctionInfo>> functions;
    for (StageReport& stage : stages) {
        const std::size_t at = functions.size();
        const TracedStage& traced = plan.stage(stage.number);
        functions.push_back(functionOfStage(plan, stage.number));
        if (stage.inputs.size() == 1 && stages[stage.inputs[0] - 1].type)
            inputs[at] = &stages[stage.inputs[0] - 1].type->element;
        if (!stage.type || !inputs[at])
            continue;
        ElementSpec& element = stage.type->element;
        if (functions[at] && traced.op->semantics.is(OpKind::Map)) {
            offerAliases(element, resultAliases(*functions[at], element));
        } else if ((traced.functions.empty() || traced.op->semantics.is(OpKind::Filter)) &&
                   element.structure == inputs[at]->structure) {
            handedOn[at] = inputs[at];
            offerAliases(element, aliasesOf(*inputs[at]));
        }
    }
    for (std::size_t at = stages.size(); at-- > 0;) {
        if (inputs[at] && functions[at])
            offerAliases(*inputs[at], functions[at]->parameters);
        if (handedOn[at])
            offerAliases(*handedOn[at], aliasesOf(stages[at].type->element));
    }
    for (std::size_t at = 0; at < stages.size(); ++at)
        if (handedOn[at])
            offerAliases(stages[at].type->element, aliasesOf(*handedOn[at]));
}

} // namespace shapescope
