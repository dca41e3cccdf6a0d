#include "core/base/cells.h"
#include "core/checks/causes/causes.h"
#include "core/checks/fixes/remedies.h"

// Why labels do not suit a loss, or a loss does not suit a model.

namespace shapescope::checks {
namespace {

/// The stage that last changed what an element is made of.
const FlowStage& structuringStageOf(const FlowStage& fed) {
    const FlowStage* stage = &fed;
    while (stage->inputs.size() == 1 && stage->type && stage->input()->type &&
           stage->input()->type->element.structure == stage->type->element.structure)
        stage = stage->input();
    return *stage;
}

} // namespace

std::optional<Cause> causeInLabels(const BlameContext& context) {
    if (!context.failed || !context.is({code::ModelLabels, code::ModelSetup, code::BroadcastMismatch}))
        return std::nullopt;
    if (const Operand* given = context.failed->operand("compiled"); given && given->span)
        return context.blameText(given->span,
                                 fmt::format("{} says what the model is compiled with", openingPlaceWords(given->span)),
                                 "compiles the model");
    if (const FlowFeed* feed = feedLackingLabels(context.flow, context.fault)) {
        const FlowStage& stage = structuringStageOf(*feed->stage);
        return stage.span == context.fault.span
                   ? std::nullopt
                   : context.blame(stage.step, "gives elements of " + stage.type->element.text(), "makes the elements");
    }
    const std::optional<LossCall> call = LossCall::behind(context.fault);
    if (!call)
        return std::nullopt;
    Remedies remedies(context.flow, *call);
    remedyFault(remedies, context.fault);
    return remedies.cause;
}

} // namespace shapescope::checks
