#include "core/checks/fixes/rewrite.h"

#include "core/base/text.h"
#include "core/checks/steps.h"
#include "core/pipeline/edits.h"
#include "core/pipeline/library.h"
#include "core/syntax/parse.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace shapescope::checks {
namespace {

constexpr std::string_view blanks = " \t\r\n\\";

void require(bool isPossible) {
    if (!isPossible)
        throw unsupported("This edit");
}

Span spanIn(const Span& like, std::size_t begin, std::size_t end) {
    return {like.source, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)};
}

/// What stands on the line before the span.
std::string_view lead(const Span& span) {
    const std::uint32_t start = span.source->lineStart(span.begin);
    return std::string_view(span.source->text()).substr(start, span.begin - start);
}

/// The whole lines that the span touches, with the last line break.
Span linesOf(const Span& span) {
    const std::string& text = span.source->text();
    return spanIn(span, span.source->lineStart(span.begin), std::min(text.find('\n', span.end), text.size() - 1) + 1);
}

/// Nothing but a comment follows on its line.
bool endsLine(const Span& span) {
    const std::string_view rest = trimmed(spanIn(span, span.end, linesOf(span).end).text());
    return rest.empty() || rest.starts_with('#');
}

/// `.batch(4)` of `ds.batch(4)`; nowhere for a stage that is not written as a method.
Span linkOf(const TracedStage& stage) {
    const Operand* self = stage.step ? stage.step->operand("self") : nullptr;
    const Span& name = stage.site.name;
    if (!self || !name || name.begin == 0 || name.source->text()[name.begin - 1] != '.' ||
        self->span.begin > name.begin)
        return {};
    return spanIn(name, name.begin - 1, stage.site.span.end);
}

/// `ds` of a statement `ds = <the stage>` that has its lines to itself; empty for any other.
std::string_view targetOf(const TracedStage& stage) {
    const std::string_view before = trimmed(lead(stage.site.span));
    if (!before.ends_with('=') || !endsLine(stage.site.span))
        return {};
    const std::string_view name = trimmed(before.substr(0, before.size() - 1));
    const std::string_view indent = lead(stage.site.span).substr(0, lead(stage.site.span).find(name));
    const bool isName =
        std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.'; });
    return isName && trimmed(indent).empty() ? name : "";
}

/// The statement is `ds = ds.op(...)`.
bool isOwnStatement(const TracedStage& stage) {
    const Span link = linkOf(stage);
    return link && !targetOf(stage).empty() &&
           spanIn(link, stage.site.span.begin, link.begin).text() == targetOf(stage);
}

std::string linkText(std::string_view op, const Settings& arguments) {
    const Op* record = library().findStage(op);
    require(record && record->name.starts_with("Dataset."));
    const std::vector<Parameter> parameters = parametersOf(*record);
    std::vector<std::string> texts;
    for (const Setting& argument : arguments)
        texts.push_back(texts.empty() && parameters.at(1).name == argument.name ? argument.code
                                                                                : argument.name + "=" + argument.code);
    return fmt::format(".{}({})", op, joined(texts));
}

std::string patched(const SourcePtr& source, std::vector<std::pair<Span, std::string>> patches) {
    std::ranges::stable_sort(patches, {},
                             [](const auto& patch) { return std::pair(patch.first.begin, patch.first.end); });
    const bool isDos = source->text().find("\r\n") != std::string::npos;
    std::string text;
    std::size_t done = 0;
    for (const auto& [span, replacement] : patches) {
        require(span.begin >= done);
        text += source->text().substr(done, span.begin - done);
        for (const char c : replacement)
            text += c == '\n' && isDos && !text.ends_with('\r') ? "\r\n" : std::string(1, c);
        done = span.end;
    }
    return text + source->text().substr(done);
}

/// Where an import can go: before the first that a module has, other than those from `__future__`.
Span importPlace(const SourcePtr& source) {
    for (const syntax::StatementPtr& statement : syntax::parseModule(source).body)
        if (const auto* import = statement->as<syntax::Import>(); import && import->module != "__future__")
            return {source, statement->span.begin, statement->span.begin};
    return {source, 0, 0};
}

} // namespace

void Rewrite::replace(const Span& span, std::string text) {
    require(span && span.source->place().kind != SourcePlace::Kind::ImportedModule);
    // A stage of a pipeline has a span for its op's name, which is no text of the user's.
    require(span.source->place().kind != SourcePlace::Kind::Argument || !span.source->place().key.empty());
    // Nothing is left of `x = x`.
    if (trimmed(lead(span)) == text + " =" && endsLine(span))
        return replace(linesOf(span), "");
    const auto isSame = [&](const Patch& patch) { return patch.span == span && patch.text == text; };
    if (std::ranges::none_of(m_patches, isSame))
        m_patches.push_back({span, std::move(text)});
}

void Rewrite::wrap(const Step& call, const Operand& operand, std::string_view pattern) {
    require(call.span && operand.span);
    const Span own = spanOf(operand);
    const std::string text = filledIn(pattern, own.text());
    // In a pipeline, each argument of a stage is a text of its own.
    const std::string_view rest =
        call.span.contains(operand.span) ? spanIn(call.span, operand.span.end, call.span.end).text() : "";
    const std::size_t equals = rest.find('=');
    const std::string_view symbol = trimmed(rest.substr(0, equals));
    // `x /= 255` becomes `x = f(x) / 255`.
    if (operand.span.begin == call.span.begin && equals != std::string_view::npos && isAmong(symbol, "+ - * / // % **"))
        replace(spanIn(call.span, call.span.begin, operand.span.end + equals + 1),
                fmt::format("{} = {} {}", operand.span.text(), text, symbol));
    else
        replace(own, text);
}

void Rewrite::wrap(const Step& call, std::string_view pattern) {
    require(bool(call.span));
    replace(call.span, filledIn(pattern, call.span.text()));
}

void Rewrite::setArgument(const Step& call, std::string_view parameter, std::string code) {
    require(call.operand(parameter) != nullptr);
    if (isPipeline() && call.stage != 0 && m_plan.stage(call.stage).site.span == call.span) {
        m_steps.emplace_back(
            [position = positionOf(call.stage), name = std::string(parameter), code](Pipeline pipeline) {
                return withArgument(std::move(pipeline), position, name, code);
            });
        return;
    }
    const Operand* given = passed(call, parameter);
    require(call.span && call.span.text().ends_with(')') && (!given || call.span.contains(given->span)));
    const std::string& text = call.span.source->text();
    if (given && !code.empty()) {
        replace(given->span, std::move(code));
    } else if (given) {
        const std::size_t comma = text.rfind(',', given->span.begin);
        require(comma != std::string::npos && comma > call.name.end);
        replace(spanIn(call.span, comma, given->span.end), "");
    } else if (!code.empty()) {
        const std::size_t last = text.find_last_not_of(blanks, call.span.end - 2);
        const std::string_view separator = text[last] == '(' ? "" : text[last] == ',' ? " " : ", ";
        replace(spanIn(call.span, last + 1, last + 1), fmt::format("{}{}={}", separator, parameter, code));
    }
}

void Rewrite::changeStage(int number, std::string_view op, std::string_view kept, const Settings& added) {
    const TracedStage& stage = m_plan.stage(number);
    require(stage.step != nullptr);
    Settings arguments;
    for (const Operand& operand : stage.step->operands)
        if (operand.span && isAmong(operand.name, kept))
            arguments.set(operand.name, std::string(operand.span.text()));
    for (const Setting& setting : added)
        arguments.set(setting.name, setting.code);
    if (isPipeline()) {
        m_steps.emplace_back([position = positionOf(number), op = std::string(op), arguments](Pipeline pipeline) {
            pipeline.stages[position].op = op;
            pipeline.stages[position].arguments = arguments;
            return pipeline;
        });
    } else if (stage.inputs.empty()) {
        replace(stage.site.name, std::string(op));
    } else {
        replace(linkOf(stage), linkText(op, arguments));
    }
}

void Rewrite::renameStage(int stage, std::string op) {
    require(isPipeline());
    m_steps.emplace_back([position = positionOf(stage), op = std::move(op)](Pipeline pipeline) {
        pipeline.stages[position].op = op;
        return pipeline;
    });
}

void Rewrite::addLink(int number, const std::string& link, bool isAfter) {
    const TracedStage& stage = m_plan.stage(number);
    const Span own = linkOf(stage);
    const Span& call = stage.site.span;
    require(call && (isAfter || own));
    // What a function returns to several callers changes for this one only.
    if (isAfter && !stage.callers.empty() && trimmed(lead(call)) == "return" && endsLine(call) &&
        std::ranges::count(m_plan.stages(), call, [](const TracedStage& other) { return other.site.span; }) > 1)
        return replace(spanIn(call, stage.callers.back().end, stage.callers.back().end), link);
    const std::string_view target = targetOf(stage);
    if (isAfter ? !target.empty() : isOwnStatement(stage)) {
        const Span lines = linesOf(call);
        const std::string_view indent = lead(call).substr(0, lead(call).find(target));
        const std::size_t at = isAfter ? lines.end : lines.begin;
        const bool lacksBreak = isAfter && !lines.text().ends_with('\n');
        replace(spanIn(call, at, at),
                fmt::format("{}{}{} = {}{}\n", lacksBreak ? "\n" : "", indent, target, target, link));
        return;
    }
    // In a chain with one stage to a line, the new one gets a line as well.
    std::string gap;
    if (own && trimmed(lead(own)).empty()) {
        const std::string_view previous = own.source->lineText(own.source->lineStart(own.begin) - 1);
        gap = fmt::format("{}\n{}", trimmed(previous).ends_with('\\') ? " \\" : "", lead(own));
    }
    const std::size_t at = isAfter ? call.end : own.begin;
    replace(spanIn(call, at, at), isAfter ? gap + link : link + gap);
}

int Rewrite::positionOf(int stage) const {
    return m_order.empty() ? stage - 1 : static_cast<int>(std::ranges::find(m_order, stage) - m_order.begin());
}

std::vector<int>& Rewrite::order() {
    if (m_order.empty()) {
        m_order.resize(m_plan.stages().size());
        std::iota(m_order.begin(), m_order.end(), 1);
    }
    return m_order;
}

void Rewrite::insert(int position, std::string_view op, const Settings& arguments) {
    m_steps.emplace_back([position, stage = Stage{.op = std::string(op), .arguments = arguments}](Pipeline pipeline) {
        return withStageInserted(std::move(pipeline), position, stage);
    });
    std::vector<int>& stages = order();
    stages.insert(stages.begin() + position, 0);
}

void Rewrite::move(int from, int to) {
    m_steps.emplace_back([=](Pipeline pipeline) { return withStageMoved(std::move(pipeline), from, to); });
    std::vector<int>& stages = order();
    const int stage = stages[from];
    stages.erase(stages.begin() + from);
    stages.insert(stages.begin() + to, stage);
}

void Rewrite::insertAfter(int stage, std::string_view op, const Settings& arguments) {
    if (isPipeline())
        insert(positionOf(stage) + 1, op, arguments);
    else
        addLink(stage, linkText(op, arguments), true);
}

void Rewrite::insertBefore(int stage, std::string_view op, const Settings& arguments) {
    require(!m_plan.stage(stage).inputs.empty());
    if (isPipeline())
        insertAfter(m_plan.stage(stage).inputs[0], op, arguments);
    else
        addLink(stage, linkText(op, arguments), false);
}

void Rewrite::remove(int number) {
    if (isPipeline()) {
        m_steps.emplace_back([position = positionOf(number)](Pipeline pipeline) {
            return withStageRemoved(std::move(pipeline), position);
        });
        std::erase(order(), number);
        return;
    }
    const TracedStage& stage = m_plan.stage(number);
    const Span link = linkOf(stage);
    require(bool(link));
    const bool hasLine = trimmed(lead(link)).empty();
    if (isOwnStatement(stage) ||
        (hasLine && endsLine(link) &&
         !trimmed(link.source->lineText(link.source->lineStart(link.begin) - 1)).ends_with('\\')))
        replace(linesOf(isOwnStatement(stage) ? stage.site.span : link), "");
    else
        replace(spanIn(link, link.source->text().find_last_not_of(blanks, link.begin - 1) + 1, link.end), "");
}

void Rewrite::moveBefore(int stage, int other) {
    if (isPipeline()) {
        const int from = positionOf(stage), to = positionOf(other);
        return move(from, from < to ? to - 1 : to);
    }
    remove(stage);
    addLink(other, std::string(linkOf(m_plan.stage(stage)).text()), false);
}

void Rewrite::moveAfter(int stage, int other) {
    if (isPipeline()) {
        const int from = positionOf(stage), to = positionOf(other);
        return move(from, from < to ? to : to + 1);
    }
    remove(stage);
    addLink(other, std::string(linkOf(m_plan.stage(stage)).text()), true);
}

Subject Rewrite::result() const {
    std::map<SourcePtr, std::vector<std::pair<Span, std::string>>> bySource;
    for (const Patch& patch : m_patches)
        bySource[patch.span.source].emplace_back(patch.span, patch.text);
    if (isPipeline()) {
        Pipeline pipeline = std::get<Pipeline>(m_plan.subject());
        for (const auto& [source, patches] : bySource)
            pipeline = withTextReplaced(std::move(pipeline), spanIn({source}, 0, source->text().size()),
                                        patched(source, patches));
        for (const auto& step : m_steps)
            pipeline = step(std::move(pipeline));
        return pipeline;
    }
    Script script = std::get<Script>(m_plan.subject());
    require(bySource.size() == 1 && bySource.begin()->first->text() == script.text);
    auto& [source, patches] = *bySource.begin();
    const auto usesTf = [](const Patch& patch) { return patch.text.find("tf.") != std::string::npos; };
    if (!m_plan.interpreter().global("tf") && std::ranges::any_of(m_patches, usesTf))
        patches.emplace_back(importPlace(source), "import tensorflow as tf\n");
    script.text = patched(source, patches);
    return script;
}

} // namespace shapescope::checks
