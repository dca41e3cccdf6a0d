#include "core/base/text.h"
#include "core/checks/causes/causes.h"

#include <algorithm>

// Where the nest of an element came from.

namespace shapescope::checks {
namespace {

const Structure* structureEntering(const FlowStage& stage) {
    return stage.input() && stage.input()->type ? &stage.input()->type->element.structure : nullptr;
}

/// The stage that gave this one's elements their structure: itself, or one above it.
const FlowStage& structureMaker(const FlowStage& stage) {
    const Structure* before = structureEntering(stage);
    return before && stage.type && *before == stage.type->element.structure ? structureMaker(*stage.input()) : stage;
}

/// A function takes as many components as the elements had, or were meant to have, further up.
std::optional<Cause> lostComponents(const BlameContext& context) {
    const Structure& given = *structureEntering(*context.stage);
    const std::size_t wanted = context.stage->parameters.size();
    if (wanted <= (given.kind == Structure::Kind::Tuple ? given.items.size() : 1))
        return std::nullopt;
    const FlowStage& maker = structureMaker(*context.stage->input());
    const Structure* before = structureEntering(maker);
    if (maker.is(OpKind::Map) && before && before->kind == Structure::Kind::Tuple && before->items.size() == wanted &&
        given.leafCount() < before->leafCount())
        return context.blame(maker.step, fmt::format("gets {} components and returns {}", wanted, given.leafCount()),
                             "drops a component");
    if (maker.is({OpKind::FromSlices, OpKind::FromTensors}) && given.kind == Structure::Kind::Leaf &&
        maker.step->operand(0)->items.size() == wanted)
        return context.blame(maker.step, "stacks a list into one tensor; only a tuple gives components",
                             "stacks the list");
    return std::nullopt;
}

std::optional<Cause> lostKey(const BlameContext& context) {
    const Operand* key = context.failed->operand("key");
    if (!key || !key->constant || key->constant->dtype() != DType::String || key->constant->size() != 1)
        return std::nullopt;
    const auto hasKey = [&](const FlowStage& stage) {
        const Structure* structure = structureEntering(stage);
        const auto isIt = [&](const std::string& path) { return split(path, '/').back() == key->constant->stringAt(); };
        return structure && structure->kind != Structure::Kind::Leaf && std::ranges::any_of(structure->paths(), isIt);
    };
    if (hasKey(*context.stage))
        return std::nullopt;
    for (const FlowStage* stage : context.stage->lane())
        if (stage->is(OpKind::Map) && hasKey(*stage))
            return context.blame(stage->step, fmt::format("leaves {} out", key->text), "drops the key");
    return std::nullopt;
}

/// Some components have rows to split, and others have not.
std::optional<Cause> unequalRows(const BlameContext& context) {
    if (context.stage->is(OpKind::Unbatch) && context.is({code::RankMismatch, code::SliceSizesDiffer})) {
        const std::vector<TensorType>& given = context.stage->inputs[0]->type->element.components;
        const FlowStage& above = *context.stage->input();
        const auto hasNewRows = [&](const TensorType& type) {
            return type.rank() > 0 && madeBy(type.shape[0].origin) && madeBy(type.shape[0].origin)->stage == above.id;
        };
        if (above.is(OpKind::Map) && std::ranges::any_of(given, hasNewRows))
            return context.blame(above.step, "does not give every component the same new first axis",
                                 "makes rows of only some components");
    }
    for (const SuspectOperand& suspect : context.suspects) {
        const StepPtr maker =
            suspect.type && suspect.type->rank() > 1 ? madeBy(suspect.type->shape[0].origin) : nullptr;
        if (context.is({code::SliceSizesDiffer}) && calls(maker, {OpKind::Reshape, OpKind::ExpandDims}) &&
            suspect.type->shape[0].is(1))
            return context.blame(maker, fmt::format("makes {} a single row", suspect.name), "makes a single row");
        if (context.is({code::SliceSizesDiffer}) && context.stage->is(OpKind::Feed) && suspect.type &&
            calls(maker, {OpKind::Reshape, OpKind::ExpandDims, OpKind::Transpose, OpKind::Subscript, OpKind::Concat}))
            return context.blame(
                maker, fmt::format("leaves {} with {}", suspect.name, counted(suspect.type->shape[0].size, "example")),
                "changes the number of examples");
    }
    return std::nullopt;
}

} // namespace

std::optional<Cause> causeInSides(const BlameContext& context, const FlowStage& join) {
    const DatasetType* first = join.inputs[0]->type.get();
    for (const FlowStage* input : std::span(join.inputs).subspan(1)) {
        const DatasetType* other = input->type.get();
        if (!first || !other)
            break;
        // What was made outside any stage enters with the side's source.
        const auto blame = [&](const FlowStage* side, const OriginPtr& origin, const TensorType& type) {
            const StepPtr maker = madeBy(origin);
            return context.blame(maker && maker->stage != 0 ? maker : side->source().step,
                                 fmt::format("makes one side {}", type.text()), "makes it " + type.text());
        };
        if (first->element.structure != other->element.structure) {
            const FlowStage* side =
                first->element.components.size() < other->element.components.size() ? join.inputs[0] : input;
            return context.blame(structureMaker(*side).step, "makes one side " + side->type->element.text(),
                                 "makes another structure");
        }
        for (std::size_t i = 0; i < first->element.components.size(); ++i) {
            const TensorType& a = first->element.components[i];
            const TensorType& b = other->element.components[i];
            if (a.dtype != b.dtype)
                return blame(input, b.dtypeOrigin, b);
            if (context.stage == &join)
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

std::optional<Cause> causeInStructure(const BlameContext& context) {
    if (!context.stage || !context.failed)
        return std::nullopt;
    const bool isAtStage = context.flow.stageAt(context.failed);
    if (isAtStage && calls(context.failed, Trait::Joins) && context.stage->inputs.size() > 1 &&
        context.is({code::StructureMismatch, code::DTypeMismatch}) &&
        (context.fault.suspects.empty() || context.fault.suspects[0].parameter.name != "choice_dataset"))
        return causeInSides(context, *context.stage);
    const bool hasInput = structureEntering(*context.stage);
    if (context.is({code::FunctionArguments}) && hasInput)
        return lostComponents(context);
    if (context.is({code::PythonError}))
        return lostKey(context);
    return isAtStage && (hasInput || context.stage->inputs.empty()) ? unequalRows(context) : std::nullopt;
}

} // namespace shapescope::checks
