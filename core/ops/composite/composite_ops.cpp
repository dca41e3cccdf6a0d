#include "core/ops/composite/composite_ops.h"

namespace shapescope::composite {

Symbol tensorOfKind(Call& call, const ParameterRef& parameter, TensorKind kind) {
    const Value& value = call[parameter];
    if (!value.is(Value::Kind::Tensor) || value.symbol().kind() != kind)
        throw Error(code::KindMismatch, "{} needs a {} tensor, but gets {}", call.title(), nameOf(kind),
                    value.description())
            .blaming(structureOf(parameter));
    return call.anyTensor(parameter);
}

Symbol denseOrRagged(Call& call, const Value& value, const ParameterRef& parameter) {
    return value.is(Value::Kind::Tensor) && value.symbol().type().raggedRank > 0 ? value.symbol()
                                                                                 : call.convert(value, parameter);
}

Dim storedCount(const Symbol& tensor, int level) {
    if (const auto& sizes = tensor.data().sizes; sizes && level < std::ssize(*sizes))
        return (*sizes)[level];
    if (!tensor.isEager())
        return Dim::unknown(tensor.kind() == TensorKind::Sparse ? "It counts the values that are stored"
                                                                : "It counts the values of all rows");
    const auto* ragged = tensor.constant()->object<Ragged>();
    return ragged ? ragged->splits[level].values<Index>().back() : storedValues(*tensor.constant()).dim(0);
}

TensorType groupedType(const Dim& count, const Dim& width, const TensorType& values) {
    TensorType type = values.withShape(StaticShape{count, width} + values.shape.slice(1));
    type.kind = TensorKind::Ragged;
    ++type.raggedRank;
    return type;
}

Symbol valuesOf(Call& call, const Symbol& ragged) {
    const TensorType row = rowType(ragged.type());
    const Symbol values = call.emit(
        {ragged}, row.withShape(row.shape.replaced(0, storedCount(ragged))), [](Frame& in) { return innerRows(in[0]); },
        moving);
    std::vector<Dim> counts;
    for (int level = 1; level < ragged.type().raggedRank; ++level)
        counts.push_back(storedCount(ragged, level));
    return counts.empty() ? values : values.withSizes(counts);
}

Symbol flatValuesOf(Call& call, Symbol ragged) {
    while (ragged.type().raggedRank > 0)
        ragged = valuesOf(call, ragged);
    return ragged;
}

Symbol madeOf(const Symbol& result, const Symbol& values) {
    std::vector<Dim> counts{values.shape()[0]};
    for (int level = 0; level < values.type().raggedRank; ++level)
        counts.push_back(storedCount(values, level));
    return result.withSizes(counts);
}

Symbol withValues(Call& call, const Symbol& ragged, const Symbol& values) {
    const auto requireCount = [](const Dim& wanted, const StaticShape& given) {
        if (given.rank() == 0 || !wanted.compatibleWith(given[0]))
            throw Error(code::ShapeMismatch, "The rows hold {} values, but the new values have the shape {}",
                        wanted.text(), given.text())
                .blaming(axisOf(1, 0));
    };
    requireCount(storedCount(ragged), values.shape());
    return madeOf(call.emit(
                      {ragged, values}, groupedType(ragged.shape()[0], ragged.shape()[1], values.type()),
                      [requireCount](Frame& in) {
                          const Tensor& splits = in[0].object<Ragged>()->splits[0];
                          requireCount(splits.values<Index>().back(), outerShape(in[1]));
                          return groupedRows(splits, in[1]);
                      },
                      moving),
                  values);
}

Symbol deepened(Call& call, const Symbol& tensor, int raggedRank) {
    if (tensor.type().raggedRank >= raggedRank)
        return tensor;
    if (tensor.rank() >= 0 && tensor.rank() <= raggedRank)
        throw Error(code::RankMismatch, "{} needs at least {} axes, but gets {}", call.title(), raggedRank + 1,
                    tensor.type().text())
            .blaming(rankOf(0));
    TensorType type = tensor.type();
    type.kind = TensorKind::Ragged;
    type.raggedRank = raggedRank;
    const Symbol result = call.emit(
        {tensor}, type,
        [raggedRank](Frame& in) {
            if (Levels(in[0]).rank() <= raggedRank)
                requireRank(0, in[0], raggedRank + 1, -1);
            return Levels(in[0]).deepen(raggedRank).tensor();
        },
        moving);
    const std::optional<Index> count = tensor.shape().slice(0, 2).count();
    return count ? result.withSizes({*count}) : result;
}

Symbol withUnitAxis(Call& call, const Symbol& tensor, int axis) {
    const Dim rows = tensor.shape()[0];
    return madeOf(call.emit(
                      {tensor}, axis == 0 ? groupedType(1, rows, tensor.type()) : groupedType(rows, 1, tensor.type()),
                      [axis](Frame& in) {
                          const Index count = rowCount(in[0]);
                          return groupedRows(axis == 0 ? evenSplits(1, count) : evenSplits(count, 1), in[0]);
                      },
                      moving),
                  tensor);
}

} // namespace shapescope::composite
