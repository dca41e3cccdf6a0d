#pragma once

#include "core/tensor/shape.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace shapescope {

struct Step;
using StepPtr = std::shared_ptr<const Step>;

/// Where an axis, a rank or a dtype was made. Two unknown sizes with the same Origin object are the same size.
struct Origin {
    StepPtr step;
    /// Of something unknown: why, as a sentence without a full stop.
    std::string reason;
    /// Of an unknown size: what is known of it all the same.
    Index least = 0;
    std::optional<Index> most;
};
using OriginPtr = std::shared_ptr<const Origin>;

/// One axis before running. A shape rule copies the Dims that it passes on, and so keeps their origins;
/// those that it makes get theirs from Call::emit.
struct Dim {
    Index size = -1;
    OriginPtr origin;

    Dim() = default;
    /// A negative size is an unknown one.
    Dim(Index size) : size(size < 0 ? -1 : size) {}
    static Dim unknown(std::string reason, Index least = 0, std::optional<Index> most = {});

    bool known() const { return size >= 0; }
    /// Known to be `other`.
    bool is(Index other) const { return known() && size == other; }
    /// Known to equal `other`, even if neither size is known.
    bool sameAs(const Dim& other) const {
        return size == other.size && (known() || (origin && origin == other.origin));
    }
    bool compatibleWith(const Dim& other) const { return !known() || !other.known() || size == other.size; }
    /// "32" or "?"
    std::string text() const;
};

/// A shape before running: sizes, or the rank itself, may be unknown.
class StaticShape {
public:
    /// A scalar.
    StaticShape() = default;
    StaticShape(std::initializer_list<Dim> dims) : m_dims(dims) {}
    StaticShape(std::vector<Dim> dims) : m_dims(std::move(dims)) {}
    StaticShape(const Shape& shape) : m_dims(shape.begin(), shape.end()) {}
    // Out of line, for they would be compiled into every op.
    StaticShape(const StaticShape& other);
    StaticShape(StaticShape&& other) noexcept;
    StaticShape& operator=(const StaticShape& other);
    StaticShape& operator=(StaticShape&& other) noexcept;
    ~StaticShape();
    static StaticShape unknownRank(std::string reason = {});
    /// That many unknown sizes.
    static StaticShape ofRank(int rank);

    bool hasRank() const { return m_hasRank; }
    /// -1 if unknown.
    int rank() const { return m_hasRank ? static_cast<int>(m_dims.size()) : -1; }
    /// Empty if the rank is unknown.
    const std::vector<Dim>& dims() const { return m_dims; }
    std::vector<Dim>& dims() { return m_dims; }
    /// Negative axes count from the end. An unknown size if the rank is unknown.
    Dim operator[](int axis) const;

    /// Every size is known.
    bool isFull() const;
    /// The number of items, if every size is known.
    std::optional<Index> count() const;
    /// With -1 for unknown sizes.
    Shape sizes() const;

    // Each of these gives an unknown rank if it is given one.
    StaticShape slice(int from, int to) const;
    StaticShape slice(int from) const { return slice(from, rank()); }
    StaticShape inserted(int axis, Dim dim) const;
    StaticShape removed(int axis) const;
    StaticShape replaced(int axis, Dim dim) const;
    StaticShape operator+(const StaticShape& tail) const;

    bool compatibleWith(const StaticShape& other) const;
    bool admits(const Shape& shape) const;
    /// All that either knows. They are compatible.
    StaticShape merged(const StaticShape& other) const;
    /// What both have in common.
    StaticShape generalised(const StaticShape& other) const;
    /// The same rank and sizes, wherever they came from.
    bool operator==(const StaticShape& other) const;
    /// "[?, 32, 32, 3]", or "[...]" for an unknown rank.
    std::string text() const;

    /// The step that last changed the rank, or lost it.
    OriginPtr rankOrigin;

private:
    std::vector<Dim> m_dims;
    bool m_hasRank = true;
};

} // namespace shapescope
