#include "core/trace/ragged_elementwise.h"

#include "core/tensor/composite.h"

#include <algorithm>

namespace shapescope {
namespace {

bool isRagged(const Argument& argument) {
    return argument.value.is(Value::Kind::Tensor) && argument.value.symbol().kind() == TensorKind::Ragged;
}

bool sameRows(const Ragged& first, const Ragged& second) {
    return std::ranges::equal(first.splits, second.splits, [](const Tensor& a, const Tensor& b) {
        return std::ranges::equal(a.values<Index>(), b.values<Index>());
    });
}

Error rowsDiffer(const std::string& title, const std::string& model, const std::string& other) {
    return Error(code::BroadcastMismatch, "{} needs {} and {} to have rows of the same lengths", title, model, other)
        .blaming(axisOf(other, 1))
        .blaming(axisOf(model, 1));
}

/// For each flat value of `rows`, the part of `dense` that it meets when the two are broadcast.
std::optional<Tensor> spreadOver(const Ragged& rows, const Tensor& dense) {
    const int outer = static_cast<int>(rows.splits.size()) + 1;
    Shape shape = dense.shape();
    while (shape.rank() < outer + rows.values.rank() - 1)
        shape = shape.inserted(0, 1);
    if (shape[0] != 1 && shape[0] != rows.rowCount())
        return std::nullopt;
    std::vector<Index> offsets(rows.rowCount());
    for (Index row = 0; row < rows.rowCount(); ++row)
        offsets[row] = shape[0] == 1 ? 0 : row;
    for (int axis = 1; axis < outer; ++axis) {
        const std::span<const Index> splits = rows.splits[axis - 1].values<Index>();
        std::vector<Index> inner;
        for (std::size_t row = 0; row < offsets.size(); ++row) {
            const Index length = splits[row + 1] - splits[row];
            if (shape[axis] != 1 && shape[axis] != length)
                return std::nullopt;
            for (Index i = 0; i < length; ++i)
                inner.push_back(offsets[row] * shape[axis] + (shape[axis] == 1 ? 0 : i));
        }
        offsets = std::move(inner);
    }
    const Index block = shape.count(outer, shape.rank());
    Tensor result = Tensor::allocate(dense.dtype(), shape.slice(outer).inserted(0, std::ssize(offsets)));
    for (Index i = 0; i < std::ssize(offsets); ++i)
        copyItems(result, i * block, dense, offsets[i] * block, block);
    return result;
}

} // namespace

Value traceOnFlatValues(Call& call) {
    const Argument& leader = *std::ranges::find_if(call.arguments(), isRagged);
    const Symbol model = call.anyTensor(leader.keyword);
    const int outer = model.type().raggedRank + 1;
    const Dim count = outer == 1 ? model.shape()[0] : Dim::unknown("It counts the values of all rows");
    const EmitOptions moving{.keepsHalves = true, .kind = OpKind::Other};

    Values values;
    for (const Argument& argument : call.arguments()) {
        Value& value = values.emplace_back(argument.value);
        if (!value.hasSymbol() && !value.isSequence())
            continue;
        const Symbol operand = isRagged(argument) || value.hasSymbol()
                                   ? call.anyTensor(argument.keyword)
                                   : call.tensorLike(argument.keyword, model.dtype());
        const Error differ = rowsDiffer(call.title(), leader.keyword, argument.keyword);
        TensorType flat{operand.dtype(), operand.shape().slice(outer).inserted(0, count)};
        if (isRagged(argument)) {
            if (operand.type().raggedRank + 1 != outer)
                throw unsupported("broadcasting between tensors of different ragged ranks");
            const auto flatValues = [differ](Frame& in) {
                const auto* rows = in[0].object<Ragged>();
                if (rows && !sameRows(*rows, *in[1].object<Ragged>()))
                    throw Error(differ);
                return storedValues(in[0]);
            };
            value = call.emit({operand, model}, std::move(flat), flatValues, moving);
        } else if (outer > 1 && operand.type().isDense() && operand.rank() > model.rank() - outer) {
            if (operand.rank() > model.rank())
                throw unsupported("broadcasting a ragged tensor to more axes");
            flat.shape = operand.shape().slice(operand.rank() - (model.rank() - outer)).inserted(0, count);
            const auto spread = [differ](Frame& in) {
                std::optional<Tensor> result = spreadOver(*in[1].object<Ragged>(), in[0]);
                return result ? *result : throw Error(differ);
            };
            value = call.emit({operand, model}, std::move(flat), spread, moving);
        }
    }

    Value result = call.retrace(std::move(values));
    if (outer == 1 || !result.is(Value::Kind::Tensor))
        return result;
    const Symbol& flat = result.symbol();
    const TensorType type =
        model.type().withDType(flat.dtype()).withShape(model.shape().slice(0, outer) + flat.shape().slice(1));
    return call.emit(
        {model, flat}, type, [](Frame& in) { return Ragged::make(in[0].object<Ragged>()->splits, in[1]); }, moving);
}

} // namespace shapescope
