#include "core/base/vectorised.h"
#include "core/ops/array/strided.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/common/term.h"
#include "core/ops/math/broadcast.h"
#include "core/ops/math/math_ops.h"
#include "core/simd/kernels.h"
#include "core/trace/convert.h"

#include <algorithm>
#include <numeric>

// Products of matrices.

namespace shapescope::math {
namespace {

Tensor withMatricesFlipped(const Tensor& matrices) {
    Shape order = matrices.shape();
    std::iota(&order[0], &order[0] + order.rank(), 0);
    std::swap(order[order.rank() - 2], order[order.rank() - 1]);
    return array::transposed(matrices, order);
}

struct MatrixProduct {
    Broadcasting broadcasting;
    bool flipsA = false;
    bool flipsB = false;

    StaticShape shape(const StaticShape& a, const StaticShape& b) const {
        const int aInner = flipsA ? -2 : -1, bInner = flipsB ? -1 : -2;
        if (!a[aInner].compatibleWith(b[bInner]))
            throw Error(code::ShapeMismatch, "{} cannot multiply {} by {}: {} columns meet {} rows", broadcasting.title,
                        a.text(), b.text(), a[aInner].size, b[bInner].size)
                .blaming(axisOf(1, b.rank() + bInner))
                .blaming(axisOf(0, a.rank() + aInner));
        return broadcasting.shape(a.slice(0, a.rank() - 2), b.slice(0, b.rank() - 2)) +
               StaticShape{a[-3 - aInner], b[-3 - bInner]};
    }

    Tensor operator()(Frame& in) const {
        requireRank(0, in[0], 2, -1);
        requireRank(1, in[1], 2, -1);
        const Shape sizes = shape(in[0].shape(), in[1].shape()).sizes();
        const Tensor a = castTo(flipsA ? withMatricesFlipped(in[0]) : in[0], wideOf(in[0].dtype())),
                     b = castTo(flipsB ? withMatricesFlipped(in[1]) : in[1], a.dtype());
        Tensor result = Tensor::allocate(a.dtype(), sizes);
        const int batchRank = sizes.rank() - 2;
        const Index rows = sizes[batchRank], columns = sizes.back(), inner = a.shape().back();
        // Where the matrix that an operand gives to one of the result's starts.
        const auto startIn = [&](const Tensor& x, Index matrix) {
            Index start = 0;
            for (int back = 1; back <= x.rank() - 2; matrix /= sizes[batchRank - back++])
                start += matrix % sizes[batchRank - back] % x.dim(x.rank() - 2 - back) *
                         x.shape().count(x.rank() - 1 - back, x.rank());
            return start;
        };
        for (Index matrix = 0; result.size() > 0 && matrix < sizes.count(0, batchRank); ++matrix)
            multiplyInto(result.view(matrix * rows * columns, {rows, columns}),
                         a.view(startIn(a, matrix), {rows, inner}), b.view(startIn(b, matrix), {inner, columns}));
        return castTo(result, in[0].dtype());
    }
};

Value multiplyMatrices(Call& call, bool flipsA, bool flipsB) {
    const auto [a, b] = call.matchedTensors(0, 1);
    call.requireDType(0, a, dtypes::wideNumbers.has(a.dtype()) || isUnsigned(a.dtype()), dtypes::wideNumbers.words);
    call.requireRank(0, a, 2, -1);
    call.requireRank(1, b, 2, -1);
    const MatrixProduct product{{call.title()}, flipsA, flipsB};
    return call.emit({a, b}, {a.dtype(), product.shape(a.shape(), b.shape())},
                     isUnsigned(a.dtype()) ? lackingKernel(call, 0, a.dtype()) : Kernel(product));
}

/// One side of tensordot: its axes in two groups.
struct Contracted {
    Term x;
    std::vector<Index> summed;
    std::vector<Index> free;

    Contracted(Call& call, const Symbol& symbol, std::vector<Index> axes, int parameter)
        : x(call, symbol), summed(std::move(axes)) {
        for (Index& axis : summed)
            axis = checkedAxis(axis, symbol.rank(), "axes", parameter);
        for (Index axis = 0; axis < symbol.rank(); ++axis)
            if (std::ranges::count(summed, axis) == 0)
                free.push_back(axis);
    }

    Term sizesOf(const std::vector<Index>& axes) const {
        return x.apply("tf.shape").apply("tf.gather", {Symbol::of(integerVector(axes, DType::Int32))});
    }

    Term asMatrix(const std::vector<Index>& rows, const std::vector<Index>& columns) const {
        std::vector<Index> order = rows;
        order.insert(order.end(), columns.begin(), columns.end());
        const Values sizes{sizesOf(rows).apply("tf.reduce_prod"), sizesOf(columns).apply("tf.reduce_prod")};
        return x.apply("tf.transpose", {Value::list(order)}).apply("tf.reshape", {Value::list(sizes)});
    }
};

/// Over the last `count` axes of `a` and the first of `b`.
Value dotOfAnyRanks(Call& call, const Symbol& a, const Symbol& b, Index count) {
    Values matrices, free;
    for (const bool isLeft : {true, false}) {
        const Term x(call, isLeft ? a : b);
        const Value cut = isLeft ? Value(x.apply("tf.rank") - count) : Value(count);
        const Term front = x.apply("tf.shape").apply("Tensor.__getitem__", {Value::slice({}, cut, {})});
        const Term back = x.apply("tf.shape").apply("Tensor.__getitem__", {Value::slice(cut, {}, {})});
        const Values sizes{front.apply("tf.reduce_prod"), back.apply("tf.reduce_prod")};
        matrices.push_back(x.apply("tf.reshape", {Value::list(sizes)}));
        free.push_back(isLeft ? front : back);
    }
    return call.use("tf.reshape",
                    {call.use("tf.matmul", {matrices[0], matrices[1]}), call.use("tf.concat", {Value::list(free), 0})});
}

Value tensordot(Call& call) {
    const auto [a, b] = call.matchedTensors("a", "b");
    if ((!a.shape().hasRank() || !b.shape().hasRank()) && call["axes"].isInteger() && call.integer("axes") >= 0)
        return dotOfAnyRanks(call, a, b, call.integer("axes"));
    if (!a.shape().hasRank() || !b.shape().hasRank())
        throw unsupported("tensordot over listed axes of a tensor of unknown rank");
    std::array<std::vector<Index>, 2> axes;
    if (const Value& given = call["axes"]; given.isSequence() && given.items().size() == 2) {
        for (const int side : {0, 1})
            axes[side] = toTensor(given.items()[side], {DType::Int64}).integers();
    } else {
        const Index count = call.integer("axes");
        if (count < 0 || count > a.rank())
            throw Error(code::AxisOutOfRange, "tensordot cannot sum over {} of {} axes", count, a.rank())
                .blaming(valueOf("axes"))
                .blaming(rankOf("a"));
        for (Index i = 0; i < count; ++i) {
            axes[0].push_back(i - count);
            axes[1].push_back(i);
        }
    }
    const Contracted left(call, a, axes[0], 0), right(call, b, axes[1], 1);
    const Term product =
        left.asMatrix(left.free, left.summed).apply("tf.matmul", {right.asMatrix(right.summed, right.free)});
    const Value sizes =
        call.use("tf.concat", {Value::list(Values{left.sizesOf(left.free), right.sizesOf(right.free)}), 0});
    const Symbol result = product.apply("tf.reshape", {sizes}).symbol();
    std::vector<Dim> dims;
    for (const Contracted* side : {&left, &right})
        for (const Index axis : side->free)
            dims.push_back(side->x.symbol().shape()[static_cast<int>(axis)]);
    return result.withType(call.stamped(result.type().withShape(dims), {a, b}));
}

} // namespace

void multiplyInto(Tensor result, const Tensor& a, const Tensor& b) {
    const auto sizeOf = [](const Tensor& x, int axis) { return static_cast<std::size_t>(x.dim(axis)); };
    const std::size_t rows = sizeOf(a, 0), inner = sizeOf(a, 1), columns = sizeOf(b, 1);
    if (a.dtype() == DType::Float32)
        return simd::kernels().multiply(result.mutableData<float>(),
                                        {a.data<float>(), b.data<float>(), rows, inner, columns});
    visitWide(a.dtype(), [&]<typename T>(T) {
        vectorised([=, left = a.data<T>(), right = b.data<T>(), all = result.mutableData<T>()] {
            for (std::size_t row = 0; row < rows; ++row) {
                T* out = all + row * columns;
                std::fill_n(out, columns, T());
                for (std::size_t k = 0; k < inner; ++k) {
                    const auto factor = wrapping(left[row * inner + k]);
                    for (std::size_t j = 0; j < columns; ++j)
                        out[j] = wrapping(out[j]) + factor * wrapping(right[k * columns + j]);
                }
            }
        });
    });
}

void defineProducts(const Definer& define) {
    define.as(OpKind::MatMul)
        .function("tf.matmul tf.linalg.matmul",
                  "a, b, transpose_a=False, transpose_b=False, adjoint_a=False, adjoint_b=False, a_is_sparse=False, "
                  "b_is_sparse=False, name=None",
                  "Multiplies matrices.", [](Call& call) {
                      return multiplyMatrices(call, call.flag("transpose_a") || call.flag("adjoint_a"),
                                              call.flag("transpose_b") || call.flag("adjoint_b"));
                  });
    define.as(OpKind::MatMul).function("Tensor.__matmul__", "a, b", "Multiplies matrices.", [](Call& call) {
        return multiplyMatrices(call, false, false);
    });
    define.function("tf.linalg.matvec", "a, b, transpose_a=False, name=None", "Multiplies a matrix by a vector.",
                    [](Call& call) {
                        const auto [a, b] = call.matchedTensors("a", "b");
                        return Term(call, a)
                            .apply("tf.matmul", {call.use("tf.expand_dims", {b, -1}), call["transpose_a"]})
                            .apply("tf.squeeze", {-1});
                    });
    defineEinsum(define);
    define.function("tf.tensordot tf.linalg.tensordot", "a, b, axes, name=None", "Sums products over pairs of axes.",
                    tensordot);
}

} // namespace shapescope::math
