#include "core/ops/common/dtypes.h"
#include "core/ops/math/math_ops.h"
#include "core/ops/math/reduce.h"

#include <algorithm>
#include <bit>

// Sorting, the largest items, and searching what is sorted.

namespace shapescope::math {
namespace {

struct Sorted {
    Tensor values;
    Tensor places;
};

/// Keys are in the order of their numbers. Both zeros share one, and so do all NaNs.
template <typename T>
std::uint64_t sortKeyOf(T number) {
    constexpr std::uint64_t sign = std::uint64_t{1} << 63;
    if constexpr (std::is_floating_point_v<T>) {
        const auto bits = std::bit_cast<std::uint64_t>(number + 0.0);
        return std::isnan(number) ? ~std::uint64_t{0} : bits & sign ? ~bits : bits | sign;
    } else {
        return static_cast<std::uint64_t>(number) ^ (std::is_signed_v<T> ? sign : 0);
    }
}

/// A key, and the place of its item.
using Ranked = std::pair<std::uint64_t, Index>;

void sortFirst(std::vector<Ranked>& all, Index count) {
    if (count < std::ssize(all) / 8)
        std::partial_sort(all.begin(), all.begin() + count, all.end());
    else
        std::sort(all.begin(), all.end());
}

/// The first `count` items of each lane once it is in order. Equal items keep theirs, and NaN is the largest.
Sorted sortedAlong(const Tensor& given, int axis, Index count, bool descends) {
    const Tensor x = castTo(given, wideOf(given.dtype()));
    Shape shape = x.shape();
    shape[axis] = count;
    const Lanes from(x.shape(), axis), to(shape, axis);
    Sorted result{Tensor::allocate(x.dtype(), shape), Tensor::allocate(DType::Int64, shape)};
    visitWide(x.dtype(), [&]<typename T>(T) {
        std::vector<Ranked> order(from.length);
        for (Index lane = 0; lane < from.count(); ++lane) {
            const T* items = x.data<T>() + from.start(lane);
            for (Index i = 0; i < from.length; ++i)
                order[i] = {descends ? ~sortKeyOf(items[i * from.step]) : sortKeyOf(items[i * from.step]), i};
            sortFirst(order, count);
            for (Index i = 0, at = to.start(lane); i < count; ++i, at += to.step) {
                result.values.mutableData<T>()[at] = items[order[i].second * from.step];
                result.places.mutableData<Index>()[at] = order[i].second;
            }
        }
    });
    result.values = castTo(result.values, given.dtype());
    return result;
}

void checkCount(Index k, const Dim& last, int rank) {
    if (k < 0)
        throw Error(code::NegativeSize, "top_k cannot give {} items", k).blaming(valueOf("k"));
    if (last.known() && k > last.size)
        throw Error(code::IndexOutOfRange, "top_k is asked for {} items, but the last axis has only {}", k, last.size)
            .blaming(valueOf("k"))
            .blaming(axisOf("input", rank - 1));
}

Value topK(Call& call) {
    const Symbol x = dtypes::reals.tensor(call, "input"), k = call.indexTensor("k");
    call.requireRank("input", x, 1, -1);
    call.requireRank("k", k, 0);
    if (k.constant())
        checkCount(k.constant()->integerAt(), x.shape()[-1], x.rank());
    const Dim count = k.constant() ? k.asShape()[0] : Dim::unknown("k is not known before running");
    const StaticShape shape = x.shape().replaced(x.rank() - 1, count);
    const DType indexType = call.dtype("index_type");
    const auto both = call.emitMany({x, k}, {{x.dtype(), shape}, {indexType, shape}}, [indexType](Frame& in) {
        requireRank("input", in[0], 1, -1);
        requireRank("k", in[1], 0);
        checkCount(in[1].integerAt(), in[0].shape().back(), in[0].rank());
        const Sorted top = sortedAlong(in[0], in[0].rank() - 1, in[1].integerAt(), true);
        in.set(0, top.values);
        in.set(1, castTo(top.places, indexType));
    });
    return Value::tuple({both[0], both[1]}, {"values", "indices"});
}

Value sort(Call& call, bool givesPlaces) {
    const std::string direction = call.text("direction");
    if (direction != "ASCENDING" && direction != "DESCENDING")
        throw Error(code::InvalidArgument, "direction is 'ASCENDING' or 'DESCENDING', not '{}'", direction)
            .blaming(valueOf("direction"));
    const Symbol x = dtypes::reals.tensor(call, "values");
    const Index axis = call.integer("axis");
    const StaticShape& shape = x.shape();
    if (shape.hasRank())
        checkedAxis(axis, x.rank(), "axis", "values");
    return call.emit({x}, {givesPlaces ? DType::Int32 : x.dtype(), shape}, [=](Frame& in) {
        const int along = checkedAxis(axis, in[0].rank(), "axis", "values");
        const Sorted all = sortedAlong(in[0], along, in[0].dim(along), direction == "DESCENDING");
        return givesPlaces ? castTo(all.places, DType::Int32) : all.values;
    });
}

Value searchSorted(Call& call) {
    const auto [sequence, values] = call.matchedTensors("sorted_sequence", "values");
    call.requireRank("sorted_sequence", sequence, 1, -1);
    call.requireRank("values", values, 1, -1);
    const std::string side = call.text("side");
    if (side != "left" && side != "right")
        throw Error(code::InvalidArgument, "side is 'left' or 'right', not '{}'", side).blaming(valueOf("side"));
    const DType dtype = call.dtype("out_type");
    return call.emit({sequence, values}, {dtype, values.shape()}, [dtype, isLeft = side == "left"](Frame& in) {
        requireRank("sorted_sequence", in[0], 1, -1);
        requireRank("values", in[1], 1, -1);
        const Lanes rows(in[0].shape(), in[0].rank() - 1), queries(in[1].shape(), in[1].rank() - 1);
        if (rows.outer != queries.outer)
            throw Error(code::ShapeMismatch,
                        "searchsorted needs as many rows of values as sorted rows, but gets {} and {}", queries.outer,
                        rows.outer)
                .blaming(axisOf("values", 0));
        const Tensor all = castTo(in[0], wideOf(in[0].dtype())), wanted = castTo(in[1], all.dtype());
        Tensor places = Tensor::allocate(DType::Int64, wanted.shape());
        visitWide(all.dtype(), [&]<typename T>(T) {
            for (Index i = 0, count = wanted.size(); i < count; ++i) {
                const T *row = all.data<T>() + i / queries.length * rows.length, value = wanted.data<T>()[i];
                const auto isBefore = [&](T item) { return isLeft ? item < value : !(value < item); };
                places.mutableData<Index>()[i] = std::partition_point(row, row + rows.length, isBefore) - row;
            }
        });
        return castTo(places, dtype);
    });
}

} // namespace

void defineSorting(const Definer& define) {
    define.as(OpKind::Sort)
        .function("tf.math.top_k tf.nn.top_k", "input, k=1, sorted=True, index_type=tf.int32, name=None",
                  "The k largest items along the last axis, and their places.", topK);
    define.as(OpKind::Sort)
        .function("tf.sort", "values, axis=-1, direction='ASCENDING', name=None", "Sorts along an axis.",
                  [](Call& call) { return sort(call, false); });
    define.as(OpKind::Sort)
        .function("tf.argsort", "values, axis=-1, direction='ASCENDING', stable=False, name=None",
                  "The places of the items in sorted order.", [](Call& call) { return sort(call, true); });
    define.function("tf.searchsorted", "sorted_sequence, values, side='left', out_type=tf.int32, name=None",
                    "Where each value would go in a sorted row.", searchSorted);
}

} // namespace shapescope::math
