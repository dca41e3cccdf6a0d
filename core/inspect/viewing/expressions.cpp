#include "core/graph/function.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/specs.h"
#include "core/inspect/open_file.h"

#include <algorithm>

namespace shapescope {
namespace {

const std::pair<Span, Value>* innermostAt(const Plan& plan, const SourcePlace& place, std::uint32_t offset) {
    const std::pair<Span, Value>* innermost = nullptr;
    for (const auto& expression : plan.trace().expressions) {
        const Span& span = expression.first;
        // Over the name of a function, its call is what the person wants to know about.
        if (span && span.begin <= offset && offset < span.end && !expression.second.is(Value::Kind::Name) &&
            span.source->place().isSameText(place) &&
            (!innermost || span.end - span.begin < innermost->first.end - innermost->first.begin))
            innermost = &expression;
    }
    return innermost;
}

} // namespace

std::optional<TracedExpression> OpenFile::expressionAt(const SourcePlace& place, std::uint32_t offset) const {
    const auto* expression = innermostAt(planOf(outline()), place, offset);
    if (!expression)
        return {};
    const auto& [span, value] = *expression;
    if (value.hasSymbol())
        return TracedExpression{.span = span, .type = SpecMaker()(value.symbol().type())};
    return TracedExpression{.span = span, .text = value.repr()};
}

std::optional<Tensor> OpenFile::valueAt(const SourcePlace& place, std::uint32_t offset, Index index,
                                        const Cancel& cancel) const {
    // Compiling for an expression changes a plan, so this takes one of its own.
    PlanOptions ownOptions = options();
    ownOptions.keepsExpressions = true;
    ownOptions.cancel = cancel;
    const OpenFile own(subject(), std::move(ownOptions));
    const Plan& plan = planOf(own.outline());
    const auto* expression = innermostAt(plan, place, offset);
    if (!expression || !expression->second.hasSymbol())
        return {};
    const Symbol& symbol = expression->second.symbol();
    if (symbol.constant())
        return *symbol.constant();
    for (const TracedStage& stage : plan.stages()) {
        const auto function = std::ranges::find(stage.functions, symbol.data().graph, &StageFunction::graph);
        const int input = own.outline().inputOf(stage.number);
        if (function == stage.functions.end() || !plan.canRun(input))
            continue;
        std::vector<Tensor> values = own.element(input, {index}, cancel).element.components;
        const TracedFunction compiled = function->graph->compile(std::span(&symbol, 1));
        const auto admits = [](const Symbol& parameter, const Tensor& value) { return parameter.type().admits(value); };
        if (!compiled.captures.empty() || !std::ranges::equal(function->parameters, values, admits))
            return {};
        const Environment& environment = plan.environment();
        Runner(compiled.function, {}).run(values, {&environment, static_cast<std::uint64_t>(index)});
        return values.front();
    }
    return {};
}

} // namespace shapescope
