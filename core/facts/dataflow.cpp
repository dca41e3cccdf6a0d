#include "core/facts/dataflow.h"

#include <algorithm>
#include <set>

namespace shapescope {
namespace {

const FlowValue* dataOf(const FlowValue& value) {
    if (value.operands.empty() || value.is({Trait::Generates, OpKind::ShapeOf, OpKind::Load}))
        return nullptr;
    if (value.is(OpKind::Branch))
        return value.operands.size() > 1 ? value.operands[1] : nullptr;
    if (!value.is(Trait::Elementwise))
        return value.operands.front();
    return *std::ranges::max_element(value.operands, {}, [&](const FlowValue* operand) {
        const bool isNoise = operand->origin->is(Trait::Generates) && operand->origin->inFunction;
        return std::tuple(operand->type.shape == value.type.shape, !operand->constant, !isNoise,
                          operand->type.dtype == value.type.dtype);
    });
}

const Tensor* numbersOf(const FlowValue* value) {
    const bool isNumeric =
        value && value->constant && (isReal(value->constant->dtype()) || value->constant->dtype() == DType::Bool);
    return isNumeric ? &*value->constant : nullptr;
}

} // namespace

const FlowValue* FlowOp::attribute(Attr attribute) const {
    const auto found = attributes.find(attribute);
    return found == attributes.end() ? nullptr : found->second;
}

std::optional<double> FlowOp::number(Attr attribute) const {
    const Tensor* numbers = numbersOf(this->attribute(attribute));
    return numbers && numbers->size() == 1 ? std::optional(numbers->realAt()) : std::nullopt;
}

std::vector<Index> FlowOp::integers(Attr attribute) const {
    const Tensor* numbers = numbersOf(this->attribute(attribute));
    return numbers && isInteger(numbers->dtype()) ? numbers->integers() : std::vector<Index>();
}

bool FlowOp::states(Attr attribute) const {
    const FlowValue* value = this->attribute(attribute);
    return value && !value->isDefault;
}

FlowValues FlowOp::arguments() const {
    FlowValues all = operands;
    for (const auto& entry : attributes)
        all.push_back(entry.second);
    return all;
}

const Operand* FlowValue::placeOf(const FlowValue* operand) const {
    const auto position = static_cast<std::size_t>(std::ranges::find(operands, operand) - operands.begin());
    return position < written.size() ? written[position] : nullptr;
}

FlowStages FlowStage::lane() const {
    FlowStages stages;
    for (const FlowStage* next = this; next; next = next->input())
        stages.push_back(next);
    return stages;
}

bool FlowStage::reads(const FlowStage& other) const {
    std::set<const FlowStage*> seen;
    for (FlowStages open{this}; !open.empty();) {
        const FlowStage* next = open.back();
        open.pop_back();
        if (next == &other)
            return true;
        if (next->id > other.id && seen.insert(next).second)
            open.insert(open.end(), next->inputs.begin(), next->inputs.end());
    }
    return false;
}

FlowValue& Dataflow::add(Semantics semantics, FlowValues operands, TensorType type, StepPtr step) {
    FlowValue& value = m_values.emplace_back();
    value.id = static_cast<int>(m_values.size()) - 1;
    value.semantics = semantics;
    value.operands = std::move(operands);
    value.type = std::move(type);
    value.stage = step ? step->stage : 0;
    value.inFunction = value.stage != 0;
    value.step = std::move(step);
    value.data = dataOf(value);
    value.origin = value.data ? value.data->origin : &value;
    return value;
}

FlowValue& Dataflow::addConstant(Tensor value) {
    FlowValue& added = add(OpKind::Constant, {}, TensorType::of(value), nullptr);
    added.constant = std::move(value);
    return added;
}

FlowStage& Dataflow::addStage(Semantics semantics, FlowStages inputs, std::shared_ptr<const DatasetType> type,
                              StepPtr step) {
    FlowStage& stage = m_stages.emplace_back();
    stage.id = static_cast<int>(m_stages.size());
    stage.semantics = semantics;
    stage.inputs = std::move(inputs);
    stage.type = std::move(type);
    if (step) {
        stage.span = step->span;
        stage.name = step->name;
        stage.line = step->name.line();
    }
    stage.step = std::move(step);
    return stage;
}

FlowValue& Dataflow::addComponent(FlowStage& stage, FlowValues from) {
    const std::size_t position = stage.components.size();
    FlowValue& value = add(OpKind::Component, std::move(from), stage.type->element.components.at(position), stage.step);
    value.stage = stage.id;
    value.output = static_cast<int>(position);
    value.inFunction = false;
    stage.components.push_back(&value);
    return value;
}

const FlowStage* Dataflow::stageAt(const StepPtr& step) const {
    if (!step || step->stage == 0)
        return nullptr;
    const FlowStage& own = stage(step->stage);
    // A fault about what a function returned has a copy of the stage's step.
    const Step& written = step->written();
    return own.step && own.step->op == written.op && own.step->span == written.span ? &own : nullptr;
}

FlowStages Dataflow::downstreamOf(const FlowStage& stage) const {
    std::set<const FlowStage*> reached{&stage};
    FlowStages after;
    for (auto other = m_stages.begin() + stage.id; other != m_stages.end(); ++other) {
        if (std::ranges::any_of(other->inputs, [&](const FlowStage* input) { return reached.contains(input); })) {
            reached.insert(&*other);
            after.push_back(&*other);
        }
    }
    return after;
}

FlowStages matching(const FlowStages& stages, const OpPattern& pattern) {
    FlowStages chosen;
    std::ranges::copy_if(stages, std::back_inserter(chosen), [&](const FlowStage* one) { return one->is(pattern); });
    return chosen;
}

const FlowStage* firstMatching(const FlowStages& stages, const OpPattern& pattern) {
    const auto found = std::ranges::find_if(stages, [&](const FlowStage* one) { return one->is(pattern); });
    return found == stages.end() ? nullptr : *found;
}

} // namespace shapescope
