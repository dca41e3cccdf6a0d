#include "core/checks/fixes/rewrite.h"

#include "core/base/text.h"
#include "core/checks/fixes/script_patching.h"
#include "core/checks/steps.h"
#include "core/pipeline/edits.h"
#include "core/pipeline/library.h"
#include "core/trace/plugins/bypasses.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace shapescope::checks {
namespace {

using syntax::CommentIndex;
using syntax::endsLine;
using syntax::leadOf;
using syntax::linesOf;

void require(bool isPossible) {
    if (!isPossible)
        throw unsupported("This edit");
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

} // namespace

void Rewrite::replace(const Span& span, std::string text) {
    // Nothing is left of `x = x`.
    if (span && trimmed(leadOf(span)) == text + " =" && endsLine(span))
        addPatch({linesOf(span)});
    else
        addPatch({span, std::move(text)});
}

void Rewrite::addPatch(Patch patch) {
    const Span& span = patch.span;
    require(span && !(isPipeline() && span.source->place().kind == SourcePlace::Kind::ImportedModule));
    // A stage of a pipeline has a span for its op's name, which is no text of the user's.
    require(span.source->place().kind != SourcePlace::Kind::Argument || !span.source->place().key.empty());
    if (std::ranges::count(m_patches, patch) == 0)
        m_patches.push_back(std::move(patch));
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
        const CommentIndex comments(call.span.source);
        const auto isInComment = [&](std::size_t at) {
            const Span comment = comments.beside(static_cast<std::uint32_t>(at));
            return comment && comment.begin < at;
        };
        std::size_t comma = text.rfind(',', given->span.begin);
        while (comma != std::string::npos && isInComment(comma))
            comma = text.rfind(',', comma - 1);
        require(comma != std::string::npos && comma > call.name.end);
        replace(spanIn(call.span, comma, given->span.end), "");
    } else if (!code.empty()) {
        const std::size_t last = CommentIndex(call.span.source).codeEndBefore(call.span.end - 1) - 1;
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
        replace(indexOf(number).linkOf(expressionOf(number, true)), linkText(op, arguments));
    }
}

void Rewrite::renameStage(int stage, std::string op) {
    require(isPipeline());
    m_steps.emplace_back([position = positionOf(stage), op = std::move(op)](Pipeline pipeline) {
        pipeline.stages[position].op = op;
        return pipeline;
    });
}

const syntax::CodeIndex& Rewrite::indexOf(int stage) {
    const SourcePtr& source = m_plan.stage(stage).site.span.source;
    require(source != nullptr);
    auto& index = m_indexes[source];
    if (!index)
        index = std::make_shared<const syntax::CodeIndex>(source);
    return *index;
}

const syntax::Expression& Rewrite::expressionOf(int number, bool asLink) {
    const TracedStage& stage = m_plan.stage(number);
    const syntax::Expression* expression = indexOf(number).expressionAt(stage.site.span.begin, stage.site.span.end);
    const Operand* self = stage.step ? stage.step->operand("self") : nullptr;
    require(expression &&
            (!asLink || (self && syntax::methodOf(*expression) && self->span.begin <= stage.site.name.begin)));
    return *expression;
}

void Rewrite::addLink(int number, const std::string& link, bool isAfter, const std::vector<Span>& comments) {
    const TracedStage& stage = m_plan.stage(number);
    if (isAfter && stage.op == &python::bypassOp())
        return addLink(stage.inputs.at(0), link, true, comments);
    const Span& call = stage.site.span;
    // What a function returns to several callers changes for this one only.
    const bool isAtCaller =
        isAfter && call && !stage.callers.empty() && trimmed(leadOf(call)) == "return" && endsLine(call) &&
        std::ranges::count(m_plan.stages(), call, [](const TracedStage& other) { return other.site.span; }) > 1;
    const Span& place = isAtCaller ? stage.callers.back() : call;
    // Comments stay in their file.
    const std::vector<Span> moved =
        comments.empty() || comments[0].source == place.source ? comments : std::vector<Span>();
    if (isAtCaller)
        return addPatch({spanIn(place, place.end, place.end), link, moved});
    for (Patch& patch :
         (isAfter ? linkAfter : linkBefore)(indexOf(number), expressionOf(number, !isAfter), link, moved))
        addPatch(std::move(patch));
}

void Rewrite::moveLink(int number, int other, bool isAfter) {
    remove(number);
    const syntax::CodeIndex& code = indexOf(number);
    const syntax::Expression& call = expressionOf(number, true);
    addLink(other, std::string(code.linkOf(call).text()), isAfter, commentsOfLink(code, call));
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
            return withStageRemovedKeepingComments(std::move(pipeline), position);
        });
        std::erase(order(), number);
        return;
    }
    Patch removal = linkRemoval(indexOf(number), expressionOf(number, true));
    // No fix leaves a condition with nothing to do.
    require(removal.text.empty());
    addPatch(std::move(removal));
}

void Rewrite::moveBefore(int stage, int other) {
    if (isPipeline()) {
        const int from = positionOf(stage), to = positionOf(other);
        return move(from, from < to ? to - 1 : to);
    }
    moveLink(stage, other, false);
}

void Rewrite::moveAfter(int stage, int other) {
    if (isPipeline()) {
        const int from = positionOf(stage), to = positionOf(other);
        return move(from, from < to ? to : to + 1);
    }
    moveLink(stage, other, true);
}

Subject Rewrite::result() const {
    std::map<SourcePtr, std::vector<Patch>> bySource;
    for (const Patch& patch : m_patches)
        bySource[patch.span.source].push_back(patch);
    if (isPipeline()) {
        Pipeline pipeline = std::get<Pipeline>(m_plan.subject());
        for (const auto& [source, patches] : bySource)
            pipeline = withTextReplaced(std::move(pipeline), spanIn({source}, 0, source->text().size()),
                                        patched(source, patches));
        for (const auto& step : m_steps)
            pipeline = step(std::move(pipeline));
        return pipeline;
    }
    require(!m_patches.empty());
    std::vector<Patch> all = m_patches;
    const auto usesTf = [](const Patch& patch) { return patch.text.find("tf.") != std::string::npos; };
    for (const auto& [source, patches] : bySource) {
        const bool hasTf = source->place().kind == SourcePlace::Kind::Script && m_plan.interpreter().global("tf");
        if (const auto import = !hasTf && std::ranges::any_of(patches, usesTf)
                                    ? importPatch(source, "import tensorflow as tf")
                                    : std::nullopt)
            all.push_back(*import);
    }
    return patched(std::get<Script>(m_plan.subject()), all);
}

} // namespace shapescope::checks
