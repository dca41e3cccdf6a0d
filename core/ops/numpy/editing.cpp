#include "core/ops/numpy/numpy_ops.h"

// Short forms of joining, splitting and turning arrays.

namespace shapescope::numpy {
namespace {

Value without(Call& call) {
    const Term array = call.has("axis") ? arrayOf(call, 0) : flattened(arrayOf(call, 0));
    const int axis = checkedAxis(call.optionalInteger("axis").value_or(0), knownRank(array.symbol()), "axis", 0);
    const Value size = array.apply("tf.shape").apply("Tensor.__getitem__", {axis});
    const Value kept = call.use("np.ones", {size, DType::Bool});
    call.use("ndarray.__setitem__", {kept, call["obj"], false});
    const bool isOrderKnown = axis == 0 && asNdarray(call, 0).array().isRowMajor();
    return newArray(array.apply("tf.boolean_mask", {kept, axis}).symbol(), isOrderKnown);
}

Value turned(Call& call) {
    Term array = Term(call, asNdarray(call, 0)).apply("ndarray.view");
    call.requireRank(0, array.symbol(), 2, -1);
    for (Index turn = 0; turn < (call.integer("k") % 4 + 4) % 4; ++turn)
        array = array.apply("np.fliplr").apply("np.swapaxes", {0, 1});
    return array;
}

Value withLeastRank(Call& call, int rank) {
    Term array(call, asNdarray(call, 0));
    while (knownRank(array.symbol()) < rank)
        array = array.apply("np.expand_dims", {0});
    return array;
}

Value partsIn(const Value& key) {
    return Value::list(key.is(Value::Kind::Tuple) ? key.items() : Values{key});
}

} // namespace

void defineEditing(const Definer& define) {
    define.function("np.delete", "arr, obj, axis=None", "The array without some positions.", byNumPy(without));
    define.function("np.rot90", "m, k=1", "Turns the first two axes anticlockwise.", byNumPy(turned));
    for (const int rank : {1, 2})
        define.function(fmt::format("np.atleast_{}d", rank), "a", "Adds leading axes up to that rank.",
                        byNumPy([rank](Call& call) { return withLeastRank(call, rank); }));
    define.function("np.vsplit", "ary, indices_or_sections", "Cuts into groups of rows.", [](Call& call) {
        return call.use("np.split", {call[0], call[1], 0});
    });
    define.function("np.hsplit", "ary, indices_or_sections", "Cuts into groups of columns.", byNumPy([](Call& call) {
                        return call.use("np.split", {call[0], call[1], int{arrayOf(call, 0).symbol().rank() != 1}});
                    }));
    define.constant("np.c_", "Joins the arrays between its square brackets as columns.",
                    [](Call&) { return Fields::make("CClass", {}); });
    define.function("CClass.__getitem__", "self, key", "The arrays as columns.",
                    [](Call& call) { return call.use("np.column_stack", {partsIn(call["key"])}); });
    define.constant("np.r_", "Joins the arrays between its square brackets along their first axis.",
                    [](Call&) { return Fields::make("RClass", {}); });
    define.function("RClass.__getitem__", "self, key", "The arrays, one after another.", [](Call& call) {
        const Value parts = partsIn(call["key"]);
        for (Value& part : parts.items())
            part = call.use("np.atleast_1d", {part});
        return call.use("np.concatenate", {parts});
    });
}

} // namespace shapescope::numpy
