#include "core/ops/numpy/numpy_ops.h"
#include "core/trace/interpreter.h"

// Joining, repeating and padding arrays.

namespace shapescope::numpy {
namespace {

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

Value roll(Call& call) {
    const Term array = arrayOf(call, 0);
    if (call.has("axis"))
        return array.apply("tf.roll", {call["shift"], call["axis"]});
    const Term rolled = flattened(array).apply("tf.roll", {call["shift"], 0});
    return newArray(rolled.apply("tf.reshape", {array.apply("tf.shape")}).symbol());
}

} // namespace

void defineRearranging(const Definer& define) {
    const auto addAs = [&](OpKind kind, std::string_view names, std::string parameters, std::string_view help,
                           TraceFunction trace) {
        define.as(kind).function(names, std::move(parameters), help, byNumPy(std::move(trace)));
    };
    const auto add = std::bind_front(addAs, OpKind::Other);
    addAs(OpKind::Concat, "np.concatenate", "arrays, axis=0", "Joins arrays along an axis that they have.",
          [](Call& call) { return concatenatedAlong(call, partsOf(call)); });
    add("np.append", "arr, values, axis=None", "Joins two arrays; without an axis, flat.", [](Call& call) {
        return concatenatedAlong(call, arraysIn(call, {call[0], call[1]}, 0));
    });
    addAs(OpKind::Stack, "np.stack", "arrays, axis=0", "Joins arrays along a new axis.", [](Call& call) {
        return call.use("tf.stack", {Value::list(partsOf(call)), call[1]});
    });
    add("np.vstack", "tup", "Joins arrays as rows.", [](Call& call) { return joinedAs(call, 2, 0, 0); });
    add("np.hstack", "tup", "Joins arrays side by side.", [](Call& call) { return joinedAs(call, 1, 0, 1); });
    add("np.column_stack", "tup", "Joins vectors as columns.", [](Call& call) { return joinedAs(call, 2, 1, 1); });
    add("np.dstack", "tup", "Joins arrays along the third axis.", [](Call& call) { return joinedAs(call, 3, 0, 2); });
    add("np.tile", "A, reps", "Repeats the whole array.", tile);
    add("np.repeat ndarray.repeat", "a, repeats, axis=None", "Repeats each item.", [](Call& call) {
        return arrayOf(call, 0).apply("tf.repeat", {call[1], call[2]});
    });
    add("np.pad", "array, pad_width, mode='constant', constant_values=0", "Adds items before and after each axis.",
        pad);
    add("np.roll", "a, shift, axis=None", "Shifts items round the end.", roll);
}

} // namespace shapescope::numpy
