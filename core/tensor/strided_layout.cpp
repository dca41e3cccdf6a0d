#include "core/tensor/strided_layout.h"

#include "core/tensor/loops.h"

#include <limits>

namespace shapescope {

StridedLayout StridedLayout::of(const Shape& shape) {
    return {shape, stridesOf(shape)};
}

bool StridedLayout::isContiguous() const {
    const Shape packed = stridesOf(shape);
    for (int axis = 0; axis < shape.rank(); ++axis)
        if (shape[axis] > 1 && strides[axis] != packed[axis])
            return shape.count() == 0;
    return true;
}

bool StridedLayout::isRowMajor() const {
    Index outer = std::numeric_limits<Index>::max();
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] <= 1)
            continue;
        if (strides[axis] == 0 || std::abs(strides[axis]) > outer)
            return false;
        outer = std::abs(strides[axis]);
    }
    return true;
}

StridedLayout StridedLayout::transposed(const Shape& order) const {
    StridedLayout result{.offset = offset};
    for (const Index axis : order) {
        result.shape.append(shape[static_cast<int>(axis)]);
        result.strides.append(strides[static_cast<int>(axis)]);
    }
    return result;
}

StridedLayout StridedLayout::broadcast(const Shape& wider) const {
    StridedLayout result{wider, {}, offset};
    for (int axis = shape.rank() - wider.rank(); axis < shape.rank(); ++axis)
        result.strides.append(axis < 0 || shape[axis] == 1 ? 0 : strides[axis]);
    return result;
}

std::optional<StridedLayout> StridedLayout::reshaped(const Shape& other) const {
    StridedLayout result{other, stridesOf(other), offset};
    if (shape.count() == 0)
        return result;
    // From the inside out, each new axis is cut from a run of evenly spaced items, which may span several old axes.
    Index left = 1, stride = 1;
    int next = shape.rank() - 1;
    for (int axis = other.rank() - 1; axis >= 0; --axis) {
        for (; left % other[axis] != 0; --next) {
            if (left == 1)
                stride = strides[next];
            else if (shape[next] > 1 && strides[next] != left * stride)
                return std::nullopt;
            left *= shape[next];
        }
        result.strides[axis] = stride;
        stride *= other[axis];
        left /= other[axis];
    }
    return result;
}

Tensor StridedLayout::read(const Tensor& block) const {
    Loops loops;
    for (int axis = 0; axis < shape.rank(); ++axis)
        loops.add(shape[axis], strides[axis]);
    return loops.read(block, offset, shape);
}

void StridedLayout::write(Tensor& block, const Tensor& values) const {
    const StridedLayout source = of(values.shape()).broadcast(shape);
    Loops loops;
    for (int axis = 0; axis < shape.rank(); ++axis)
        loops.add(shape[axis], source.strides[axis], strides[axis]);
    loops.copy(block, offset, values, 0);
}

std::vector<Index> StridedLayout::positions() const {
    std::vector<Index> places{offset};
    for (int axis = 0; axis < shape.rank(); ++axis) {
        std::vector<Index> finer;
        finer.reserve(places.size() * shape[axis]);
        for (const Index place : places)
            for (Index i = 0; i < shape[axis]; ++i)
                finer.push_back(place + i * strides[axis]);
        places = std::move(finer);
    }
    return places;
}

} // namespace shapescope
