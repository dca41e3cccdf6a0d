#pragma once

#include "core/tensor/tensor.h"

#include <array>

// Copying items in a regular pattern: the kernel of transposing, slicing, tiling, broadcasting and padding.

namespace shapescope {

/// How many items lie between neighbours along each axis.
Shape stridesOf(const Shape& shape);

/// Nested loops over a source and a target, outermost first.
class Loops {
public:
    struct Loop {
        Index count;
        Index sourceStep;
        Index targetStep;
    };

    /// Adds a loop inside the others. One that continues the last is merged with it.
    void add(Index count, Index sourceStep, Index targetStep = 0);
    /// The items that they read lie side by side, in order.
    bool readsInOrder() const { return m_depth == 0 || (m_depth == 1 && m_loops[0].sourceStep == 1); }
    /// Runs them, from these positions.
    void copy(Tensor& target, Index at, const Tensor& source, Index from) const;
    /// The items that they read from `from` on, in order, as `shape`: a view if they lie side by side.
    Tensor read(const Tensor& source, Index from, const Shape& shape);

private:
    using Nest = std::array<Loop, std::size_t{2} * Shape::maxRank>;

    /// Only the first `m_depth` hold values.
    Nest m_loops;
    int m_depth = 0;
};

/// Fills `block` with the first item of `value`, but leaves out the part of shape `inner` that starts at `corner`.
void fillAround(Tensor& block, const Shape& corner, const Shape& inner, const Tensor& value);
/// Below this many bytes, filling a whole block is faster than finding its margins.
constexpr std::size_t leastFilledAround = 128 << 10;

} // namespace shapescope
