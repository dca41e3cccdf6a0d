#include "core/ops/common/term.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/fourier.h"
#include "core/ops/math/fusable.h"
#include "core/ops/math/math_ops.h"

// Operators and functions of one tensor.

namespace shapescope::math {
namespace {

struct Unary {
    Semantics semantics;
    std::string names;
    DTypes dtypes;
    Kernel kernel;
    std::string_view help;
    /// The same on floats and bools, for fusing.
    std::optional<simd::Op> op;
    DType (*result)(DType) = [](DType dtype) { return dtype; };
    /// Dtypes that TensorFlow accepts and then cannot run.
    bool (*lacks)(DType) = [](DType) { return false; };
};

DType same(DType dtype) {
    return dtype;
}

DType truth(DType /*dtype*/) {
    return DType::Bool;
}

/// Under tf.math, and also directly under tf.
std::string both(std::string_view name) {
    return namesUnder("tf. tf.math.", name);
}

/// Under tf.math, and in TensorFlow 1 also directly under tf.
std::string moved(std::string_view name) {
    return namesUnder("tf.math. tf.compat.v1.", name);
}

/// For functions that are too rare or too slow to deserve a loop of their own.
Kernel through(double (*function)(double)) {
    return onFloats(function);
}

Tensor inverted(Frame& in) {
    const DType dtype = in[0].dtype();
    if (dtype == DType::Bool)
        return elementwise<bool>(in.take(0), [](bool x) { return !x; });
    return castTo(elementwise<Index>(castTo(in.take(0), DType::Int64), [](Index x) { return ~x; }), dtype);
}

std::vector<Unary> unaries() {
    using namespace dtypes;
    using simd::Op;
    const Kernel rounded = onNumbers([]<typename T>(T x) {
        if constexpr (std::is_integral_v<T>)
            return x;
        else
            return std::nearbyint(x);
    });
    const Kernel negated =
        onNumbers([]<typename T>(T x) { return std::is_integral_v<T> ? 0 - wrapping(x) : -wrapping(x); });
    const Kernel absolute = [ofReals = Kernel(onNumbers([]<typename T>(T x) {
                                 if constexpr (std::is_integral_v<T>)
                                     return x > 0 ? wrapping(x) : 0 - wrapping(x);
                                 else
                                     return std::abs(x);
                             }))](Frame& in) {
        return isComplex(in[0].dtype()) ? complexPart(in[0], ComplexPart::Size) : ofReals(in);
    };
    const Semantics total = OpKind::Math, partial{OpKind::Math, Trait::Partial}, rounding = OpKind::Round;
    return {
        {total, both("abs") + " " + operatorNames("abs"), signedNumbers, absolute, "The size of each number.", Op::Abs,
         realPartOf},
        {total, both("negative"), signedNumbers, negated, "Changes each sign.", Op::Negate},
        {total, operatorNames("neg"), signedNumbers, negated, "Changes each sign.", Op::Negate},
        {total, operatorNames("invert"), bits, inverted, "Logical not of bools; the opposite bits of integers.",
         Op::Not},
        {total, both("logical_not"), bools, inverted, "Turns true into false, and false into true.", Op::Not},
        {total, "tf.bitwise.invert", integers, inverted, "The opposite bits."},
        {total, both("sign"), signedNumbers,
         onNumbers([]<typename T>(T x) { return x > 0                     ? T(1)
                                                : x == 0 || std::isnan(x) ? x
                                                                          : T(-1); }), "-1, 0 or 1."},
        {total, both("square"), numbers, onNumbers([](auto x) { return wrapping(x) * wrapping(x); }),
         "Each number times itself.", Op::Square},
        {rounding, both("round"), numbers, rounded, "Rounds to the nearest whole number, and halves to the even one.",
         Op::Round},
        {rounding, moved("rint"), floats, rounded, "Rounds to the nearest whole number, and halves to the even one.",
         Op::Round, same, isHalf},
        {rounding, both("floor"), floats, onFloats([](auto x) { return std::floor(x); }), "Rounds down.", Op::Floor},
        {rounding, moved("ceil"), floats, onFloats([](auto x) { return std::ceil(x); }), "Rounds up.", Op::Ceil},
        {partial,
         moved("reciprocal"),
         signedNumbers,
         onFloats([](auto x) { return 1 / x; }),
         "1 / x.",
         {},
         same,
         isInteger},
        {total, "tf.math.reciprocal_no_nan", inexact, through([](double x) { return x == 0 ? 0 : 1 / x; }),
         "1 / x, with 0 where x is 0."},
        {partial, both("sqrt"), inexact, onFloats([](auto x) { return std::sqrt(x); }), "The square root.", Op::Sqrt},
        {partial, moved("rsqrt"), inexact, onFloats([](auto x) { return 1 / std::sqrt(x); }), "1 over the square root.",
         Op::Rsqrt},
        {partial, both("exp"), inexact, onFloats([](auto x) { return std::exp(x); }), "e to the power x.", Op::Exp},
        {partial, moved("log"), inexact, onFloats([](auto x) { return std::log(x); }), "The natural logarithm.",
         Op::Log},
        {partial, moved("expm1"), inexact, through(std::expm1), "exp(x) - 1."},
        {partial, moved("log1p"), inexact, through(std::log1p), "log(1 + x).", Op::Log1p},
        {total, both("sin"), inexact, through(std::sin), "The sine.", Op::Sin},
        {total, both("cos"), inexact, through(std::cos), "The cosine.", Op::Cos},
        {total, both("tan"), inexact, through(std::tan), "The tangent."},
        {partial, both("asin"), inexact, through(std::asin), "The inverse sine."},
        {partial, both("acos"), inexact, through(std::acos), "The inverse cosine."},
        {total, both("atan"), inexact, through(std::atan), "The inverse tangent."},
        {total, both("sinh"), inexact, through(std::sinh), "The hyperbolic sine."},
        {total, both("cosh"), inexact, through(std::cosh), "The hyperbolic cosine."},
        {total, both("tanh") + " tf.nn.tanh", inexact, through(std::tanh), "The hyperbolic tangent.", Op::Tanh},
        {total, both("asinh"), inexact, through(std::asinh), "The inverse hyperbolic sine."},
        {partial, both("acosh"), inexact, through(std::acosh), "The inverse hyperbolic cosine."},
        {partial, both("atanh"), inexact, through(std::atanh), "The inverse hyperbolic tangent."},
        {total, moved("erf"), floats, through(std::erf), "The error function."},
        {total, moved("lgamma"), floats, through([](double x) {
             int sign = 0;
             return lgamma_r(x, &sign);
         }),
         "The logarithm of the gamma function."},
        {total, moved("erfc"), floats, through(std::erfc), "1 - erf(x)."},
        {OpKind::Sigmoid, both("sigmoid") + " tf.nn.sigmoid", inexact,
         through([](double x) { return 1 / (1 + std::exp(-x)); }), "1 / (1 + exp(-x)).", Op::Sigmoid},
        {total,
         moved("is_nan"),
         floats,
         onFloats([](auto x) { return std::isnan(x); }),
         "Whether each number is NaN.",
         {},
         truth},
        {total,
         moved("is_inf"),
         floats,
         onFloats([](auto x) { return std::isinf(x); }),
         "Whether each number is infinite.",
         {},
         truth},
        {total,
         moved("is_finite"),
         floats,
         onFloats([](auto x) { return std::isfinite(x); }),
         "Whether each number is neither NaN nor infinite.",
         {},
         truth}};
}

/// The op works on the values that are stored, and leaves the zeros.
Value onStoredValues(Call& call) {
    const Term x(call, call.anyTensor("x"));
    return x.apply("SparseTensor.with_values", {call.retrace({x.apply("SparseTensor.values")})});
}

} // namespace

void defineUnary(Registry& registry) {
    const Definer define(registry);
    for (const Unary& unary : unaries()) {
        define.as(unary.semantics).elementwise(unary.names, "x, name=None", unary.help, [unary](Call& call) {
            const Symbol x = unary.dtypes.tensor(call, "x");
            return emitFusable(call, unary.op, {x}, {unary.result(x.dtype()), x.shape()},
                               unary.lacks(x.dtype()) ? lackingKernel(call, "x", x.dtype()) : unary.kernel);
        });
    }
    for (const char* name : {"tf.abs", "tf.negative", "tf.sign", "tf.square", "tf.sqrt", "tf.tanh", "tf.math.erf"})
        registry.addOverload(name, TensorKind::Sparse, onStoredValues);
}

} // namespace shapescope::math
