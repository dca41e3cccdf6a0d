#include "core/checks/causes/causes.h"

#include <algorithm>

// Where a dtype, a kind of tensor or a Python value came from.

namespace shapescope::checks {
namespace {

std::optional<Cause> pythonValue(const BlameContext& context, const SuspectOperand& suspect) {
    const Operand* operand = suspect.operand;
    const auto isUnknownSize = [](const Operand& item) { return item.size && item.text == "None"; };
    if (const auto item = std::ranges::find_if(operand->items, isUnknownSize); item != operand->items.end())
        operand = &*item;
    if (const StepPtr maker = madeBy(operand->size); isUnknownSize(*operand) && maker)
        return context.blameText(
            operand->made ? operand->made : operand->span,
            fmt::format("this reads the static shape, where {} left the size unknown", whereIs(context.flow, maker)),
            "reads a size that is None");
    if (context.is({code::BranchMismatch}) && operand->span && operand->span.line() != context.fault.span.line())
        return context.blameText(operand->span, "this branch gives something else than the other", "differs");
    // A feature's spec is the thing to change, wherever it is written.
    if (calls(context.failed, OpKind::ParseExample) && operand->name.ends_with(']') && operand->made)
        return context.blameText(operand->made, "the feature is declared here", "declares the feature");
    return std::nullopt;
}

std::optional<Cause> kind(const BlameContext& context, const SuspectOperand& suspect) {
    const TensorType& type = *suspect.type;
    if (type.isDense() || (type.kind == TensorKind::Dataset && type.dataset->stage != 0))
        return std::nullopt;
    // A map whose function makes a dataset was meant to be a flat_map.
    if (const FlowStage* map =
            type.dataset && type.maker && type.maker->stage != 0 ? &context.flow.stage(type.maker->stage) : nullptr;
        map && map != context.stage && map->is(OpKind::Map))
        return context.blame(map->step, fmt::format("returns a dataset, and so makes {} one", suspect.name),
                             "returns a dataset");
    StepPtr maker;
    for (const StepPtr& step : historyOf(type)) {
        const Operand* given = dataOperand(*step);
        if (maker = step; !given || given->type->kind != type.kind || context.flow.stageAt(step))
            break;
    }
    const std::string_view what = type.dataset ? "a dataset" : nameOf(type.kind);
    return context.blameMaker(type, maker, fmt::format("makes {} {}", suspect.name, what),
                              fmt::format("makes it {}", what));
}

std::optional<Cause> dtype(const BlameContext& context, const SuspectOperand& suspect) {
    const DType dtype = suspect.type->dtype;
    const StepPtr maker = madeBy(suspect.type->dtypeOrigin);
    const std::string deed = fmt::format("makes {} {}", suspect.name, nameOf(dtype));
    const std::string brief = fmt::format("makes it {}", nameOf(dtype));
    // The dtype that data comes in is no mistake; one that a cast or a constant chose may be.
    const bool isChosen = calls(maker, OpKind::Cast) || calls(maker, {OpKind::ConvertRange, OpKind::FromTensors}) ||
                          (calls(maker, OpKind::Resize) && context.is({code::DTypeNotAllowed}));
    const bool isUsual = dtype == DType::Float32 && context.is({code::DTypeMismatch});
    if (!maker || (maker->stage == context.fault.stage && context.stage))
        return std::nullopt;
    if (maker->stage == 0 && suspect.operand->constant && dtype == DType::Float64)
        return context.blame(maker, deed, brief);
    if ((!isChosen || isUsual) && suspect.component < 0)
        return std::nullopt;
    if (suspect.component >= 0 && context.stage && context.stage->inputs.size() == 1 && context.suspects.size() > 1)
        return std::nullopt;
    return context.blameMaker(*suspect.type, maker, deed, brief);
}

} // namespace

std::optional<Cause> causeInType(const BlameContext& context, const SuspectOperand& suspect) {
    if (!suspect.type)
        return pythonValue(context, suspect);
    if (suspect.type->kind == TensorKind::Dataset || context.is({code::KindMismatch}))
        return kind(context, suspect);
    return suspect.aspect == Aspect::DType ? dtype(context, suspect) : std::nullopt;
}

} // namespace shapescope::checks
