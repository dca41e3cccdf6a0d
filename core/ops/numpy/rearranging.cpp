#include "core/ops/numpy/numpy_ops.h"
#include "core/trace/interpreter.h"

#include <algorithm>
#include <numeric>

// Reshaping, joining and splitting arrays.

namespace shapescope::numpy {
namespace {

/// A method takes one tuple, or its items.
const Value& spread(const Call& call, const ParameterRef& parameter) {
    return call[parameter].items().size() == 1 ? call[parameter].items()[0] : call[parameter];
}

Value reshaped(Call& call, const Value& sizes) {
    if (call.text("order") != "C")
        throw unsupported("Reshaping in another order than C's");
    return arrayOf(call, 0).apply("tf.reshape", {sizesIn(call, sizes, 1)});
}

Value expandDims(Call& call) {
    Term array = arrayOf(call, 0);
    const std::vector<Index> axes = call.integers("axis");
    const std::vector<bool> named =
        array::namedAxes(axes, knownRank(array.symbol()) + static_cast<int>(axes.size()), "axis", 0);
    for (int axis = 0; axis < std::ssize(named); ++axis)
        array = named[axis] ? array.apply("tf.expand_dims", {axis}) : array;
    return array;
}

std::vector<Symbol> partsOf(Call& call) {
    return arraysIn(call, call.tracer().interpreter().iterate(call[0], call.site().span), 0);
}

/// Joins along `axis` once each part has `least` axes. A vector gains its first new axis at `gap`.
Value joinedAs(Call& call, int least, int gap, int axis) {
    std::vector<Symbol> parts = partsOf(call);
    for (Symbol& part : parts)
        while (knownRank(part) < least)
            part = call.apply("tf.expand_dims", {part, part.rank() == 1 ? gap : part.rank()});
    return call.use("tf.concat", {Value::list(parts), !parts.empty() && parts[0].rank() == 1 ? 0 : axis});
}

Value concatenatedAlong(Call& call, std::vector<Symbol> parts) {
    for (Symbol& part : parts)
        part = call.has("axis") ? part : flattened({call, part}).symbol();
    return call.use("tf.concat", {Value::list(parts), call.optionalInteger("axis").value_or(0)});
}

Value splitInto(Call& call, bool mustBeEven) {
    const Term array = arrayOf(call, 0);
    const int axis = checkedAxis(call.integer("axis"), knownRank(array.symbol()), "axis", 0);
    const Dim size = array.symbol().shape()[axis];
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
        parts.push_back(array.apply("Tensor.__getitem__", {Value::tuple(key)}));
    }
    return asArrays(parts);
}

Value tile(Call& call) {
    Term array = arrayOf(call, 0);
    std::vector<Index> times = call.integers(1);
    while (knownRank(array.symbol()) < std::ssize(times))
        array = array.apply("tf.expand_dims", {0});
    times.insert(times.begin(), array.symbol().rank() - times.size(), 1);
    return array.apply("tf.tile", {Value::list(times)});
}

Value pad(Call& call) {
    const Term array = arrayOf(call, 0);
    const std::string mode = call.text("mode");
    const Term filler = arrayOf(call, "constant_values").cast(array.dtype());
    if ((mode != "constant" && mode != "reflect" && mode != "symmetric") || filler.symbol().rank() != 0)
        throw unsupported("That mode of np.pad");
    return array.apply(
        "tf.pad",
        {arrayOf(call, 1).apply("tf.broadcast_to", {Value::list(Values{knownRank(array.symbol()), 2})}), mode, filler});
}

Value flip(Call& call) {
    const Term array = arrayOf(call, 0);
    std::vector<Index> all(knownRank(array.symbol()));
    std::iota(all.begin(), all.end(), 0);
    return array.apply("tf.reverse", {Value::list(call.has("axis") ? call.integers("axis") : all)});
}

Value roll(Call& call) {
    const Term array = arrayOf(call, 0);
    if (call.has("axis"))
        return array.apply("tf.roll", {call["shift"], call["axis"]});
    return flattened(array).apply("tf.roll", {call["shift"], 0}).apply("tf.reshape", {array.apply("tf.shape")});
}

} // namespace

void defineRearranging(const Definer& define) {
    const auto add = [&](std::string_view names, std::string parameters, std::string_view help, TraceFunction trace) {
        define.function(names, std::move(parameters), help, byNumPy(std::move(trace)));
    };
    const std::string_view reshapeHelp = "The same items in another shape; one size may be -1.",
                           transposeHelp = "Puts the axes in another order.";
    add("np.reshape", "a, shape=None, order='C', newshape=None", reshapeHelp,
        [](Call& call) { return reshaped(call, call[array::eitherName(call, "shape", "newshape")]); });
    add("ndarray.reshape", "self, *shape, order='C'", reshapeHelp,
        [](Call& call) { return reshaped(call, spread(call, 1)); });
    add("np.ravel ndarray.ravel ndarray.flatten", "a", "All items, as a vector.",
        [](Call& call) { return flattened(arrayOf(call, 0)); });
    add("np.transpose", "a, axes=None", transposeHelp,
        [](Call& call) { return arrayOf(call, 0).apply("tf.transpose", {call[1]}); });
    add("ndarray.transpose", "self, *axes", transposeHelp, [](Call& call) {
        return arrayOf(call, 0).apply("tf.transpose", {call[1].items().empty() ? Value() : spread(call, 1)});
    });
    define.property("ndarray.T", "The array with its axes reversed.",
                    [](Call& call) { return call.use("np.transpose", {call[0]}); });
    add("np.swapaxes ndarray.swapaxes", "a, axis1, axis2", "Exchanges two axes.",
        [](Call& call) { return array::withAxesReordered(call, arrayOf(call, 0).symbol(), true); });
    add("np.moveaxis", "a, source, destination", "Moves one axis.",
        [](Call& call) { return array::withAxesReordered(call, arrayOf(call, 0).symbol(), false); });
    add("np.expand_dims", "a, axis", "Adds axes of size 1.", expandDims);
    add("np.squeeze ndarray.squeeze", "a, axis=None", "Removes axes of size 1.",
        [](Call& call) { return arrayOf(call, 0).apply("tf.squeeze", {call[1]}); });
    add("np.broadcast_to", "array, shape", "Repeats axes of size 1 to fill a shape.",
        [](Call& call) { return arrayOf(call, 0).apply("tf.broadcast_to", {sizesIn(call, call[1], 1)}); });
    add("np.concatenate", "arrays, axis=0", "Joins arrays along an axis that they have.",
        [](Call& call) { return concatenatedAlong(call, partsOf(call)); });
    add("np.append", "arr, values, axis=None", "Joins two arrays; without an axis, flat.", [](Call& call) {
        return concatenatedAlong(call, arraysIn(call, {call[0], call[1]}, 0));
    });
    add("np.stack", "arrays, axis=0", "Joins arrays along a new axis.", [](Call& call) {
        return call.use("tf.stack", {Value::list(partsOf(call)), call[1]});
    });
    add("np.vstack", "tup", "Joins arrays as rows.", [](Call& call) { return joinedAs(call, 2, 0, 0); });
    add("np.hstack", "tup", "Joins arrays side by side.", [](Call& call) { return joinedAs(call, 1, 0, 1); });
    add("np.column_stack", "tup", "Joins vectors as columns.", [](Call& call) { return joinedAs(call, 2, 1, 1); });
    add("np.dstack", "tup", "Joins arrays along the third axis.", [](Call& call) { return joinedAs(call, 3, 0, 2); });
    add("np.split", "ary, indices_or_sections, axis=0", "Cuts into equal parts, or at positions.",
        [](Call& call) { return splitInto(call, true); });
    add("np.array_split", "ary, indices_or_sections, axis=0", "As np.split, but the parts may differ by one.",
        [](Call& call) { return splitInto(call, false); });
    add("np.tile", "A, reps", "Repeats the whole array.", tile);
    add("np.repeat ndarray.repeat", "a, repeats, axis=None", "Repeats each item.", [](Call& call) {
        return arrayOf(call, 0).apply("tf.repeat", {call[1], call[2]});
    });
    add("np.pad", "array, pad_width, mode='constant', constant_values=0", "Adds items before and after each axis.",
        pad);
    add("np.flip", "m, axis=None", "Reverses the items along axes.", flip);
    add("np.flipud", "m", "Reverses the rows.", [](Call& call) { return call.use("np.flip", {call[0], 0}); });
    add("np.fliplr", "m", "Reverses the columns.", [](Call& call) { return call.use("np.flip", {call[0], 1}); });
    add("np.roll", "a, shift, axis=None", "Shifts items round the end.", roll);
}

} // namespace shapescope::numpy
