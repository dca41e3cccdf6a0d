#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"
#include "core/ops/common/key_places.h"
#include "core/ops/common/term.h"
#include "core/ops/math/broadcast.h"
#include "core/ops/math/fusable.h"
#include "core/tensor/visit.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

// Keeping items by their values: masks, where and unique.

namespace shapescope::array {
namespace {

Dim marked(const char* parameter, std::optional<Index> most) {
    return Dim::unknown(fmt::format("It counts the items of {} that are true", parameter), 0, most);
}

void requireFittingMask(const StaticShape& tensor, const StaticShape& mask, int axis) {
    const StaticShape covered = tensor.slice(axis, axis + mask.rank());
    if (!covered.compatibleWith(mask))
        throw shapesDiffer("A mask needs the sizes of the axes that it covers", covered, valueOf("tensor"), mask,
                           valueOf("mask"));
}

Value booleanMask(Call& call) {
    const Symbol tensor = call.tensor("tensor"), mask = call.tensor("mask");
    requireKnownRank(call, "mask", mask);
    call.requireRank("mask", mask, 1, -1);
    call.requireDType("mask", mask, isPlain(mask.dtype()), "bools");
    const Index given = call.optionalInteger("axis").value_or(0);
    const int axis =
        checkedAxis(given, tensor.rank() < 0 ? Shape::maxRank : std::max(tensor.rank(), 1), "axis", "tensor");
    if (given < 0)
        throw unsupported("boolean_mask with a negative axis");
    requireFittingMask(tensor.shape(), mask.shape(), axis);
    const StaticShape shape = tensor.shape().slice(0, axis) + StaticShape{marked("mask", mask.shape().count())} +
                              tensor.shape().slice(axis + mask.rank());
    return call.emit(
        {tensor, mask}, denseLike(tensor, shape),
        [axis](Frame& in) {
            const Shape& sizes = in[0].shape();
            const int end = std::min(axis + in[1].rank(), sizes.rank());
            const std::vector<Index> kept = truePositions(in[1]);
            // TensorFlow gathers the marked positions, so it minds another size only when one of them is not there.
            if (axis > sizes.rank() || (!kept.empty() && kept.back() >= sizes.count(axis, end)))
                requireFittingMask(sizes, in[1].shape(), axis);
            return takenAlong(in[0].reshaped(sizes.slice(0, axis) + Shape{sizes.count(axis, end)} + sizes.slice(end)),
                              axis, kept);
        },
        moving);
}

Value whereTrue(Call& call) {
    const Symbol condition = call.tensor("condition");
    call.requireDType("condition", condition, isPlain(condition.dtype()), "bools or numbers");
    const Dim rank = condition.rank() < 0 ? decidedBy("the rank of condition") : condition.rank();
    return call.emit({condition}, {DType::Int64, {marked("condition", condition.shape().count()), rank}},
                     [](Frame& in) {
                         requireRank("condition", in[0], 1, -1);
                         return coordinatesOf(truePositions(in[0]), in[0].shape());
                     });
}

Tensor selected(const Tensor& condition, const Tensor& x, const Tensor& y, const Shape& shape) {
    if (condition.size() == 1)
        return broadcast(*condition.data<bool>() ? x : y, shape);
    const Tensor flags = broadcast(condition, shape);
    const Tensor first = x.size() == 1 ? x : broadcast(x, shape), second = y.size() == 1 ? y : broadcast(y, shape);
    Tensor result = Tensor::allocate(x.dtype(), shape);
    visitStorage(x.dtype(), [&]<typename T>(T) {
        const Index count = shape.count(), steps[] = {y.size() != 1, x.size() != 1};
        const T* const sides[] = {second.data<T>(), first.data<T>()};
        const auto* picks = flags.data<std::uint8_t>();
        T* out = result.mutableData<T>();
        // A branch on each flag would often be mispredicted.
        for (Index i = 0; i < count; ++i)
            out[i] = sides[picks[i] != 0][i * steps[picks[i] != 0]];
    });
    return result;
}

/// TensorFlow 1 broadcasts nothing, but lets a vector choose whole rows.
StaticShape rowChoiceShape(const StaticShape& condition, const StaticShape& x, const StaticShape& y) {
    if (!x.compatibleWith(y))
        throw shapesDiffer("In TensorFlow 1, where needs x and y of one shape", x, valueOf("x"), y, valueOf("y"));
    StaticShape shape = x.merged(y);
    if (condition.rank() <= 0 || !shape.hasRank())
        return shape;
    if (!condition.compatibleWith(condition.rank() == 1 ? shape.slice(0, 1) : shape))
        throw shapesDiffer("In TensorFlow 1, where needs a condition for each item or each row", condition,
                           valueOf("condition"), shape, valueOf("x"));
    return condition.rank() == 1 ? shape : shape.merged(condition);
}

Value where(Call& call, bool broadcasts) {
    if (!call.has("x") && !call.has("y"))
        return whereTrue(call);
    if (!call.has("x") || !call.has("y"))
        throw Error(code::WrongArguments, "where needs both x and y, or neither");
    const Symbol condition = call.tensor("condition", DType::Bool);
    const auto [x, y] = call.matchedTensors("x", "y");
    if (!broadcasts)
        return call.emit(
            {condition, x, y}, denseLike(x, rowChoiceShape(condition.shape(), x.shape(), y.shape())),
            [](Frame& in) {
                const Shape shape = rowChoiceShape(in[0].shape(), in[1].shape(), in[2].shape()).sizes();
                Shape column = in[0].shape();
                while (column.rank() < shape.rank())
                    column.append(1);
                return selected(in[0].reshaped(column), in[1], in[2], shape);
            },
            moving);
    const Broadcasting choices{call.title(), "x", "y"}, all{call.title(), "condition", "x"};
    return emitFusable(
        call, simd::Op::Select, {condition, x, y},
        denseLike(x, all.shape(condition.shape(), choices.shape(x.shape(), y.shape()))),
        [choices, all](Frame& in) {
            return selected(in[0], in[1], in[2], all.shape(in[0].shape(), choices.shape(in[1].shape(), in[2].shape())));
        },
        moving);
}

void uniqueKernel(Frame& in, DType indexType, bool hasCounts) {
    requireRank("x", in[0], 1);
    std::vector<Index> firsts, counts, groups(in[0].size());
    visitComparable(in[0].dtype(), [&]<typename T>(T) {
        KeyPlaces seen;
        const std::span<const T> items = in[0].values<T>();
        for (Index i = 0; i < std::ssize(items); ++i) {
            std::string_view key = in[0].keyAt(i);
            const Index next = std::ssize(firsts);
            bool isNaN = false;
            if constexpr (std::is_floating_point_v<T>) {
                isNaN = std::isnan(items[i]);
                // Both zeros are one.
                key = items[i] == 0 ? "" : key;
            }
            groups[i] = isNaN ? next : seen.try_emplace(key, next).first->second;
            if (groups[i] == next) {
                firsts.push_back(i);
                counts.push_back(0);
            }
            ++counts[groups[i]];
        }
    });
    in.set(0, takenAlong(in[0], 0, firsts));
    in.set(1, integerVector(groups, indexType));
    if (hasCounts)
        in.set(2, integerVector(counts, indexType));
}

Value unique(Call& call, bool hasCounts) {
    const Symbol x = call.tensor("x");
    const DType indexType = indexDType(call, "out_idx");
    if (!hasCounts)
        call.requireRank("x", x, 1);
    const Dim count = Dim::unknown("It counts the different values", 0, x.shape().count());
    std::vector<TensorType> types{denseLike(x, {count}), {indexType, x.shape()}, {indexType, {count}}};
    std::vector<std::string> names{"y", "idx", "count"};
    types.resize(2 + hasCounts);
    names.resize(types.size());
    const std::vector<Symbol> results =
        call.emitMany({x}, types, [=](Frame& in) { uniqueKernel(in, indexType, hasCounts); });
    return Value::tuple({results.begin(), results.end()}, names);
}

Value withoutThose(Call& call) {
    const auto [x, y] = call.matchedTensors("x", "y");
    call.requireRank("x", x, 1);
    call.requireRank("y", y, 1);
    const Symbol items = call.apply("tf.ensure_shape", {x, StaticShape::ofRank(1)});
    const Term places =
        Term(call, emitMembership(call, items, y)).apply("tf.logical_not").apply("tf.where").apply("tf.squeeze", {1});
    return Value::tuple({call.use("tf.gather", {items, places}), places.cast(indexDType(call, "index_dtype"))},
                        {"out", "idx"});
}

Value dynamicPartition(Call& call) {
    const Symbol data = call.tensor("data"), partitions = call.tensor("partitions", DType::Int32);
    const Index count = call.integer("num_partitions");
    if (count < 1 || count > 10'000)
        throw Error(code::InvalidArgument, "There cannot be {} partitions", count).blaming(valueOf("num_partitions"));
    const auto restOf = [](const StaticShape& all, const StaticShape& leading) {
        if (!all.slice(0, leading.rank()).compatibleWith(leading))
            throw shapesDiffer("partitions needs the leading sizes of data", all, valueOf("data"), leading,
                               valueOf("partitions"));
        return leading.hasRank() ? all.slice(leading.rank()) : leading;
    };
    std::vector<TensorType> types(count);
    for (TensorType& type : types)
        type = denseLike(data, StaticShape{decidedBy("partitions")} + restOf(data.shape(), partitions.shape()));
    return Value::list(call.emitMany(
        {data, partitions}, types,
        [count, restOf](Frame& in) {
            const Tensor rows = in[0].reshaped(restOf(in[0].shape(), in[1].shape()).sizes().inserted(0, in[1].size()));
            std::vector<std::vector<Index>> members(count);
            for (Index i = 0; i < in[1].size(); ++i) {
                const Index part = in[1].integerAt(i);
                if (part < 0 || part >= count)
                    throw Error(code::IndexOutOfRange, "There is no partition {} among {}", part, count)
                        .blaming(valueOf("partitions"));
                members[part].push_back(i);
            }
            for (int part = 0; part < count; ++part)
                in.set(part, takenAlong(rows, 0, members[part]));
        },
        moving));
}

} // namespace

Symbol emitMembership(Call& call, const Symbol& items, const Symbol& others) {
    return call.emit({items, others}, {DType::Bool, items.shape()}, [](Frame& in) {
        Tensor result = Tensor::allocate(DType::Bool, in[0].shape());
        const auto look = [&](auto keyAt) {
            std::unordered_set<decltype(keyAt(in[1], 0))> keys;
            for (Index i = 0; i < in[1].size(); ++i)
                keys.insert(keyAt(in[1], i));
            for (Index i = 0; i < result.size(); ++i)
                result.mutableData<bool>()[i] = keys.contains(keyAt(in[0], i));
        };
        // Two zeros are equal in other bytes, and two NaNs are not in the same.
        if (isFloating(in[0].dtype()))
            look([](const Tensor& tensor, Index i) { return tensor.realAt(i); });
        else
            look([](const Tensor& tensor, Index i) { return tensor.keyAt(i); });
        return result;
    });
}

void defineChoosing(const Definer& define) {
    define.as(OpKind::BooleanMask)
        .function("tf.boolean_mask", "tensor, mask, axis=None, name='boolean_mask'",
                  "The items or rows that a mask marks.", booleanMask);
    define.as(OpKind::Where)
        .elementwise("tf.where tf.compat.v1.where_v2", "condition, x=None, y=None, name=None",
                     "x where the condition holds, else y; without them, the coordinates where it holds.",
                     [](Call& call) { return where(call, true); });
    define.as(OpKind::Where)
        .function("tf.compat.v1.where", "condition, x=None, y=None, name=None",
                  "As tf.where, but it does not broadcast, and a vector chooses whole rows.",
                  [](Call& call) { return where(call, false); });
    define.with(Trait::SizedByData)
        .function("tf.unique", "x, out_idx=tf.int32, name=None",
                  "The different values of a vector, and which of them each item is.",
                  [](Call& call) { return unique(call, false); });
    define.function("tf.unique_with_counts", "x, out_idx=tf.int32, name=None",
                    "As tf.unique, with how often each value occurs.", [](Call& call) { return unique(call, true); });
    define.function("tf.compat.v1.setdiff1d", "x, y, index_dtype=tf.int32, name=None",
                    "The items of x that are not in y, and their positions.", withoutThose);
    define.function("tf.dynamic_partition", "data, partitions, num_partitions, name=None",
                    "Deals rows out into numbered groups.", dynamicPartition);
}

} // namespace shapescope::array
