#include "core/types/static_shape.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>

namespace shapescope {

Dim Dim::unknown(std::string reason, Index least, std::optional<Index> most) {
    Dim dim;
    dim.origin = std::make_shared<Origin>(Origin{nullptr, std::move(reason), least, most});
    return dim;
}

std::string Dim::text() const {
    return known() ? std::to_string(size) : "?";
}

StaticShape::StaticShape(const StaticShape& other) = default;
StaticShape::StaticShape(StaticShape&& other) noexcept = default;
StaticShape& StaticShape::operator=(const StaticShape& other) = default;
StaticShape& StaticShape::operator=(StaticShape&& other) noexcept = default;
StaticShape::~StaticShape() = default;

StaticShape StaticShape::unknownRank(std::string reason) {
    StaticShape shape;
    shape.m_hasRank = false;
    if (!reason.empty())
        shape.rankOrigin = std::make_shared<Origin>(Origin{nullptr, std::move(reason)});
    return shape;
}

StaticShape StaticShape::ofRank(int rank) {
    return rank < 0 ? unknownRank() : StaticShape(std::vector<Dim>(rank));
}

Dim StaticShape::operator[](int axis) const {
    if (!m_hasRank)
        return {};
    if (axis < -rank() || axis >= rank())
        throw Error(code::RankMismatch, "The shape {} has no axis {}", text(), axis);
    return m_dims[axis < 0 ? axis + rank() : axis];
}

bool StaticShape::isFull() const {
    return m_hasRank && std::ranges::all_of(m_dims, &Dim::known);
}

std::optional<Index> StaticShape::count() const {
    if (!isFull())
        return std::nullopt;
    Index product = 1;
    for (const Dim& dim : m_dims)
        if (__builtin_mul_overflow(product, dim.size, &product))
            return std::nullopt;
    return product;
}

Shape StaticShape::sizes() const {
    Shape shape;
    for (const Dim& dim : m_dims)
        shape.append(dim.size);
    return shape;
}

StaticShape StaticShape::slice(int from, int to) const {
    if (!m_hasRank)
        return *this;
    to = std::clamp(to, 0, rank());
    return std::vector<Dim>(m_dims.begin() + std::clamp(from, 0, to), m_dims.begin() + to);
}

StaticShape StaticShape::inserted(int axis, Dim dim) const {
    return slice(0, axis) + StaticShape{std::move(dim)} + slice(axis);
}

StaticShape StaticShape::removed(int axis) const {
    return slice(0, axis) + slice(axis + 1);
}

StaticShape StaticShape::replaced(int axis, Dim dim) const {
    StaticShape result = *this;
    if (m_hasRank)
        result.m_dims.at(axis < 0 ? axis + rank() : axis) = std::move(dim);
    return result;
}

StaticShape StaticShape::operator+(const StaticShape& tail) const {
    if (!m_hasRank || !tail.m_hasRank)
        return m_hasRank ? tail : *this;
    std::vector<Dim> dims = m_dims;
    dims.insert(dims.end(), tail.m_dims.begin(), tail.m_dims.end());
    return dims;
}

bool StaticShape::compatibleWith(const StaticShape& other) const {
    return !m_hasRank || !other.m_hasRank || std::ranges::equal(m_dims, other.m_dims, &Dim::compatibleWith);
}

bool StaticShape::admits(const Shape& shape) const {
    return !m_hasRank || std::ranges::equal(m_dims, shape, [](const Dim& dim, Index size) {
        return !dim.known() || dim.size == size;
    });
}

StaticShape StaticShape::merged(const StaticShape& other) const {
    if (!m_hasRank || !other.m_hasRank)
        return other.m_hasRank ? other : *this;
    StaticShape result = *this;
    const auto isExplained = [](const Dim& dim) { return dim.origin && dim.origin->step; };
    for (int axis = 0; axis < rank(); ++axis)
        if (!m_dims[axis].known() && (other[axis].known() || (!isExplained(m_dims[axis]) && isExplained(other[axis]))))
            result.m_dims[axis] = other[axis];
    return result;
}

StaticShape StaticShape::generalised(const StaticShape& other) const {
    if (!m_hasRank || !other.m_hasRank)
        return m_hasRank ? other : *this;
    if (rank() != other.rank())
        return unknownRank("It is either " + text() + " or " + other.text());
    StaticShape result = *this;
    for (int axis = 0; axis < rank(); ++axis) {
        const Dim &a = m_dims[axis], &b = other.m_dims[axis];
        if (a.known() && b.known() && a.size != b.size)
            result.m_dims[axis] = Dim::unknown("It is either " + a.text() + " or " + b.text(), std::min(a.size, b.size),
                                               std::max(a.size, b.size));
        else if (!a.sameAs(b))
            result.m_dims[axis] = Dim();
    }
    return result;
}

bool StaticShape::operator==(const StaticShape& other) const {
    return m_hasRank == other.m_hasRank && std::ranges::equal(m_dims, other.m_dims, {}, &Dim::size, &Dim::size);
}

std::string StaticShape::text() const {
    std::vector<std::string> parts;
    for (const Dim& dim : m_dims)
        parts.push_back(dim.text());
    return m_hasRank ? "[" + joined(parts) + "]" : "[...]";
}

} // namespace shapescope
