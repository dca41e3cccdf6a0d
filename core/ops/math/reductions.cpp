#include "core/ops/common/dtypes.h"
#include "core/ops/common/term.h"
#include "core/ops/math/math_ops.h"
#include "core/ops/math/reduce.h"
#include "core/tensor/composite.h"

// tf.reduce_sum and its kind, on dense and ragged tensors.

namespace shapescope::math {
namespace {

/// The axes as bits.
unsigned axisBits(const Tensor& axes, int rank, bool refusesRepeats) {
    unsigned bits = 0;
    for (const Index axis : axes.integers()) {
        const unsigned bit = 1U << checkedAxis(axis, rank, "axis", 0);
        if ((bits & bit) != 0 && refusesRepeats)
            throw Error(code::InvalidArgument, "The axis {} is listed twice", axis).blaming(valueOf("axis"));
        bits |= bit;
    }
    return bits;
}

template <typename AnyShape>
AnyShape without(AnyShape shape, unsigned axes) {
    for (int axis = shape.rank() - 1; axis >= 0; --axis)
        if ((axes >> axis & 1) != 0)
            shape = shape.removed(axis);
    return shape;
}

StaticShape reducedShape(const StaticShape& shape, const Symbol& axes, bool keeps) {
    if (!shape.hasRank())
        return axes || keeps ? shape : StaticShape();
    if (axes && !axes.constant())
        return keeps ? StaticShape::ofRank(shape.rank())
                     : StaticShape::unknownRank("The axes to reduce are not known before running");
    const unsigned bits = axes ? axisBits(*axes.constant(), shape.rank(), false) : ~0U;
    StaticShape kept = shape;
    for (int axis = 0; axis < shape.rank(); ++axis)
        if ((bits >> axis & 1) != 0)
            kept.dims()[axis] = 1;
    return keeps ? kept : without(shape, bits);
}

Value reduceDense(Call& call, Reducer reducer, const DTypes& allowed) {
    std::vector inputs{allowed.tensor(call, 0)};
    Symbol axes;
    if (call.has("axis")) {
        inputs.push_back(axes = call.indexTensor("axis"));
        call.requireRank("axis", axes, 0, 1);
    }
    const bool keeps = call.flag("keepdims");
    return call.emit(inputs, {inputs[0].dtype(), reducedShape(inputs[0].shape(), axes, keeps)}, [=](Frame& in) {
        const unsigned bits = in.size() > 1 ? axisBits(in[1], in[0].rank(), true) : (1U << in[0].rank()) - 1;
        const Tensor result = reduceAxes(reducer, in[0], bits);
        return keeps ? result : result.reshaped(without(result.shape(), bits));
    });
}

Symbol reduceRaggedAxis(Call& call, Reducer reducer, const Symbol& x, int axis) {
    const int depth = x.type().raggedRank - (axis <= x.type().raggedRank);
    StaticShape shape = x.shape().removed(axis);
    // The length of the longest row follows from constants.
    if (axis == 0 && x.constant() && x.type().raggedRank == 1)
        shape.dims()[0] = outerShape(*x.constant())[1];
    const TensorType type = depth > 0 ? TensorType::ragged(x.dtype(), shape, depth) : TensorType{x.dtype(), shape};
    if (isHalf(x.dtype()))
        throw unsupported("reducing a ragged tensor of 16-bit floats");
    return call.emit({x}, type, [=](Frame& in) { return reduceRagged(reducer, in[0], axis); });
}

Value reduceRaggedTensor(Call& call, Reducer reducer, const DTypes& allowed) {
    const Symbol x = call.anyTensor(0);
    allowed.require(call, 0, x);
    const bool keeps = call.flag("keepdims");
    if (x.type().raggedRank == 0)
        return reduceDense(call, reducer, allowed);
    if (reducer == Reducer::Mean) {
        const auto sum = [&](const Term& term) { return term.apply("tf.reduce_sum", {call["axis"], keeps}); };
        const Term rows(call, x);
        return sum(rows) / sum(rows.apply("tf.ones_like"));
    }
    if (!call.has("axis")) {
        const Term total(call, call.retrace({call.use("RaggedTensor.flat_values", {x})}));
        return keeps ? total.apply("tf.reshape", {Value::list(std::vector<Index>(x.rank(), 1))}) : total;
    }
    const Symbol axes = call.indexTensor("axis");
    if (!axes.staticValue())
        throw Error(code::TensorAsPythonValue, "On a ragged tensor, {} needs its axis before running", call.title())
            .blaming(valueOf("axis"));
    if (!x.shape().hasRank())
        throw unsupported("reducing a ragged tensor of unknown rank");
    const unsigned bits = axisBits(*axes.constant(), x.rank(), true);
    Symbol result = x;
    for (int axis = x.rank() - 1; axis >= 0; --axis) {
        if ((bits >> axis & 1) == 0)
            continue;
        result = result.type().isDense() ? call.retrace({result, axis}).symbol()
                                         : reduceRaggedAxis(call, reducer, result, axis);
        if (keeps)
            result = call.apply("tf.expand_dims", {result, axis});
    }
    return result;
}

Term over(Call& call, const Term& x, std::string_view op, bool keeps) {
    return x.apply(op, {call["axis"], keeps});
}

Term variance(Call& call) {
    const Term x(call, call.anyTensor(0));
    const bool keeps = call.flag("keepdims");
    if (x.symbol().kind() == TensorKind::Ragged) {
        const Term mean = over(call, x, "tf.reduce_mean", keeps);
        return (over(call, x * x, "tf.reduce_mean", keeps) - mean * mean).apply("tf.maximum", {0});
    }
    dtypes::inexact.require(call, 0, x.symbol());
    return over(call, (x - over(call, x, "tf.reduce_mean", true)).apply("tf.abs").apply("tf.square"), "tf.reduce_mean",
                keeps);
}

Value logSumExp(Call& call) {
    const Term x(call, dtypes::floats.tensor(call, 0));
    const bool keeps = call.flag("keepdims");
    const Term peak = over(call, x, "tf.reduce_max", true);
    const Term shift = peak.apply("tf.math.is_finite").apply("tf.where", {peak, 0});
    const Term logs = over(call, (x - shift).apply("tf.exp"), "tf.reduce_sum", keeps).apply("tf.math.log");
    return logs + (keeps ? shift : over(call, shift, "tf.reduce_sum", false));
}

Value countNonzero(Call& call) {
    Term x(call, call.tensor(0));
    if (x.dtype() != DType::Bool)
        x = x.apply("tf.not_equal", {x.dtype() == DType::String ? Value("") : Value(0)});
    return over(call, x.cast(DType::Int64), "tf.reduce_sum", call.flag("keepdims")).cast(call.dtype("dtype"));
}

/// TensorFlow 1 has older names for two parameters.
void defineVersion1(const Definer& define, const std::string& name, std::string_view help) {
    define.as(OpKind::Reduce)
        .function(namesUnder("tf.compat.v1. tf.compat.v1.math.", name),
                  "input_tensor, axis=None, keepdims=None, name=None, reduction_indices=None, keep_dims=None", help,
                  [name](Call& call) {
                      return call.use("tf." + name, {call[0], call[call.has("axis") ? "axis" : "reduction_indices"],
                                                     call.flag("keepdims") || call.flag("keep_dims")});
                  });
}

} // namespace

void defineReductions(Registry& registry) {
    const Definer define(registry);
    constexpr auto parameters = "input_tensor, axis=None, keepdims=False, name=None";
    const auto add = [&](const std::string& name, Reducer reducer, const DTypes& allowed, std::string_view help) {
        define.as(OpKind::Reduce, reducer == Reducer::Mean ? Trait::Partial : Traits())
            .function(namesUnder("tf. tf.math.", name), parameters, help,
                      [=](Call& call) { return reduceDense(call, reducer, allowed); });
        registry.addOverload("tf." + name, TensorKind::Ragged,
                             [=](Call& call) { return reduceRaggedTensor(call, reducer, allowed); });
        defineVersion1(define, name, help);
    };
    add("reduce_sum", Reducer::Sum, dtypes::numbers, "Adds along axes.");
    add("reduce_prod", Reducer::Product, dtypes::numbers, "Multiplies along axes.");
    add("reduce_mean", Reducer::Mean, dtypes::numbers, "The mean along axes; that of integers is an integer.");
    add("reduce_max", Reducer::Max, dtypes::reals, "The largest along axes.");
    add("reduce_min", Reducer::Min, dtypes::reals, "The smallest along axes.");
    add("reduce_all", Reducer::Min, dtypes::bools, "Whether all are true along axes.");
    add("reduce_any", Reducer::Max, dtypes::bools, "Whether any is true along axes.");

    define.function("tf.math.reduce_variance", parameters, "The variance along axes.", variance);
    define.function("tf.math.reduce_std", parameters, "The standard deviation along axes.",
                    [](Call& call) { return variance(call).apply("tf.sqrt"); });
    define.function("tf.reduce_logsumexp tf.math.reduce_logsumexp", parameters, "log(sum(exp(x))) along axes.",
                    logSumExp);
    define.function(
        "tf.math.reduce_euclidean_norm", parameters, "The root of the sum of squares along axes.", [](Call& call) {
            const Term x(call, dtypes::numbers.tensor(call, 0));
            const Term squares = over(call, x * x, "tf.reduce_sum", call.flag("keepdims"));
            return squares.cast(isInteger(x.dtype()) ? DType::Float64 : x.dtype()).apply("tf.sqrt").cast(x.dtype());
        });
    define.function("tf.math.count_nonzero tf.compat.v1.count_nonzero",
                    "input, axis=None, keepdims=None, dtype=tf.int64, name=None",
                    "Counts what is not 0, false or empty along axes.", countNonzero);
}

} // namespace shapescope::math
