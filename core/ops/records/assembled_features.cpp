#include "core/base/text.h"
#include "core/ops/composite/composite_ops.h"
#include "core/ops/composite/partition.h"
#include "core/ops/records/feature_spec.h"

#include <algorithm>
#include <map>
#include <numeric>

// Features that are put together from several features of a record.

namespace shapescope::records {
namespace {

using composite::Levels;
using composite::Partition;

/// The splits that give each record, or each step of a feature list, its items. `depth` axes lie above those items.
std::vector<Index> cellsOf(const Tensor& tensor, int depth) {
    return depth == 0 ? std::vector<Index>{0, composite::rowCount(tensor)}
                      : Levels(tensor).splits[depth - 1].integers();
}

Tensor cutByGuide(const Tensor& values, const Tensor& guide, Partition how, int depth) {
    Levels levels(values);
    const std::vector<Index> cells = cellsOf(values, depth), guideCells = cellsOf(guide, depth);
    if (cells.size() != guideCells.size() || (depth == 2 && cellsOf(values, 1) != cellsOf(guide, 1)))
        throw Error(code::FeatureLength, "They differ in their number of steps");
    std::vector<Index> rows{0}, splits{0};
    for (std::size_t cell = 1; cell < cells.size(); ++cell) {
        const Tensor given = storedValues(guide).rows(guideCells[cell - 1], guideCells[cell]);
        const Index count = cells[cell] - cells[cell - 1];
        if (count > 0 || given.size() > 0) {
            const Tensor own = composite::splitsFrom(how, given, count, -1);
            for (const Index end : own.values<Index>().subspan(1))
                splits.push_back(cells[cell - 1] + end);
        }
        rows.push_back(std::ssize(splits) - 1);
    }
    levels.splits.insert(levels.splits.begin() + depth, Tensor::vector(splits));
    if (depth > 0)
        levels.splits[depth - 1] = Tensor::vector(rows);
    return levels.tensor();
}

/// As in TensorFlow, only the sum over a batch has to be a multiple of `length`.
Tensor cutEvenly(const Tensor& values, Index length, int depth) {
    Levels levels(values);
    std::vector<Index> cells = cellsOf(values, depth);
    if (length <= 0 || cells.back() % length != 0)
        throw Error(code::FeatureLength, "Rows of {} cannot be made from {}", length, counted(cells.back(), "item"));
    for (Index& edge : cells)
        edge /= length;
    if (levels.raggedRank() > depth)
        levels.splits.insert(levels.splits.begin() + depth, composite::evenSplits(cells.back(), length));
    else
        levels.values = levels.values.reshaped(Shape{cells.back(), length} + levels.values.shape().slice(1));
    if (depth > 0)
        levels.splits[depth - 1] = Tensor::vector(cells);
    return levels.tensor();
}

/// The type after axis `depth` has been cut into rows of that width.
TensorType cutType(TensorType type, int depth, const Dim& width, bool addsRaggedAxis, const FeatureSpec& spec) {
    const Dim rows = Dim::unknown(fmt::format("Each record has its own number of rows for {}", excerpt(spec.key)));
    type.shape = type.shape.replaced(depth, width).inserted(depth, rows);
    if (addsRaggedAxis) {
        type.kind = TensorKind::Ragged;
        type.splitsDType = spec.splitsDType;
        ++type.raggedRank;
    }
    return type;
}

/// Its errors say `what` was tried, and blame the entry of the dict.
Kernel naming(std::string what, const FeatureSpec& spec, Kernel kernel) {
    return [what = std::move(what), suspect = spec.suspect, kernel = std::move(kernel)](Frame& in) {
        try {
            return kernel(in);
        } catch (Error& error) {
            error.message = what + ". " + error.message;
            error.suspects = {suspect};
            throw;
        }
    };
}

Symbol partitioned(Call& call, const DeclaredFeature& feature, const std::vector<Symbol>& parsed) {
    static const std::map<std::string, Partition> kinds = {{"RowSplits", Partition::Splits},
                                                           {"RowLengths", Partition::Lengths},
                                                           {"RowStarts", Partition::Starts},
                                                           {"RowLimits", Partition::Limits},
                                                           {"ValueRowIds", Partition::RowIds}};
    const FeatureSpec& spec = feature.spec;
    Symbol values = parsed[0];
    const int depth = values.rank() - 1;
    auto guide = parsed.rbegin();
    for (auto partition = feature.partitions.rbegin(); partition != feature.partitions.rend(); ++partition) {
        const Fields& fields = *partition->as<Fields>();
        const std::string what = fmt::format("{} cannot be cut by {}", excerpt(spec.key), partition->repr());
        if (const auto kind = kinds.find(fields.typeName()); kind != kinds.end()) {
            const Dim width = Dim::unknown("The axis is ragged: its rows differ in length");
            const auto cut = [how = kind->second, depth](Frame& in) { return cutByGuide(in[0], in[1], how, depth); };
            values = call.emit({values, *guide++}, cutType(values.type(), depth, width, true, spec),
                               naming(what, spec, cut));
            continue;
        }
        const Value length = fields["length"];
        if (!length.isInteger())
            throw unsupported("the partition " + partition->repr());
        const auto cut = [length = length.integer(), depth](Frame& in) { return cutEvenly(in[0], length, depth); };
        const Dim width = std::max<Index>(length.integer(), 0);
        values = call.emit({values}, cutType(values.type(), depth, width, values.type().raggedRank > depth, spec),
                           naming(what, spec, cut));
    }
    return values;
}

/// From the values, `axes` lists of indices, and as many sizes. Like TensorFlow, it lets an index exceed its size.
Tensor mergeSparse(Frame& in, int axes, bool isSorted) {
    const Sparse& first = *in[1].object<Sparse>();
    const Tensor& values = storedValues(in[0]);
    const bool isBatch = first.denseShape.rank() == 2;
    Shape shape = first.denseShape.slice(0, isBatch);
    for (int axis = 1; axis <= axes; ++axis) {
        if (const Index count = storedValues(in[axis]).size(); count != values.size())
            throw Error(code::FeatureLength, "There are {}, but the indices of axis {} number {}",
                        counted(values.size(), "value"), axis - 1, count);
        requireRank("size", in[axes + axis], 0);
        const Index size = in[axes + axis].integerAt();
        if (size < 0)
            throw Error(code::NegativeSize, "A size cannot be {}", size);
        shape.append(size);
    }
    Tensor indices = Tensor::allocate(DType::Int64, {values.size(), shape.rank()});
    Index* next = indices.mutableData<Index>();
    for (Index i = 0; i < values.size(); ++i) {
        if (isBatch)
            *next++ = first.indices.integerAt(2 * i);
        for (int axis = 1; axis <= axes; ++axis)
            *next++ = storedValues(in[axis]).integerAt(i);
    }
    if (isSorted)
        return Sparse::make(indices, values, shape);
    std::vector<Index> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    const auto place = [&](Index i) { return indices.values<Index>().subspan(i * shape.rank(), shape.rank()); };
    std::ranges::stable_sort(order, std::ranges::lexicographical_compare, place);
    return Sparse::make(composite::takenRows(indices, order), composite::takenRows(values, order), shape);
}

Symbol merged(Call& call, const DeclaredFeature& feature, std::vector<Symbol> inputs) {
    const Symbol values = inputs[0];
    StaticShape shape = values.rank() < 0 ? values.shape() : values.shape().slice(0, values.rank() - 1);
    for (const Symbol& size : feature.sizes) {
        inputs.push_back(size);
        shape = shape + StaticShape{array::sizeFrom(size, "size")};
    }
    const auto merge = [axes = static_cast<int>(feature.sizes.size()), isSorted = feature.isSorted](Frame& in) {
        return mergeSparse(in, axes, isSorted);
    };
    return call.emit(inputs, TensorType::sparse(values.dtype(), shape),
                     naming(excerpt(feature.name) + " cannot be put together", feature.spec, merge));
}

} // namespace

Symbol assembled(Call& call, const DeclaredFeature& feature, std::vector<Symbol> parsed) {
    return feature.sizes.empty() ? partitioned(call, feature, parsed) : merged(call, feature, std::move(parsed));
}

} // namespace shapescope::records
