#include "core/facts/facts.h"

// The constants that a value has been multiplied by and shifted by.

namespace shapescope {
namespace {

/// At most one number for each channel; else empty.
ValueRange numbersBeside(const FlowValue& value) {
    const FlowValue* other = constantOf(value);
    return other && other->constant->size() <= 4 ? ValueRange::of(*other->constant) : ValueRange();
}

} // namespace

const FlowValue* constantOf(const FlowValue& value) {
    const FlowValue* other = value.operands.size() >= 2 ? value.operands[value.operands[0] == value.data] : nullptr;
    // An earlier function may hand a constant on.
    if (other && !other->constant && unwrapped(*other).inFunction)
        other = &unwrapped(*other);
    return other && other->constant ? other : nullptr;
}

std::optional<double> factorOf(const FlowValue& value) {
    if (value.is(OpKind::ConvertRange) && value.data && isInteger(value.data->type.dtype) &&
        isFloating(value.type.dtype))
        return 1 / highestOf(value.data->type.dtype);
    const ValueRange by = value.is({OpKind::Multiply, OpKind::Divide}) ? numbersBeside(value) : ValueRange();
    if (by.levels != 1 || by.most == 0 || (value.is(OpKind::Divide) && value.data != value.operands[0]))
        return std::nullopt;
    return value.is(OpKind::Divide) ? 1 / by.most : by.most;
}

ValueRange offsetOf(const FlowValue& value) {
    if (value.is(OpKind::Add))
        return numbersBeside(value);
    ValueRange offset =
        value.is(OpKind::Subtract) && value.data == value.operands.at(0) ? numbersBeside(value) : ValueRange();
    offset.least = -std::exchange(offset.most, -offset.least);
    return offset;
}

bool scalesToUnit(const FlowValue& value) {
    const double divisor = 1 / factorOf(value).value_or(1);
    return std::abs(divisor - 255) <= 2 || std::abs(divisor - 127.5) <= 1;
}

void Facts::inferScaling(const FlowValue& value) {
    Scaling& scaling = m_values[value.id].scaling;
    if (value.data)
        scaling = scalingOf(*value.data);
    if (const std::optional<double> factor = factorOf(value)) {
        scaling.last = &value;
        // What is multiplied up again is back in levels.
        scaling.toUnit = scalesToUnit(value) ? &value : *factor > 100 ? nullptr : scaling.toUnit;
    }
    if (value.is(OpKind::Standardize))
        scaling.toUnit = &value;
    if (value.is(OpKind::Standardize) || offsetOf(value).most < 0)
        scaling.centring = &value;
}

} // namespace shapescope
