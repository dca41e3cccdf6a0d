#include "ui/editor/expressions.h"

#include "core/graph/function.h"
#include "ui/document/plan_queries.h"
#include "ui/document/replay.h"

#include <algorithm>

namespace shapescope::ui {

bool isSameText(const SourcePlace& a, const SourcePlace& b) {
    return a.kind == b.kind && a.stage == b.stage && a.key == b.key;
}

const std::pair<Span, Value>* expressionAt(const Plan& plan, const SourcePlace& place, std::uint32_t offset) {
    const std::pair<Span, Value>* innermost = nullptr;
    for (const auto& expression : plan.trace().expressions) {
        const Span& span = expression.first;
        // Over the name of a function, its call is what the person wants to know about.
        if (span && span.begin <= offset && offset < span.end && !expression.second.is(Value::Kind::Name) &&
            isSameText(span.source->place(), place) &&
            (!innermost || span.end - span.begin < innermost->first.end - innermost->first.begin))
            innermost = &expression;
    }
    return innermost;
}

std::optional<Tensor> evaluateAt(const Plan& plan, const SourcePlace& place, std::uint32_t offset, Index element,
                                 const Cancel& cancel) {
    PlanOptions options = plan.options();
    options.cancel = cancel;
    const auto own = std::make_shared<const Plan>(plan.subject(), options);
    const auto* expression = expressionAt(*own, place, offset);
    if (!expression || !expression->second.hasSymbol())
        return {};
    const Symbol& symbol = expression->second.symbol();
    if (symbol.constant())
        return *symbol.constant();
    for (const TracedStage& stage : own->stages()) {
        const auto function = std::ranges::find(stage.functions, symbol.data().graph, &StageFunction::graph);
        const int input = inputOf(*own, stage.number);
        if (function == stage.functions.end() || input == 0 || !own->canRun(input))
            continue;
        Current current = fetchElement(own, input, {element}, cancel);
        std::vector<Tensor>& values = current.element.components;
        const TracedFunction compiled = function->graph->compile(std::span(&symbol, 1));
        const auto admits = [](const Symbol& parameter, const Tensor& value) { return parameter.type().admits(value); };
        if (!compiled.captures.empty() || !std::ranges::equal(function->parameters, values, admits))
            return {};
        const Environment& environment = own->environment();
        Runner(compiled.function, {}).run(values, {&environment, static_cast<std::uint64_t>(element)});
        return values.front();
    }
    return {};
}

} // namespace shapescope::ui
