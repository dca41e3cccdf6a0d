#include "core/base/text.h"
#include "core/checks/causes/causes.h"

#include <algorithm>

// Where the nest of an element came from.

namespace shapescope::checks {
namespace {

/// The stage that gave this one's elements their structure: itself, or one above it.
const TracedStage& structureMaker(const Plan& plan, const TracedStage& stage) {
    const TracedStage* input = inputOf(plan, stage);
    const bool passesOn = input && plan.typeOf(input->number) && plan.typeOf(stage.number) &&
                          plan.typeOf(input->number)->element.structure == plan.typeOf(stage.number)->element.structure;
    return passesOn ? structureMaker(plan, *input) : stage;
}

const Structure* structureEntering(const Plan& plan, const TracedStage& stage) {
    const DatasetType* type = stage.inputs.empty() ? nullptr : plan.typeOf(stage.inputs[0]);
    return type ? &type->element.structure : nullptr;
}

/// A function takes as many components as the elements had, or were meant to have, further up.
std::optional<Cause> lostComponents(const Inquiry& inquiry) {
    const Structure& given = *structureEntering(inquiry.plan, *inquiry.stage);
    const std::size_t wanted = parameterNames(inquiry.plan, *inquiry.stage).size();
    if (wanted <= (given.kind == Structure::Kind::Tuple ? given.items.size() : 1))
        return std::nullopt;
    const TracedStage& maker = structureMaker(inquiry.plan, *inputOf(inquiry.plan, *inquiry.stage));
    const Structure* before = structureEntering(inquiry.plan, maker);
    if (isStage(maker, "map") && before && before->kind == Structure::Kind::Tuple && before->items.size() == wanted &&
        given.leafCount() < before->leafCount())
        return inquiry.blame(maker.step, fmt::format("gets {} components and returns {}", wanted, given.leafCount()),
                             "drops a component");
    if (isStage(maker, "from_tensor_slices from_tensors") && given.kind == Structure::Kind::Leaf &&
        maker.step->operand(0)->items.size() == wanted)
        return inquiry.blame(maker.step, "stacks a list into one tensor; only a tuple gives components",
                             "stacks the list");
    return std::nullopt;
}

std::optional<Cause> lostKey(const Inquiry& inquiry) {
    const Operand* key = inquiry.failed->operand("key");
    if (!key || !key->constant || key->constant->dtype() != DType::String || key->constant->size() != 1)
        return std::nullopt;
    const auto hasKey = [&](const TracedStage& stage) {
        const Structure* structure = structureEntering(inquiry.plan, stage);
        const auto isIt = [&](const std::string& path) { return split(path, '/').back() == key->constant->stringAt(); };
        return structure && structure->kind != Structure::Kind::Leaf && std::ranges::any_of(structure->paths(), isIt);
    };
    if (hasKey(*inquiry.stage))
        return std::nullopt;
    for (const TracedStage* stage : laneOf(inquiry.plan, *inquiry.stage))
        if (isStage(*stage, "map") && hasKey(*stage))
            return inquiry.blame(stage->step, fmt::format("leaves {} out", key->text), "drops the key");
    return std::nullopt;
}

/// Some components have rows to split, and others have not.
std::optional<Cause> unequalRows(const Inquiry& inquiry) {
    if (isStage(*inquiry.stage, "unbatch") && inquiry.is({code::RankMismatch, code::SliceSizesDiffer})) {
        const std::vector<TensorType>& given = inquiry.plan.typeOf(inquiry.stage->inputs[0])->element.components;
        const TracedStage& above = *inputOf(inquiry.plan, *inquiry.stage);
        const auto hasNewRows = [&](const TensorType& type) {
            return type.rank() > 0 && madeBy(type.shape[0].origin) &&
                   madeBy(type.shape[0].origin)->stage == above.number;
        };
        if (isStage(above, "map") && std::ranges::any_of(given, hasNewRows))
            return inquiry.blame(above.step, "does not give every component the same new first axis",
                                 "makes rows of only some components");
    }
    for (const Accused& accused : inquiry.accused) {
        const StepPtr maker =
            accused.type && accused.type->rank() > 1 ? madeBy(accused.type->shape[0].origin) : nullptr;
        if (inquiry.is({code::SliceSizesDiffer}) && calls(maker, "reshape expand_dims") && accused.type->shape[0].is(1))
            return inquiry.blame(maker, fmt::format("makes {} a single row", accused.name), "makes a single row");
    }
    return std::nullopt;
}

} // namespace

std::optional<Cause> causeInSides(const Inquiry& inquiry, const TracedStage& join) {
    const Plan& plan = inquiry.plan;
    const DatasetType* first = plan.typeOf(join.inputs[0]);
    for (const int input : std::span(join.inputs).subspan(1)) {
        const DatasetType* other = plan.typeOf(input);
        if (!first || !other)
            break;
        // What was made outside any stage enters with the side's source.
        const auto blame = [&](int side, const OriginPtr& origin, const TensorType& type) {
            const StepPtr maker = madeBy(origin);
            return inquiry.blame(maker && maker->stage != 0 ? maker : laneOf(plan, plan.stage(side)).back()->step,
                                 fmt::format("makes one side {}", type.text()), "makes it " + type.text());
        };
        if (first->element.structure != other->element.structure) {
            const int side =
                first->element.components.size() < other->element.components.size() ? join.inputs[0] : input;
            return inquiry.blame(structureMaker(plan, plan.stage(side)).step,
                                 "makes one side " + plan.typeOf(side)->element.text(), "makes another structure");
        }
        for (std::size_t i = 0; i < first->element.components.size(); ++i) {
            const TensorType& a = first->element.components[i];
            const TensorType& b = other->element.components[i];
            if (a.dtype != b.dtype)
                return blame(input, b.dtypeOrigin, b);
            if (inquiry.stage == &join)
                continue;
            if (a.rank() != b.rank())
                return a.rank() > b.rank() ? blame(join.inputs[0], a.shape.rankOrigin, a)
                                           : blame(input, b.shape.rankOrigin, b);
            for (int axis = 0; axis < a.rank(); ++axis)
                if (a.shape[axis].size != b.shape[axis].size)
                    return blame(input, b.shape[axis].origin, b);
        }
    }
    return std::nullopt;
}

std::optional<Cause> causeInStructure(const Inquiry& inquiry) {
    if (!inquiry.stage || !inquiry.failed)
        return std::nullopt;
    const bool isAtStage = stageAt(inquiry.plan, inquiry.failed);
    if (isAtStage && calls(inquiry.failed, "concatenate sample_from_datasets choose_from_datasets") &&
        inquiry.stage->inputs.size() > 1 && inquiry.is({code::StructureMismatch, code::DTypeMismatch}) &&
        (inquiry.fault.suspects.empty() || inquiry.fault.suspects[0].parameter.name != "choice_dataset"))
        return causeInSides(inquiry, *inquiry.stage);
    const bool hasInput = structureEntering(inquiry.plan, *inquiry.stage);
    if (inquiry.is({code::FunctionArguments}) && hasInput)
        return lostComponents(inquiry);
    if (inquiry.is({code::PythonError}))
        return lostKey(inquiry);
    return isAtStage && (hasInput || inquiry.stage->inputs.empty()) ? unequalRows(inquiry) : std::nullopt;
}

} // namespace shapescope::checks
