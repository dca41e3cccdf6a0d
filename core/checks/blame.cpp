#include "core/checks/blame.h"

#include "core/checks/causes/causes.h"
#include "core/checks/features.h"

#include <algorithm>

namespace shapescope::checks {
namespace {

Accused asWritten(Accused accused, const Step& written) {
    const Operand* given = accused.type ? dataOperand(written) : nullptr;
    if (!given)
        return accused;
    for (const Operand* operand : tensorOperands(written))
        if (operand->type->maker == accused.type->maker)
            given = operand;
    if (given->type->dataset)
        return accused;
    if (given->type->rank() != accused.type->rank()) {
        accused.axis = -1;
        accused.seen.reset();
    }
    accused.operand = given;
    accused.type = &*given->type;
    accused.name = labelOf(*given);
    return accused;
}

} // namespace

Inquiry::Inquiry(const Plan& plan, const Fault& fault)
    : plan(plan), fault(fault), failed(writtenStep(fault.step)),
      stage(fault.stage ? &plan.stage(fault.stage) : nullptr), accused(accusedOf(fault)) {
    for (Accused& one : accused)
        if (fault.step->outer)
            one = asWritten(std::move(one), *failed);
}

bool Inquiry::is(std::initializer_list<Code> codes) const {
    return std::ranges::count(codes, fault.code) > 0;
}

const TracedStage* Inquiry::source() const {
    return stage ? laneOf(plan, *stage).back() : nullptr;
}

bool Inquiry::isSource(const StepPtr& step) const {
    const TracedStage* own = stageAt(plan, step);
    return own && own->inputs.empty();
}

std::optional<Cause> Inquiry::blame(const StepPtr& step, std::string_view deed, std::string brief) const {
    if (!step || step == failed || (stage && step == stage->step && stageAt(plan, failed)))
        return std::nullopt;
    return causeAt(plan, step, fmt::format("{} {}", whereIs(plan, step), deed), std::move(brief));
}

std::optional<Cause> Inquiry::blameMaker(const TensorType& value, const StepPtr& maker, std::string_view deed,
                                         std::string brief) const {
    if (!maker || (maker->stage == 0 && stage))
        return std::nullopt;
    if (const auto feature = calls(maker, parsingVerbs) ? featureOf(plan, maker, value) : std::nullopt) {
        const Span& spec = feature->spec->made;
        return Cause{
            {maker->stage, spec.line(), spec}, fmt::format("this declaration {}", deed), "declares the feature", maker};
    }
    return blame(maker, deed, std::move(brief));
}

Cause Inquiry::blameText(const Span& written, std::string message, std::string brief) const {
    return {{fault.stage, written.line(), written}, std::move(message), std::move(brief)};
}

std::string whereIs(const Plan& plan, const StepPtr& step) {
    if (const TracedStage* stage = stageAt(plan, step))
        return fmt::format("stage {}, {},", stage->number, titleOf(*stage));
    if (std::holds_alternative<Pipeline>(plan.subject()) && step->stage != 0)
        return fmt::format("{} in stage {}", titleOf(*step), step->stage);
    return fmt::format("{} on line {}", titleOf(*step), step->span.line());
}

Cause causeAt(const Plan& plan, const StepPtr& step, std::string message, std::string brief) {
    const StepPtr written = writtenStep(step);
    const bool isWhole = stageAt(plan, written) || !written->span;
    const Span& name = written->name ? written->name : written->span;
    const Place place{written->stage, isWhole ? plan.lineOf(written->stage) : name.line(),
                      isWhole ? name : written->span};
    return {place, std::move(message), std::move(brief), written};
}

std::optional<Cause> causeOf(const Plan& plan, const Fault& fault) {
    const Inquiry inquiry(plan, fault);
    if (inquiry.is({code::ReshapeMismatch, code::ShapeMismatch, code::BroadcastMismatch, code::IndexOutOfRange,
                    code::BatchShapesDiffer}))
        if (const TracedStage* batch = shortBatchOf(plan, fault))
            return inquiry.blame(batch->step, "ends with a batch that is shorter than the others",
                                 "ends with a short batch");
    for (const auto family : {causeInStructure, causeInValues})
        if (std::optional<Cause> cause = family(inquiry))
            return cause;
    for (const Accused& accused : inquiry.accused)
        for (const auto family : {causeInType, causeInShape})
            if (std::optional<Cause> cause = family(inquiry, accused))
                return cause;
    return std::nullopt;
}

} // namespace shapescope::checks
