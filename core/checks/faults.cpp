#include "core/checks/faults.h"

#include "core/checks/blame.h"
#include "core/checks/steps.h"
#include "core/tensor/composite.h"

#include <algorithm>

namespace shapescope::checks {
namespace {

constexpr std::size_t mostOperands = 6;

std::string describe(const TensorType& type, const Tensor* value) {
    if (!value || !type.isDense())
        return type.text();
    const std::string text = TensorType::of(*value).text();
    return value->size() > 0 && value->size() <= 6 && value->dtype() != DType::Variant
               ? text + ", " + valuesText(*value).substr(0, 100)
               : text;
}

std::vector<NamedOperand> operandsOf(const Dataflow& flow, const Fault& fault) {
    std::vector<NamedOperand> named;
    const auto add = [&](std::string name, std::string description) {
        if (named.size() < mostOperands && std::ranges::count(named, name, &NamedOperand::name) == 0)
            named.push_back({std::move(name), std::move(description)});
    };
    const auto addOperand = [&](const Operand& operand) {
        const auto seen = std::ranges::find(fault.seen, operand.name, &std::pair<std::string, Tensor>::first);
        const bool wasSeen = !fault.step->outer && seen != fault.seen.end();
        const Tensor* value = wasSeen ? &seen->second : operand.constant ? &*operand.constant : nullptr;
        if (operand.type && !operand.type->dataset)
            add(labelOf(operand), describe(*operand.type, value));
        else if (!operand.type && value && operand.name.ends_with(']'))
            add(operand.name, describe(TensorType::of(*value), value));
        else if (!operand.type && operand.span && labelOf(operand) != operand.name)
            add(labelOf(operand), operand.text);
    };
    // The message of a model's input says all of it.
    if (!fault.step || fault.code == code::ModelInput)
        return named;
    const Step& step = fault.step->written();
    const FlowStage* stage = flow.stageAt(fault.step);
    if (stage && stage->input() && stage->input()->type)
        add("the element", stage->inputs[0]->type->element.text());
    if (!fault.step->outer)
        for (const SuspectOperand& suspect : suspectsOf(fault))
            if (suspect.operand && suspect.component < 0 && (suspect.operand->constant || suspect.type))
                addOperand(*suspect.operand);
    if (!stage)
        for (const Operand* operand : tensorOperands(step))
            addOperand(*operand);
    return named;
}

std::string briefOf(const Fault& fault) {
    if (fault.code == code::PredicateNotScalar)
        if (const std::vector<SuspectOperand> suspects = suspectsOf(fault); !suspects.empty() && suspects[0].type)
            return "Needs one true or false; gets " + suspects[0].type->text();
    return fault.message;
}

} // namespace

Place surfacePlace(const Dataflow& flow, int stage, const Span& span, const Span& statement) {
    // As in Python's traceback, that is the line of the call that fails, be it in a function that a loop calls back.
    const Span& anchor = span && (!statement || span.source == statement.source) ? span : statement;
    return {stage, stage ? flow.stage(stage).line : anchor.line(), span};
}

Diagnostic diagnosticOf(const Dataflow& flow, const Fault& fault, Severity severity, const Span& statement) {
    // A stage's call starts with all the stages chained before it.
    const bool isWholeStage = flow.stageAt(fault.step) && fault.span == fault.step->span && fault.step->name;
    const Operand* returned = isWholeStage ? fault.step->operand("result") : nullptr;
    const Span& underlined = returned && returned->span ? returned->span : isWholeStage ? fault.step->name : fault.span;
    Diagnostic diagnostic{.severity = fault.code == code::Unsupported ? Severity::Unsupported : severity,
                          .code = fault.code,
                          .message = fault.message,
                          .brief = briefOf(fault),
                          .help = fault.help,
                          .place = surfacePlace(flow, fault.stage, underlined, statement),
                          .witnesses = fault.witnesses,
                          .fault = std::make_shared<Fault>(fault)};
    if (diagnostic.severity == Severity::Error || diagnostic.severity == Severity::Warning) {
        diagnostic.cause = causeOf(flow, fault);
        diagnostic.operands = operandsOf(flow, fault);
    }
    return diagnostic;
}

bool isSameFault(const Diagnostic& first, const Diagnostic& second) {
    return first.code == second.code && first.place.stage == second.place.stage &&
           first.place.span == second.place.span;
}

} // namespace shapescope::checks
