#include "core/ops/common/dtypes.h"
#include "core/ops/numpy/numpy_ops.h"

// NumPy's functions that work along axes.

namespace shapescope::numpy {
namespace {

/// The dtype that is asked for, or else the one in which NumPy adds, or averages.
Term summands(Call& call, bool averages) {
    const Term x = arrayOf(call, 0);
    const DType usual = averages ? DType::Float64 : isUnsigned(x.dtype()) ? DType::UInt64 : DType::Int64;
    return x.cast(dtypeIn(call, "dtype", isFloating(x.dtype()) ? x.dtype() : usual));
}

Term reduced(Call& call, const Term& x, std::string_view op) {
    return x.apply(op, {call["axis"], call.flag("keepdims")});
}

Term variance(Call& call) {
    const Term x = summands(call, true);
    const Term spread = reduced(call, x, "tf.math.reduce_variance");
    if (call.real("ddof") == 0)
        return spread;
    const Term count = reduced(call, x.apply("tf.ones_like"), "tf.reduce_sum");
    return spread * count / (count - call["ddof"]);
}

Term extreme(Call& call, std::string_view op) {
    const Term x = arrayOf(call, 0);
    if (x.symbol().shape().count() == 0 && !call.has("axis"))
        throw Error(code::EmptyInput, "An empty array has no {}", call.title()).blaming(axisOf(0, -1));
    return x.dtype() == DType::Bool ? reduced(call, x.cast(DType::UInt8), op).cast(DType::Bool) : reduced(call, x, op);
}

/// Without an axis, the op runs along all the items.
Term along(Call& call, const Term& x, std::string_view op) {
    return call.has("axis") ? x.apply(op, {call["axis"]}) : flattened(x).apply(op, {0});
}

Term sortable(Call& call) {
    const Term x = arrayOf(call, 0);
    if (!isReal(x.dtype()))
        throw unsupported(fmt::format("{} on an array of {}", call.title(), nameOf(x.dtype())));
    return x;
}

} // namespace

void defineReductions(const Definer& define) {
    const auto add = [&](std::string_view names, std::string parameters, std::string_view help, TraceFunction trace) {
        define.function(namesUnder("np. ndarray.", names), std::move(parameters), help, byNumPy(std::move(trace)));
    };
    constexpr auto adding = "a, axis=None, dtype=None, *, keepdims=False", plain = "a, axis=None, *, keepdims=False";
    constexpr auto spreading = "a, axis=None, dtype=None, *, ddof=0, keepdims=False";
    add("sum", adding, "Adds along axes.",
        [](Call& call) { return reduced(call, summands(call, false), "tf.reduce_sum"); });
    add("prod", adding, "Multiplies along axes.",
        [](Call& call) { return reduced(call, summands(call, false), "tf.reduce_prod"); });
    add("mean", adding, "The mean along axes.",
        [](Call& call) { return reduced(call, summands(call, true), "tf.reduce_mean"); });
    add("var", spreading, "The variance along axes.", variance);
    add("std", spreading, "The standard deviation along axes.",
        [](Call& call) { return variance(call).apply("tf.sqrt"); });
    add("max amax", plain, "The largest along axes.", [](Call& call) { return extreme(call, "tf.reduce_max"); });
    add("min amin", plain, "The smallest along axes.", [](Call& call) { return extreme(call, "tf.reduce_min"); });
    add("all", plain, "Whether all are true along axes.",
        [](Call& call) { return reduced(call, arrayOf(call, 0).cast(DType::Bool), "tf.reduce_all"); });
    add("any", plain, "Whether any is true along axes.",
        [](Call& call) { return reduced(call, arrayOf(call, 0).cast(DType::Bool), "tf.reduce_any"); });
    add("argmax", "a, axis=None", "Where the largest item lies.",
        [](Call& call) { return along(call, arrayOf(call, 0), "tf.argmax"); });
    add("argmin", "a, axis=None", "Where the smallest item lies.",
        [](Call& call) { return along(call, arrayOf(call, 0), "tf.argmin"); });
    add("cumsum", "a, axis=None, dtype=None", "Running sums.",
        [](Call& call) { return along(call, summands(call, false), "tf.cumsum"); });
    add("cumprod", "a, axis=None, dtype=None", "Running products.",
        [](Call& call) { return along(call, summands(call, false), "tf.math.cumprod"); });
    add("argsort", "a, axis=-1, kind=None", "The places of the items in sorted order.",
        [](Call& call) { return along(call, sortable(call), "tf.argsort").cast(DType::Int64); });
    define.function("np.sort", "a, axis=-1, kind=None", "A sorted copy.",
                    byNumPy([](Call& call) { return along(call, sortable(call), "tf.sort"); }));
    define.function("np.count_nonzero", plain, "Counts what is not 0.",
                    byNumPy([](Call& call) { return reduced(call, arrayOf(call, 0), "tf.math.count_nonzero"); }));
    define.function(
        "np.bincount", "x, weights=None, minlength=0", "Counts how often each number occurs.", byNumPy([](Call& call) {
            const Term x = arrayOf(call, 0);
            dtypes::bits.require(call, 0, x.symbol());
            call.requireRank(0, x.symbol(), 1);
            const Value weights = call.has("weights") ? arrayOf(call, 1).cast(DType::Float64) : Value();
            return x.cast(DType::Int64).apply("tf.math.bincount", {weights, call["minlength"], Value(), DType::Int64});
        }));
    define.function(
        "np.linalg.norm", "x, ord=None, axis=None, keepdims=False", "The length of vectors.", byNumPy([](Call& call) {
            const Term x = arrayOf(call, 0);
            if (call.has("ord") && !call.has("axis") && x.symbol().rank() != 1)
                throw unsupported("a matrix norm other than the Frobenius norm");
            return x.cast(isFloating(x.dtype()) ? x.dtype() : DType::Float64)
                .apply("tf.norm", {call.has("ord") ? call["ord"] : "euclidean", call["axis"], call["keepdims"]});
        }));
}

} // namespace shapescope::numpy
