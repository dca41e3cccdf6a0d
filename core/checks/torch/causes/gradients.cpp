#include "core/checks/codes.h"
#include "core/checks/torch/causes/origins.h"

#include <algorithm>

// Losses whose gradient cannot be computed.

namespace shapescope::checks {
namespace {

bool needsGradient(const RecordedFlow& recorded, const FlowValue& value) {
    const live::RecordedValue* seen = recorded.leafOf(value).value;
    return seen && seen->requiresGradient;
}

bool cutGraph(Inquiry& inquiry, const FlowValue& loss) {
    const RecordedFlow& recorded = inquiry.recorded;
    const auto hasGradient = [&](const FlowValue* one) { return needsGradient(recorded, *one); };
    const FlowValues history = inquiry.facts.historyOf(loss);
    for (const FlowValue* value : history) {
        if (!value->step || value->is(OpKind::ShapeOf) || hasGradient(value) ||
            std::ranges::none_of(value->operands, hasGradient))
            continue;
        inquiry.blame(value->step, "gives a result that has no gradient");
        if (isAmong(spellingOf(*value->step), "detach data tensor Variable"))
            inquiry.offer("Keep the gradient", inPlaceOf(recorded, *value));
        break;
    }
    for (const FlowValue* value : history) {
        const live::RecordedObject* module = recorded.objectOf(*value);
        if (!module || module->parameters.empty())
            continue;
        const live::RecordedStep* call = outermostCallOf(recorded, *value);
        if (call && call->isWithoutGradients)
            inquiry.blame(call->at, "the call", "runs while gradients are switched off");
        else if (!module->parameters[0].isTrainable)
            inquiry.blame(*value, "is frozen, as all of the model is");
    }
    return inquiry.state(code::NoGradient, "The loss is not connected to any weight that can be trained");
}

bool carriedGraph(Inquiry& inquiry, const FlowValue& loss) {
    for (const FlowValue* value : inquiry.facts.historyOf(loss)) {
        const Operand* state = value->is(OpKind::Recurrent) ? passed(*value->step, "hx") : nullptr;
        if (!state || value->operands.size() < 2 || !needsGradient(inquiry.recorded, *value->operands[1]))
            continue;
        inquiry.blame(value->step, "gets a state that still belongs to the previous batch's graph");
        const std::string detached = state->type ? "$.detach()" : "tuple(part.detach() for part in $)";
        inquiry.offer("Detach the state", wrapped(state->span, detached));
        inquiry.offer("Detach the state", wrapped(state->span, "None if $ is None else " + detached));
    }
    return inquiry.state(code::NoGradient, "The loss depends on a graph that an earlier backward has used up",
                         "Detach whatever is carried from one batch to the next");
}

} // namespace

bool causeInGradients(Inquiry& inquiry) {
    const FlowValue* given = inquiry.operand();
    if (inquiry.found.code != code::NoGradient || !given)
        return false;
    const Span argument = argumentOf(inquiry.recorded, *inquiry.op, *given);
    if (inquiry.says("does not require grad"))
        return cutGraph(inquiry, *given);
    if (inquiry.says("a second time"))
        return carriedGraph(inquiry, *given);
    if (inquiry.says("only for scalar outputs")) {
        inquiry.offer("Take the mean", wrapped(argument, "$.mean()"));
        return inquiry.state(code::NoGradient,
                             fmt::format("backward takes one number, but the loss is {}", given->type.shape.text()));
    }
    if (inquiry.says("call numpy()"))
        inquiry.offer("Detach it first", wrapped(argument, "$.detach()"));
    return true;
}

} // namespace shapescope::checks
