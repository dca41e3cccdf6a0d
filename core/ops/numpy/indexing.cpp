#include "core/ops/array/strided.h"
#include "core/ops/array/subscripts.h"
#include "core/ops/math/broadcast.h"
#include "core/ops/numpy/keys.h"

#include <algorithm>
#include <numeric>

// Indexing arrays by slices, positions and masks, and finding positions.

namespace shapescope::numpy {
namespace {

using Kind = Value::Kind;

/// `positions` index axes that lie side by side from `axis` on.
Symbol takenAt(Call& call, const Symbol& array, int axis, std::vector<Symbol> positions) {
    const Broadcasting broadcasting{"Indexing", 1, 1};
    const int end = axis + static_cast<int>(positions.size());
    StaticShape picked;
    for (const Symbol& each : positions)
        picked = broadcasting.shape(picked, each.shape());
    positions.insert(positions.begin(), array);
    return call.emit(
        positions, array::denseLike(array, array.shape().slice(0, axis) + picked + array.shape().slice(end)),
        [=](Frame& in) {
            const Shape& sizes = in[0].shape();
            Shape shape;
            for (const Tensor& each : in.rest(1))
                shape = broadcasting.shape(shape, each.shape());
            std::vector<Index> flat(shape.count());
            for (int at = axis; at < end; ++at) {
                const std::vector<Index> own = array::broadcast(in[1 + at - axis], shape).integers();
                for (std::size_t i = 0; i < flat.size(); ++i)
                    flat[i] = flat[i] * sizes[at] + array::Subscript{.begin = own[i]}.positionIn(sizes[at], at);
            }
            const Tensor merged =
                in[0].reshaped(sizes.slice(0, axis) + Shape{sizes.count(axis, end)} + sizes.slice(end));
            return array::takenAlong(merged, axis, flat).reshaped(sizes.slice(0, axis) + shape + sizes.slice(end));
        },
        array::moving);
}

/// What the key's arrays of positions pick from `view`, which its basic part has picked.
Symbol gathered(Call& call, const Symbol& view, const Key& key) {
    if (key.arePositionsAdjacent())
        return takenAt(call, view, static_cast<int>(key.axes.front()), key.positions);
    std::vector<Index> order = key.axes;
    for (Index axis = 0; axis < knownRank(view); ++axis)
        if (std::ranges::count(order, axis) == 0)
            order.push_back(axis);
    return takenAt(call, call.apply("tf.transpose", {view, Value::list(order)}), 0, key.positions);
}

Value viewBy(Call& call, const Array& array, const Key& key) {
    const std::optional<Picked> picked = pickedBy(call, array, key);
    if (!picked) {
        const Symbol items = call.apply("Tensor.__getitem__", {call.tensor(0), key.basic});
        return items.rank() == 0 || !key.positions.empty() ? Value::array(items) : array.possibleView(items);
    }
    const Symbol whole({.type = array.type()});
    return array.view(picked->layout, call.stamped(array::denseLike(whole, picked->shape), {whole}));
}

Value getItem(Call& call) {
    const Value source = asNdarray(call, 0);
    const Array& array = source.array();
    const Key key(call, array.type().shape, call[1]);
    Value view = viewBy(call, array, key);
    if (!key.positions.empty())
        return newArray(gathered(call, view.symbol(), key),
                        array.isRowMajor() && key.axes.front() == 0 &&
                            std::ranges::all_of(key.positions, [](const Symbol& each) { return each.rank() <= 1; }));
    if (view.array().type().rank() != 0 || std::ranges::count(key.basic.items(), Kind::Ellipsis, &Value::kind) > 0)
        return view;
    const Symbol& item = view.symbol();
    return item.dtype() == DType::String && item.constant() ? Value(std::string(item.constant()->stringAt()))
                                                            : Value::array(item);
}

Value where(Call& call) {
    const Term condition = arrayOf(call, 0).cast(DType::Bool);
    if (!call.has("x"))
        return Value::tuple(asArrays(nonzero(call, condition.symbol())).items());
    // Adding them settles the dtype by the same rules, under which a Python number gives way to an array.
    const bool hasNumber = call["x"].isNumber() != call["y"].isNumber();
    const DType dtype = hasNumber ? call.apply("np.add", {call["x"], call["y"]}).dtype()
                                  : arraysIn(call, {call["x"], call["y"]}, "x")[0].dtype();
    return condition.apply("tf.where", {arrayOf(call, "x").cast(dtype), arrayOf(call, "y").cast(dtype)});
}

Value unique(Call& call) {
    const Term all = flattened(arrayOf(call, 0));
    if (all.dtype() == DType::String && !all.symbol().constant())
        throw unsupported("Sorting strings that are not at hand");
    const Values found = call.use("tf.unique_with_counts", {all, DType::Int64}).items();
    const Symbol order = call.emit({found[0].symbol()}, {DType::Int64, found[0].symbol().shape()}, [](Frame& in) {
        std::vector<Index> places(in[0].size());
        std::iota(places.begin(), places.end(), 0);
        std::ranges::stable_sort(places, [&](Index a, Index b) {
            return in[0].dtype() == DType::String ? in[0].stringAt(a) < in[0].stringAt(b)
                                                  : std::is_lt(std::strong_order(in[0].realAt(a), in[0].realAt(b)));
        });
        return Tensor::vector(places);
    });
    Values results{call.use("tf.gather", {found[0], order})};
    if (call.flag("return_inverse"))
        results.push_back(Term(call, call.use("np.argsort", {order}))
                              .apply("tf.gather", {found[1]})
                              .apply("tf.reshape", {arrayOf(call, 0).apply("tf.shape")}));
    if (call.flag("return_counts"))
        results.push_back(call.use("tf.gather", {found[2], order}));
    return results.size() == 1 ? results[0] : Value::tuple(asArrays(results).items());
}

Value take(Call& call) {
    const Symbol array = (call.has("axis") ? arrayOf(call, 0) : flattened(arrayOf(call, 0))).symbol();
    const int axis = checkedAxis(call.optionalInteger("axis").value_or(0), knownRank(array), "axis", 0);
    return takenAt(call, array, axis, {arrayOf(call, 1).cast(DType::Int64).symbol()});
}

} // namespace

void defineIndexing(const Definer& define) {
    define.as(OpKind::Subscript)
        .function("ndarray.__getitem__", "self, key", "Picks by positions, slices, arrays of positions and masks.",
                  byNumPy(getItem));
    define.as(OpKind::Gather)
        .function("np.take ndarray.take", "a, indices, axis=None", "Picks positions along an axis.", byNumPy(take));
    define.as(OpKind::Where)
        .function("np.where", "condition, x=None, y=None",
                  "x where the condition holds, else y; without them, the positions.", byNumPy(where));
    define.function(
        "np.nonzero ndarray.nonzero", "a", "The positions of what is not 0, axis by axis.",
        byNumPy([](Call& call) { return Value::tuple(asArrays(nonzero(call, arrayOf(call, 0).symbol())).items()); }));
    define.function("np.flatnonzero", "a", "The flat positions of what is not 0.",
                    byNumPy([](Call& call) { return nonzero(call, flattened(arrayOf(call, 0)).symbol())[0]; }));
    define.function("np.argwhere", "a", "The coordinates of what is not 0.",
                    byNumPy([](Call& call) { return newArray(arrayOf(call, 0).apply("tf.where").symbol(), false); }));
    define.with(Trait::SizedByData)
        .function("np.unique", "ar, *, return_inverse=False, return_counts=False", "The different values, sorted.",
                  byNumPy(unique));
}

} // namespace shapescope::numpy
