#include "core/ops/math/binary_kernels.h"

#include "core/base/vectorised.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/math/broadcast.h"
#include "core/ops/math/fusable.h"

#include <cmath>

namespace shapescope {
namespace {

using enum BinaryOp;

template <typename T>
T nonzero(T divisor) {
    if (divisor == 0)
        throw Error(code::DivisionByZero, "An integer is divided by zero").blaming(valueOf(1));
    return divisor;
}

template <typename T>
T quotient(T x, T y) {
    if constexpr (std::is_integral_v<T>)
        return std::is_signed_v<T> && y == T(-1) ? T(0 - wrapping(x)) : x / nonzero(y);
    else
        return x / y;
}

template <typename T>
T leftOver(T x, T y) {
    if constexpr (std::is_integral_v<T>)
        return std::is_signed_v<T> && y == T(-1) ? 0 : x % nonzero(y);
    else
        return std::fmod(x, y);
}

/// Division towards zero has given a result above the floor.
template <typename T>
bool overshoots(T rest, T y) {
    return rest != 0 && (rest > 0) != (y > 0);
}

template <typename T>
T power(T x, T y) {
    if constexpr (std::is_integral_v<T>) {
        if (std::cmp_less(y, 0))
            throw Error(code::InvalidArgument, "An integer cannot be raised to the negative power {}", y)
                .blaming(valueOf(1));
        auto result = wrapping(T{1});
        for (auto base = wrapping(x); y > 0; y /= 2, base *= base)
            result *= y % 2 ? base : 1;
        return result;
    } else {
        return y == 2 ? x * x : std::pow(x, y);
    }
}

template <BinaryOp operation, typename T>
auto combine(const T& x, const T& y) {
    // clang-format off
    if constexpr (operation == Equal) return x == y;
    else if constexpr (operation == NotEqual) return x != y;
    else if constexpr (operation == Less) return x < y;
    else if constexpr (operation == LessEqual) return x <= y;
    else if constexpr (operation == Greater) return x > y;
    else if constexpr (operation == GreaterEqual) return x >= y;
    else if constexpr (std::is_same_v<T, Bytes>) return Bytes(std::string(x.view()).append(y.view()));
    else if constexpr (operation == Add) return T(wrapping(x) + wrapping(y));
    else if constexpr (operation == Subtract) return T(wrapping(x) - wrapping(y));
    else if constexpr (operation == Multiply) return T(wrapping(x) * wrapping(y));
    else if constexpr (operation == Divide) return quotient(x, y);
    else if constexpr (operation == FloorDivide && std::is_floating_point_v<T>) return std::floor(x / y);
    else if constexpr (operation == FloorDivide) return T(quotient(x, y) - overshoots(leftOver(x, y), y));
    else if constexpr (operation == FloorMod) return T(leftOver(x, y) + (overshoots(leftOver(x, y), y) ? y : 0));
    else if constexpr (operation == TruncateMod) return leftOver(x, y);
    else if constexpr (operation == Power) return power(x, y);
    else if constexpr (operation == Maximum) return larger(x, y);
    else if constexpr (operation == Minimum) return smaller(x, y);
    else if constexpr (operation == SquaredDifference) return power(combine<Subtract>(x, y), T{2});
    else if constexpr (operation == DivideNoNan) return y == 0 ? 0 : x / y;
    else if constexpr (operation == MultiplyNoNan) return y == 0 ? 0 : x * y;
    else if constexpr (operation == Atan2) return std::atan2(x, y);
    else if constexpr (operation == XLogY) return x == 0 ? 0 : x * std::log(y);
    else if constexpr (operation == XLog1pY) return x == 0 ? 0 : x * std::log1p(y);
    else if constexpr (operation == XDivY) return x == 0 ? 0 : x / y;
    else if constexpr (operation == And) return T(x & y);
    else if constexpr (operation == Or) return T(x | y);
    else if constexpr (operation == Xor) return T(x ^ y);
    else if constexpr (operation == ShiftLeft) return T(wrapping(x) << y);
    else return T(x >> y);
    // clang-format on
}

template <BinaryOp operation, typename T>
void loop(const char* first, Index xStep, const char* second, Index yStep, char* target, Index count) {
    const auto *x = reinterpret_cast<const T*>(first), *y = reinterpret_cast<const T*>(second);
    auto* out = reinterpret_cast<decltype(combine<operation>(*x, *y))*>(target);
    const auto inOrder = [=] {
        if (yStep) {
            for (Index i = 0; i < count; ++i)
                out[i] = combine<operation>(x[i], y[i]);
        } else {
            const T constant = *y;
            for (Index i = 0; i < count; ++i)
                out[i] = combine<operation>(x[i], constant);
        }
    };
    // Only the types and operations of most large tensors are worth loops that the compiler can vectorise.
    constexpr bool isCommon = operation == Add || operation == Subtract || operation == Multiply ||
                              operation == Maximum || operation == Minimum;
    if constexpr (isCommon && (std::is_same_v<T, double> || std::is_same_v<T, std::int64_t>)) {
        if (xStep)
            return vectorised(inOrder);
    } else if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= 4) {
        if (xStep)
            return inOrder();
    }
    for (Index i = 0; i < count; ++i)
        out[i] = combine<operation>(x[i * xStep], y[i * yStep]);
}

template <BinaryOp operation, typename T>
constexpr PairLoop loopIfAny() {
    constexpr bool forFloats = operation >= DivideNoNan && operation <= XDivY;
    constexpr bool forIntegers = operation >= And && operation <= ShiftRight;
    constexpr bool forStrings = operation == Add || operation == Equal || operation == NotEqual;
    if constexpr (std::is_same_v<T, Bytes> ? forStrings : std::is_integral_v<T> ? !forFloats : !forIntegers)
        return loop<operation, T>;
    else
        return nullptr;
}

template <typename T>
PairLoop loopOf(BinaryOp operation) {
    return [&]<int... all>(std::integer_sequence<int, all...>) {
        static constexpr PairLoop loops[] = {loopIfAny<static_cast<BinaryOp>(all), T>()...};
        return loops[static_cast<int>(operation)];
    }
    (std::make_integer_sequence<int, static_cast<int>(GreaterEqual) + 1>());
}

/// The dtype in which to compute, and the loop for it. Rare integers borrow a wider type's.
std::pair<DType, PairLoop> methodFor(BinaryOp operation, DType dtype) {
    switch (dtype) {
    case DType::Bool:
    case DType::UInt8: return {dtype, loopOf<std::uint8_t>(operation)};
    case DType::Int32: return {dtype, loopOf<std::int32_t>(operation)};
    case DType::String: return {dtype, loopOf<Bytes>(operation)};
    case DType::Complex64:
    case DType::Complex128: return {dtype, nullptr};
    default: return {wideOf(dtype), visitWide(wideOf(dtype), [&]<typename T>(T) { return loopOf<T>(operation); })};
    }
}

/// The same on floats, and on bools as 0 and 1.
std::optional<simd::Op> vectorOpOf(BinaryOp operation) {
    switch (operation) {
    case Add: return simd::Op::Add;
    case Subtract: return simd::Op::Subtract;
    case And:
    case Multiply: return simd::Op::Multiply;
    case Divide: return simd::Op::Divide;
    case Power: return simd::Op::Power;
    case Or:
    case Maximum: return simd::Op::Maximum;
    case Minimum: return simd::Op::Minimum;
    case SquaredDifference: return simd::Op::SquaredDifference;
    case Equal: return simd::Op::Equal;
    case Xor:
    case NotEqual: return simd::Op::NotEqual;
    case Less: return simd::Op::Less;
    case LessEqual: return simd::Op::LessEqual;
    case Greater: return simd::Op::Greater;
    case GreaterEqual: return simd::Op::GreaterEqual;
    default: return std::nullopt;
    }
}

} // namespace

Kernel binaryKernel(const Call& call, BinaryOp operation, DType dtype) {
    const auto method = methodFor(operation, computedAs(dtype));
    return [method, operation, dtype, broadcasting = Broadcasting{call.title()}](Frame& in) {
        const auto [working, pairLoop] = method;
        const DType made = isComparison(operation) ? DType::Bool : working;
        const Shape shape = broadcasting.shape(in[0].shape(), in[1].shape());
        if (!pairLoop)
            rejectDType(dtype);
        // Only floats are overwritten: a loop on integers may fail, and its message shows the operands.
        Tensor x = isFloating(made) ? in.take(0) : in[0];
        if (x.dtype() != working)
            x = castTo(x, working);
        Tensor result = placedOver(x, in.destination(), made, shape);
        // A constant is shared by all threads, which would contend for its count if they copied it.
        if (in[1].dtype() == working)
            forEachPair(pairLoop, x, in[1], result);
        else
            forEachPair(pairLoop, x, castTo(in[1], working), result);
        if (!isComparison(operation) && working != dtype)
            result = castTo(result, computedAs(dtype));
        return result;
    };
}

Semantics semanticsOf(BinaryOp operation) {
    switch (operation) {
    case BinaryOp::Add: return OpKind::Add;
    case BinaryOp::Subtract: return OpKind::Subtract;
    case BinaryOp::Multiply:
    case BinaryOp::MultiplyNoNan: return OpKind::Multiply;
    case BinaryOp::Divide:
    case BinaryOp::DivideNoNan: return OpKind::Divide;
    case BinaryOp::FloorDivide: return OpKind::FloorDivide;
    case BinaryOp::Maximum: return OpKind::Maximum;
    case BinaryOp::Minimum: return OpKind::Minimum;
    case BinaryOp::Equal: return OpKind::Equal;
    case BinaryOp::NotEqual: return OpKind::NotEqual;
    case BinaryOp::Power: return {OpKind::Math, Trait::Partial};
    default: return isComparison(operation) ? OpKind::Compare : OpKind::Math;
    }
}

Symbol emitBinary(Call& call, BinaryOp operation, const Symbol& x, const Symbol& y) {
    const TensorType type{isComparison(operation) ? DType::Bool : x.dtype(),
                          Broadcasting{call.title()}.shape(x.shape(), y.shape())};
    return emitFusable(call, vectorOpOf(operation), {x, y}, type, binaryKernel(call, operation, x.dtype()));
}

} // namespace shapescope
