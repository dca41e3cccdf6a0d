#include "core/pipeline/dataflow/operands.h"

#include <algorithm>

// Indexing is one op, and what it does is in its key: `x[:, ::-1]` is a flip, and `x[..., None]` a new axis.

namespace shapescope {
namespace {

bool isPython(const Operand& operand, std::string_view opening, std::string_view description) {
    return !operand.type && (operand.text.starts_with(opening) || operand.text.starts_with(description));
}

std::optional<Index> integerOf(const Operand& operand) {
    const bool isOne = operand.constant && operand.constant->rank() == 0 && isInteger(operand.constant->dtype());
    return isOne ? std::optional(operand.constant->integerAt()) : std::nullopt;
}

struct KeyParts {
    std::vector<Index> reversed;
    std::vector<Index> cut;
    /// Of the last cut, as far as they are given and constant.
    std::optional<Index> begin;
    std::optional<Index> end;
    bool isPlainCut = true;
    bool addsAxes = false;
};

KeyParts partsOf(const Operand& key, int rank) {
    const std::span<const Operand> items = isPython(key, "(", "a tuple") ? std::span(key.items) : std::span(&key, 1);
    const auto isNone = [](const Operand& item) { return item.text == "None"; };
    KeyParts parts;
    Index axis = 0;
    for (auto item = items.begin(); item != items.end(); ++item) {
        if (isNone(*item)) {
            parts.addsAxes = true;
        } else if (item->text == "Ellipsis") {
            axis = std::max(rank, 0) - std::count_if(item + 1, items.end(), std::not_fn(isNone));
        } else if (!isPython(*item, "slice", "a slice") || item->items.size() != 3) {
            parts.cut.push_back(axis++);
            parts.begin = integerOf(*item);
            parts.end = parts.begin && parts.begin != -1 ? std::optional(*parts.begin + 1) : std::nullopt;
            parts.isPlainCut = parts.begin.has_value();
        } else if (integerOf(item->items[2]).value_or(1) < 0) {
            parts.reversed.push_back(axis++);
        } else if (std::ranges::all_of(item->items, isNone)) {
            ++axis;
        } else {
            parts.cut.push_back(axis++);
            parts.begin = integerOf(item->items[0]);
            parts.end = integerOf(item->items[1]);
            parts.isPlainCut = (parts.begin || isNone(item->items[0])) && (parts.end || isNone(item->items[1])) &&
                               isNone(item->items[2]);
        }
    }
    return parts;
}

} // namespace

FlowValue& addSubscript(Dataflow& flow, const FlowValue& data, const Operand& key, const FlowValue* indices,
                        const TensorType& type, const StepPtr& step) {
    const KeyParts parts = partsOf(key, data.type.rank());
    FlowValue* last = nullptr;
    const auto add = [&](OpKind kind, const std::vector<Index>& axes, bool isLast) {
        const FlowValue* axis = &flow.addConstant(Tensor::vector(axes));
        last = &flow.add(kind, {last ? last : &data}, isLast ? type : data.type, step);
        last->attributes.emplace(Attr::Axis, axis);
    };
    if (!parts.reversed.empty())
        add(OpKind::Reverse, parts.reversed, parts.cut.empty() && !parts.addsAxes);
    if (!parts.cut.empty()) {
        const auto isSingle = [&](Index axis) {
            return axis >= 0 && axis < data.type.rank() && data.type.shape[static_cast<int>(axis)].is(1);
        };
        std::map<Attr, const FlowValue*> attributes;
        if (indices)
            attributes.emplace(Attr::Key, indices);
        if (parts.cut.size() == 1 && parts.isPlainCut) {
            attributes.emplace(Attr::Begin, &flow.addConstant(Tensor::scalar(parts.begin.value_or(0))));
            attributes.emplace(Attr::End, &flow.addConstant(Tensor::scalar(parts.end.value_or(INT32_MAX))));
        }
        const bool squeezes = std::ranges::all_of(parts.cut, isSingle) && parts.isPlainCut;
        add(squeezes ? OpKind::Squeeze : OpKind::Subscript, parts.cut, true);
        last->attributes.merge(attributes);
    }
    if (parts.addsAxes || !last)
        add(parts.addsAxes ? OpKind::ExpandDims : OpKind::Identity, {}, true);
    return *last;
}

} // namespace shapescope
