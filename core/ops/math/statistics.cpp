#include "core/ops/common/dtypes.h"
#include "core/ops/common/term.h"
#include "core/ops/math/math_ops.h"

// Norms, moments and histograms, written in terms of the reductions.

namespace shapescope::math {
namespace {

Term sumOfSquares(const Term& x, const Value& axis, bool keeps = true) {
    return (x * x).apply("tf.reduce_sum", {axis, keeps});
}

Value norm(Call& call) {
    const Term x(call, call.tensor("tensor"));
    const Value& axis = call["axis"];
    const bool keeps = call.flag("keepdims"), isMatrix = axis.isSequence() && axis.items().size() == 2;
    const bool isNamed = call["ord"].equals("euclidean") || (isMatrix && call["ord"].equals("fro"));
    const double order = isNamed ? 2 : call.real("ord");
    if (order <= 0)
        throw Error(code::InvalidArgument, "ord is 'euclidean' or a positive number, not {}", order)
            .blaming(valueOf("ord"));
    if (isMatrix && !isNamed)
        throw unsupported("a matrix norm other than the Frobenius norm");
    if (!isMatrix)
        call.optionalInteger("axis");
    Term result = x;
    if (order == 2) {
        result = sumOfSquares(x, axis).apply("tf.sqrt");
    } else if (order == 1 || std::isinf(order)) {
        result = x.apply("tf.abs").apply(order == 1 ? "tf.reduce_sum" : "tf.reduce_max", {axis, true});
    } else {
        result = x.apply("tf.abs")
                     .apply("tf.pow", {order})
                     .apply("tf.reduce_sum", {axis, true})
                     .apply("tf.pow", {1 / order});
    }
    return keeps ? result : result.apply("tf.squeeze", {axis});
}

Value moments(Call& call) {
    const Term x(call, call.tensor("x"));
    const Value& axes = call["axes"];
    const Term mean = x.apply("tf.reduce_mean", {axes, true});
    const Term variance = x.apply("tf.math.squared_difference", {mean}).apply("tf.reduce_mean", {axes, true});
    if (call.flag("keepdims"))
        return Value::tuple({mean, variance});
    return Value::tuple({mean.apply("tf.squeeze", {axes}), variance.apply("tf.squeeze", {axes})});
}

Term binsOf(Call& call) {
    const Term values(call, dtypes::reals.tensor(call, "values"));
    const Term range = Term(call, call.tensor("value_range", values.dtype())).cast(DType::Float64);
    const Term count(call, call.tensor("nbins", DType::Int32));
    const Term low = range.apply("Tensor.__getitem__", {0}), width = range.apply("Tensor.__getitem__", {1}) - low;
    const Term bins = (values.cast(DType::Float64) - low) * count.cast(DType::Float64) / width;
    return bins.apply("tf.clip_by_value", {0, (count - 1).cast(DType::Float64)}).cast(DType::Int32);
}

Value histogram(Call& call) {
    const Term bins = binsOf(call);
    return bins.apply("tf.ones_like", {call["dtype"]})
        .apply("tf.math.unsorted_segment_sum", {bins, call["nbins"]})
        .apply("tf.reshape", {Value::list(Values{call["nbins"]})});
}

Value polynomial(Call& call) {
    if (!call["coeffs"].is(Value::Kind::List) || call["coeffs"].items().empty())
        throw Error(code::InvalidArgument, "polyval needs a list of coefficients").blaming(valueOf("coeffs"));
    const std::vector<Symbol> coefficients = call.tensors("coeffs");
    Term sum(call, coefficients[0]);
    for (const Symbol& coefficient : std::span(coefficients).subspan(1))
        sum = sum * call.tensor("x") + coefficient;
    return sum;
}

} // namespace

void defineStatistics(const Definer& define) {
    constexpr auto binning = "values, value_range, nbins=100, dtype=tf.int32, name=None";
    define.function("tf.histogram_fixed_width", binning, "Counts the values in bins of one width.", histogram);
    define.function("tf.histogram_fixed_width_bins", binning, "The bin of each value, among bins of one width.",
                    binsOf);
    define.function("tf.math.polyval", "coeffs, x, name=None", "A polynomial, with the highest power first.",
                    polynomial);
    define.function("tf.math.zero_fraction tf.nn.zero_fraction", "value, name=None", "The share of zeros.",
                    [](Call& call) {
                        return Term(call, call.tensor(0))
                            .cast(DType::Bool)
                            .apply("tf.logical_not")
                            .cast(DType::Float32)
                            .apply("tf.reduce_mean");
                    });
    define.function("tf.norm tf.linalg.norm", "tensor, ord='euclidean', axis=None, keepdims=None, name=None",
                    "The length of vectors.", norm);
    define.function("tf.nn.moments", "x, axes, shift=None, keepdims=False, name=None",
                    "The mean and the variance along axes.", moments);
    define.function(namesUnder("tf.math. tf.nn. tf.linalg.", "l2_normalize"),
                    "x, axis=None, epsilon=1e-12, name=None, dim=None", "Scales to length 1 along axes.",
                    [](Call& call) {
                        const Term x(call, dtypes::inexact.tensor(call, "x"));
                        return x * sumOfSquares(x, call[call.has("axis") ? "axis" : "dim"])
                                       .apply("tf.maximum", {call["epsilon"]})
                                       .apply("tf.math.rsqrt");
                    });
    define.function(
        "tf.clip_by_norm", "t, clip_norm, axes=None, name=None", "Scales down to at most that length.", [](Call& call) {
            const Term t(call, dtypes::floats.tensor(call, "t"));
            const Term most =
                Term(call, call.tensorLike("clip_norm", t.dtype())).apply("tf.maximum", {0}).cast(t.dtype());
            return t * most / sumOfSquares(t, call["axes"]).apply("tf.sqrt").apply("tf.maximum", {most});
        });
    define.function("tf.nn.l2_loss", "t, name=None", "Half the sum of squares.", [](Call& call) {
        return sumOfSquares(Term(call, dtypes::floats.tensor(call, "t")), Value(), false) / 2;
    });
}

} // namespace shapescope::math
