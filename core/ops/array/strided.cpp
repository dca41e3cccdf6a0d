#include "core/ops/array/strided.h"

#include "core/tensor/selection.h"
#include "core/tensor/visit.h"

#include <algorithm>

namespace shapescope::array {
namespace {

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

Tensor transposed(const Tensor& tensor, const Shape& order) {
    Selection selection(tensor);
    selection.transpose(order);
    return selection.take();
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
