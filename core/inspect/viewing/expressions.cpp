#include "core/base/line_diff.h"
#include "core/graph/function.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/specs.h"
#include "core/inspect/open_file.h"
#include "core/syntax/comments.h"

#include <algorithm>

namespace shapescope {
namespace {

/// A field has plain line ends, and shows a `def` without its indentation.
std::uint32_t offsetInField(const Span& written, std::uint32_t offset) {
    const std::string_view lead = syntax::startsLine(written) ? syntax::leadOf(written) : "";
    const bool isDef = written.text().starts_with("def ") || written.text().starts_with('@');
    std::size_t start = 0;
    for (const std::string_view line : linesWithEnds(written.text())) {
        const std::size_t hidden = isDef && start > 0 && line.starts_with(lead) ? lead.size() : 0;
        const std::size_t shown = line.size() - hidden - line.ends_with("\r\n");
        if (offset < shown)
            return static_cast<std::uint32_t>(start + hidden + offset);
        offset -= static_cast<std::uint32_t>(shown);
        start += line.size();
    }
    return static_cast<std::uint32_t>(start);
}

const std::pair<Span, Value>* innermostAt(const OpenFile& file, SourcePlace place, std::uint32_t offset) {
    // The field of a form is a part of its script.
    if (const Span written = place.stage >= 0 ? file.spanAt(place) : Span()) {
        offset = written.begin + offsetInField(written, offset);
        place = written.source->place();
    }
    const Plan& plan = planOf(file.outline());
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
    const auto* expression = innermostAt(*this, place, offset);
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
    const auto* expression = innermostAt(own, place, offset);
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
