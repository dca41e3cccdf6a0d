#include "core/ops/math/dtypes.h"
#include "core/ops/math/math_ops.h"
#include "core/ops/math/term.h"

// Norms and moments, written in terms of the reductions.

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

} // namespace

void defineStatistics(const Definer& define) {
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
