#include "core/ops/array/strided.h"
#include "core/ops/array/subscripts.h"
#include "core/ops/composite/composite_ops.h"

#include <algorithm>

// Indexing and masking ragged tensors.

namespace shapescope::composite {
namespace {

using array::Subscript;
using Kind = Value::Kind;

Value whole() {
    return Value::slice({}, {}, {});
}

void appendRun(std::vector<Index>& positions, const Subscript& subscript, Index from, Index size, int axis) {
    const Subscript::Run run = subscript.kind == Subscript::Kind::Item
                                   ? Subscript::Run{subscript.positionIn(size, axis), 1}
                                   : subscript.runIn(size);
    for (Index i = 0; i < run.count; ++i)
        positions.push_back(from + run.first + i * subscript.step);
}

/// One subscript, applied to the rows (axis 0) or within each row (axis 1).
Symbol picked(Call& call, const Symbol& ragged, const Value& key, int axis) {
    std::vector<Symbol> inputs{ragged};
    const array::Subscripts subscripts(call, Value::tuple({key}), inputs);
    if (subscripts.items()[0].isWhole() && subscripts.areKnown())
        return ragged;
    const Dim size = ragged.shape()[axis];
    const StaticShape left = array::slicedShape({size}, subscripts.items(), subscripts.areKnown());
    TensorType type = ragged.type().withShape(ragged.shape().replaced(axis, left.rank() == 0 ? size : left[0]));
    if (left.rank() == 0 && axis == 1 && !size.known())
        throw Error(code::InvalidArgument,
                    "A ragged axis cannot be indexed by a number, since some rows may not have that item")
            .helping("Use a slice such as [:, :1], or call to_tensor() first")
            .blaming(valueOf("key"));
    if (left.rank() == 0)
        type = rowType(type).withShape(type.shape.slice(1).replaced(
            0, axis == 0 ? Dim::unknown("It is the length of one row of a ragged tensor") : type.shape[0]));
    return call.emit(
        inputs, type,
        [subscripts, axis](Frame& in) {
            const std::vector<Subscript> sole = subscripts.resolved(in);
            array::untouchedAxes(sole, {Dim()});
            const bool isItem = sole[0].kind == Subscript::Kind::Item;
            std::vector<Index> positions, ends{0};
            if (axis == 0) {
                appendRun(positions, sole[0], 0, rowCount(in[0]), 0);
                return isItem ? rowOf(in[0], positions[0]) : takenRows(in[0], positions);
            }
            const std::span<const Index> splits = in[0].object<Ragged>()->splits[0].values<Index>();
            for (std::size_t row = 1; row < splits.size(); ++row) {
                appendRun(positions, sole[0], splits[row - 1], splits[row] - splits[row - 1], 1);
                ends.push_back(std::ssize(positions));
            }
            const Tensor members = takenRows(innerRows(in[0]), positions);
            return isItem ? members : groupedRows(Tensor::vector(ends), members);
        },
        moving);
}

/// Applies `keys` from axis 0 or axis 1 on.
Symbol indexed(Call& call, const Symbol& tensor, std::span<const Value> keys, int axis) {
    if (keys.empty())
        return tensor;
    if (tensor.type().raggedRank == 0) {
        Values all(axis, whole());
        all.insert(all.end(), keys.begin(), keys.end());
        return call.apply("Tensor.__getitem__",
                          {tensor.withType(denseLike(tensor, tensor.shape())), Value::tuple(all)});
    }
    const std::span<const Value> rest = keys.subspan(1);
    if (keys[0].isNone())
        return withUnitAxis(call, indexed(call, tensor, rest, axis), axis);
    const Symbol part = picked(call, tensor, keys[0], axis);
    if (!keys[0].is(Kind::Slice))
        return indexed(call, part, rest, axis);
    return axis == 0 || rest.empty() ? indexed(call, part, rest, 1)
                                     : withValues(call, part, indexed(call, valuesOf(call, part), rest, 1));
}

Value getItem(Call& call) {
    const Symbol self = call.anyTensor("self");
    Values keys = call["key"].isSequence() ? call["key"].items() : Values{call["key"]};
    if (const auto dots = std::ranges::find(keys, Kind::Ellipsis, &Value::kind); dots != keys.end()) {
        array::requireKnownRank(call, "self", self);
        const Index named = std::ssize(keys) - 1 - std::ranges::count_if(keys, &Value::isNone);
        keys.insert(keys.erase(dots), std::max<Index>(self.rank() - named, 0), whole());
    }
    if (std::ranges::count(keys, Kind::Ellipsis, &Value::kind) > 0)
        throw Error(code::InvalidArgument, "An index can hold only one ellipsis").blaming(valueOf("key"));
    return indexed(call, self, keys, 0);
}

Error maskDiffers() {
    return Error(code::ShapeMismatch, "A mask needs the sizes of the axes that it covers").blaming(axisOf("mask", -1));
}

/// The mask has one ragged axis for each of its axes after the first, and the data at least as many.
Tensor masked(const Tensor& data, const Tensor& mask) {
    if (rowCount(data) != rowCount(mask))
        throw maskDiffers();
    const auto* flags = mask.object<Ragged>();
    if (!flags)
        return takenRows(data, array::truePositions(mask));
    std::vector<Index> lengths = lengthsOf(flags->splits[0]);
    if (lengths != lengthsOf(data.object<Ragged>()->splits[0]))
        throw maskDiffers();
    for (Index row = 0; row < std::ssize(lengths) && flags->splits.size() == 1; ++row)
        lengths[row] = std::ssize(array::truePositions(flags->row(row)));
    return groupedRows(splitsFromLengths(lengths), masked(innerRows(data), innerRows(mask)));
}

Value booleanMask(Call& call) {
    const Symbol given = denseOrRagged(call, call["data"], "data"), mask = denseOrRagged(call, call["mask"], "mask");
    call.requireDType("mask", mask, mask.dtype() == DType::Bool, "bools");
    array::requireKnownRank(call, "mask", mask);
    call.requireRank("mask", mask, 1, -1);
    const int last = mask.rank() - 1;
    if (last == 0 && given.type().raggedRank == 0)
        return call.use("tf.boolean_mask", {given, mask});
    if (!given.shape().slice(0, last + 1).compatibleWith(mask.shape()))
        throw maskDiffers();
    const Symbol data = deepened(call, given, last);
    StaticShape shape = data.shape();
    for (int axis = std::min(last, 1); axis <= last; ++axis)
        shape = shape.replaced(axis, Dim::unknown("It counts the items of mask that are true"));
    if (last > 0 && shape.hasRank() && !shape[0].known())
        shape.dims()[0] = mask.shape()[0];
    return call.emit(
        {data, deepened(call, mask, last)}, data.type().withShape(shape),
        [](Frame& in) { return masked(in[0], in[1]); }, moving);
}

Value reverse(Call& call) {
    const Symbol tensor = call.anyTensor("tensor");
    Values keys;
    for (const bool isNamed : array::namedAxes(call.integers("axis"), tensor.rank(), "axis", "tensor"))
        keys.push_back(isNamed ? Value::slice({}, {}, -1) : whole());
    return indexed(call, tensor, keys, 0);
}

} // namespace

void defineRaggedPicking(Registry& registry) {
    Definer(registry)
        .as(OpKind::BooleanMask)
        .function("tf.ragged.boolean_mask", "data, mask, name=None", "The items that a mask marks, in their rows.",
                  booleanMask);
    registry.addOverload("Tensor.__getitem__", TensorKind::Ragged, getItem);
    registry.addOverload("tf.reverse", TensorKind::Ragged, reverse);
}

} // namespace shapescope::composite
