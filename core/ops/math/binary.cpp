#include "core/ops/common/dtypes.h"
#include "core/ops/common/term.h"
#include "core/ops/math/binary_kernels.h"
#include "core/ops/math/broadcast.h"
#include "core/ops/math/math_ops.h"
#include "core/trace/convert.h"

// Operators and functions of two tensors.

namespace shapescope::math {
namespace {

using enum BinaryOp;

/// Whose dtype a Python value takes.
enum class Leader {
    Tensor,      ///< That of the tensor, on either side.
    First,       ///< The first argument keeps its own.
    FirstInGraph ///< As Tensor when eager, and as First in a graph: TensorFlow's raw ops.
};

struct Binary {
    std::string_view names;
    std::string_view method; ///< Of its operator, if it has one.
    BinaryOp operation;
    DTypes dtypes;
    std::string_view help;
    Leader leader = Leader::FirstInGraph;
    /// Integers become floats first.
    bool isTrueDivision = false;
    /// Dtypes that TensorFlow accepts and then cannot run.
    bool (*lacks)(DType) = nullptr;
};

constexpr DTypes addable{[](DType t) { return dtypes::numbers.has(t) || t == DType::String; }, "numbers or strings"};

constexpr Binary binaries[] = {
    {"tf.add tf.math.add", "add", Add, addable, "Adds numbers, or joins strings.", Leader::First},
    {"tf.subtract tf.math.subtract", "sub", Subtract, dtypes::numbers, "Subtracts y from x."},
    {"tf.multiply tf.math.multiply", "mul", Multiply, dtypes::numbers, "Multiplies item by item."},
    {"tf.divide tf.math.divide", "truediv", Divide, dtypes::numbers, "Divides; integers give floats.", Leader::Tensor,
     true},
    {"tf.truediv tf.math.truediv", "", Divide, dtypes::numbers, "Divides; integers give floats.", Leader::First, true},
    {"tf.math.divide_no_nan tf.compat.v1.div_no_nan", "", DivideNoNan, dtypes::numbers, "Divides, with 0 where y is 0.",
     Leader::Tensor, true},
    {"tf.realdiv", "", Divide, dtypes::numbers, "Divides floats.", Leader::FirstInGraph, false, isInteger},
    {"tf.math.floordiv tf.compat.v1.floordiv tf.compat.v1.floor_div", "floordiv", FloorDivide, dtypes::numbers,
     "Divides and rounds down."},
    {"tf.math.floormod tf.math.mod tf.compat.v1.floormod tf.compat.v1.mod", "mod", FloorMod, dtypes::reals,
     "The remainder, with the sign of y."},
    {"tf.truncatemod", "", TruncateMod, dtypes::wideNumbers, "The remainder, with the sign of x.", Leader::FirstInGraph,
     false, isHalf},
    {"tf.pow tf.math.pow", "pow", Power, dtypes::signedNumbers, "Raises x to the power y."},
    {"tf.maximum tf.math.maximum", "", Maximum, dtypes::reals, "The larger of each pair."},
    {"tf.minimum tf.math.minimum", "", Minimum, dtypes::reals, "The smaller of each pair."},
    {"tf.math.squared_difference tf.compat.v1.squared_difference", "", SquaredDifference, dtypes::wideNumbers,
     "The square of x - y."},
    {"tf.math.multiply_no_nan", "", MultiplyNoNan, dtypes::inexact, "Multiplies, with 0 where y is 0.", Leader::First},
    {"tf.math.xlogy", "", XLogY, dtypes::inexact, "x * log(y), with 0 where x is 0."},
    {"tf.math.xlog1py", "", XLog1pY, dtypes::inexact, "x * log(1 + y), with 0 where x is 0."},
    {"tf.math.xdivy", "", XDivY, dtypes::inexact, "x / y, with 0 where x is 0."},
    {"tf.equal tf.math.equal", "", Equal, dtypes::any, "Whether x equals y, item by item."},
    {"tf.not_equal tf.math.not_equal", "", NotEqual, dtypes::any, "Whether x differs from y, item by item."},
    {"tf.less tf.math.less", "lt", Less, dtypes::reals, "Whether x < y, item by item."},
    {"tf.less_equal tf.math.less_equal", "le", LessEqual, dtypes::reals, "Whether x <= y, item by item."},
    {"tf.greater tf.math.greater", "gt", Greater, dtypes::reals, "Whether x > y, item by item."},
    {"tf.greater_equal tf.math.greater_equal", "ge", GreaterEqual, dtypes::reals, "Whether x >= y, item by item."},
    {"tf.logical_and tf.math.logical_and", "", And, dtypes::bools, "Whether both are true."},
    {"tf.logical_or tf.math.logical_or", "", Or, dtypes::bools, "Whether either is true."},
    {"tf.math.logical_xor tf.compat.v1.logical_xor", "", Xor, dtypes::bools, "Whether just one is true."},
    {"tf.bitwise.bitwise_and", "", And, dtypes::integers, "The bits that both have."},
    {"tf.bitwise.bitwise_or", "", Or, dtypes::integers, "The bits that either has."},
    {"tf.bitwise.bitwise_xor", "", Xor, dtypes::integers, "The bits that just one has."},
    {"tf.bitwise.left_shift", "", ShiftLeft, dtypes::integers, "Moves the bits of x up by y."},
    {"tf.bitwise.right_shift", "", ShiftRight, dtypes::integers, "Moves the bits of x down by y."},
    {"", "and", And, dtypes::bits, "Logical and of bools; bitwise and of integers."},
    {"", "or", Or, dtypes::bits, "Logical or of bools; bitwise or of integers."},
    {"", "xor", Xor, dtypes::bits, "Exclusive or, of bools or of the bits of integers."}};

std::pair<Symbol, Symbol> operands(Call& call, Leader leader, const DTypes& allowed) {
    const bool firstLeads = leader == Leader::First || (leader == Leader::FirstInGraph && !call.isEager());
    if (firstLeads && !tensorDTypeIn(call[0]) && tensorDTypeIn(call[1])) {
        const DType own = call.tensor(0).dtype(), other = *tensorDTypeIn(call[1]);
        if (own != other)
            throw Error(code::DTypeMismatch, "{} reads its first argument as {}, but the second is {}", call.title(),
                        nameOf(own), nameOf(other))
                .helping("Make the first a tensor of that dtype: only a second argument adapts to the other")
                .blaming(dtypeOf(0))
                .blaming(dtypeOf(1));
    }
    auto both = call.matchedTensors(0, 1);
    allowed.require(call, tensorDTypeIn(call[0]) ? 0 : 1, both.first);
    return both;
}

Value traceBinary(Call& call, const Binary& binary) {
    if (binary.method == "mul" && call.op().name.ends_with("__") &&
        (tensorDTypeIn(call[0]) == DType::Bool || tensorDTypeIn(call[1]) == DType::Bool)) {
        const auto counted = [&](int side) { return Term(call, call.tensor(side)).cast(DType::Int32); };
        return (counted(0) * counted(1)).cast(DType::Bool);
    }
    auto [x, y] = operands(call, binary.leader, binary.dtypes);
    const DType dtype = x.dtype();
    if (binary.isTrueDivision && isInteger(dtype)) {
        for (Symbol* side : {&x, &y})
            *side = Term(call, *side).cast(itemSize(dtype) < 4 ? DType::Float32 : DType::Float64).symbol();
    }
    if (binary.operation == ShiftLeft || binary.operation == ShiftRight)
        y = call.apply("tf.clip_by_value", {y, 0, static_cast<int>(itemSize(dtype)) * 8 - 1});
    if (binary.lacks && binary.lacks(dtype))
        return call.emit({x, y}, {dtype, Broadcasting{call.title()}.shape(x.shape(), y.shape())},
                         lackingKernel(call, 0, dtype));
    return emitBinary(call, binary.operation, x, y);
}

/// Unlike tf.equal, `==` answers shapes that do not broadcast with a single False, if its static shape allows that.
Value traceEquality(Call& call, BinaryOp operation) {
    const auto [x, y] = operands(call, Leader::Tensor, dtypes::any);
    const int shared = std::min(x.rank(), y.rank());
    StaticShape shape;
    bool isDecided = false;
    for (int back = shared; back >= 1 && !isDecided; --back) {
        const Dim a = x.shape()[-back], b = y.shape()[-back];
        isDecided = a.size != b.size && !a.is(1) && !b.is(1);
        if (isDecided && !(a.known() && b.known()))
            shape =
                StaticShape::unknownRank(call.title() + " gives a single value if the shapes turn out not to match");
    }
    if (!isDecided)
        shape = Broadcasting{call.title()}.shape(x.shape(), y.shape());
    return call.emit(
        {x, y}, {DType::Bool, shape},
        [operation, isScalar = shape.admits({}), compare = binaryKernel(call, operation, x.dtype())](Frame& in) {
            return isScalar && clashingAxis(in[0].shape(), in[1].shape()) ? Tensor::scalar(operation == NotEqual)
                                                                          : compare(in);
        });
}

Value clipByValue(Call& call) {
    const Symbol t = dtypes::reals.tensor(call, "t");
    Term clipped(call, t);
    for (const auto& [bound, op] : {std::pair("clip_value_max", "tf.minimum"), {"clip_value_min", "tf.maximum"}}) {
        clipped = clipped.apply(op, {call.tensor(bound, t.dtype())});
        if (!clipped.symbol().shape().compatibleWith(t.shape()))
            throw Error(code::BroadcastMismatch, "{} would change the shape {} to {}", bound, t.shape().text(),
                        clipped.symbol().shape().text())
                .blaming(axisOf(bound, -1));
    }
    return clipped;
}

Value addAll(Call& call) {
    if (!call[0].isSequence() || call[0].items().empty())
        throw Error(code::InvalidArgument, "add_n needs a list of at least one tensor").blaming(valueOf(0));
    const std::vector<Symbol> terms = call.tensors(0);
    Symbol sum = terms[0];
    for (std::size_t i = 1; i < terms.size(); ++i) {
        dtypes::numbers.require(call, 0, sum);
        const auto differ = [i](const StaticShape& x, const StaticShape& y) {
            return Error(code::ShapeMismatch, "add_n needs one shape, but gets {} and {}", x.text(), y.text())
                .blaming(axisOf(0, -1, static_cast<int>(i)));
        };
        if (!sum.shape().compatibleWith(terms[i].shape()))
            throw differ(sum.shape(), terms[i].shape());
        sum =
            call.emit({sum, terms[i]}, {sum.dtype(), sum.shape().merged(terms[i].shape())},
                      [differ, add = binaryKernel(call, Add, sum.dtype())](Frame& in) {
                          return in[0].shape() == in[1].shape() ? add(in) : throw differ(in[0].shape(), in[1].shape());
                      });
    }
    return sum;
}

} // namespace

void defineBinary(const Definer& define) {
    constexpr auto parameters = "x, y, name=None";
    for (const Binary& binary : binaries) {
        if (!binary.names.empty())
            define.as(semanticsOf(binary.operation))
                .elementwise(binary.names, parameters, binary.help,
                             [&](Call& call) { return traceBinary(call, binary); });
        Binary asOperator = binary;
        asOperator.leader = Leader::Tensor;
        if (!binary.method.empty())
            define.as(semanticsOf(binary.operation))
                .elementwise(operatorNames(binary.method), "x, y", binary.help,
                             [asOperator](Call& call) { return traceBinary(call, asOperator); });
    }
    define.as(OpKind::Equal)
        .elementwise(operatorNames("eq"), "x, y", "Whether x equals y, item by item.",
                     [](Call& call) { return traceEquality(call, Equal); });
    define.as(OpKind::NotEqual)
        .elementwise(operatorNames("ne"), "x, y", "Whether x differs from y, item by item.",
                     [](Call& call) { return traceEquality(call, NotEqual); });
    define.as(OpKind::Math)
        .elementwise("tf.atan2 tf.math.atan2", "y, x, name=None", "The angle of the point (x, y).",
                     [](Call& call) { return traceBinary(call, {.operation = Atan2, .dtypes = dtypes::floats}); });
    define.as(OpKind::Divide)
        .elementwise("tf.truncatediv", parameters, "Divides and rounds towards zero.", [](Call& call) -> Value {
            const Term ratio(call, traceBinary(call, {.operation = Divide, .dtypes = dtypes::numbers}));
            return isInteger(ratio.dtype()) ? ratio : ratio.apply("tf.abs").apply("tf.floor") * ratio.apply("tf.sign");
        });
    define.as(OpKind::Divide)
        .elementwise("tf.compat.v1.div", parameters, "Divides as Python 2 did: integers round down.", [](Call& call) {
            const auto [x, y] = operands(call, Leader::First, dtypes::numbers);
            return emitBinary(call, isInteger(x.dtype()) ? FloorDivide : Divide, x, y);
        });
    define.as(OpKind::Multiply)
        .elementwise("tf.scalar_mul tf.math.scalar_mul", "scalar, x, name=None", "Multiplies by a single number.",
                     [](Call& call) {
                         const auto [scalar, x] = operands(call, Leader::Tensor, dtypes::numbers);
                         call.requireRank("scalar", scalar, 0);
                         return emitBinary(call, Multiply, scalar, x);
                     });
    define.as(OpKind::Clip)
        .elementwise("tf.clip_by_value", "t, clip_value_min, clip_value_max, name=None",
                     "Limits each number to a range.", clipByValue);
    define.function("tf.add_n tf.math.add_n", "inputs, name=None", "Adds tensors of one shape.", addAll);
}

} // namespace shapescope::math
