#include "core/pipeline/dataflow/operands.h"

#include <algorithm>

namespace shapescope {
namespace {

bool holdsTensors(const Operand& operand) {
    return operand.type || std::ranges::any_of(operand.items, holdsTensors);
}

/// Within an op that is made of others, the tensor that the user passed stands for what the op has made of it.
const Operand* passedTensor(const Step& written) {
    const auto found =
        std::ranges::find_if(written.operands, [](const Operand& operand) { return operand.type.has_value(); });
    return found == written.operands.end() ? nullptr : &*found;
}

} // namespace

void OperandValues::define(int definition, const FlowValue& value) {
    m_defined[definition] = &value;
    if (!value.is(Trait::Random) || value.type.rank() > 0)
        return;
    const Operand* list = value.is(OpKind::Permute) && !value.written.empty() ? value.written[0] : nullptr;
    const Span place = list ? list->made : value.step->span;
    std::erase_if(m_draws, [&](const auto& entry) { return entry.first == place; });
    if (place)
        m_draws.emplace_back(place, &value);
}

const FlowValue* OperandValues::drawBehind(const Operand& operand) const {
    for (const auto& [place, draw] : m_draws)
        if (operand.made && (draw->is(OpKind::Permute) ? operand.made == place : operand.made.contains(place)))
            return draw;
    return nullptr;
}

const FlowValue* OperandValues::tensorOf(const Operand& operand) {
    const TensorType& type = *operand.type;
    const FlowValue* value = m_defined[type.definition];
    if (value && value->type.dtype == type.dtype && value->type.shape == type.shape)
        return value;
    // set_shape and the stages inside a function give a value another type, and no new definition.
    FlowValue& added = value ? m_flow.add(OpKind::AssertShape, {value}, type, nullptr)
                             : m_flow.add(operand.constant ? OpKind::Constant : OpKind::Other, {}, type, nullptr);
    added.stage = value ? value->stage : 0;
    added.constant = operand.constant;
    return &added;
}

const FlowValue* OperandValues::valueOf(const Operand& operand) {
    if (operand.type)
        return operand.type->dataset && operand.type->definition == 0 ? nullptr : tensorOf(operand);
    if (operand.isObject || (!operand.constant && operand.items.empty()))
        return nullptr;
    if (holdsTensors(operand)) {
        Bound items;
        collect(operand, items);
        return &m_flow.add(OpKind::Stack, items.operands, {DType::Variant, StaticShape::unknownRank()}, nullptr);
    }
    const FlowValue* draw = drawBehind(operand);
    FlowValue& added = m_flow.add(OpKind::Constant, draw ? FlowValues{draw} : FlowValues(),
                                  operand.constant ? TensorType::of(*operand.constant)
                                                   : TensorType{DType::Variant, StaticShape::unknownRank()},
                                  nullptr);
    added.constant = operand.constant;
    added.isDefault = !operand.span && !operand.made;
    return &added;
}

void OperandValues::collect(const Operand& operand, Bound& bound) {
    if (!operand.type && holdsTensors(operand) && !operand.isObject) {
        for (const Operand& item : operand.items)
            collect(item, bound);
    } else if (const FlowValue* value = valueOf(operand)) {
        bound.operands.push_back(value);
        bound.written.push_back(&operand);
    }
}

OperandValues::Bound OperandValues::bind(const Step& step, const std::vector<Operand>* inputs) {
    Bound bound;
    const auto addAttribute = [&](const Operand& operand) {
        if (const FlowValue* value = operand.attribute ? valueOf(operand) : nullptr)
            bound.attributes.emplace(*operand.attribute, value);
    };
    for (const Operand& operand : inputs ? *inputs : step.operands) {
        addAttribute(operand);
        std::ranges::for_each(operand.items, addAttribute);
        const bool isDefault = !step.outer && !inputs && !operand.type && !operand.span && !operand.made;
        if (!operand.attribute && !isDefault && operand.name != "name")
            collect(operand, bound);
    }
    for (const Operand*& place : bound.written)
        if (!place->span)
            place = place->type && place == bound.written[0] ? passedTensor(step.written()) : nullptr;
    return bound;
}

} // namespace shapescope
