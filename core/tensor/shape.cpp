#include "core/tensor/shape.h"

#include "core/base/error.h"

#include <fmt/format.h>

namespace shapescope {

Shape Shape::inserted(int axis, Index size) const {
    Shape result = *this;
    result.append(size);
    std::rotate(result.m_sizes.begin() + axis, result.m_sizes.begin() + m_rank, result.m_sizes.begin() + m_rank + 1);
    return result;
}

Shape Shape::removed(int axis) const {
    return slice(0, axis) + slice(axis + 1);
}

Shape Shape::operator+(const Shape& tail) const {
    Shape result = *this;
    for (const Index size : tail)
        result.append(size);
    return result;
}

bool Shape::operator<(const Shape& other) const {
    return std::lexicographical_compare(begin(), end(), other.begin(), other.end());
}

std::string Shape::text() const {
    return fmt::format("[{}]", fmt::join(begin(), end(), ", "));
}

void Shape::refuseRank() {
    throw unsupported(fmt::format("computing tensors of more than {} axes", maxRank));
}

} // namespace shapescope
