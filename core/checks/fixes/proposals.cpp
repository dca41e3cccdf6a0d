#include "core/checks/fixes/proposals.h"

#include <algorithm>

namespace shapescope::checks {
namespace {

/// What the call is given is already what it is there to make.
bool isIdle(const Step& call, const TensorType& given, const std::optional<Shape>& seen) {
    const StaticShape shape = seen ? StaticShape(*seen) : given.shape;
    if (call.is({OpKind::ToRgb, OpKind::Grayscale}))
        return shape.rank() >= 3 && shape[-1].is(call.is(OpKind::ToRgb) ? 3 : 1);
    return call.is(OpKind::ToDense) && given.isDense();
}

} // namespace

FixContext::FixContext(const Dataflow& flow, const Diagnostic& diagnostic)
    : flow(flow), diagnostic(diagnostic), fault(*diagnostic.fault), call(writtenStep(fault.step)),
      stage(fault.stage ? &flow.stage(fault.stage) : nullptr),
      culprit(diagnostic.cause ? diagnostic.cause->step : nullptr), suspects(suspectsOf(fault)) {}

bool FixContext::is(std::initializer_list<Code> codes) const {
    return std::ranges::count(codes, fault.code) > 0;
}

bool FixContext::atStage(const OpPattern& pattern) const {
    return flow.stageAt(call) && calls(call, pattern);
}

const ElementType* FixContext::input() const {
    return stage && stage->input() && stage->input()->type ? &stage->input()->type->element : nullptr;
}

std::vector<StepPtr> FixContext::behind(const OpPattern& pattern) const {
    std::vector<StepPtr> found;
    const auto search = [&](const TensorType& type) {
        for (const StepPtr& step : historyOf(type))
            if (calls(step, pattern) && std::ranges::count(found, step) == 0)
                found.push_back(step);
    };
    if (!call)
        return found;
    for (const SuspectOperand& one : suspects)
        if (one.type)
            search(*one.type);
    for (const Operand* operand : tensorOperands(*call))
        search(*operand->type);
    return found;
}

void FixContext::propose(std::string title, std::function<void(Rewrite&)> edit, std::string cost) {
    proposals.push_back({std::move(title), std::move(edit), std::move(cost)});
}

void FixContext::proposeText(std::string title, const Span& span, std::string text, std::string cost) {
    propose(
        std::move(title), [span, text = std::move(text)](Rewrite& edit) { edit.replace(span, text); }, std::move(cost));
}

void FixContext::proposeWrap(std::string title, const Operand& operand, std::string pattern, std::string cost) {
    // A function of TensorFlow's that is given to a stage as it is has no operand to write around.
    if (!operand.span && operand.type && input() && input()->components.size() == 1)
        return proposeMap(std::move(title), mappingOf(*input(), 0, std::move(pattern)), std::move(cost));
    propose(
        std::move(title),
        [step = call, &operand, pattern = std::move(pattern)](Rewrite& edit) { edit.wrap(*step, operand, pattern); },
        std::move(cost));
}

void FixContext::proposeArgument(const StepPtr& step, std::string_view parameter, std::string code, std::string cost) {
    const FlowStage* owner = flow.stageAt(step);
    const std::string where = owner ? owner->title : titleOf(*step);
    std::string title = code.empty()       ? fmt::format("Leave {} of {} to its default", parameter, where)
                        : code.size() > 40 ? fmt::format("Correct {} of {}", parameter, where)
                                           : fmt::format("Set {} of {} to {}", parameter, where, code);
    propose(
        std::move(title),
        [step, name = std::string(parameter), code = std::move(code)](Rewrite& edit) {
            edit.setArgument(*step, name, code);
        },
        std::move(cost));
}

void FixContext::proposeRemoval(std::string title, const StepPtr& step) {
    const Operand* given = dataOperand(*step);
    if (!given || (step == call && !isIdle(*step, *given->type, suspects.empty() ? std::nullopt : suspects[0].seen)))
        return;
    proposeText(std::move(title), step->span, std::string(given->span.text()));
    proposals.back().removes = true;
}

void FixContext::proposeMap(std::string title, std::string function, std::string cost) {
    propose(
        std::move(title),
        [number = stage->id, function = std::move(function)](Rewrite& edit) {
            edit.insertBefore(number, "map", {{"map_func", function}});
        },
        std::move(cost));
}

} // namespace shapescope::checks
