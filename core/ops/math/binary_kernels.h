#pragma once

#include "core/trace/call.h"

namespace shapescope {

/// What is done to each pair of items.
enum class BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide, ///< Of integers, it rounds towards zero.
    FloorDivide,
    FloorMod,
    TruncateMod,
    Power,
    Maximum,
    Minimum,
    SquaredDifference,
    DivideNoNan,
    MultiplyNoNan,
    Atan2,
    XLogY,
    XLog1pY,
    XDivY,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    // From here on the results are bools.
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual
};

constexpr bool isComparison(BinaryOp operation) {
    return operation >= BinaryOp::Equal;
}

Semantics semanticsOf(BinaryOp operation);

/// For two inputs, which stand for the call's first two parameters. It broadcasts them, and computes as for `dtype`.
Kernel binaryKernel(const Call& call, BinaryOp operation, DType dtype);
/// `x` and `y` have one dtype, which suits the operation.
Symbol emitBinary(Call& call, BinaryOp operation, const Symbol& x, const Symbol& y);

} // namespace shapescope
