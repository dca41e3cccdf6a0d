#include "core/base/text.h"
#include "core/ops/keras/layer.h"
#include "core/trace/control_flow.h"
#include "core/trace/convert.h"
#include "core/types/step.h"

#include <cmath>
#include <numeric>

// keras.utils.split_dataset, which reads all of a dataset into memory.

namespace shapescope::keras {
namespace {

/// A number of rows, or a share of them; or None, for those that the other side leaves.
struct SplitSize {
    std::optional<double> number;
    bool isShare = false;

    SplitSize(const Call& call, const char* parameter) {
        if (!call.has(parameter))
            return;
        if (!call[parameter].isNumber())
            throw Error(code::InvalidArgument, "{} must be a float or an int, but is {}", parameter,
                        call[parameter].description())
                .blaming(valueOf(parameter));
        number = call.real(parameter);
        isShare = !call[parameter].isInteger();
        if (*number <= 0 || (isShare && *number >= 1))
            throw Error(code::InvalidArgument, "{} must be a share between 0 and 1, or a number of elements, but is {}",
                        parameter, call[parameter].repr())
                .blaming(valueOf(parameter));
    }

    /// Halves go to the even number, as in Python.
    Index rowsOf(Index all) const {
        return static_cast<Index>(isShare ? std::nearbyint(*number * static_cast<double>(all))
                                          : std::min(*number, 1e18));
    }
};

std::pair<Index, Index> rowsOnEachSide(const SplitSize& left, const SplitSize& right, Index all) {
    const Index onLeft = left.number ? left.rowsOf(all) : all - right.rowsOf(all);
    const Index onRight = right.number ? right.rowsOf(all) : all - onLeft;
    if (onLeft <= 0 || onRight <= 0 || onLeft + onRight > all)
        throw Error(code::InvalidArgument, "{} cannot be split into {} on the left and {} on the right",
                    counted(all, "element"), onLeft, std::max<Index>(onRight, 0))
            .blaming(valueOf(left.number ? "left_size" : "right_size"));
    return {onLeft, onRight};
}

/// The size that Keras batches the parts by again: that of a dataset whose last stage is `batch`. Else None.
Value batchSizeOf(Call& call) {
    const StepPtr maker = call["dataset"].isDataset() ? call["dataset"].symbol().type().maker : nullptr;
    const Operand* size = maker && maker->op.starts_with("Dataset.") ? maker->operand("batch_size") : nullptr;
    if (size && !size->constant)
        throw unsupported("Splitting batches whose size is not known");
    return size ? Value(size->constant->integerAt()) : Value();
}

/// All the elements, as a nest of tensors with one row for each.
Value allRows(Call& call, bool isBatched) {
    const Value& given = call["dataset"];
    if (given.is(Value::Kind::Array) || (given.isSequence() && !given.items().empty())) {
        const Values columns = given.isSequence() ? given.items() : Values{given};
        for (const Value& column : columns)
            if (!column.is(Value::Kind::Array) || column.symbol().rank() == 0)
                throw Error(code::InvalidArgument, "{} needs NumPy arrays, but gets {}", call.title(),
                            column.description())
                    .blaming(structureOf("dataset"));
        return given.isSequence() ? Value::tuple(columns) : given;
    }
    if (!given.isDataset())
        throw Error(code::NotADataset, "{} needs a dataset or NumPy arrays, but gets {}", call.title(),
                    given.description())
            .blaming(structureOf("dataset"));
    const DatasetType type = *given.symbol().type().dataset;
    if (type.cardinality.expected == Cardinality::infinite)
        throw Error(code::InvalidArgument, "{} would never end on this endless dataset", call.title())
            .blaming(valueOf("dataset"));
    const Term dataset = isBatched ? Term(call, given).apply("Dataset.unbatch") : Term(call, given);
    const Index count = dataset.symbol().type().dataset->cardinality.expected;
    return dataset.apply("Dataset.batch", {count > 0 ? count : Index{1} << 30, count > 0})
        .apply("Dataset.get_single_element");
}

Value splitDataset(Call& call) {
    const SplitSize left(call, "left_size"), right(call, "right_size");
    if (!left.number && !right.number)
        throw Error(code::InvalidArgument, "{} needs left_size or right_size", call.title());
    if (call.flag("shuffle") && call.has("seed"))
        call.use("random.seed", {call["seed"]});
    const Value batchSize = batchSizeOf(call);
    const Value rows = allRows(call, !batchSize.isNone());
    const Values columns = leavesOf(rows);
    const Symbol first = columns.at(0).symbol();
    const Index all = first.shape()[0].size;
    const auto counts = all >= 0 ? rowsOnEachSide(left, right, all) : std::pair<Index, Index>(-1, -1);
    const auto lengthOf = [](Index count) {
        return count >= 0 ? Dim(count) : Dim::unknown("It depends on how many elements the dataset has");
    };

    Term order =
        Term(call, call.use("tf.shape", {first, DType::Int64})).apply("Tensor.__getitem__", {0}).apply("tf.range");
    if (call.flag("shuffle") && all >= 0) {
        std::vector<Index> positions(all);
        std::iota(positions.begin(), positions.end(), 0);
        const Value shuffled = Value::list(positions);
        call.use("random.shuffle", {shuffled});
        order = {call, call.convert(shuffled, "dataset", DType::Int64)};
    } else if (call.flag("shuffle")) {
        order = order.apply("tf.random.shuffle", {call["seed"]});
    }
    const std::vector<Symbol> picks = call.emitMany(
        {order.symbol()}, {{DType::Int64, {lengthOf(counts.first)}}, {DType::Int64, {lengthOf(counts.second)}}},
        [left, right](Frame& in) {
            const std::vector<Index> positions = in[0].integers();
            const auto [onLeft, onRight] = rowsOnEachSide(left, right, std::ssize(positions));
            in.set(0, Tensor::vector(std::vector(positions.begin(), positions.begin() + onLeft)));
            in.set(1, Tensor::vector(std::vector(positions.end() - onRight, positions.end())));
        });

    Values parts;
    for (const Symbol& pick : picks) {
        Values picked;
        for (const Value& column : columns)
            picked.push_back(call.use("tf.gather", {column, pick}));
        const Term part(call, call.use("tf.data.Dataset.from_tensor_slices", {withLeaves(rows, picked)}));
        parts.push_back(batchSize.isNone() ? part : part.apply("Dataset.batch", {batchSize}));
    }
    return Value::tuple(std::move(parts));
}

} // namespace

void defineSplitting(const Definer& define) {
    define.function("tf.keras.utils.split_dataset",
                    "dataset, left_size=None, right_size=None, shuffle=False, seed=None, preferred_backend=None",
                    "Two datasets: the first elements, and the last. All are read into memory.", splitDataset);
}

} // namespace shapescope::keras
