#include "core/checks/causes/causes.h"

#include <algorithm>

// Where a dtype, a kind of tensor or a Python value came from.

namespace shapescope::checks {
namespace {

std::optional<Cause> pythonValue(const Inquiry& inquiry, const Accused& accused) {
    const Operand* operand = accused.operand;
    const auto isUnknownSize = [](const Operand& item) { return item.size && item.text == "None"; };
    if (const auto item = std::ranges::find_if(operand->items, isUnknownSize); item != operand->items.end())
        operand = &*item;
    if (const StepPtr maker = madeBy(operand->size); isUnknownSize(*operand) && maker)
        return inquiry.blameText(
            operand->made ? operand->made : operand->span,
            fmt::format("this reads the static shape, where {} left the size unknown", whereIs(inquiry.plan, maker)),
            "reads a size that is None");
    // A feature's spec is the thing to change, wherever it is written.
    if (calls(inquiry.failed, parsingVerbs) && operand->name.ends_with(']') && operand->made)
        return inquiry.blameText(operand->made, "the feature is declared here", "declares the feature");
    return std::nullopt;
}

std::optional<Cause> kind(const Inquiry& inquiry, const Accused& accused) {
    const TensorType& type = *accused.type;
    if (type.isDense() || (type.kind == TensorKind::Dataset && type.dataset->stage != 0))
        return std::nullopt;
    // A map whose function makes a dataset was meant to be a flat_map.
    if (const TracedStage* map =
            type.dataset && type.maker && type.maker->stage != 0 ? &inquiry.plan.stage(type.maker->stage) : nullptr;
        map && map != inquiry.stage && isStage(*map, "map"))
        return inquiry.blame(map->step, fmt::format("returns a dataset, and so makes {} one", accused.name),
                             "returns a dataset");
    StepPtr maker;
    for (const StepPtr& step : historyOf(type)) {
        const Operand* given = dataOperand(*step);
        if (maker = step; !given || given->type->kind != type.kind || stageAt(inquiry.plan, step))
            break;
    }
    const std::string_view what = type.dataset ? "a dataset" : nameOf(type.kind);
    return inquiry.blameMaker(type, maker, fmt::format("makes {} {}", accused.name, what),
                              fmt::format("makes it {}", what));
}

std::optional<Cause> dtype(const Inquiry& inquiry, const Accused& accused) {
    const DType dtype = accused.type->dtype;
    const StepPtr maker = madeBy(accused.type->dtypeOrigin);
    const std::string deed = fmt::format("makes {} {}", accused.name, nameOf(dtype));
    const std::string brief = fmt::format("makes it {}", nameOf(dtype));
    // The dtype that data comes in is no mistake; one that a cast or a constant chose may be.
    const bool isChosen = calls(maker, castingVerbs) || calls(maker, "convert_image_dtype from_tensors") ||
                          (calls(maker, "resize") && inquiry.is({code::DTypeNotAllowed}));
    const bool isUsual = dtype == DType::Float32 && inquiry.is({code::DTypeMismatch});
    if (!maker || (maker->stage == inquiry.fault.stage && inquiry.stage))
        return std::nullopt;
    if (maker->stage == 0 && accused.operand->constant && dtype == DType::Float64)
        return inquiry.blame(maker, deed, brief);
    if ((!isChosen || isUsual) && accused.component < 0)
        return std::nullopt;
    if (accused.component >= 0 && inquiry.stage && inquiry.stage->inputs.size() == 1 && inquiry.accused.size() > 1)
        return std::nullopt;
    return inquiry.blameMaker(*accused.type, maker, deed, brief);
}

} // namespace

std::optional<Cause> causeInType(const Inquiry& inquiry, const Accused& accused) {
    if (!accused.type)
        return pythonValue(inquiry, accused);
    if (accused.type->kind == TensorKind::Dataset || inquiry.is({code::KindMismatch}))
        return kind(inquiry, accused);
    return accused.aspect == Aspect::DType ? dtype(inquiry, accused) : std::nullopt;
}

} // namespace shapescope::checks
