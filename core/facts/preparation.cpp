#include "core/facts/preparation.h"

#include <algorithm>

namespace shapescope {
namespace {

/// Of a choice at random: the value that all its branches start from. Null if there is none.
const FlowValue* beforeChoice(const Facts& facts, const FlowValue& choice) {
    if (choice.operands.size() < 3 || facts.drawsOf(*choice.operands[0]).empty())
        return nullptr;
    const FlowValue *one = choice.operands[1], *other = choice.operands[2];
    while (one && other && one != other)
        (one->id > other->id ? one : other) = (one->id > other->id ? one : other)->data;
    return one == other ? one : nullptr;
}

/// Its form before the op; null if that is not understood.
const FlowValue* formBefore(const Facts& facts, const FlowValue& value) {
    using enum OpKind;
    if (value.is({Branch, Where}))
        return beforeChoice(facts, value);
    if (!value.data || value.data->type.dtype == DType::String || (value.is(Component) && value.operands.size() > 1))
        return nullptr;
    const bool isFollowed = value.is({Trait::KeepsValues, Trait::OnImages, Add, Subtract, Multiply, Divide, Pad, Clip,
                                      Minimum, Maximum, Round, Concat, ToDense, Dropout});
    return isFollowed && value.type.dtype != DType::Bool ? value.data : nullptr;
}

bool rescales(const Facts& facts, const FlowValue& op) {
    if (op.is(OpKind::ConvertRange))
        return isFloating(op.type.dtype) != isFloating(op.data->type.dtype);
    if (!op.is({OpKind::Add, OpKind::Subtract, OpKind::Multiply, OpKind::Divide}) || op.operands.size() < 2)
        return op.is(OpKind::Standardize);
    const FlowValue& other = *op.operands[op.operands[0] == op.data];
    const auto isOwnDraw = [&](const FlowValue* draw) { return !std::ranges::count(facts.drawsOf(*op.data), draw); };
    return std::ranges::none_of(facts.drawsOf(other), isOwnDraw) && factorOf(op) != 1.0 &&
           !(offsetOf(op).count > 0 && offsetOf(op).magnitude() == 0);
}

/// As a factor and an offset; nothing unless it has constants for them.
std::optional<std::pair<double, double>> linearFormOf(const FlowValue& op) {
    if (op.is(OpKind::ConvertRange))
        return std::pair(factorOf(op).value_or(highestOf(op.type.dtype)), 0.0);
    const FlowValue* constant = op.is(OpKind::Standardize) ? nullptr : constantOf(op);
    const ValueRange by =
        constant && constant->constant->size() <= 4 ? ValueRange::of(*constant->constant) : ValueRange();
    const double middle = (by.least + by.most) / 2;
    const bool isFirst = op.data == op.operands[0];
    if (by.count == 0 || (op.is(OpKind::Divide) && (!isFirst || middle == 0)))
        return std::nullopt;
    if (op.is(OpKind::Subtract))
        return isFirst ? std::pair(1.0, -middle) : std::pair(-1.0, middle);
    return op.is(OpKind::Add) ? std::pair(1.0, middle) : std::pair(op.is(OpKind::Divide) ? 1 / middle : middle, 0.0);
}

bool reversesChannels(const FlowValue& op) {
    const int rank = op.type.rank();
    if (rank < 3 || !op.type.shape[-1].is(3))
        return false;
    const std::vector<Index> axes = op.integers(Attr::Axis);
    if (std::ranges::count(axes, -1) + std::ranges::count(axes, rank - 1) == 0)
        return false;
    const FlowValue* key = op.is(OpKind::Gather) && op.operands.size() > 1 ? op.operands[1] : op.attribute(Attr::Key);
    return op.is(OpKind::Reverse) || (key && key->constant && isInteger(key->constant->dtype()) &&
                                      key->constant->integers() == std::vector<Index>{2, 1, 0});
}

/// `forms` are those before any scaling.
std::optional<Interval> rawPixels(const Facts& facts, std::span<const FlowValue* const> forms, bool isScaledDown) {
    constexpr Interval levels{0, 255};
    for (const FlowValue* form : forms) {
        if (const ValueRange& seen = facts.rangeOf(*form); seen.count > 0) {
            if (seen.least >= 0 && seen.isBytes() && seen.most <= 255)
                return levels;
            if (seen.isUnit() && seen.levels > 2)
                return Interval{seen.least < -0.3 ? -1.0 : 0.0, 1};
            return std::nullopt;
        }
    }
    const auto isBytes = [](const FlowValue* form) { return form->type.dtype == DType::UInt8; };
    return isScaledDown || std::ranges::any_of(forms, isBytes) ? std::optional(levels) : std::nullopt;
}

} // namespace

bool Interval::differsFrom(const Interval& other) const {
    const double narrow = std::min(width(), other.width()), wide = std::max(width(), other.width());
    return narrow < 0.6 * wide || std::abs(least + most - other.least - other.most) > 0.5 * wide;
}

std::string Interval::text() const {
    const auto plain = [](double limit) { return std::abs(limit) < 1e-6 ? 0 : limit; };
    return fmt::format("{:.3g} to {:.3g}", plain(least), plain(most));
}

bool Preparation::isMadeUp() const {
    return raw->origin->is({Trait::Generates, Trait::Random, OpKind::Constant});
}

Preparation preparationOf(const Facts& facts, const FlowValue& value) {
    FlowValues forms{&value};
    while (const FlowValue* before = formBefore(facts, *forms.back()))
        forms.push_back(before);
    std::ranges::reverse(forms);
    Preparation found{.raw = forms.front()};
    for (const FlowValue* op : std::span(forms).subspan(1)) {
        if (rescales(facts, *op))
            found.scalings.push_back(op);
        if (reversesChannels(*op))
            found.reversal = found.reversal ? nullptr : op;
    }
    const FlowValue* first = found.scalings.empty() ? nullptr : found.scalings.front();
    if (std::ranges::any_of(forms, [&](const FlowValue* form) { return facts.hasPixels(*form); }))
        found.pixels =
            rawPixels(facts, {forms.begin(), std::ranges::find(forms, first)}, first && scalesToUnit(*first));
    for (const FlowValue* op : found.scalings) {
        const auto linear = linearFormOf(*op);
        found.isLinear = found.isLinear && linear;
        if (!linear) {
            found.pixels = op->is(OpKind::Standardize) ? std::optional(Interval{-2.4, 2.4}) : std::nullopt;
            continue;
        }
        const auto [factor, offset] = *linear;
        if (!found.second && found.pixels && found.pixels->width() < 10 && (scalesToUnit(*op) || offset < -5))
            found.second = op;
        found.factor *= factor;
        found.offset = found.offset * factor + offset;
        if (found.pixels) {
            const double black = found.pixels->least * factor + offset, white = found.pixels->most * factor + offset;
            found.pixels = {std::min(black, white), std::max(black, white)};
        }
    }
    return found;
}

} // namespace shapescope
