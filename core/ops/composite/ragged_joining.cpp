#include "core/ops/composite/composite_ops.h"

#include <algorithm>

// Joining and tiling ragged tensors, and adding and removing their axes.

namespace shapescope::composite {
namespace {

Error rowsDiffer() {
    return Error(code::ShapeMismatch, "The tensors need the same rows on the axes before the one that joins them")
        .blaming(axisOf("values", 0));
}

Tensor joinedKernel(Frame& in, int axis, bool stacks) {
    const std::vector<Tensor> parts = in.rest();
    std::vector<Index> counts(parts.size());
    std::ranges::transform(parts, counts.begin(), rowCount);
    const Tensor all = joinedRows(parts, "values");
    if (axis == 0)
        return stacks ? groupedRows(splitsFromLengths(counts), all) : all;
    const Index rows = counts[0];
    if (std::ranges::count(counts, rows) != in.size())
        throw rowsDiffer();
    std::vector<Index> order, edges;
    for (Index i = 0; i < rows * in.size(); ++i)
        order.push_back(i % in.size() * rows + i / in.size());
    Levels levels(takenRows(all, order));
    if (stacks)
        return groupedRows(evenSplits(rows, in.size()), levels.tensor());
    for (Index row = 0; row <= rows; ++row)
        edges.push_back(levels.splits[0].integerAt(row * in.size()));
    levels.splits[0] = Tensor::vector(edges);
    return levels.tensor();
}

TensorType joinedType(const std::vector<Symbol>& parts, int axis, bool stacks) {
    TensorType type = parts[0].type();
    const int outer = type.raggedRank + 1;
    StaticShape inner = type.shape.slice(outer);
    Dim rows = axis == 0 ? Dim(0) : type.shape[0];
    for (const Symbol& part : parts) {
        const Dim own = part.shape()[0];
        if (!inner.compatibleWith(part.shape().slice(outer)))
            throw array::shapesDiffer("Axes that are not ragged need one size", type.shape, valueOf("values"),
                                      part.shape(), valueOf("values"));
        if (axis == 1 && !rows.compatibleWith(own))
            throw rowsDiffer();
        inner = inner.merged(part.shape().slice(outer));
        rows = axis == 1                     ? (rows.known() ? rows : own)
               : rows.known() && own.known() ? Dim(rows.size + own.size)
                                             : Dim::unknown("It is a sum of sizes that are not all known");
    }
    type.shape = array::allDecidedBy("the length of each row", type.raggedRank).inserted(0, rows) + inner;
    return stacks ? groupedType(axis == 0 ? Dim(std::ssize(parts)) : rows, Dim::unknown("The axis is ragged"), type)
                  : type;
}

Symbol joinedAt(Call& call, std::vector<Symbol> parts, int rank, int axis, bool stacks) {
    int raggedRank = 0;
    for (const Symbol& part : parts)
        raggedRank = std::max(raggedRank, part.type().raggedRank);
    const bool stacksVectors = stacks && rank == 1 && axis == 0;
    if (raggedRank == 0 && !stacksVectors && rank >= 0 && axis >= rank - 1)
        return call.apply(stacks ? "tf.stack" : "tf.concat", {Value::list(parts), axis});
    for (Symbol& part : parts)
        part = stacksVectors ? part : deepened(call, part, std::max(raggedRank, 1));
    if (axis <= 1) {
        TensorType type = joinedType(parts, axis, stacks);
        if (stacksVectors && std::ranges::any_of(parts, [](const Symbol& part) { return part.rank() < 0; }))
            type.shape = {array::decidedBy("the ranks of the values"), Dim::unknown("The axis is ragged")};
        return call.emit(
            parts, type,
            [=](Frame& in) {
                for (const Tensor& part : stacksVectors ? in.rest() : std::vector<Tensor>())
                    requireRank("values", part, 1);
                return joinedKernel(in, axis, stacks);
            },
            moving);
    }
    const Symbol model = call.emit(
        parts, parts[0].type(),
        [](Frame& in) {
            for (const Tensor& part : in.rest(1))
                if (part.object<Ragged>()->splits[0].integers() != in[0].object<Ragged>()->splits[0].integers())
                    throw rowsDiffer();
            return in[0];
        },
        moving);
    for (Symbol& part : parts)
        part = valuesOf(call, part);
    return withValues(call, model, joinedAt(call, parts, rank - 1, axis - 1, stacks));
}

Value join(Call& call, bool stacks) {
    std::vector<Symbol> parts;
    int rank = -1;
    for (const Value& item : call["values"].isSequence() ? call["values"].items() : Values{call["values"]}) {
        const Symbol& part = parts.emplace_back(denseOrRagged(call, item, "values"));
        const int at = static_cast<int>(parts.size()) - 1;
        if (part.dtype() != parts[0].dtype())
            throw Error(code::DTypeMismatch, "{} needs one dtype, but gets {} and {}", call.title(),
                        nameOf(parts[0].dtype()), nameOf(part.dtype()))
                .blaming(dtypeOf("values", at));
        if (rank >= 0 && part.rank() >= 0 && part.rank() != rank)
            throw array::shapesDiffer(call.title() + " needs tensors of one rank", parts[0].shape(),
                                      valueOf("values", 0), part.shape(), valueOf("values", at));
        rank = std::max(rank, part.rank());
    }
    if (parts.empty())
        throw Error(code::EmptyInput, "{} needs at least one tensor", call.title()).blaming(valueOf("values"));
    if (parts.size() == 1 && !stacks)
        return parts[0];
    if (call.integer("axis") < 0)
        array::requireKnownRank(call, "values", parts[0]);
    return joinedAt(call, parts, rank,
                    checkedAxis(call.integer("axis"), rank < 0 ? Shape::maxRank : rank + stacks, "axis", "values"),
                    stacks);
}

Symbol expanded(Call& call, const Symbol& tensor, int axis) {
    if (tensor.type().raggedRank == 0)
        return call.apply("tf.expand_dims", {tensor.withType(denseLike(tensor, tensor.shape())), axis});
    return axis <= 1 ? withUnitAxis(call, tensor, axis)
                     : withValues(call, tensor, expanded(call, valuesOf(call, tensor), axis - 1));
}

Symbol squeezed(Call& call, const Symbol& tensor, int axis) {
    if (tensor.type().raggedRank == 0)
        return call.apply("tf.squeeze", {tensor.withType(denseLike(tensor, tensor.shape())), axis});
    if (axis > 1)
        return withValues(call, tensor, squeezed(call, valuesOf(call, tensor), axis - 1));
    const TensorType row = rowType(tensor.type());
    return call.emit(
        {tensor}, row.withShape(row.shape.replaced(0, storedCount(tensor))),
        [axis](Frame& in) {
            const std::vector<Index> sizes =
                axis == 0 ? std::vector{rowCount(in[0])} : lengthsOf(in[0].object<Ragged>()->splits[0]);
            if (std::ranges::count(sizes, 1) != std::ssize(sizes))
                throw Error(code::ShapeMismatch,
                            "squeeze removes axes of size 1, but this ragged tensor has other sizes there")
                    .blaming(axisOf("input", axis));
            return innerRows(in[0]);
        },
        moving);
}

Value squeeze(Call& call) {
    Symbol input = call.anyTensor("input");
    if (!call.has("axis"))
        throw Error(code::InvalidArgument, "squeeze needs an axis for a ragged tensor").blaming(valueOf("axis"));
    const std::vector<bool> named = array::namedAxes(call.integers("axis"), input.rank(), "axis", "input");
    for (int axis = input.rank() - 1; axis >= 0; --axis)
        input = named[axis] ? squeezed(call, input, axis) : input;
    return input;
}

Symbol tiled(Call& call, Symbol tensor, std::vector<Index> multiples) {
    if (tensor.type().raggedRank == 0)
        return call.apply("tf.tile", {tensor.withType(denseLike(tensor, tensor.shape())), Value::list(multiples)});
    const Index rows = multiples[0], columns = std::exchange(multiples[1], 1);
    tensor = withValues(call, tensor, tiled(call, valuesOf(call, tensor), {multiples.begin() + 1, multiples.end()}));
    for (const auto& [axis, times] : {std::pair(1, columns), {0, rows}}) {
        if (times < 1 || times > 10'000)
            throw unsupported(fmt::format("Tiling a ragged axis {} times", times));
        tensor = times == 1 ? tensor : joinedAt(call, std::vector(times, tensor), tensor.rank(), axis, false);
    }
    return tensor;
}

Value tile(Call& call) {
    const Symbol input = call.anyTensor("input"), multiples = call.indexTensor("multiples");
    if (!multiples.constant())
        throw unsupported("Tiling a ragged tensor by multiples that are known only while running");
    if (multiples.constant()->shape() != Shape{input.rank()})
        throw Error(code::RankMismatch, "tile needs one multiple for each axis of {}", input.shape().text())
            .blaming(valueOf("multiples"));
    return tiled(call, input, multiples.constant()->integers());
}

} // namespace

void defineRaggedJoining(Registry& registry) {
    const auto stack = [](Call& call) { return join(call, true); };
    Definer(registry)
        .as(OpKind::Stack)
        .function("tf.ragged.stack", "values, axis=0, name=None", "Joins tensors of any sizes along a new axis.",
                  stack);
    registry.addOverload("tf.stack", TensorKind::Ragged, stack);
    registry.addOverload("tf.concat", TensorKind::Ragged, [](Call& call) { return join(call, false); });
    registry.addOverload("tf.expand_dims", TensorKind::Ragged, [](Call& call) {
        const Symbol input = call.anyTensor("input");
        return expanded(call, input, checkedAxis(call.integer("axis"), input.rank() + 1, "axis", "input"));
    });
    registry.addOverload("tf.squeeze", TensorKind::Ragged, squeeze);
    registry.addOverload("tf.tile", TensorKind::Ragged, tile);
}

} // namespace shapescope::composite
