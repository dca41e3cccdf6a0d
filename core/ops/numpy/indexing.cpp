#include "core/ops/array/strided.h"
#include "core/ops/array/subscripts.h"
#include "core/ops/math/broadcast.h"
#include "core/ops/numpy/numpy_ops.h"
#include "core/trace/array_view.h"

#include <algorithm>
#include <numeric>

// Indexing arrays by slices, positions and masks, assigning to them, and finding positions.

namespace shapescope::numpy {
namespace {

using Kind = Value::Kind;

Value whole() {
    return Value::slice({}, {}, {});
}

/// One vector of positions for each axis.
Values nonzero(Call& call, const Symbol& array) {
    return call.use("tf.unstack", {call.use("tf.where", {array}), knownRank(array), 1}).items();
}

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

/// The keys with every list as an array, and every mask as the positions that it marks.
Values normalisedKeys(Call& call, const Symbol& array, const Value& key) {
    Values keys;
    bool followsEllipsis = false;
    for (const Value& item : key.is(Kind::Tuple) ? key.items() : Values{key}) {
        followsEllipsis |= item.is(Kind::Ellipsis) || item.isNone();
        if (!item.isSequence() && !item.hasSymbol() && !item.is(Kind::Object)) {
            keys.push_back(item);
            continue;
        }
        const Symbol given = toArray(call, item, 1);
        if (given.dtype() != DType::Bool) {
            call.requireDType(1, given, isInteger(given.dtype()) || given.shape().count() == 0,
                              "whole numbers or bools");
            keys.push_back(call.use("tf.cast", {given, DType::Int64}));
            continue;
        }
        const int axis = static_cast<int>(keys.size());
        if (const StaticShape covered = array.shape().slice(axis, axis + knownRank(given));
            !followsEllipsis && !covered.compatibleWith(given.shape()))
            throw array::shapesDiffer("A mask needs the sizes of the axes that it covers", covered, valueOf(0),
                                      given.shape(), valueOf(1));
        std::ranges::copy(nonzero(call, given), std::back_inserter(keys));
    }
    return keys;
}

Symbol indexed(Call& call, const Symbol& array, const Value& key) {
    Values keys = normalisedKeys(call, array, key);
    if (std::ranges::none_of(keys, [](const Value& item) { return item.hasSymbol() && item.symbol().rank() != 0; }))
        return call.apply("Tensor.__getitem__", {array, Value::tuple(keys)});
    if (const auto dots = std::ranges::find(keys, Kind::Ellipsis, &Value::kind); dots != keys.end()) {
        const Index named = std::ssize(keys) - 1 - std::ranges::count_if(keys, &Value::isNone);
        keys.insert(keys.erase(dots), std::max<Index>(knownRank(array) - named, 0), whole());
    }
    std::vector<Symbol> positions;
    std::vector<Index> order;
    for (Index axis = 0; axis < std::ssize(keys); ++axis) {
        if (keys[axis].hasSymbol() || keys[axis].isInteger()) {
            positions.push_back(call.convert(std::exchange(keys[axis], whole()), 1));
            order.push_back(axis);
        }
    }
    const Symbol rest = call.apply("Tensor.__getitem__", {array, Value::tuple(keys)});
    if (order.back() - order.front() + 1 == std::ssize(order))
        return takenAt(call, rest, static_cast<int>(order.front()), positions);
    // Where a slice stands between the positions, what they pick comes first.
    for (Index axis = 0; axis < knownRank(rest); ++axis)
        if (std::ranges::count(order, axis) == 0)
            order.push_back(axis);
    return takenAt(call, call.apply("tf.transpose", {rest, Value::list(order)}), 0, positions);
}

bool picksView(const Value& key) {
    return std::ranges::none_of(key.is(Kind::Tuple) ? key.items() : Values{key}, [](const Value& item) {
        return item.isSequence() || item.is(Kind::Object) || (item.hasSymbol() && item.symbol().rank() != 0);
    });
}

/// An array is the one kind of Symbol whose value changes: every name for it sees the assignment.
void overwrite(const Symbol& array, const Symbol& values) {
    Symbol::Data data = values.data();
    data.viewed = array.data().viewed;
    const_cast<Symbol::Data&>(array.data()) = std::move(data);
}

Value getItem(Call& call) {
    if (call[1].is(Kind::Tensor))
        toArray(call, call[1], 1);
    const Symbol result = indexed(call, call.tensor(0), call[1]);
    const bool isText = result.dtype() == DType::String && result.rank() == 0 && result.constant();
    if (isText)
        return std::string(result.constant()->stringAt());
    return call[0].is(Kind::Array) && picksView(call[1]) ? asView(result, call[0], call[1]) : result;
}

/// Each assignment numbers all the items and makes a copy, which the record of the calls keeps.
bool isTooCostly(const Symbol& array, const Step& step) {
    const Index count = array.shape().count().value_or(0), bytes = count * static_cast<Index>(itemSize(array.dtype()));
    return bytes * step.depth + count * Index{sizeof(Index)} > (Index{1} << 29) || (bytes > 16'384 && step.depth > 300);
}

Value setItem(Call& call) {
    const Symbol array = call[0].symbol();
    const auto view = std::dynamic_pointer_cast<const ArrayView>(array.data().viewed);
    if (view)
        overwrite(array, call.apply("ndarray.__getitem__", {view->whole, view->key}));
    Symbol changed;
    if (!array.constant() || isTooCostly(array, *call.step())) {
        changed = call.emit({}, array.type(),
                            [](Frame&) -> Tensor { throw unsupported("Filling a large array piece by piece"); },
                            {Effect::Deferred});
    } else {
        Tensor all = Tensor::allocate(DType::Int64, array.shape().sizes());
        std::iota(all.mutableData<Index>(), all.mutableData<Index>() + all.size(), 0);
        const Symbol places = indexed(call, Symbol::of(all), call[1]);
        Symbol values = call.convert(call.use("np.asarray", {call[2], array.dtype()}), 2);
        while (values.rank() > places.rank() && values.shape()[0].is(1))
            values = call.apply("tf.squeeze", {values, 0});
        values = call.apply("tf.broadcast_to", {values, call.use("tf.shape", {places})});
        changed = call.emit(
            {array, places, values}, array.type(),
            [](Frame& in) {
                Tensor copy = Tensor::allocate(in[0].dtype(), in[0].shape());
                copyItems(copy, 0, in[0], 0, copy.size());
                for (Index i = 0; i < in[1].size(); ++i)
                    copyItems(copy, in[1].data<Index>()[i], in[2], i, 1);
                return copy;
            },
            array::moving);
    }
    overwrite(array, changed);
    if (view)
        call.use("ndarray.__setitem__", {view->whole, view->key, call[0]});
    return {};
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
    define.function("ndarray.__getitem__", "self, key", "Picks by positions, slices, arrays of positions and masks.",
                    byNumPy(getItem));
    define.function("ndarray.__setitem__", "self, key, value", "Changes the items that the key picks.",
                    byNumPy(setItem));
    define.function("np.take ndarray.take", "a, indices, axis=None", "Picks positions along an axis.", byNumPy(take));
    define.function("np.where", "condition, x=None, y=None",
                    "x where the condition holds, else y; without them, the positions.", byNumPy(where));
    define.function(
        "np.nonzero ndarray.nonzero", "a", "The positions of what is not 0, axis by axis.",
        byNumPy([](Call& call) { return Value::tuple(asArrays(nonzero(call, arrayOf(call, 0).symbol())).items()); }));
    define.function("np.flatnonzero", "a", "The flat positions of what is not 0.",
                    byNumPy([](Call& call) { return nonzero(call, flattened(arrayOf(call, 0)).symbol())[0]; }));
    define.function("np.argwhere", "a", "The coordinates of what is not 0.",
                    byNumPy([](Call& call) { return arrayOf(call, 0).apply("tf.where"); }));
    define.function("np.unique", "ar, *, return_inverse=False, return_counts=False", "The different values, sorted.",
                    byNumPy(unique));
}

} // namespace shapescope::numpy
