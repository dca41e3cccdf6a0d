#include "core/checks/warnings/warnings.h"

#include "core/checks/blame.h"
#include "core/checks/faults.h"

namespace shapescope::checks {
namespace {

/// Its text is a helper's, which computes something else for the same elements too. An edit would change both.
bool isSharedText(const Dataflow& flow, const FlowValue& op) {
    return op.inFunction && std::ranges::any_of(flow.values(), [&](const FlowValue& other) {
               return other.inFunction && other.step != op.step && other.step->span == op.step->span &&
                      other.step->op == op.step->op && flow.stage(op.stage).reads(flow.stage(other.stage));
           });
}

} // namespace

Warning& Warning::helping(std::string text) {
    m_diagnostic.help = std::move(text);
    return *this;
}

Warning& Warning::causedBy(const StepPtr& step, std::string message, std::string brief) {
    if (step)
        m_diagnostic.cause = causeAt(m_flow, step, std::move(message), std::move(brief));
    return *this;
}

Warning& Warning::blaming(const StepPtr& step, std::string deed) {
    return step ? causedBy(step, fmt::format("{} {}", whereIs(m_flow, step), deed), deed) : *this;
}

Warning& Warning::fixedBy(std::string title, std::function<void(Rewrite&)> edit, std::string cost) {
    m_diagnostic.proposals.push_back({std::move(title), std::move(edit), std::move(cost)});
    return *this;
}

Warning& Warning::wrapping(std::string title, const FlowOp& op, const Operand* argument, std::string pattern) {
    if (!argument)
        return *this;
    return fixedBy(std::move(title), [step = op.step, argument = *argument, pattern = std::move(pattern)](
                                         Rewrite& edit) { edit.wrap(*step, argument, pattern); });
}

Warning& Warning::wrapping(std::string title, const FlowValue& op, std::string pattern) {
    return wrapping(std::move(title), op, isSharedText(m_flow, op) ? nullptr : op.placeOf(op.data), std::move(pattern));
}

Warning& Warning::replacing(std::string title, const FlowValue& op, std::string pattern) {
    const Operand* data = op.placeOf(op.data);
    if (!data || !op.step->span.contains(data->span) || isSharedText(m_flow, op))
        return *this;
    return fixedBy(std::move(title), [span = op.step->span, code = filledIn(pattern, data->span.text())](
                                         Rewrite& edit) { edit.replace(span, code); });
}

Warning& Warning::setting(std::string title, const FlowOp& op, std::string parameter, std::string code) {
    return fixedBy(std::move(title), [step = op.step, parameter = std::move(parameter), code = std::move(code)](
                                         Rewrite& edit) { edit.setArgument(*step, parameter, code); });
}

Warning& Warning::movingBefore(const FlowStage& stage, const FlowStage& other) {
    return fixedBy(fmt::format("Move {} before {}", stage.title, other.title),
                   [from = stage.id, to = other.id](Rewrite& edit) { edit.moveBefore(from, to); });
}

Warning& Warning::movingAfter(const FlowStage& stage, const FlowStage& other) {
    return fixedBy(fmt::format("Move {} after {}", stage.title, other.title),
                   [from = stage.id, to = other.id](Rewrite& edit) { edit.moveAfter(from, to); });
}

Warning& Warning::fixingOrder(std::string title, const FlowStages& shuffles) {
    std::vector<StepPtr> steps;
    std::ranges::transform(shuffles, std::back_inserter(steps), &FlowStage::step);
    return fixedBy(std::move(title), [steps](Rewrite& edit) {
        for (const StepPtr& step : steps) {
            if (step->is(OpKind::Shuffle) && !numberOf(step->attribute(Attr::Seed)))
                edit.setArgument(*step, "seed", "1");
            edit.setArgument(*step, step->is(OpKind::Shuffle) ? "reshuffle_each_iteration" : "shuffle", "False");
        }
    });
}

Warning Warnings::add(Code code, const FlowOp& at, std::string message) {
    const Step& step = *at.step;
    const Place place = surfacePlace(m_flow, step.stage, m_flow.stageAt(at.step) ? step.name : step.span);
    places.push_back(&at);
    return {m_flow,
            found.emplace_back(Diagnostic{
                .severity = Severity::Warning, .code = code, .message = message, .brief = message, .place = place})};
}

std::string labelOf(const FlowValue& op, const FlowValue* operand) {
    const Operand* written = op.placeOf(operand ? operand : op.data);
    return written ? labelOf(*written) : "the tensor";
}

std::string parameterOf(const FlowOp& op, Attr attribute) {
    const auto found = std::ranges::find(op.step->operands, attribute, &Operand::attribute);
    return found == op.step->operands.end() ? "" : found->name;
}

void checkAll(const Facts& facts, Warnings& warnings, const Cancel& cancel) {
    struct Family {
        void (*check)(const Facts&, Warnings&);
        /// Nothing for one that holds in any.
        std::optional<Framework> only;
    };
    using enum Framework;
    constexpr Family families[] = {{checkModels, TensorFlow},
                                   {checkLosses},
                                   {checkEmbeddings, TensorFlow},
                                   {checkOrder},
                                   {checkStepCounts, TensorFlow},
                                   {checkSplits},
                                   {checkSortedClasses},
                                   {checkZips},
                                   {checkRandomness, TensorFlow},
                                   {checkPairs},
                                   {checkBoxes},
                                   {checkAxes},
                                   {checkLayouts},
                                   {checkRanges},
                                   {checkCasts},
                                   {checkLabels},
                                   {checkDroppedElements, TensorFlow},
                                   {checkUnused},
                                   {checkRecords, TensorFlow},
                                   {checkSubsets},
                                   {checkSeries, TensorFlow},
                                   {checkBackbones},
                                   {checkPreparations},
                                   {checkPredictions, TensorFlow},
                                   {checkLoaders, PyTorch}};
    for (const Family& family : families) {
        cancel.check();
        if (family.only.value_or(facts.flow.framework) == facts.flow.framework)
            family.check(facts, warnings);
    }
}

std::vector<Diagnostic> warningsOf(const Dataflow& flow, const Cancel& cancel) {
    Warnings warnings(flow);
    checkAll(Facts(flow), warnings, cancel);
    return {std::make_move_iterator(warnings.found.begin()), std::make_move_iterator(warnings.found.end())};
}

} // namespace shapescope::checks
