#include "core/base/text.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/math/binary_kernels.h"
#include "core/ops/math/broadcast.h"
#include "core/ops/numpy/array_terms.h"
#include "core/ops/numpy/numpy_ops.h"
#include "core/trace/convert.h"

#include <numbers>

// NumPy's operators and its functions that work item by item.

namespace shapescope::numpy {
namespace {

using enum BinaryOp;

/// The smallest floats that hold every value of the dtype.
DType floatsFor(DType dtype) {
    return isFloating(dtype)      ? dtype
           : itemSize(dtype) == 1 ? DType::Float16
           : itemSize(dtype) == 2 ? DType::Float32
                                  : DType::Float64;
}

/// A Python number takes the array's dtype, unless it is of a higher kind.
DType withNumber(DType array, const Value& number) {
    if (number.is(Value::Kind::Float))
        return isFloating(array) ? array : DType::Float64;
    return array == DType::Bool && number.is(Value::Kind::Int) ? DType::Int64 : array;
}

Value combine(Call& call, BinaryOp operation) {
    const Symbol x = arrayOf(call, 0).symbol(), y = arrayOf(call, 1).symbol();
    if (x.dtype() == DType::String || y.dtype() == DType::String) {
        if (x.dtype() != y.dtype() || (operation != Add && operation != Equal && operation != NotEqual))
            throw unsupported(call.title() + " on this array of strings");
        return emitBinary(call, operation, x, y);
    }
    DType dtype = promoted(x.dtype(), y.dtype());
    if (const int weak = call[0].isNumber() ? 0 : 1;
        call[0].isNumber() != call[1].isNumber() && !(isComparison(operation) && call[weak].isInteger())) {
        dtype = withNumber((weak == 0 ? y : x).dtype(), call[weak]);
        if (const double number = call[weak].real();
            isInteger(dtype) && operation != Divide && (number < lowestOf(dtype) || number > highestOf(dtype)))
            throw Error(code::InvalidArgument, "{} does not fit into the array's dtype, {}", number, nameOf(dtype))
                .helping("Convert the array first, with astype")
                .blaming(dtypeOf(1 - weak));
    }
    if (!isFloating(dtype) && (operation == Divide || operation == Atan2))
        dtype = DType::Float64;
    if (operation >= And && operation <= ShiftRight)
        call.requireDType(isFloating(x.dtype()) ? 0 : 1, isFloating(x.dtype()) ? x : y, !isFloating(dtype),
                          dtypes::bits.words);
    if (dtype == DType::Bool && operation == Subtract)
        dtypes::numbers.require(call, 0, x);
    const Symbol right =
        operation == ShiftLeft || operation == ShiftRight
            ? Term(call, y).apply("tf.clip_by_value", {0, static_cast<int>(itemSize(dtype)) * 8 - 1}).symbol()
            : y;
    return call.emit(
        {x, right},
        {isComparison(operation) ? DType::Bool : dtype, Broadcasting{call.title()}.shape(x.shape(), y.shape())},
        isFloating(dtype) && (operation == FloorDivide || operation == FloorMod)
            ? floorDivisionKernel(call, dtype, operation == FloorMod)
            : binaryKernel(call, dtype == DType::Bool && operation == Add ? Or : operation, dtype));
}

void defineOfTwo(const Definer& define) {
    const auto add = [&](std::string_view names, BinaryOp operation, std::string_view help) {
        define.as(semanticsOf(operation)).function(names, "x1, x2, out=None", help, withOut([operation](Call& call) {
                                                       return combine(call, operation);
                                                   }));
    };
    add("np.add ndarray.__add__", Add, "Adds item by item.");
    add("np.subtract ndarray.__sub__", Subtract, "Subtracts item by item.");
    add("np.multiply ndarray.__mul__", Multiply, "Multiplies item by item.");
    add("np.divide np.true_divide ndarray.__truediv__", Divide, "Divides; integers give float64.");
    add("np.floor_divide ndarray.__floordiv__", FloorDivide, "Divides and rounds down.");
    add("np.mod np.remainder ndarray.__mod__", FloorMod, "The remainder, with the sign of x2.");
    add("np.power ndarray.__pow__", Power, "Raises x1 to the power x2.");
    add("np.maximum", Maximum, "The larger of each pair.");
    add("np.minimum", Minimum, "The smaller of each pair.");
    add("np.arctan2", Atan2, "The angle of the point (x2, x1).");
    add("np.bitwise_and ndarray.__and__", And, "Logical and of bools; bitwise and of integers.");
    add("np.bitwise_or ndarray.__or__", Or, "Logical or of bools; bitwise or of integers.");
    add("np.bitwise_xor ndarray.__xor__", Xor, "Exclusive or, of bools or of the bits of integers.");
    add("np.left_shift ndarray.__lshift__", ShiftLeft, "Moves the bits up.");
    add("np.right_shift ndarray.__rshift__", ShiftRight, "Moves the bits down.");
    add("np.equal ndarray.__eq__", Equal, "Whether x1 equals x2, item by item.");
    add("np.not_equal ndarray.__ne__", NotEqual, "Whether x1 differs from x2, item by item.");
    add("np.less ndarray.__lt__", Less, "Whether x1 < x2, item by item.");
    add("np.less_equal ndarray.__le__", LessEqual, "Whether x1 <= x2, item by item.");
    add("np.greater ndarray.__gt__", Greater, "Whether x1 > x2, item by item.");
    add("np.greater_equal ndarray.__ge__", GreaterEqual, "Whether x1 >= x2, item by item.");
    for (const std::string name : {"logical_and", "logical_or", "logical_xor"})
        define.function("np." + name, "x1, x2, out=None", "Combines truth values item by item.",
                        withOut([name](Call& call) {
                            return arrayOf(call, 0)
                                .cast(DType::Bool)
                                .apply("tf.math." + name, {arrayOf(call, 1).cast(DType::Bool)});
                        }));
}

void defineOfOne(const Definer& define) {
    const auto add = [&](std::string_view names, std::string_view help, std::function<Term(const Term&)> function) {
        define.function(names, "x, out=None", help,
                        withOut([function = std::move(function)](Call& call) { return function(arrayOf(call, 0)); }));
    };
    const auto inFloats = [](const Term& x) { return x.cast(floatsFor(x.dtype())); };
    for (const std::string_view name :
         split("sqrt exp expm1 log log1p sin cos tan sinh cosh tanh arcsin arccos arctan isnan isinf isfinite", ' ')) {
        const std::string op = name.starts_with("arc")  ? "a" + std::string(name.substr(3))
                               : name.starts_with("is") ? "is_" + std::string(name.substr(2))
                                                        : std::string(name);
        add(fmt::format("np.{}", name), "As the function of tf.math, for any numbers.",
            [=](const Term& x) { return inFloats(x).apply("tf.math." + op); });
    }
    for (const std::string name : {"floor", "ceil"})
        add("np." + name, "Rounds to a whole number.",
            [name](const Term& x) { return isFloating(x.dtype()) ? x.apply("tf.math." + name) : x; });
    add("np.rint", "Rounds to the nearest whole number.", [=](const Term& x) { return inFloats(x).apply("tf.round"); });
    add("np.log2", "The logarithm to the base 2.",
        [=](const Term& x) { return inFloats(x).apply("tf.math.log") / std::numbers::ln2; });
    add("np.log10", "The logarithm to the base 10.",
        [=](const Term& x) { return inFloats(x).apply("tf.math.log") / std::numbers::ln10; });
    add("np.deg2rad np.radians", "Radians from degrees.",
        [=](const Term& x) { return inFloats(x) * (std::numbers::pi / 180); });
    add("np.abs np.absolute np.fabs ndarray.__abs__", "The size of each number.",
        [](const Term& x) { return dtypes::signedNumbers.has(x.dtype()) ? x.apply("tf.abs") : x; });
    add("np.negative ndarray.__neg__", "Changes each sign.",
        [](const Term& x) { return isUnsigned(x.dtype()) ? x.apply("Tensor.__invert__") + 1 : -x; });
    add("np.positive ndarray.__pos__", "A copy.", std::identity());
    add("np.sign", "-1, 0 or 1.",
        [](const Term& x) { return isUnsigned(x.dtype()) ? x.apply("tf.minimum", {1}) : x.apply("tf.sign"); });
    add("np.square", "Each number times itself.", [](const Term& x) { return x * x; });
    add("np.invert ndarray.__invert__", "Logical not of bools; the opposite bits of integers.",
        [](const Term& x) { return x.apply("Tensor.__invert__"); });
    add("np.logical_not", "Whether each item is false or 0.",
        [](const Term& x) { return x.cast(DType::Bool).apply("tf.logical_not"); });
}

Value madeFinite(Call& call) {
    Term x = arrayOf(call, 0);
    if (isFloating(x.dtype()))
        x = x.apply("tf.math.is_nan")
                .apply("tf.where", {call.tensor("nan", x.dtype()), x})
                .apply("tf.clip_by_value", {lowestOf(x.dtype()), highestOf(x.dtype())});
    if (call.flag("copy") || !call[0].is(Value::Kind::Array) || call[0].array().isScalar)
        return x;
    store(call, call[0].array(), x.symbol(), 0);
    return call[0];
}

Value product(Call& call, bool isDot) {
    const Term first = arrayOf(call, 0), second = arrayOf(call, 1);
    const DType dtype = promoted(first.dtype(), second.dtype());
    const Term a = first.cast(wideOf(dtype)), b = second.cast(wideOf(dtype));
    const int rank = b.symbol().rank();
    if (isDot && (rank == 0 || a.symbol().rank() == 0))
        return (a * b).cast(dtype);
    if (isDot || rank == 1 || a.symbol().rank() == 1)
        return a.apply("tf.tensordot", {b, Value::list(Values{-1, rank > 1 ? -2 : 0})}).cast(dtype);
    return a.apply("tf.matmul", {b}).cast(dtype);
}

} // namespace

DType promoted(DType first, DType second) {
    if (first == DType::Bool || second == DType::Bool || first == second)
        return std::max(first, second);
    if (isFloating(first) || isFloating(second))
        return std::max(floatsFor(first), floatsFor(second));
    if (isUnsigned(first) == isUnsigned(second))
        return std::max(first, second);
    const DType withSign = std::min(first, second), without = std::max(first, second);
    return without == DType::UInt64 ? DType::Float64
                                    : std::max(withSign, without == DType::UInt8    ? DType::Int16
                                                         : without == DType::UInt16 ? DType::Int32
                                                                                    : DType::Int64);
}

void defineArithmetic(const Definer& define) {
    defineOfTwo(define);
    defineOfOne(define);
    define.as(OpKind::Clip)
        .function("np.clip ndarray.clip", "a, a_min=None, a_max=None, out=None, *, min=None, max=None",
                  "Limits each number to a range.", withOut([](Call& call) {
                      Value result = call.use("np.positive", {call[0]});
                      for (const auto& [bound, op] : {std::pair("a_min", "np.maximum"),
                                                      {"min", "np.maximum"},
                                                      {"a_max", "np.minimum"},
                                                      {"max", "np.minimum"}})
                          result = call.has(bound) ? call.use(op, {result, call[bound]}) : result;
                      return result;
                  }));
    define.as(OpKind::Round)
        .function(
            "np.round np.around ndarray.round", "a, decimals=0, out=None", "Rounds to that many decimals.",
            withOut([](Call& call) {
                const Term x = arrayOf(call, 0);
                const double scale = std::pow(10, call.integer("decimals"));
                return scale >= 1 && isInteger(x.dtype())
                           ? x
                           : ((x.cast(isInteger(x.dtype()) ? DType::Float64 : x.dtype()) * scale).apply("tf.round") /
                              scale)
                                 .cast(x.dtype());
            }));
    define.function("np.nan_to_num", "x, copy=True, nan=0.0", "Replaces NaN, and makes infinities finite.",
                    byNumPy(madeFinite));
    define.function("np.isin", "element, test_elements", "Whether each item is among the others.",
                    byNumPy([](Call& call) {
                        const Term items = arrayOf(call, 0), others = arrayOf(call, 1);
                        if ((items.dtype() == DType::String) != (others.dtype() == DType::String))
                            throw unsupported("isin between strings and numbers");
                        const DType dtype = promoted(items.dtype(), others.dtype());
                        return array::emitMembership(call, items.cast(dtype).symbol(), others.cast(dtype).symbol());
                    }));
    define.function("np.dot ndarray.dot", "a, b", "The product of vectors or matrices.",
                    byNumPy([](Call& call) { return product(call, true); }));
    define.function("np.matmul ndarray.__matmul__", "x1, x2, out=None", "Multiplies matrices.",
                    withOut([](Call& call) { return product(call, false); }));
}

} // namespace shapescope::numpy
