#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

namespace shapescope {

using Index = std::int64_t;

/// The sizes of a tensor that exists. For what is known before running, see StaticShape.
class Shape {
public:
    /// More axes than this are reported as unsupported.
    static constexpr int maxRank = 8;

    Shape() = default;
    Shape(std::initializer_list<Index> sizes) : Shape(std::span(sizes.begin(), sizes.size())) {}
    explicit Shape(std::span<const Index> sizes) {
        for (const Index size : sizes)
            append(size);
    }

    int rank() const { return m_rank; }
    Index operator[](int axis) const { return m_sizes[axis]; }
    Index& operator[](int axis) { return m_sizes[axis]; }
    Index back() const { return m_sizes[m_rank - 1]; }
    const Index* begin() const { return m_sizes.data(); }
    const Index* end() const { return m_sizes.data() + m_rank; }

    /// The product of the sizes of axes [from, to).
    Index count(int from, int to) const {
        Index product = 1;
        for (int axis = from; axis < to; ++axis)
            product *= m_sizes[axis];
        return product;
    }
    Index count() const { return count(0, m_rank); }

    void append(Index size) {
        if (m_rank == maxRank)
            refuseRank();
        m_sizes[m_rank++] = size;
    }
    Shape slice(int from, int to) const { return Shape(std::span(begin() + from, begin() + to)); }
    Shape slice(int from) const { return slice(from, m_rank); }
    Shape inserted(int axis, Index size) const;
    Shape removed(int axis) const;
    Shape operator+(const Shape& tail) const;

    bool operator==(const Shape& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }
    bool operator<(const Shape& other) const;
    /// "[32, 32, 3]"
    std::string text() const;

private:
    [[noreturn]] static void refuseRank();

    std::array<Index, maxRank> m_sizes{};
    int m_rank = 0;
};

} // namespace shapescope
