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

std::vector<NamedOperand> operandsOf(const Plan& plan, const Fault& fault) {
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
    if (!fault.step)
        return named;
    const Step& step = fault.step->written();
    const TracedStage* stage = stageAt(plan, fault.step);
    if (stage && !stage->inputs.empty() && plan.typeOf(stage->inputs[0]))
        add("the element", plan.typeOf(stage->inputs[0])->element.text());
    if (!fault.step->outer)
        for (const Accused& accused : accusedOf(fault))
            if (accused.operand && accused.component < 0 && (accused.operand->constant || accused.type))
                addOperand(*accused.operand);
    if (!stage)
        for (const Operand* operand : tensorOperands(step))
            addOperand(*operand);
    return named;
}

std::string briefOf(const Fault& fault) {
    if (fault.code == code::PredicateNotScalar)
        if (const std::vector<Accused> accused = accusedOf(fault); !accused.empty() && accused[0].type)
            return "Needs one true or false; gets " + accused[0].type->text();
    return fault.message;
}

} // namespace

Place surfacePlace(const Plan& plan, int stage, const Span& span, const Span& statement) {
    // As in Python's traceback, that is the line of the call that fails, be it in a function that a loop calls back.
    const Span& anchor = span && (!statement || span.source == statement.source) ? span : statement;
    return {stage, stage ? plan.lineOf(stage) : anchor.line(), span};
}

Diagnostic diagnosticOf(const Plan& plan, const Fault& fault, Severity severity, const Span& statement) {
    // A stage's call starts with all the stages chained before it.
    const bool isWholeStage = stageAt(plan, fault.step) && fault.span == fault.step->span && fault.step->name;
    const Operand* returned = isWholeStage ? fault.step->operand("result") : nullptr;
    const Span& underlined = returned && returned->span ? returned->span : isWholeStage ? fault.step->name : fault.span;
    Diagnostic diagnostic{.severity = fault.code == code::Unsupported ? Severity::Unsupported : severity,
                          .code = fault.code,
                          .message = fault.message,
                          .brief = briefOf(fault),
                          .help = fault.help,
                          .place = surfacePlace(plan, fault.stage, underlined, statement),
                          .witnesses = fault.witnesses,
                          .fault = std::make_shared<Fault>(fault)};
    if (diagnostic.severity == Severity::Error || diagnostic.severity == Severity::Warning) {
        diagnostic.cause = causeOf(plan, fault);
        diagnostic.operands = operandsOf(plan, fault);
    }
    return diagnostic;
}

bool isSameFault(const Diagnostic& first, const Diagnostic& second) {
    return first.code == second.code && first.place.stage == second.place.stage &&
           first.place.span == second.place.span;
}

} // namespace shapescope::checks
