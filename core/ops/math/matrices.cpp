#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/common/term.h"
#include "core/ops/math/math_ops.h"

#include <opencv2/core.hpp>

// tf.linalg, on the matrices in the last two axes.

namespace shapescope::math {
namespace {

Symbol matricesOf(Call& call) {
    Symbol x = call.tensor(0);
    call.requireRank(0, x, 2, -1);
    return x;
}

StaticShape batchOf(const StaticShape& shape) {
    return shape.slice(0, shape.rank() - 2);
}

void requireMainDiagonal(const Call& call) {
    if (!call["k"].equals(0))
        throw unsupported(call.title() + " off the main diagonal");
}

Value diag(Call& call) {
    requireMainDiagonal(call);
    const Symbol x = call.tensor(0);
    call.requireRank(0, x, 1, -1);
    return call.emit(
        {x}, array::denseLike(x, x.shape() + StaticShape{x.shape()[-1]}),
        [](Frame& in) {
            requireRank(0, in[0], 1, -1);
            const Index side = in[0].shape().back();
            Tensor result = Tensor::zeros(in[0].dtype(), in[0].shape() + Shape{side});
            for (Index i = 0; i < in[0].size(); ++i)
                copyItems(result, i * side + i % side, in[0], i, 1);
            return result;
        },
        array::moving);
}

Symbol diagonalOf(Call& call) {
    const Symbol x = matricesOf(call);
    const Dim length = std::min(x.shape()[-2].size, x.shape()[-1].size);
    return call.emit(
        {x}, array::denseLike(x, batchOf(x.shape()) + StaticShape{length}),
        [](Frame& in) {
            requireRank(0, in[0], 2, -1);
            const Index rows = in[0].dim(in[0].rank() - 2), columns = in[0].shape().back(),
                        side = std::min(rows, columns);
            Tensor result = Tensor::allocate(in[0].dtype(), in[0].shape().slice(0, in[0].rank() - 2) + Shape{side});
            for (Index i = 0; i < result.size(); ++i)
                copyItems(result, i, in[0], i / side * rows * columns + i % side * (columns + 1), 1);
            return result;
        },
        array::moving);
}

Value bandPart(Call& call) {
    const Symbol x = call.tensor(0);
    return call.emit(
        {x, call.indexTensor(1), call.indexTensor(2)}, array::denseLike(x, x.shape()),
        [](Frame& in) {
            requireRank(0, in[0], 2, -1);
            const Index rows = in[0].dim(in[0].rank() - 2), columns = in[0].shape().back();
            const Index below = array::integerIn(in[1], 1), above = array::integerIn(in[2], 2);
            if (below > rows || above > columns)
                throw Error(code::InvalidArgument, "A band of {} below and {} above is wider than a matrix of {}",
                            below, above, in[0].shape().text())
                    .blaming(valueOf(below > rows ? 1 : 2));
            Tensor result = Tensor::zeros(in[0].dtype(), in[0].shape());
            for (Index i = 0; i < result.size(); ++i)
                if (const Index offset = i % columns - i / columns % rows;
                    (below < 0 || -offset <= below) && (above < 0 || offset <= above))
                    copyItems(result, i, in[0], i, 1);
            return result;
        },
        array::moving);
}

Value transposeMatrices(Call& call) {
    const Symbol x = matricesOf(call);
    if (!x.shape().hasRank())
        return call.emit(
            {x}, x.type(),
            [](Frame& in) {
                requireRank(0, in[0], 2, -1);
                Shape axes;
                for (int axis = 0, rank = in[0].rank(); axis < rank; ++axis)
                    axes.append(axis < rank - 2 ? axis : 2 * rank - 3 - axis);
                return array::transposed(in[0], axes);
            },
            array::moving);
    Values order;
    for (int axis = 0; axis < x.rank(); ++axis)
        order.emplace_back(axis < x.rank() - 2 ? axis : 2 * x.rank() - 3 - axis);
    return call.use("tf.transpose", {x, Value::list(std::move(order))});
}

void requireSquare(const StaticShape& shape) {
    if (!shape[-2].compatibleWith(shape[-1]))
        throw Error(code::ShapeMismatch, "A matrix of the shape {} is not square", shape.text())
            .blaming(axisOf(0, shape.rank() - 1));
}

/// The inverses, or else the determinants.
Value solved(Call& call, bool inverts) {
    const Symbol x = matricesOf(call);
    dtypes::floats.require(call, 0, x);
    requireSquare(x.shape());
    const Dim side = x.shape()[-1].known() ? x.shape()[-1] : x.shape()[-2];
    return call.emit({x}, {x.dtype(), batchOf(x.shape()) + (inverts ? StaticShape{side, side} : StaticShape())},
                     [inverts](Frame& in) {
                         requireRank(0, in[0], 2, -1);
                         requireSquare(in[0].shape());
                         const Shape batch = in[0].shape().slice(0, in[0].rank() - 2);
                         const auto size = static_cast<int>(in[0].shape().back());
                         Tensor wide = castTo(in[0], DType::Float64),
                                result = filled(inverts ? wide.shape() : batch, Tensor::scalar(1.0));
                         for (Index i = 0; i < batch.count() && size > 0; ++i) {
                             const cv::Mat matrix(size, size, CV_64F, wide.mutableData<double>() + i * size * size);
                             if (!inverts)
                                 result.mutableData<double>()[i] = cv::determinant(matrix);
                             else if (cv::invert(matrix, cv::Mat(size, size, CV_64F,
                                                                 result.mutableData<double>() + i * size * size)) == 0)
                                 throw Error(code::InvalidArgument, "The matrix has no inverse").blaming(valueOf(0));
                         }
                         return castTo(result, in[0].dtype());
                     });
}

} // namespace

void defineMatrices(const Definer& define) {
    define.function("tf.linalg.diag tf.compat.v1.matrix_diag", "diagonal, name='diag', k=0",
                    "Matrices with these diagonals.", diag);
    define.function("tf.linalg.diag_part tf.compat.v1.matrix_diag_part", "input, name='diag_part', k=0",
                    "The diagonals of matrices.", [](Call& call) {
                        requireMainDiagonal(call);
                        return diagonalOf(call);
                    });
    define.function("tf.linalg.trace tf.compat.v1.trace", "x, name=None", "The sums of the diagonals.", [](Call& call) {
        return call.use("tf.reduce_sum", {diagonalOf(call), -1});
    });
    define.function("tf.linalg.band_part tf.compat.v1.matrix_band_part", "input, num_lower, num_upper, name=None",
                    "Keeps a band about the diagonal; a negative width keeps that whole side.", bandPart);
    define.function("tf.linalg.matrix_transpose tf.compat.v1.matrix_transpose", "a, name='matrix_transpose'",
                    "Swaps the last two axes.", transposeMatrices);
    define.function("tf.linalg.inv tf.compat.v1.matrix_inverse", "input, adjoint=False, name=None",
                    "The inverses of matrices.", [](Call& call) {
                        const Value inverse = solved(call, true);
                        return call.flag("adjoint") ? call.use("tf.linalg.matrix_transpose", {inverse}) : inverse;
                    });
    define.function("tf.linalg.det tf.compat.v1.matrix_determinant", "input, name=None",
                    "The determinants of matrices.", [](Call& call) { return solved(call, false); });
}

} // namespace shapescope::math
