#include "core/base/utf8.h"
#include "core/ops/array/strided.h"
#include "core/ops/array/subscripts.h"
#include "core/ops/math/broadcast.h"
#include "core/ops/numpy/keys.h"

#include <algorithm>

// Changing the items of an array, which all its names and views then show.

namespace shapescope::numpy {
namespace {

using Kind = Value::Kind;

std::size_t longestText(const Tensor& texts) {
    std::size_t longest = 0;
    for (const Bytes& text : texts.values<Bytes>())
        longest = std::max(longest, static_cast<std::size_t>(characterCount(text.view())));
    return longest;
}

/// NumPy cuts text to the width of the array, which the array's present items only bound from below.
void requireRoomForText(const Array& target, const Symbol& values) {
    if (values.dtype() != DType::String || !values.isConstant() || !target.storage().contents().isConstant())
        return;
    if (longestText(*values.constant()) > longestText(*target.storage().contents().constant()))
        throw unsupported("Storing text that may be too long for an array of strings");
}

/// The value in the target's dtype, without the leading axes of size 1 that `rank` has no room for.
Symbol assignedValues(Call& call, const ParameterRef& parameter, const Array& target, int rank) {
    Symbol values = call.convert(call.use("np.asarray", {call[parameter], target.type().dtype}), parameter);
    while (rank >= 0 && values.rank() > rank && values.shape()[0].is(1))
        values = call.apply("tf.squeeze", {values, 0});
    return values;
}

/// The places in the storage of what the key's arrays of positions pick from the view.
Symbol placesOf(Call& call, const Picked& view, const Key& key) {
    StridedLayout outer{.offset = view.layout.offset}, inner;
    for (int axis = 0; axis < view.shape.rank(); ++axis) {
        if (std::ranges::count(key.axes, axis) > 0)
            continue;
        StridedLayout& part = key.arePositionsAdjacent() && axis < key.axes.front() ? outer : inner;
        part.shape.append(view.layout.shape[axis]);
        part.strides.append(view.layout.strides[axis]);
    }
    const auto kernel = [outer, inner, layout = view.layout, axes = key.axes](Frame& in) {
        Shape picked;
        for (const Tensor& each : in.rest())
            picked = Broadcasting{"Indexing", 1, 1}.shape(picked, each.shape());
        std::vector<Index> offsets(picked.count());
        for (int i = 0; i < in.size(); ++i) {
            const int axis = static_cast<int>(axes[i]);
            const std::vector<Index> own = array::broadcast(in[i], picked).integers();
            for (std::size_t at = 0; at < own.size(); ++at)
                offsets[at] +=
                    array::Subscript{.begin = own[at]}.positionIn(layout.shape[axis], axis) * layout.strides[axis];
        }
        Tensor places = Tensor::allocate(DType::Int64, outer.shape + picked + inner.shape);
        auto* next = places.mutableData<Index>();
        for (const std::vector<Index> within = inner.positions(); const Index start : outer.positions())
            for (const Index offset : offsets)
                next = std::ranges::transform(within, next, [&](Index step) { return start + offset + step; }).out;
        return places;
    };
    return call.emit(key.positions, {DType::Int64, StaticShape(outer.shape) + key.pickedShape() + inner.shape}, kernel);
}

bool picksAll(const Value& key) {
    return key.is(Kind::Ellipsis) || (key.is(Kind::Slice) && std::ranges::all_of(key.items(), &Value::isNone));
}

bool isWholeMask(const Value& key, const Array& target) {
    return key.is(Kind::Array) && key.symbol().dtype() == DType::Bool && key.symbol().rank() > 0 &&
           key.symbol().shape() == target.type().shape;
}

void storeWhere(Call& call, Array& target, const Term& mask, const Symbol& values) {
    requireRoomForText(target, values);
    store(call, target, mask.apply("tf.where", {values, target.snapshot()}).symbol(), 0);
}

Value setItem(Call& call) {
    Array& target = changedArray(call, call[0], 0);
    const StaticShape shape = target.type().shape;
    if (picksAll(call[1]) && shape.rank() != 0) {
        store(call, target, assignedValues(call, 2, target, shape.rank()), 2);
        return {};
    }
    if (isWholeMask(call[1], target) && arrayOf(call, 2).symbol().rank() == 0) {
        storeWhere(call, target, arrayOf(call, 1), assignedValues(call, 2, target, 0));
        return {};
    }
    const Key key(call, shape, call[1]);
    const std::optional<Picked> picked = pickedBy(call, target, key);
    if (!picked)
        throw unsupported("Assigning to a part of an array whose shape or position is not known");
    if (key.positions.empty()) {
        const Value view = target.view(picked->layout, target.type().withShape(picked->shape));
        store(call, view.array(), assignedValues(call, 2, target, picked->shape.rank()), 2);
        return {};
    }
    const Symbol places = placesOf(call, *picked, key), values = assignedValues(call, 2, target, places.rank());
    requireRoomForText(target, values);
    target.scatter(call, places, call.apply("tf.broadcast_to", {values, call.use("tf.shape", {places})}));
    return {};
}

Value copyTo(Call& call) {
    Array& target = changedArray(call, call["dst"], "dst");
    const DType dtype = target.type().dtype;
    const std::string casting = call.text("casting");
    if (casting != "same_kind" && casting != "unsafe")
        throw unsupported("That rule of casting");
    if (const bool isWholeNumber = call["src"].is(Kind::Int) && isInteger(dtype); casting != "unsafe" && !isWholeNumber)
        requireSameKind(arrayOf(call, "src").dtype(), dtype, "dst");
    const Symbol values = assignedValues(call, "src", target, target.type().rank());
    if (call.wasPassed("where"))
        storeWhere(call, target, arrayOf(call, "where"), values);
    else
        store(call, target, values, "src");
    return {};
}

/// The argument's items, repeated as far as `turns` asks: item `turns[i]`, counted round the end.
Symbol cycled(Call& call, const ParameterRef& parameter, const Array& target, const Term& turns) {
    const Term values = flattened({call, assignedValues(call, parameter, target, -1)});
    if (!values.symbol().shape().count().value_or(0))
        throw unsupported(call.title() + " without values");
    return values.apply("tf.gather", {turns.apply("tf.math.floormod", {*values.symbol().shape().count()})}).symbol();
}

/// putmask takes the value at each item's own position; place takes one value after another.
Value putByMask(Call& call, bool countsMarked) {
    Array& target = changedArray(call, call[0], 0);
    const Value sizes = call.use("tf.shape", {target.snapshot()});
    const Term mask = arrayOf(call, 1).cast(DType::Bool).apply("tf.reshape", {sizes});
    if (arrayOf(call, 2).symbol().rank() == 0) {
        storeWhere(call, target, mask, assignedValues(call, 2, target, 0));
        return {};
    }
    const Term steps = (countsMarked ? mask : mask.apply("tf.ones_like")).cast(DType::Int64);
    const Term turns = flattened(steps).apply("tf.cumsum", {{"exclusive", true}}).apply("tf.reshape", {sizes});
    storeWhere(call, target, mask, cycled(call, 2, target, turns));
    return {};
}

Value put(Call& call) {
    Array& target = changedArray(call, call[0], 0);
    const Term places = flattened(arrayOf(call, 1).cast(DType::Int64));
    const Term turns = places.apply("tf.ones_like").apply("tf.cumsum", {{"exclusive", true}});
    const Value flat = newArray(flattened({call, target.snapshot()}).symbol());
    call.use("ndarray.__setitem__", {flat, places, cycled(call, 2, target, turns)});
    store(call, target, call.apply("tf.reshape", {flat, call.use("tf.shape", {target.snapshot()})}), 0);
    return {};
}

Value fill(Call& call) {
    // A NumPy scalar fills a copy of itself.
    if (call[0].is(Kind::Array) && call[0].array().isScalar)
        return {};
    Array& target = changedArray(call, call[0], 0);
    const Symbol value = assignedValues(call, 1, target, 0);
    call.requireRank(1, value, 0);
    store(call, target, value, 1);
    return {};
}

Value sortInPlace(Call& call) {
    Array& target = changedArray(call, call[0], 0);
    store(call, target, call.apply("np.sort", {call[0], call.integer("axis")}), 0);
    return {};
}

} // namespace

Array& changedArray(const Call& call, const Value& value, const ParameterRef& parameter) {
    if (!value.is(Kind::Array) || value.array().isScalar)
        throw Error(code::PythonError, "{} needs an array to change, but gets {}", call.title(),
                    value.is(Kind::Array) ? "a NumPy number" : value.description())
            .blaming(structureOf(parameter));
    return value.array();
}

void requireSameKind(DType from, DType to, const ParameterRef& target) {
    const auto level = [](DType dtype) {
        return dtype == DType::Bool ? 0 : isUnsigned(dtype) ? 1 : isInteger(dtype) ? 2 : 3;
    };
    if (from == to)
        return;
    if (!isPlain(from) || !isPlain(to) || isComplex(from))
        throw unsupported(fmt::format("Storing {} in an array of {}", nameOf(from), nameOf(to)));
    if (level(from) > level(to))
        throw Error(code::DTypeMismatch, "NumPy does not store a result of {} in an array of {}", nameOf(from),
                    nameOf(to))
            .helping("Make a new array, as `x = x / 255` does, or convert this one first with astype")
            .blaming(dtypeOf(target));
}

void store(Call& call, Array& target, const Symbol& values, const ParameterRef& suspect) {
    const StaticShape shape = target.type().shape;
    requireRoomForText(target, values);
    if (!values.shape().isFull() && shape.isFull())
        return target.assign(call, call.apply("tf.broadcast_to", {values, shape}));
    bool fits = !shape.hasRank() || values.rank() <= shape.rank();
    for (int axis = 1; fits && axis <= values.rank(); ++axis)
        fits = values.shape()[-axis].is(1) || values.shape()[-axis].compatibleWith(shape[-axis]);
    if (!fits)
        throw Error(code::BroadcastMismatch, "Values of the shape {} cannot be stored in an array of the shape {}",
                    values.shape().text(), shape.text())
            .blaming(axisOf(suspect, -1));
    target.assign(call, values);
}

void defineAssigning(const Definer& define) {
    define.function("ndarray.__setitem__", "self, key, value", "Changes the items that the key picks.",
                    byNumPy(setItem));
    define.function("ndarray.fill", "self, value", "Sets every item.", byNumPy(fill));
    define.function("np.copyto", "dst, src, casting='same_kind', where=True", "Copies items into an array.",
                    byNumPy(copyTo));
    define.function("np.putmask", "a, mask, values", "Where the mask holds, sets an item to the value at its position.",
                    byNumPy([](Call& call) { return putByMask(call, false); }));
    define.function("np.place", "arr, mask, vals", "Where the mask holds, sets an item to the next value.",
                    byNumPy([](Call& call) { return putByMask(call, true); }));
    define.function("np.put ndarray.put", "a, ind, v", "Sets the items at flat positions.", byNumPy(put));
    define.function("ndarray.sort", "self, axis=-1, kind=None", "Puts the items in order, in place.",
                    byNumPy(sortInPlace));
}

} // namespace shapescope::numpy
