#include "core/ops/math/reduce.h"

#include "core/base/vectorised.h"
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

template <typename T, typename Item, typename Step>
void foldRows(T* total, const Item* x, Index rows, Index width, Step step) {
    if (width == 1) {
        T running = *total;
        for (Index row = 0; row < rows; ++row)
            running = step(running, x[row]);
        *total = running;
        return;
    }
    for (Index row = 0; row < rows; ++row, x += width)
        for (Index i = 0; i < width; ++i)
            total[i] = step(total[i], x[i]);
}

/// Narrow rows are folded several side by side, so that no step waits for the one before it. Totals in doubles leave
/// room for the change of order.
template <typename Step>
void foldFloats(double* total, const float* x, Index rows, Index width, Step step) {
    constexpr Index lanes = 24;
    if (rows * width < 4 * lanes || lanes % width != 0)
        return foldRows(total, x, rows, width, step);
    const Index folded = rows * width / lanes * lanes;
    const std::array sideBySide = vectorised([=] {
        std::array<double, lanes> running;
        std::copy_n(x, lanes, running.begin());
        for (Index at = lanes; at < folded; at += lanes)
            for (Index i = 0; i < lanes; ++i)
                running[i] = step(running[i], x[at + i]);
        return running;
    });
    foldRows(total, sideBySide.data(), lanes / width, width, step);
    foldRows(total, x + folded, rows - folded / width, width, step);
}

/// Many pixels at a time.
template <typename Step>
void foldColours(double* totals, const float* x, Index pixels, Step step) {
    vectorised([=] {
        for (Index i = 0; i < pixels; ++i)
            totals[i] = step(step(step(totals[i], x[3 * i]), x[3 * i + 1]), x[3 * i + 2]);
    });
}

template <typename T, typename Body>
void visitStep(Reducer reducer, Body body) {
    switch (reducer) {
    case Reducer::Product: return body([](T a, T b) { return T(wrapping(a) * wrapping(b)); });
    case Reducer::Max: return body([](T a, T b) { return larger(a, b); });
    case Reducer::Min: return body([](T a, T b) { return smaller(a, b); });
    default: return body([](T a, T b) { return T(wrapping(a) + wrapping(b)); });
    }
}

/// Folds rows of `width` items into `totals`. Each `run` rows in turn share a target: the next, or the next of `ids`.
void fold(Reducer reducer, Tensor& totals, const Tensor& x, Index width, Index run, std::span<const Index> ids = {}) {
    if (x.size() == 0)
        return;
    const auto forEachRun = [=](Index first, Index last, auto foldRun) {
        for (Index row = first, place = first / run; row < last; ++place) {
            const Index target = ids.empty() ? place : ids[row], count = std::min((place + 1) * run, last) - row;
            if (target >= 0)
                foldRun(target * width, (row - first) * width, count);
            row += count;
        }
    };
    const Index rows = x.size() / width, blockRows = std::max<Index>(1, blockSize / width);
    // A product in another order could overflow where this one does not.
    if (x.dtype() == DType::Float32 && reducer != Reducer::Product)
        return visitStep<double>(reducer, [&](auto step) {
            if (width == 1 && run == 3 && ids.empty())
                return foldColours(totals.mutableData<double>(), x.data<float>(), rows / 3, step);
            forEachRun(0, rows, [&](Index to, Index from, Index count) {
                foldFloats(totals.mutableData<double>() + to, x.data<float>() + from, count, width, step);
            });
        });
    for (Index first = 0; first < rows; first += blockRows) {
        const Index last = std::min(rows, first + blockRows);
        const Tensor block = castTo(x.view(first * width, {(last - first) * width}), totals.dtype());
        visitWide(block.dtype(), [&]<typename T>(T) {
            visitStep<T>(reducer, [&](auto step) {
                forEachRun(first, last, [&](Index to, Index from, Index count) {
                    foldRows(totals.mutableData<T>() + to, block.data<T>() + from, count, width, step);
                });
            });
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
