#include "core/ops/numpy/numpy_ops.h"

#include <algorithm>
#include <numeric>

// Other shapes and orders of an array's items, which share its storage wherever NumPy's do.

namespace shapescope::numpy {
namespace {

/// A method takes one tuple, or its items.
const Value& tupleOrItems(const Call& call, const ParameterRef& parameter) {
    return call[parameter].items().size() == 1 ? call[parameter].items()[0] : call[parameter];
}

Shape withoutOnes(const Shape& shape) {
    Shape kept;
    for (const Index size : shape)
        if (size != 1)
            kept.append(size);
    return kept;
}

/// `items` are those of `source` in another shape.
Value reshapedView(const Value& source, const Symbol& items) {
    const Array& array = source.array();
    if (!array.layout() || !items.shape().isFull())
        return array.possibleView(items);
    const Shape shape = items.shape().sizes();
    if (!array.storage().isOrderKnown && withoutOnes(shape) != withoutOnes(array.layout()->shape))
        return array.possibleView(items);
    const std::optional<StridedLayout> layout = array.layout()->reshaped(shape);
    return layout ? array.view(*layout, items) : newArray(items);
}

/// `reshape` gives the new shape, for the items of the first argument.
Value reshapedBy(Call& call, const std::function<Term(const Term&)>& reshape) {
    return reshapedView(asNdarray(call, 0), reshape(arrayOf(call, 0)).symbol());
}

Value reshapedTo(Call& call, const Value& sizes) {
    if (call.text("order") != "C")
        throw unsupported("Reshaping in another order than C's");
    return reshapedBy(call, [&](const Term& x) { return x.apply("tf.reshape", {sizesIn(call, sizes, 1)}); });
}

/// Unlike reshape, it copies whatever is not contiguous.
Value ravel(Call& call) {
    const Value source = asNdarray(call, 0);
    const Symbol items = flattened(arrayOf(call, 0)).symbol();
    const Array& array = source.array();
    if (!array.layout() || !array.storage().isOrderKnown)
        return array.possibleView(items);
    return array.layout()->isContiguous() ? reshapedView(source, items) : newArray(items);
}

/// With nothing to remove, it is the array itself.
Value squeezedView(Call& call) {
    const Value source = asNdarray(call, 0);
    const Symbol items = arrayOf(call, 0).apply("tf.squeeze", {call[1]}).symbol();
    return items.rank() >= 0 && items.rank() == source.symbol().rank() ? source : reshapedView(source, items);
}

Value setShape(Call& call) {
    Array& array = changedArray(call, call[0], 0);
    const Value view = call.use("np.reshape", {call[0], call[1]});
    if (&view.array().storage() != &array.storage())
        throw unsupported("Setting a shape that may need a copy");
    call.tracer().beforeMutation(call[0]);
    array.become(view.array());
    return {};
}

Term withNewAxes(Call& call, Term array) {
    const std::vector<Index> axes = call.integers("axis");
    const std::vector<bool> named =
        array::namedAxes(axes, knownRank(array.symbol()) + static_cast<int>(axes.size()), "axis", 0);
    for (int axis = 0; axis < std::ssize(named); ++axis)
        array = named[axis] ? array.apply("tf.expand_dims", {axis}) : array;
    return array;
}

std::vector<Index> allAxes(Call& call) {
    std::vector<Index> axes(knownRank(arrayOf(call, 0).symbol()));
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

/// None reverses the axes.
Value transposedView(Call& call, const Value& axes) {
    const Value source = asNdarray(call, 0);
    std::vector<Index> order = allAxes(call);
    const int rank = static_cast<int>(order.size());
    std::ranges::reverse(order);
    if (!axes.isNone()) {
        const Symbol given = sizesIn(call, axes, 1);
        if (!given.constant())
            throw unsupported("An order of axes that is not known");
        order = given.constant()->integers();
    }
    for (Index& axis : order)
        axis += axis < 0 ? rank : 0;
    const Symbol items = arrayOf(call, 0).apply("tf.transpose", {Value::list(order)}).symbol();
    const Array& array = source.array();
    return array.layout() ? array.view(array.layout()->transposed(Shape(order)), items) : array.possibleView(items);
}

Value withAxisMoved(Call& call, bool swaps) {
    std::vector<Index> order = allAxes(call);
    const int rank = static_cast<int>(order.size());
    const int from = checkedAxis(call.integer(1), rank, 1, 0), to = checkedAxis(call.integer(2), rank, 2, 0);
    if (swaps) {
        std::swap(order[from], order[to]);
    } else {
        order.erase(order.begin() + from);
        order.insert(order.begin() + to, from);
    }
    return transposedView(call, Value::list(order));
}

Value flippedView(Call& call) {
    const Value source = asNdarray(call, 0);
    const std::vector<Index> axes = call.has("axis") ? call.integers("axis") : allAxes(call);
    const Symbol items = arrayOf(call, 0).apply("tf.reverse", {Value::list(axes)}).symbol();
    if (!source.array().layout())
        return source.array().possibleView(items);
    StridedLayout layout = *source.array().layout();
    for (const Index each : axes) {
        const int axis = checkedAxis(each, layout.shape.rank(), "axis", 0);
        layout.offset += std::max<Index>(layout.shape[axis] - 1, 0) * layout.strides[axis];
        layout.strides[axis] = -layout.strides[axis];
    }
    return source.array().view(layout, items);
}

Value broadcastView(Call& call) {
    const Value source = asNdarray(call, 0);
    const Symbol items = arrayOf(call, 0).apply("tf.broadcast_to", {sizesIn(call, call[1], 1)}).symbol();
    const Array& array = source.array();
    Value view = array.layout() && items.shape().isFull()
                     ? array.view(array.layout()->broadcast(items.shape().sizes()), items)
                     : array.possibleView(items);
    view.array().isWritable = false;
    return view;
}

Value splitInto(Call& call, bool mustBeEven) {
    const Value source = asNdarray(call, 0);
    const int axis = checkedAxis(call.integer("axis"), knownRank(source.symbol()), "axis", 0);
    const Dim size = source.symbol().shape()[axis];
    std::vector<Index> cuts = call.integers(1);
    if (plainValue(call[1]).isInteger()) {
        const Index count = std::exchange(cuts, {})[0];
        if (!size.known() || count > 100'000)
            throw unsupported("Splitting an array of unknown size, or into more than 100,000 parts");
        if (count < 1 || (mustBeEven && size.size % count != 0))
            throw Error(code::ShapeMismatch, "An axis of size {} cannot be split into {} equal parts", size.size, count)
                .blaming(valueOf(1));
        for (Index i = 1; i < count; ++i)
            cuts.push_back(size.size / count * i + std::min(i, size.size % count));
    }
    Values parts, key(axis + 1, Value::slice({}, {}, {}));
    for (std::size_t i = 0; i <= cuts.size(); ++i) {
        key.back() = Value::slice(i > 0 ? cuts[i - 1] : Value(), i < cuts.size() ? cuts[i] : Value(), {});
        parts.push_back(call.use("ndarray.__getitem__", {source, Value::tuple(key)}));
    }
    return Value::list(std::move(parts));
}

} // namespace

void defineViews(const Definer& define) {
    const auto addAs = [&](OpKind kind, std::string_view names, std::string parameters, std::string_view help,
                           TraceFunction trace) {
        define.as(kind).function(names, std::move(parameters), help, byNumPy(std::move(trace)));
    };
    const auto add = std::bind_front(addAs, OpKind::Other);
    const std::string_view reshapeHelp = "The same items in another shape; one size may be -1.",
                           transposeHelp = "Puts the axes in another order.";
    addAs(OpKind::Reshape, "np.reshape", "a, shape=None, order='C', newshape=None", reshapeHelp,
          [](Call& call) { return reshapedTo(call, call[array::eitherName(call, "shape", "newshape")]); });
    addAs(OpKind::Reshape, "ndarray.reshape", "self, *shape, order='C'", reshapeHelp,
          [](Call& call) { return reshapedTo(call, tupleOrItems(call, 1)); });
    add("ndarray.__setattr__", "self, value, name", "Sets the shape in place.", [](Call& call) {
        return call.text("name") == "shape" ? setShape(call)
                                            : throw unsupported("Setting an array's " + call.text("name"));
    });
    addAs(OpKind::Reshape, "np.ravel ndarray.ravel", "a", "All items, as a vector.", ravel);
    addAs(OpKind::Reshape, "ndarray.flatten", "self", "A copy of all items, as a vector.",
          [](Call& call) { return flattened(arrayOf(call, 0)); });
    addAs(OpKind::Identity, "ndarray.view", "self", "Another array on the same items.",
          [](Call& call) { return reshapedBy(call, std::identity()); });
    addAs(OpKind::ExpandDims, "np.expand_dims", "a, axis", "Adds axes of size 1.",
          [](Call& call) { return reshapedBy(call, [&](const Term& x) { return withNewAxes(call, x); }); });
    addAs(OpKind::Squeeze, "np.squeeze ndarray.squeeze", "a, axis=None", "Removes axes of size 1.", squeezedView);
    addAs(OpKind::Transpose, "np.transpose", "a, axes=None", transposeHelp,
          [](Call& call) { return transposedView(call, call[1]); });
    addAs(OpKind::Transpose, "ndarray.transpose", "self, *axes", transposeHelp,
          [](Call& call) { return transposedView(call, call[1].items().empty() ? Value() : tupleOrItems(call, 1)); });
    define.property("ndarray.T", "The array with its axes reversed.",
                    [](Call& call) { return call.use("np.transpose", {call[0]}); });
    add("np.swapaxes ndarray.swapaxes", "a, axis1, axis2", "Exchanges two axes.",
        [](Call& call) { return withAxisMoved(call, true); });
    add("np.moveaxis", "a, source, destination", "Moves one axis.",
        [](Call& call) { return withAxisMoved(call, false); });
    add("np.broadcast_to", "array, shape", "Repeats axes of size 1 to fill a shape.", broadcastView);
    add("np.flip", "m, axis=None", "Reverses the items along axes.", flippedView);
    add("np.flipud", "m", "Reverses the rows.", [](Call& call) { return call.use("np.flip", {call[0], 0}); });
    add("np.fliplr", "m", "Reverses the columns.", [](Call& call) { return call.use("np.flip", {call[0], 1}); });
    add("np.split", "ary, indices_or_sections, axis=0", "Cuts into equal parts, or at positions.",
        [](Call& call) { return splitInto(call, true); });
    add("np.array_split", "ary, indices_or_sections, axis=0", "As np.split, but the parts may differ by one.",
        [](Call& call) { return splitInto(call, false); });
}

} // namespace shapescope::numpy
