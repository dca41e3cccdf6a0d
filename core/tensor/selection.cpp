#include "core/tensor/selection.h"

#include "core/tensor/loops.h"

#include <cstring>

namespace shapescope {

void Selection::startArranging() {
    if (std::exchange(m_isArranged, true))
        return;
    Index step = 1;
    for (int axis = rank() - 1; axis >= 0; --axis) {
        m_axes[axis] = {step, 0, m_shape[axis]};
        step *= m_shape[axis];
    }
    m_start = 0;
}

void Selection::transpose(const Shape& order) {
    startArranging();
    const auto axes = m_axes;
    const Shape shape = m_shape;
    for (int axis = 0; axis < rank(); ++axis) {
        m_axes[axis] = axes[order[axis]];
        m_shape[axis] = shape[static_cast<int>(order[axis])];
    }
}

void Selection::reverse(int axis) {
    startArranging();
    const auto [step, first, end] = m_axes[axis];
    m_start += (end - first - 1) * step;
    m_axes[axis] = {-step, m_shape[axis] - end, m_shape[axis] - first};
}

void Selection::window(const Shape& corner, const Shape& shape) {
    checkedByteSize(m_dtype, shape);
    // Padding is not to be converted.
    for (int axis = 0; m_conversion && axis < rank(); ++axis)
        if (corner[axis] < 0 || corner[axis] + shape[axis] > m_shape[axis])
            start(read());
    startArranging();
    for (int axis = 0; axis < rank(); ++axis) {
        Axis& kept = m_axes[axis];
        const Index first = std::clamp<Index>(kept.first - corner[axis], 0, shape[axis]);
        m_start += (first + corner[axis] - kept.first) * kept.step;
        kept = {kept.step, first, std::clamp(kept.end - corner[axis], first, shape[axis])};
    }
    m_shape = shape;
}

void Selection::reshape(const Shape& shape) {
    if (m_isArranged)
        m_source = arranged(nullptr);
    m_source.reshape(shape);
    m_shape = shape;
    m_isArranged = false;
}

void Selection::cast(DType dtype) {
    checkedByteSize(dtype, m_shape);
    if (dtype == m_dtype)
        return;
    // Two casts are not one: the first may round.
    if (m_dtype != m_source.dtype())
        start(read());
    m_dtype = dtype;
}

void Selection::zeroMargins(Tensor& result) const {
    if (result.byteSize() < leastFilledAround) {
        std::memset(result.mutableData<char>(), 0, result.byteSize());
        return;
    }
    Shape corner, inner;
    for (const Axis& axis : std::span(m_axes).first(rank())) {
        corner.append(axis.first);
        inner.append(axis.end - axis.first);
    }
    fillAround(result, corner, inner, Tensor::zeros(result.dtype(), {}));
}

Tensor Selection::arranged(const Tensor* destination) const {
    const Shape strides = stridesOf(m_shape);
    Loops loops;
    Index at = 0, count = 1;
    for (int axis = 0; axis < rank(); ++axis) {
        const auto [step, first, end] = m_axes[axis];
        loops.add(end - first, step, strides[axis]);
        at += first * strides[axis];
        count *= end - first;
    }
    const bool isPadded = count < m_shape.count();
    if (count > 0 && !isPadded && loops.readsInOrder())
        return m_source.view(m_start, m_shape);
    Tensor result = placed(destination, m_source.dtype(), m_shape);
    if (isPadded && isPlain(result.dtype()))
        zeroMargins(result);
    if (count > 0)
        loops.copy(result, at, m_source, m_start);
    return result;
}

Tensor Selection::read(const Tensor* destination) const {
    if (m_conversion)
        return m_conversion(m_isArranged ? arranged(nullptr) : m_source, destination);
    if (!m_isArranged)
        return castTo(m_source, m_dtype, destination);
    return m_dtype == m_source.dtype() ? arranged(destination) : castTo(arranged(nullptr), m_dtype, destination);
}

Tensor Selection::take(const Tensor* destination) {
    if (!m_isArranged && m_dtype == m_source.dtype())
        return std::move(m_source);
    Tensor result = read(destination);
    m_source.release();
    m_conversion = nullptr;
    return result;
}

Tensor Selection::takeUncast() {
    if (holdsUncastBytes() || (m_dtype == DType::Float32 && m_source.dtype() == DType::Bool))
        m_dtype = m_source.dtype();
    Tensor result = take();
    // A selector that fails after this is asked for its operand again.
    m_dtype = m_source.dtype();
    m_isArranged = false;
    return result;
}

std::pair<Index, Index> Selection::reachIn(const Tensor& whole) const {
    if (!m_isArranged || m_source.data<char>() != whole.data<char>() || m_source.shape() != whole.shape())
        return {0, whole.size() - 1};
    Index lowest = m_start, highest = m_start;
    for (int axis = 0; axis < rank(); ++axis) {
        const auto [step, first, end] = m_axes[axis];
        if (first == end)
            return {0, 0};
        (step < 0 ? lowest : highest) += (end - first - 1) * step;
    }
    return {lowest, highest};
}

} // namespace shapescope
