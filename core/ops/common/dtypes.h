#pragma once

#include "core/tensor/visit.h"
#include "core/trace/call.h"

#include <cmath>

namespace shapescope {

/// The dtypes that an op accepts while it is built.
struct DTypes {
    bool (*has)(DType);
    /// Completes "needs ...".
    std::string_view words;

    void require(const Call& call, const ParameterRef& parameter, const Symbol& symbol) const {
        call.requireDType(parameter, symbol, has(symbol.dtype()), words);
    }
    /// The argument as a dense tensor of one of these dtypes.
    Symbol tensor(Call& call, const ParameterRef& parameter) const {
        Symbol symbol = call.tensor(parameter);
        require(call, parameter, symbol);
        return symbol;
    }
};

namespace dtypes {

inline constexpr DTypes any{[](DType t) { return t != DType::Variant; }, "numbers, bools or strings"};
inline constexpr DTypes bools{[](DType t) { return t == DType::Bool; }, "bools"};
inline constexpr DTypes integers{isInteger, "integers"};
inline constexpr DTypes indices{[](DType t) { return t == DType::Int32 || t == DType::Int64; }, "int32 or int64"};
inline constexpr DTypes floats{isFloating, "floating-point numbers"};
inline constexpr DTypes wideFloats{[](DType t) { return t == DType::Float32 || t == DType::Float64; },
                                   "float32 or float64"};
inline constexpr DTypes inexact{[](DType t) { return isFloating(t) || isComplex(t); }, floats.words};
inline constexpr DTypes reals{isReal, "numbers"};
inline constexpr DTypes numbers{[](DType t) { return isReal(t) || isComplex(t); }, "numbers"};
inline constexpr DTypes signedNumbers{[](DType t) { return numbers.has(t) && !isUnsigned(t); }, "numbers with a sign"};
inline constexpr DTypes wideNumbers{[](DType t) { return inexact.has(t) || t == DType::Int32 || t == DType::Int64; },
                                    "floating-point numbers, int32 or int64"};
inline constexpr DTypes bits{[](DType t) { return t == DType::Bool || isInteger(t); }, "bools or integers"};
inline constexpr DTypes ordered{[](DType t) { return t == DType::Bool || isReal(t); }, "numbers or bools"};

} // namespace dtypes

/// The dtype of the parts of a complex number; any other dtype itself.
constexpr DType realPartOf(DType dtype) {
    return dtype == DType::Complex64 ? DType::Float32 : dtype == DType::Complex128 ? DType::Float64 : dtype;
}

/// A dtype that holds every value of `dtype`, and that `visitWide` knows.
constexpr DType wideOf(DType dtype) {
    return dtype == DType::Bool || (isInteger(dtype) && dtype != DType::UInt64) ? DType::Int64 : dtype;
}

template <typename Body>
decltype(auto) visitWide(DType dtype, Body&& body) {
    if (dtype == DType::Int64)
        return body(std::int64_t{});
    return dtype == DType::UInt64 ? body(std::uint64_t{}) : visitFloating(dtype, body);
}

/// In the type in which overflow wraps round, as it does in TensorFlow.
template <typename T>
constexpr auto wrapping(T value) {
    if constexpr (std::is_integral_v<T>)
        return static_cast<std::make_unsigned_t<T>>(value);
    else
        return value;
}

/// The larger, or NaN if either is NaN.
template <typename T>
T larger(T x, T y) {
    return x < y || std::isnan(y) ? y : x;
}
template <typename T>
T smaller(T x, T y) {
    return y < x || std::isnan(y) ? y : x;
}

/// A kernel for an op that TensorFlow builds for this dtype, but then has no code to run.
inline Kernel lackingKernel(Call& call, const ParameterRef& parameter, DType dtype) {
    const Error error = Error(code::DTypeNotAllowed, "TensorFlow cannot run {} on {}", call.title(), nameOf(dtype))
                            .blaming(dtypeOf(parameter))
                            .helping("Convert it with tf.cast");
    if (!call.isEager())
        call.foresee(error);
    return [error](Frame&) -> Tensor { throw Error(error); };
}

} // namespace shapescope
