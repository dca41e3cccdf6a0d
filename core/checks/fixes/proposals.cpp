#include "core/checks/fixes/proposals.h"

#include <algorithm>

namespace shapescope::checks {

Trouble::Trouble(const Plan& plan, const Diagnostic& diagnostic)
    : plan(plan), diagnostic(diagnostic), fault(*diagnostic.fault), call(writtenStep(fault.step)),
      stage(fault.stage ? &plan.stage(fault.stage) : nullptr),
      culprit(diagnostic.cause ? diagnostic.cause->step : nullptr), accused(accusedOf(fault)) {}

bool Trouble::is(std::initializer_list<Code> codes) const {
    return std::ranges::count(codes, fault.code) > 0;
}

bool Trouble::atStage(std::string_view verbs) const {
    return stageAt(plan, call) && calls(call, verbs);
}

const ElementType* Trouble::input() const {
    const DatasetType* type = stage && !stage->inputs.empty() ? plan.typeOf(stage->inputs[0]) : nullptr;
    return type ? &type->element : nullptr;
}

std::vector<StepPtr> Trouble::behind(std::string_view verbs) const {
    std::vector<StepPtr> found;
    const auto search = [&](const TensorType& type) {
        for (const StepPtr& step : historyOf(type))
            if (calls(step, verbs) && std::ranges::count(found, step) == 0)
                found.push_back(step);
    };
    if (!call)
        return found;
    for (const Accused& one : accused)
        if (one.type)
            search(*one.type);
    for (const Operand* operand : tensorOperands(*call))
        search(*operand->type);
    return found;
}

void Trouble::propose(std::string title, std::function<void(Rewrite&)> edit, std::string cost) {
    proposals.push_back({std::move(title), std::move(edit), std::move(cost)});
}

void Trouble::proposeText(std::string title, const Span& span, std::string text, std::string cost) {
    propose(
        std::move(title), [span, text = std::move(text)](Rewrite& edit) { edit.replace(span, text); }, std::move(cost));
}

void Trouble::proposeWrap(std::string title, const Operand& operand, std::string pattern, std::string cost) {
    // A function of TensorFlow's that is given to a stage as it is has no operand to write around.
    if (!operand.span && operand.type && input() && input()->components.size() == 1)
        return proposeMap(std::move(title), mappingOf(*input(), 0, std::move(pattern)), std::move(cost));
    propose(
        std::move(title),
        [step = call, &operand, pattern = std::move(pattern)](Rewrite& edit) { edit.wrap(*step, operand, pattern); },
        std::move(cost));
}

void Trouble::proposeArgument(const StepPtr& step, std::string_view parameter, std::string code, std::string cost) {
    const TracedStage* owner = stageAt(plan, step);
    const std::string where = owner ? titleOf(*owner) : titleOf(*step);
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

void Trouble::proposeMap(std::string title, std::string function, std::string cost) {
    propose(
        std::move(title),
        [number = stage->number, function = std::move(function)](Rewrite& edit) {
            edit.insertBefore(number, "map", {{"map_func", function}});
        },
        std::move(cost));
}

} // namespace shapescope::checks
