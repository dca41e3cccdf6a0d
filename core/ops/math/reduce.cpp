#include "core/ops/math/reduce.h"

#include "core/ops/common/dtypes.h"
#include "core/tensor/composite.h"

#include <limits>
#include <numeric>

namespace shapescope {
namespace {

/// Items are widened this many at a time, so that a large tensor is not copied whole.
constexpr Index blockSize = 4096;

DType totalDType(DType dtype) {
    return isFloating(dtype) ? DType::Float64 : wideOf(dtype);
}

/// What reducing nothing gives.
Tensor identityOf(Reducer reducer, DType dtype, bool isFinite) {
    if (reducer != Reducer::Max && reducer != Reducer::Min)
        return castTo(Tensor::scalar(reducer == Reducer::Product), totalDType(dtype));
    return castTo(visitNumberOrBool(dtype,
                                    [&]<typename T>(T) {
                                        using Limits = std::numeric_limits<T>;
                                        if (Limits::has_infinity && !isFinite)
                                            return Tensor::scalar(static_cast<T>(
                                                reducer == Reducer::Max ? -Limits::infinity() : Limits::infinity()));
                                        return Tensor::scalar(reducer == Reducer::Max ? Limits::lowest()
                                                                                      : Limits::max());
                                    }),
                  totalDType(dtype));
}

template <typename T, typename Step>
void foldRows(T* total, const T* x, Index rows, Index width, Step step) {
    if (width == 1) {
        T running = *total;
        for (Index row = 0; row < rows; ++row)
            running = step(running, x[row]);
        *total = running;
        return;
    }
    if (width == 3) {
        // The totals of three colours stay in registers.
        std::array running{total[0], total[1], total[2]};
        for (Index row = 0; row < rows; ++row, x += 3)
            running = {step(running[0], x[0]), step(running[1], x[1]), step(running[2], x[2])};
        std::ranges::copy(running, total);
        return;
    }
    for (Index row = 0; row < rows; ++row, x += width)
        for (Index i = 0; i < width; ++i)
            total[i] = step(total[i], x[i]);
}

template <typename T>
void foldRows(Reducer reducer, T* total, const T* x, Index rows, Index width) {
    switch (reducer) {
    case Reducer::Product:
        return foldRows(total, x, rows, width, [](T a, T b) { return T(wrapping(a) * wrapping(b)); });
    case Reducer::Max: return foldRows(total, x, rows, width, [](T a, T b) { return larger(a, b); });
    case Reducer::Min: return foldRows(total, x, rows, width, [](T a, T b) { return smaller(a, b); });
    default: return foldRows(total, x, rows, width, [](T a, T b) { return T(wrapping(a) + wrapping(b)); });
    }
}

/// Folds rows of `width` items into `totals`. Each `run` rows in turn share a target: the next, or the next of `ids`.
void fold(Reducer reducer, Tensor& totals, const Tensor& x, Index width, Index run, std::span<const Index> ids = {}) {
    if (x.size() == 0)
        return;
    const Index rows = x.size() / width, blockRows = std::max<Index>(1, blockSize / width);
    for (Index first = 0; first < rows; first += blockRows) {
        const Index last = std::min(rows, first + blockRows);
        const Tensor block = castTo(x.view(first * width, {(last - first) * width}), totals.dtype());
        visitWide(block.dtype(), [&]<typename T>(T) {
            for (Index row = first; row < last;) {
                const Index target = ids.empty() ? row / run : ids[row], count = std::min(run - row % run, last - row);
                if (target >= 0)
                    foldRows(reducer, totals.mutableData<T>() + target * width, block.data<T>() + (row - first) * width,
                             count, width);
                row += count;
            }
        });
    }
}

void divide(Tensor& totals, Index from, Index count, Index divisor) {
    visitWide(totals.dtype(), [&]<typename T>(T) {
        if (divisor > 0 || std::is_floating_point_v<T>)
            for (Index i = from; i < from + count; ++i)
                totals.mutableData<T>()[i] /= static_cast<T>(divisor);
    });
}

} // namespace

Tensor reduceAxes(Reducer reducer, const Tensor& x, unsigned axes) {
    if (axes == 0)
        return x;
    const Tensor identity = identityOf(reducer, x.dtype(), false);
    Tensor totals = x;
    Index count = 1;
    for (int end = x.rank(), begin = end; end > 0; begin = end = begin - 1) {
        Shape shape = totals.shape();
        for (; begin > 0 && (axes >> (begin - 1) & 1) != 0; --begin)
            shape[begin - 1] = 1;
        if (begin == end)
            continue;
        const Index run = x.shape().count(begin, end);
        Tensor next = filled(shape, identity);
        fold(reducer, next, totals, shape.count(end, shape.rank()), run);
        totals = std::move(next);
        count *= run;
    }
    if (reducer == Reducer::Mean)
        divide(totals, 0, totals.size(), count);
    return castTo(totals, x.dtype());
}

Tensor reduceSegments(Reducer reducer, const Tensor& x, std::span<const Index> ids, Index count) {
    Tensor totals = filled(x.shape().slice(1).inserted(0, count), identityOf(reducer, x.dtype(), true));
    const Index width = x.shape().count(1, x.rank());
    fold(reducer, totals, x, width, 1, ids);
    if (reducer == Reducer::Mean) {
        std::vector<Index> sizes(count);
        for (const Index id : ids)
            if (id >= 0)
                ++sizes[id];
        for (Index id = 0; id < count; ++id)
            divide(totals, id * width, width, std::max<Index>(sizes[id], 1));
    }
    return castTo(totals, x.dtype());
}

Tensor reduceRagged(Reducer reducer, const Tensor& x, int axis) {
    const Ragged& rows = *x.object<Ragged>();
    const int depth = static_cast<int>(rows.splits.size());
    if (axis > depth) {
        const Tensor values = reduceAxes(reducer, rows.values, 1U << (axis - depth));
        return Ragged::make(rows.splits, values.reshaped(values.shape().removed(axis - depth)));
    }
    // Each item along the axis goes to its parent; below that, items meet those at the same place in other rows.
    std::vector<Tensor> splits(rows.splits.begin(), rows.splits.begin() + std::max(axis - 1, 0));
    std::vector<Index> targets(axis == 0 ? rows.rowCount() : 0);
    Index count = axis == 0 ? 1 : rows.splits[axis - 1].size() - 1;
    for (Index row = 0; axis > 0 && row < count; ++row)
        targets.resize(rows.splits[axis - 1].integerAt(row + 1), row);
    for (int level = axis; level < depth; ++level) {
        const std::span<const Index> own = rows.splits[level].values<Index>();
        std::vector<Index> merged(count + 1), inner;
        for (std::size_t i = 0; i < targets.size(); ++i)
            merged[targets[i] + 1] = std::max(merged[targets[i] + 1], own[i + 1] - own[i]);
        std::partial_sum(merged.begin(), merged.end(), merged.begin());
        for (std::size_t i = 0; i < targets.size(); ++i)
            for (Index at = 0; at < own[i + 1] - own[i]; ++at)
                inner.push_back(merged[targets[i]] + at);
        targets = std::move(inner);
        count = merged.back();
        if (level > 0)
            splits.push_back(Tensor::vector(merged));
    }
    const Tensor values = reduceSegments(reducer, rows.values, targets, count);
    return splits.empty() ? values : Ragged::make(std::move(splits), values);
}

} // namespace shapescope
