#include "core/checks/steps.h"
#include "core/checks/torch/lowering/lowering.h"

#include <algorithm>
#include <charconv>
#include <numeric>

// What a spelling does depends on its arguments: ToTensor scales only bytes, and a subscript may mirror an image.

namespace shapescope::checks {
namespace {

using Holder = live::ValueType::Holder;

/// The whole numbers among the arguments after the first, be they in lists.
std::vector<Index> integerArguments(const Step& step) {
    std::vector<Index> all;
    for (std::size_t i = 1; i < step.operands.size(); ++i) {
        std::ranges::copy(integersOf(&step.operands[i]), std::back_inserter(all));
        for (const Operand& item : step.operands[i].isObject ? std::vector<Operand>() : step.operands[i].items)
            std::ranges::copy(integersOf(&item), std::back_inserter(all));
    }
    return all;
}

/// Empty if the call is not understood.
std::vector<Index> permutationOf(const LoweredCall& call, int rank) {
    const std::string_view name = spellingOf(*call.step);
    std::vector<Index> given = integerArguments(*call.step), order(static_cast<std::size_t>(std::max(rank, 0)));
    std::iota(order.begin(), order.end(), 0);
    for (Index& axis : given)
        if (axis += axis < 0 ? rank : 0; axis < 0 || axis >= rank)
            return {};
    const bool swaps = name == "swapaxes" || (name == "transpose" && call.step->op.starts_with("torch."));
    if (isAmong(name, "PILToTensor pil_to_tensor ToImage to_image ToTensorV2"))
        return rank == 3 && call.result.type().shape != call.operands[0]->type.shape ? std::vector<Index>{2, 0, 1}
                                                                                     : std::vector<Index>();
    if (name == "mT" && rank > 1) {
        std::swap(order[rank - 1], order[rank - 2]);
    } else if (swaps && given.size() == 2) {
        std::swap(order[given[0]], order[given[1]]);
    } else if (name.starts_with("move") && given.size() == 2) {
        order.erase(order.begin() + given[0]);
        order.insert(order.begin() + given[1], given[0]);
    } else if (given.empty()) {
        std::ranges::reverse(order);
    } else {
        return std::ranges::is_permutation(given, order) ? given : std::vector<Index>();
    }
    return order;
}

/// Empty if it is not known whether the op blends.
std::string_view methodOf(const RecordedFlow& recorded, const LoweredCall& call) {
    const live::Leaf& given = recorded.leafOf(*call.operands[0]);
    const Operand* stated = call.setting("interpolation resample mode");
    const Operand* written = call.operands[0]->type.maker ? call.step->operand("mask") : nullptr;
    if (isAmong(given.mode, "P 1") || (given.value && given.value->className.ends_with("Mask")) ||
        (written && written->type && written->type->maker == call.operands[0]->type.maker &&
         written->type->shape == call.operands[0]->type.shape))
        return "nearest";
    if (stated)
        return lowered(stated->text).find("nearest") != std::string::npos || numberOf(stated) == 0.0 ||
                       numberOf(stated) == 6.0
                   ? "nearest"
                   : "linear";
    return call.step->is(OpKind::Resize) && spellingOf(*call.step) != "interpolate" ? "linear" : "";
}

/// The rows that a slice such as "60:" or a list takes of the first axis; empty for any other key.
std::vector<Index> rowsPicked(const RecordedFlow& recorded, const LoweredCall& call) {
    constexpr Index mostRows = 1'000'000;
    const Operand* key = call.step->operand(1);
    const TensorType& data = call.operands[0]->type;
    if (!key || data.rank() < 1 || call.result.type().rank() != data.rank() || data.shape[0].size > mostRows)
        return {};
    const Index count = call.result.shape->operator[](0);
    if (const FlowValue* list = call.operands.size() > 1 ? call.operands[1] : nullptr) {
        const live::Leaf& leaf = recorded.leafOf(*list);
        return leaf.isExact() && isInteger(leaf.dtype) && list->type.rank() == 1 ? leaf.tensor().integers()
                                                                                 : std::vector<Index>();
    }
    if (std::ranges::count(key->text, ':') != 1 || count > data.shape[0].size)
        return std::ssize(integersOf(key)) == count ? integersOf(key) : std::vector<Index>();
    Index first = 0;
    std::from_chars(key->text.data(), key->text.data() + key->text.size(), first);
    std::vector<Index> rows(static_cast<std::size_t>(count));
    std::iota(rows.begin(), rows.end(), first + (first < 0 ? data.shape[0].size : 0));
    return rows;
}

void refineSubscript(const RecordedFlow& recorded, const LoweredCall& call, Refinement& found) {
    const Operand* key = call.step->operand(1);
    const int rank = call.operands[0]->type.rank();
    const std::span<const Operand> parts = !key                 ? std::span<const Operand>()
                                           : key->items.empty() ? std::span(key, 1)
                                                                : std::span<const Operand>(key->items);
    const auto dots = std::ranges::find(parts, "...", &Operand::text);
    std::vector<Index> reversed;
    for (auto part = parts.begin(); part != parts.end(); ++part)
        if (part->text == "::-1")
            reversed.push_back(dots < part ? rank - (parts.end() - part) : part - parts.begin());
    if (!reversed.empty() && call.result.type().shape == call.operands[0]->type.shape) {
        found = {OpKind::Reverse, {{Attr::Axis, Tensor::vector(reversed)}}};
    } else if (call.result.type().rank() > rank && std::ranges::count(parts, "None", &Operand::text) > 0) {
        found.semantics = OpKind::ExpandDims;
    } else if (const std::vector<Index> rows =
                   call.step->stage == 0 ? rowsPicked(recorded, call) : std::vector<Index>();
               !rows.empty()) {
        found.attributes = {{Attr::Key, Tensor::vector(rows)}, {Attr::Axis, Tensor::vector<Index>({0})}};
    }
}

} // namespace

Refinement refined(const RecordedFlow& recorded, const LoweredCall& call) {
    using enum OpKind;
    Refinement found{call.step->semantics};
    const TensorType result = call.result.type();
    if (call.recorded.kind == live::RecordedStep::Kind::Hidden ||
        call.recorded.kind == live::RecordedStep::Kind::Dataset)
        return {call.result.holder == Holder::Image && call.step->stage != 0 ? DecodeImage : Other};
    if (call.operands.empty())
        return {found.semantics.is({Trait::Generates, Trait::Random, Load, DecodeImage}) ? found.semantics : Other};
    const TensorType& data = call.operands[0]->type;
    const live::Leaf& given = recorded.leafOf(*call.operands[0]);
    const std::string_view name = spellingOf(*call.step);
    const bool keepsDType = data.dtype == result.dtype;

    if (found.semantics.is(Cast) && isAmong(name, "ToDtype to_dtype") && numberOf(call.setting("scale")) == 1.0)
        found.semantics = ConvertRange;
    if (found.semantics.is({Cast, Identity}))
        found.semantics = data.shape != result.shape ? Semantics(Other, Trait::KeepsValues)
                          : keepsDType               ? Identity
                                                     : Cast;
    // Depths and the like come as floats too, and are no pixels that lack their scaling.
    if (found.semantics.is(ConvertRange) && keepsDType &&
        (!isFloating(data.dtype) ||
         (std::ranges::count(data.shape.dims(), 3, &Dim::size) == 0 && !(given.value && given.value->isWhole))))
        found.semantics = {Other, Trait::KeepsValues};
    if (found.semantics.is(ToRgb) && result.rank() == 2)
        found.semantics = given.mode == call.result.mode && data.rank() == 2 ? Identity : Grayscale;
    // OpenCV's codes for BGR to RGB, and back.
    if (name == "cvtColor" && numberOf(call.setting("code")) == 4.0)
        found = {Reverse, {{Attr::Axis, Tensor::vector<Index>({-1})}}};

    if (found.semantics.is(Transpose)) {
        if (const std::vector<Index> order = permutationOf(call, data.rank());
            !order.empty() && result.rank() == data.rank())
            found.attributes[Attr::Permutation] = Tensor::vector(order);
        else
            found.semantics =
                result.rank() > data.rank() ? Semantics(ExpandDims) : Semantics(Other, Trait::KeepsValues);
    } else if (found.semantics.is(Subscript)) {
        refineSubscript(recorded, call, found);
    } else if (const Operand* axis = call.setting("dim dims axis"); !integersOf(axis).empty()) {
        found.attributes[Attr::Axis] = Tensor::vector(integersOf(axis));
    }
    if (const std::string_view method = found.semantics.is(Trait::Interpolates) ? methodOf(recorded, call) : "";
        !method.empty())
        found.attributes[Attr::Method] = Tensor::string(method);
    if (const std::optional<double> isFirst = numberOf(call.setting("batch_first"));
        isFirst && found.semantics.is({Recurrent, Layer}))
        found.attributes[Attr::BatchDims] = Tensor::scalar(*isFirst);
    if (found.semantics.is(Trait::OnImages) && given.holder == Holder::Tensor)
        found.semantics.traits = found.semantics.traits | Trait::ChannelsFirst;
    return found;
}

} // namespace shapescope::checks
