#include "core/ops/array/strided.h"

#include "core/base/vectorised.h"
#include "core/tensor/visit.h"

#include <algorithm>

namespace shapescope::array {
namespace {

using Loop = Loops::Loop;

template <typename T>
void copyLine(T* __restrict target, const T* __restrict source, const Loop loop) {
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

/// Between three planes and pixels of three colours, in either direction. False if the loops do something else.
template <typename T>
bool copyColours(T* target, const T* source, const Loop colours, const Loop pixels) {
    const bool weaves = colours.targetStep == 1 && pixels.targetStep == 3 && pixels.sourceStep == 1;
    const bool unweaves = colours.sourceStep == 1 && pixels.sourceStep == 3 && pixels.targetStep == 1;
    if (colours.count != 3 || (!weaves && !unweaves))
        return false;
    const auto count = static_cast<std::size_t>(pixels.count);
    if (weaves) {
        vectorised([=, second = source + colours.sourceStep, third = source + 2 * colours.sourceStep] {
            for (std::size_t i = 0; i < count; ++i) {
                target[3 * i] = source[i];
                target[3 * i + 1] = second[i];
                target[3 * i + 2] = third[i];
            }
        });
    } else {
        vectorised([=, second = target + colours.targetStep, third = target + 2 * colours.targetStep] {
            for (std::size_t i = 0; i < count; ++i) {
                target[i] = source[3 * i];
                second[i] = source[3 * i + 1];
                third[i] = source[3 * i + 2];
            }
        });
    }
    return true;
}

template <typename T>
void copyNested(T* target, const T* source, std::span<const Loop> loops) {
    if constexpr (std::is_same_v<T, std::uint8_t> || std::is_same_v<T, std::uint32_t>)
        if (loops.size() == 2 && copyColours(target, source, loops[0], loops[1]))
            return;
    if (loops.size() == 1)
        return copyLine(target, source, loops[0]);
    for (Index i = 0; i < loops[0].count; ++i)
        copyNested(target + i * loops[0].targetStep, source + i * loops[0].sourceStep, loops.subspan(1));
}

/// Single items and pixels are too short to be worth a call each. Gives the end of what it wrote.
template <int block, typename T>
T* takeBlocks(T* __restrict target, const T* __restrict source, std::span<const Index> positions) {
    for (const Index position : positions)
#pragma GCC unroll 3
        for (int i = 0; i < block; ++i)
            *target++ = source[position * block + i];
    return target;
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
    auto loops = m_loops;
    const int depth = std::max(m_depth, 1);
    if (std::any_of(loops.begin(), loops.begin() + depth, [](const Loop& loop) { return loop.count == 0; }))
        return;
    // A short innermost loop, as over three colours, would be all overhead.
    if (depth > 1 && loops[depth - 1].count < 8 && loops[depth - 2].count > loops[depth - 1].count)
        std::swap(loops[depth - 1], loops[depth - 2]);
    visitStorage(source.dtype(), [&]<typename T>(T) {
        copyNested(target.mutableData<T>() + at, source.data<T>() + from, std::span<const Loop>(loops.data(), depth));
    });
}

Tensor Loops::read(const Tensor& source, Index from, const Shape& shape) {
    if (shape.count() > 0 && (m_depth == 0 || (m_depth == 1 && m_loops[0].sourceStep == 1)))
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

Tensor transposed(const Tensor& tensor, const Shape& order) {
    const Shape strides = stridesOf(tensor.shape());
    Shape shape;
    Loops loops;
    for (const Index axis : order) {
        shape.append(tensor.dim(static_cast<int>(axis)));
        loops.add(shape.back(), strides[static_cast<int>(axis)]);
    }
    return loops.read(tensor, 0, shape);
}

Tensor broadcast(const Tensor& tensor, const Shape& shape) {
    const Shape strides = stridesOf(tensor.shape());
    const int added = shape.rank() - tensor.rank();
    Loops loops;
    for (int axis = 0; axis < shape.rank(); ++axis)
        loops.add(shape[axis], axis < added || tensor.dim(axis - added) == 1 ? 0 : strides[axis - added]);
    return loops.read(tensor, 0, shape);
}

Tensor slicedAlong(const Tensor& tensor, int axis, Index from, Index count) {
    Shape shape = tensor.shape();
    const Index block = shape.count(axis + 1, shape.rank());
    Loops loops;
    loops.add(shape.count(0, axis), shape[axis] * block);
    loops.add(count * block, 1);
    shape[axis] = count;
    return loops.read(tensor, from * block, shape);
}

Tensor takenAlong(const Tensor& tensor, int axis, std::span<const Index> positions) {
    Shape shape = tensor.shape();
    const Index outer = shape.count(0, axis), size = shape[axis], block = shape.count(axis + 1, shape.rank());
    shape[axis] = std::ssize(positions);
    Tensor result = Tensor::allocate(tensor.dtype(), shape);
    visitStorage(tensor.dtype(), [&]<typename T>(T) {
        T* target = result.mutableData<T>();
        for (Index row = 0; row < outer; ++row) {
            const T* source = tensor.data<T>() + row * size * block;
            if (block == 1)
                target = takeBlocks<1>(target, source, positions);
            else if (block == 3)
                target = takeBlocks<3>(target, source, positions);
            else
                for (const Index position : positions)
                    target = std::copy_n(source + position * block, block, target);
        }
    });
    return result;
}

Tensor joinedAlong(std::span<const Tensor> parts, int axis) {
    Shape shape = parts[0].shape();
    for (const Tensor& part : parts.subspan(1))
        shape[axis] += part.dim(axis);
    Tensor result = Tensor::allocate(parts[0].dtype(), shape);
    Index at = 0;
    for (const Tensor& part : parts) {
        const Index block = part.shape().count(axis, shape.rank());
        Loops loops;
        loops.add(shape.count(0, axis), block, shape.count(axis, shape.rank()));
        loops.add(block, 1, 1);
        loops.copy(result, at, part, 0);
        at += block;
    }
    return result;
}

void paste(Tensor& target, const Shape& corner, const Tensor& part) {
    const Shape from = stridesOf(part.shape()), to = stridesOf(target.shape());
    Loops loops;
    Index at = 0;
    for (int axis = 0; axis < part.rank(); ++axis) {
        loops.add(part.dim(axis), from[axis], to[axis]);
        at += corner[axis] * to[axis];
    }
    loops.copy(target, at, part, 0);
}

std::vector<Index> truePositions(const Tensor& tensor) {
    const Tensor flags = castTo(tensor, DType::Bool);
    std::vector<Index> positions;
    for (Index i = 0, count = flags.size(); i < count; ++i)
        if (flags.data<bool>()[i])
            positions.push_back(i);
    return positions;
}

Tensor coordinatesOf(std::span<const Index> positions, const Shape& shape) {
    const Shape strides = stridesOf(shape);
    Tensor result = Tensor::allocate(DType::Int64, {std::ssize(positions), shape.rank()});
    Index* next = result.mutableData<Index>();
    for (const Index position : positions)
        for (int axis = 0; axis < shape.rank(); ++axis)
            *next++ = position / strides[axis] % shape[axis];
    return result;
}

} // namespace shapescope::array
