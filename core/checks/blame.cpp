#include "core/checks/blame.h"

#include "core/base/cells.h"
#include "core/checks/causes/causes.h"
#include "core/checks/features.h"
#include "core/checks/graph_sizes.h"

#include <algorithm>
#include <map>

namespace shapescope::checks {
namespace {

SuspectOperand asWritten(SuspectOperand suspect, const Step& written) {
    const Operand* given = suspect.type ? dataOperand(written) : nullptr;
    if (!given)
        return suspect;
    for (const Operand* operand : tensorOperands(written))
        if (operand->type->maker == suspect.type->maker)
            given = operand;
    if (given->type->dataset)
        return suspect;
    if (given->type->rank() != suspect.type->rank()) {
        suspect.axis = -1;
        suspect.seen.reset();
    }
    suspect.operand = given;
    suspect.type = &*given->type;
    suspect.name = labelOf(*given);
    return suspect;
}

} // namespace

BlameContext::BlameContext(const Dataflow& flow, const Fault& fault)
    : flow(flow), fault(fault), failed(writtenStep(fault.step)),
      stage(fault.stage ? &flow.stage(fault.stage) : nullptr), suspects(suspectsOf(fault)) {
    for (SuspectOperand& one : suspects)
        if (fault.step->outer)
            one = asWritten(std::move(one), *failed);
}

bool BlameContext::is(std::initializer_list<Code> codes) const {
    return std::ranges::count(codes, fault.code) > 0;
}

const FlowStage* BlameContext::source() const {
    return stage ? &stage->source() : nullptr;
}

bool BlameContext::isSource(const StepPtr& step) const {
    const FlowStage* own = flow.stageAt(step);
    return own && own->inputs.empty();
}

std::optional<Cause> BlameContext::blame(const StepPtr& step, std::string_view deed, std::string brief) const {
    if (!step || step == failed || (stage && step == stage->step && flow.stageAt(failed)))
        return std::nullopt;
    return causeAt(flow, step, fmt::format("{} {}", whereIs(flow, step), deed), std::move(brief));
}

std::optional<Cause> BlameContext::blameMaker(const TensorType& value, const StepPtr& maker, std::string_view deed,
                                              std::string brief) const {
    if (!maker || (maker->stage == 0 && stage && !stage->is(OpKind::Feed)))
        return std::nullopt;
    if (const auto feature = calls(maker, OpKind::ParseExample) ? featureOf(flow, maker, value) : std::nullopt) {
        const Span& spec = feature->spec->made;
        return Cause{
            {maker->stage, spec.line(), spec}, fmt::format("this declaration {}", deed), "declares the feature", maker};
    }
    return blame(maker, deed, std::move(brief));
}

Cause BlameContext::blameText(const Span& written, std::string message, std::string brief) const {
    return {{fault.stage, written.line(), written}, std::move(message), std::move(brief)};
}

/// A lone sign reads badly in a sentence.
static std::string nounFor(const Step& step) {
    static const std::map<std::string_view, std::string_view> operators{
        {"+", "addition"},  {"-", "subtraction"}, {"*", "multiplication"}, {"/", "division"},
        {"//", "division"}, {"%", "remainder"},   {"**", "power"},         {"@", "matrix product"}};
    std::string title = titleOf(step);
    if (!title.starts_with('`'))
        return title;
    const std::string_view sign = std::string_view(title).substr(1, title.size() - 2);
    const bool isNegation = sign == "-" && step.operands.size() == 1;
    const auto found = operators.find(sign.substr(0, sign.find('=')));
    return isNegation                 ? "the negation"
           : found != operators.end() ? fmt::format("the {}", found->second)
                                      : "the operator " + title;
}

std::string whereIs(const Dataflow& flow, const StepPtr& step) {
    if (flow.isOfPyTorch())
        return fmt::format("{} on {}", titleOf(*step), placeWords(step->name ? step->name : step->span));
    if (const FlowStage* stage = flow.stageAt(step))
        return fmt::format("stage {}, {},", stage->id, stage->title);
    if (!flow.isScript && step->stage != 0)
        return fmt::format("{} in stage {}", nounFor(*step), step->stage);
    return fmt::format("{} on {}", nounFor(*step), placeWords(step->span));
}

Cause causeAt(const Dataflow& flow, const StepPtr& step, std::string message, std::string brief) {
    const StepPtr written = writtenStep(step);
    const bool isWhole = flow.stageAt(written) || !written->span;
    const Span& name = written->name ? written->name : written->span;
    const Place place{written->stage, isWhole && written->stage != 0 ? flow.stage(written->stage).line : name.line(),
                      isWhole ? name : written->span};
    return {place, std::move(message), std::move(brief), written};
}

std::optional<Cause> causeOf(const Dataflow& flow, const Fault& fault) {
    const BlameContext context(flow, fault);
    if (const Operand* body = fault.step ? fault.step->operand("python") : nullptr; body && body->span)
        return context.blameText(body->span, "the Python code " + body->text + " here", body->text);
    if (std::optional<Cause> cause = causeInGraph(context); cause || isFeedEntry(context.failed))
        return cause;
    if (context.is({code::ModelInput, code::LayerInput}))
        return causeInLayers(context);
    if (context.is({code::ReshapeMismatch, code::ShapeMismatch, code::BroadcastMismatch, code::IndexOutOfRange,
                    code::BatchShapesDiffer}))
        if (const FlowStage* batch = shortBatchOf(flow, fault))
            return context.blame(batch->step, "ends with a batch that is shorter than the others",
                                 "ends with a short batch");
    for (const auto family : {causeInLabels, causeInStructure, causeInValues})
        if (std::optional<Cause> cause = family(context))
            return cause;
    for (const SuspectOperand& suspect : context.suspects)
        for (const auto family : {causeInType, causeInShape})
            if (std::optional<Cause> cause = family(context, suspect))
                return cause;
    // What fails within a model surfaces where the model is fed.
    const auto isHere = [&](const FlowFeed& feed) { return feed.step->span == fault.span; };
    if (context.failed && context.failed->span.line() != fault.span.line() && std::ranges::any_of(flow.feeds, isHere))
        return causeAt(flow, context.failed, whereIs(flow, context.failed) + " fails", "fails");
    return std::nullopt;
}

} // namespace shapescope::checks
