#pragma once

#include "core/tensor/strided_layout.h"
#include "core/trace/call.h"

#include <optional>
#include <span>
#include <vector>

// What stands between square brackets, and what it picks.

namespace shapescope::array {

struct Subscript {
    enum class Kind { Item, Range, NewAxis, Ellipsis };
    /// The positions that a range picks along an axis of some size.
    struct Run {
        Index first = 0;
        Index count = 0;
    };

    Kind kind = Kind::Range;
    std::optional<Index> begin; ///< Of an Item: its position.
    std::optional<Index> end;
    Index step = 1;

    bool isWhole() const { return kind == Kind::Range && !begin && !end && step == 1; }
    Run runIn(Index size) const;
    /// Of an Item, counted from the front. Throws code::IndexOutOfRange.
    Index positionIn(Index size, int axis) const;
};

/// The subscripts of a call of `__getitem__`. Numbers that only a run knows are inputs of the kernel.
class Subscripts {
public:
    /// `inputs` gets those tensors appended.
    Subscripts(Call& call, const Value& key, std::vector<Symbol>& inputs);

    /// With 0 for a bound, and 1 for a step, that is not known.
    const std::vector<Subscript>& items() const { return m_items; }
    bool areKnown() const { return m_open.empty(); }
    bool stepsAreKnown() const;
    /// With the numbers of this run.
    std::vector<Subscript> resolved(const Frame& frame) const;

private:
    enum class Part { Begin, End, Step };
    struct Open {
        std::size_t item;
        Part part;
        int input;
    };

    static void assign(Subscript& subscript, Part part, Index number);

    std::vector<Subscript> m_items;
    std::vector<Open> m_open;
};

/// How many axes the ellipsis stands for; without one, how many are left at the end. Throws if there are too few.
int untouchedAxes(std::span<const Subscript> subscripts, const StaticShape& shape);
StaticShape slicedShape(const StaticShape& shape, std::span<const Subscript> subscripts, bool boundsAreKnown);
StridedLayout slicedLayout(const StridedLayout& whole, std::span<const Subscript> subscripts);
Tensor sliced(const Tensor& tensor, std::span<const Subscript> subscripts);

} // namespace shapescope::array
