#pragma once

#include "core/trace/call.h"

namespace shapescope {

/// What is done to each pair of items.
enum class Pairwise {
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

constexpr bool isComparison(Pairwise operation) {
    return operation >= Pairwise::Equal;
}

/// For two inputs, which stand for the call's first two parameters. It broadcasts them, and computes as for `dtype`.
Kernel pairwiseKernel(const Call& call, Pairwise operation, DType dtype);
/// `x` and `y` have one dtype, which suits the operation.
Symbol emitPairwise(Call& call, Pairwise operation, const Symbol& x, const Symbol& y);

} // namespace shapescope
