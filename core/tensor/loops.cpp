#include "core/tensor/loops.h"

#include "core/base/vectorised.h"
#include "core/tensor/pixel_rows.h"
#include "core/tensor/visit.h"

#include <algorithm>

namespace shapescope {
namespace {

using Loop = Loops::Loop;

constexpr Loop once{1, 0, 0};

/// One channel of pixels that have so many.
template <int step, typename T>
void copyChannel(T* target, const T* source, Index count) {
    vectorised([=] {
        for (Index i = 0; i < count; ++i)
            target[i] = source[i * step];
    });
}

/// So many neighbouring channels of each pixel.
template <int channels, typename T>
void copyChannels(T* target, const T* source, const Loop pixels) {
    for (Index i = 0; i < pixels.count; ++i)
        std::memcpy(target + i * pixels.targetStep, source + i * pixels.sourceStep, channels * sizeof(T));
}

template <typename T>
constexpr bool holdsPixels = std::is_same_v<T, std::uint8_t> || std::is_same_v<T, std::uint32_t>;

template <typename T>
void copyLine(T* __restrict target, const T* __restrict source, const Loop loop) {
    if constexpr (holdsPixels<T>) {
        if (loop.targetStep == 1 && loop.count >= 64 && loop.sourceStep >= 2 && loop.sourceStep <= 4)
            return std::array{copyChannel<2, T>, copyChannel<3, T>,
                              copyChannel<4, T>}[loop.sourceStep - 2](target, source, loop.count);
    }
    if (loop.targetStep == 1 && loop.sourceStep == 1) {
        std::copy_n(source, loop.count, target);
    } else if (loop.targetStep == 1 && loop.sourceStep == 0) {
        std::fill_n(target, loop.count, *source);
    } else {
#pragma GCC unroll 4
        for (Index i = 0; i < loop.count; ++i)
            target[i * loop.targetStep] = source[i * loop.sourceStep];
    }
}

/// Rows of pixels that have three colours. False if the loops do something else.
template <typename T>
bool copyPixels(T* target, const T* source, const Loop rows, const Loop colours, const Loop pixels) {
    if (colours.count != 3 || pixels.count < PixelRows<T>::lanes)
        return false;
    const auto eachRow = [=](auto copyRow) {
        vectorised([=] {
            for (Index y = 0; y < rows.count; ++y)
                copyRow(target + y * rows.targetStep, source + y * rows.sourceStep);
        });
        return true;
    };
    const bool writesPixels = colours.targetStep == 1 && pixels.targetStep == 3;
    const bool readsPixels = colours.sourceStep == 1 && std::abs(pixels.sourceStep) == 3;
    const PixelRows<T> row{pixels.count, writesPixels ? colours.sourceStep : colours.targetStep};
    if (writesPixels && pixels.sourceStep == 1)
        return eachRow([row](T* to, const T* from) { row.template weave<1>(to, from); });
    if (writesPixels && pixels.sourceStep == -1)
        return eachRow([row](T* to, const T* from) { row.template weave<-1>(to, from); });
    if (writesPixels && readsPixels && pixels.sourceStep < 0)
        return eachRow([row](T* to, const T* from) { row.mirror(to, from); });
    if (readsPixels && pixels.sourceStep > 0 && pixels.targetStep == 1)
        return eachRow([row](T* to, const T* from) { row.unweave(to, from); });
    if (writesPixels && colours.sourceStep == 1) {
        // The rows of a turned image are columns. Short pieces of them stay in the cache from one row to the next.
        constexpr Index piece = 16;
        for (Index first = 0; first < pixels.count; first += piece)
            for (Index y = 0, end = std::min(first + piece, pixels.count); y < rows.count; ++y)
                for (Index x = first; x < end; ++x)
                    std::memcpy(target + y * rows.targetStep + 3 * x,
                                source + y * rows.sourceStep + x * pixels.sourceStep, 3 * sizeof(T));
        return true;
    }
    return false;
}

/// Lines whose items lie apart are copied in pieces, so that what lies between them is in the cache for the next line.
template <typename T>
void copyPlane(T* target, const T* source, const Loop outer, const Loop inner) {
    const Index piece = std::abs(inner.sourceStep) > 1 || inner.targetStep > 1 ? 256 : inner.count;
    for (Index first = 0; first < inner.count; first += piece) {
        const Loop part{std::min(piece, inner.count - first), inner.sourceStep, inner.targetStep};
        for (Index i = 0; i < outer.count; ++i)
            copyLine(target + i * outer.targetStep + first * inner.targetStep,
                     source + i * outer.sourceStep + first * inner.sourceStep, part);
    }
}

template <typename T>
void copyNested(T* target, const T* source, std::span<const Loop> loops) {
    if constexpr (holdsPixels<T>) {
        if (loops.size() == 2 && copyPixels(target, source, once, loops[0], loops[1]))
            return;
        if (loops.size() == 3 && copyPixels(target, source, loops[0], loops[1], loops[2]))
            return;
        if (const Loop few = loops[0];
            loops.size() == 2 && few.sourceStep == 1 && few.targetStep == 1 && few.count <= 4)
            return std::array{copyChannels<2, T>, copyChannels<3, T>, copyChannels<4, T>}[few.count - 2](target, source,
                                                                                                         loops[1]);
    }
    const Loop outer = loops[0];
    if (loops.size() == 1)
        return copyLine(target, source, outer);
    if (loops.size() == 2)
        return copyPlane(target, source, outer, loops[1]);
    for (Index i = 0; i < outer.count; ++i)
        copyNested(target + i * outer.targetStep, source + i * outer.sourceStep, loops.subspan(1));
}

} // namespace

Shape stridesOf(const Shape& shape) {
    Shape strides = shape;
    Index stride = 1;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
        strides[axis] = stride;
        stride *= shape[axis];
    }
    return strides;
}

void Loops::add(Index count, Index sourceStep, Index targetStep) {
    if (count == 1)
        return;
    Loop* outer = m_depth > 0 ? &m_loops[m_depth - 1] : nullptr;
    if (outer && outer->sourceStep == count * sourceStep && outer->targetStep == count * targetStep)
        *outer = {outer->count * count, sourceStep, targetStep};
    else
        m_loops[m_depth++] = {count, sourceStep, targetStep};
}

void Loops::copy(Tensor& target, Index at, const Tensor& source, Index from) const {
    Nest loops;
    loops[0] = once;
    for (int i = 0; i < m_depth; ++i) {
        if (m_loops[i].count == 0)
            return;
        loops[i] = m_loops[i];
    }
    const int depth = std::max(m_depth, 1);
    // A short innermost loop, as over three colours, would be all overhead.
    if (depth > 1 && loops[depth - 1].count < 8 && loops[depth - 2].count > loops[depth - 1].count)
        std::swap(loops[depth - 1], loops[depth - 2]);
    visitStorage(source.dtype(), [&]<typename T>(T) {
        copyNested(target.mutableData<T>() + at, source.data<T>() + from, std::span<const Loop>(loops.data(), depth));
    });
}

Tensor Loops::read(const Tensor& source, Index from, const Shape& shape) {
    if (shape.count() > 0 && readsInOrder())
        return source.view(from, shape);
    Tensor result = Tensor::allocate(source.dtype(), shape);
    Index step = 1;
    for (int i = m_depth - 1; i >= 0; --i) {
        m_loops[i].targetStep = step;
        step *= m_loops[i].count;
    }
    copy(result, 0, source, from);
    return result;
}

void fillAround(Tensor& block, const Shape& corner, const Shape& inner, const Tensor& value) {
    const Shape strides = stridesOf(block.shape());
    // The margins of an axis lie within the part on the axes before it, and are whole on those after it.
    Loops within;
    Index at = 0;
    for (int axis = 0; axis < block.rank(); ++axis) {
        const auto fill = [&](Index first, Index end) {
            Loops margin = within;
            margin.add((end - first) * strides[axis], 0, 1);
            margin.copy(block, at + first * strides[axis], value, 0);
        };
        fill(0, corner[axis]);
        fill(corner[axis] + inner[axis], block.dim(axis));
        within.add(inner[axis], 0, strides[axis]);
        at += corner[axis] * strides[axis];
    }
}

} // namespace shapescope
