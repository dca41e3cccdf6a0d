#include "core/ops/array/subscripts.h"

#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"

#include <algorithm>

namespace shapescope::array {
namespace {

using Kind = Subscript::Kind;

/// As `untouchedAxes`, but negative if there are too few.
int axesLeft(std::span<const Subscript> subscripts, int rank) {
    int ellipses = 0;
    bool standsStill = false;
    for (const Subscript& subscript : subscripts) {
        ellipses += subscript.kind == Kind::Ellipsis;
        standsStill |= subscript.step == 0;
        rank -= subscript.kind == Kind::Item || subscript.kind == Kind::Range;
    }
    if (ellipses > 1)
        throw Error(code::InvalidArgument, "An index can hold only one ellipsis").blaming(valueOf(1));
    if (standsStill)
        throw Error(code::InvalidArgument, "A slice cannot step by 0").blaming(valueOf(1));
    return rank;
}

Dim slicedDim(const Dim& dim, const Subscript& range, bool boundsAreKnown) {
    if (!range.begin && !range.end && std::abs(range.step) == 1)
        return dim;
    if (!boundsAreKnown && (range.begin || range.end))
        return Dim::unknown("A bound in this index is known only while running", 0,
                            dim.known() ? std::optional(dim.size) : std::nullopt);
    if (dim.known())
        return range.runIn(dim.size).count;
    const Index far = Index{1} << 40, most = range.runIn(far).count;
    const bool isBounded = most == range.runIn(2 * far).count && most > 0;
    return Dim::unknown("It is a slice of a size that is not known before running", 0,
                        isBounded ? std::optional(most) : std::nullopt);
}

} // namespace

Subscript::Run Subscript::runIn(Index size) const {
    const Index lowest = step > 0 ? 0 : -1, highest = step > 0 ? size : size - 1;
    const auto placed = [&](Index bound) { return std::clamp(bound < 0 ? bound + size : bound, lowest, highest); };
    const Index first = begin ? placed(*begin) : step > 0 ? lowest : highest;
    const Index last = end ? placed(*end) : step > 0 ? highest : lowest;
    const Index distance = step > 0 ? last - first : first - last;
    return distance > 0 ? Run{first, (distance - 1) / std::abs(step) + 1} : Run{};
}

Index Subscript::positionIn(Index size, int axis) const {
    if (*begin < -size || *begin >= size)
        throw Error(code::IndexOutOfRange, "There is no position {} on axis {}, which has size {}", *begin, axis, size)
            .blaming(valueOf(1))
            .blaming(axisOf(0, axis));
    return *begin < 0 ? *begin + size : *begin;
}

Subscripts::Subscripts(Call& call, const Value& key, std::vector<Symbol>& inputs) {
    // TensorFlow stacks the beginnings, the ends and the steps. A single position counts among the first two.
    std::array<std::optional<DType>, 3> stacked;
    const auto stack = [&](const Value& value, Part part) {
        std::optional<DType>& dtype = stacked[static_cast<int>(part)];
        if (value.is(Value::Kind::Tensor) && dtype.value_or(value.symbol().dtype()) != value.symbol().dtype())
            throw Error(code::DTypeMismatch, "The tensors in an index need one dtype, but these are {} and {}",
                        nameOf(*dtype), nameOf(value.symbol().dtype()))
                .helping("TensorFlow never converts a tensor by itself: use tf.cast")
                .blaming(dtypeOf(1));
        dtype = value.is(Value::Kind::Tensor) ? value.symbol().dtype() : dtype;
    };
    const auto read = [&](const Value& value, Part part) {
        if (value.isInteger())
            return assign(m_items.back(), part, value.integer());
        if (!value.hasSymbol() || !isInteger(value.symbol().dtype()) || isUnsigned(value.symbol().dtype()) ||
            value.symbol().dtype() == DType::Int8 || value.symbol().rank() > 0)
            throw Error(value.hasSymbol() ? code::TensorAsIndex : code::InvalidArgument,
                        "A tensor is indexed by single int32 or int64 numbers and slices, not by {}",
                        value.description())
                .helping(value.isSequence() || (value.hasSymbol() && value.symbol().rank() > 0)
                             ? "tf.gather picks several positions"
                             : "")
                .blaming(!value.hasSymbol()          ? valueOf(1)
                         : value.symbol().rank() > 0 ? rankOf(1)
                                                     : dtypeOf(1));
        stack(value, part);
        if (m_items.back().kind == Kind::Item)
            stack(value, Part::End);
        const Symbol number = call.convert(value, 1);
        assign(m_items.back(), part, constantInteger(number).value_or(part == Part::Step));
        if (!number.constant()) {
            m_open.push_back({m_items.size() - 1, part, static_cast<int>(inputs.size())});
            inputs.push_back(number);
        }
    };
    for (const Value& item : key.isSequence() ? key.items() : Values{key}) {
        const bool isSlice = item.is(Value::Kind::Slice);
        m_items.push_back({isSlice                          ? Kind::Range
                           : item.isNone()                  ? Kind::NewAxis
                           : item.is(Value::Kind::Ellipsis) ? Kind::Ellipsis
                                                            : Kind::Item});
        if (m_items.back().kind == Kind::Item)
            read(item, Part::Begin);
        for (const Part part : {Part::Begin, Part::End, Part::Step})
            if (isSlice && !item.items()[static_cast<int>(part)].isNone())
                read(item.items()[static_cast<int>(part)], part);
    }
}

void Subscripts::assign(Subscript& subscript, Part part, Index number) {
    if (part == Part::Step)
        subscript.step = number;
    else
        (part == Part::Begin ? subscript.begin : subscript.end) = number;
}

bool Subscripts::stepsAreKnown() const {
    return std::ranges::count(m_open, Part::Step, &Open::part) == 0;
}

std::vector<Subscript> Subscripts::resolved(const Frame& frame) const {
    std::vector<Subscript> items = m_items;
    for (const Open& open : m_open)
        assign(items[open.item], open.part, integerIn(frame[open.input], 1));
    return items;
}

int untouchedAxes(std::span<const Subscript> subscripts, const StaticShape& shape) {
    const int left = axesLeft(subscripts, shape.rank());
    if (left < 0)
        throw Error(code::RankMismatch, "This indexes {}, but the shape {} has {}",
                    counted(shape.rank() - left, "axis", "axes"), shape.text(),
                    shape.rank() == 0 ? "none" : std::to_string(shape.rank()))
            .blaming(rankOf(0))
            .blaming(valueOf(1));
    return left;
}

StaticShape slicedShape(const StaticShape& shape, std::span<const Subscript> subscripts, bool boundsAreKnown) {
    if (!shape.hasRank())
        return shape;
    const int left = untouchedAxes(subscripts, shape);
    StaticShape result;
    int axis = 0;
    for (const Subscript& subscript : subscripts) {
        switch (subscript.kind) {
        case Kind::NewAxis: result.dims().emplace_back(1); break;
        case Kind::Range: result.dims().push_back(slicedDim(shape[axis++], subscript, boundsAreKnown)); break;
        case Kind::Ellipsis:
            result = result + shape.slice(axis, axis + left);
            axis += left;
            break;
        case Kind::Item:
            if (boundsAreKnown && shape[axis].known())
                subscript.positionIn(shape[axis].size, axis);
            ++axis;
        }
    }
    return result + shape.slice(axis);
}

StridedLayout slicedLayout(const StridedLayout& whole, std::span<const Subscript> subscripts) {
    StridedLayout layout{slicedShape(whole.shape, subscripts, true).sizes(), {}, whole.offset};
    int axis = 0;
    const auto keep = [&](int count) {
        for (int i = 0; i < count; ++i)
            layout.strides.append(whole.strides[axis++]);
    };
    for (const Subscript& subscript : subscripts) {
        if (subscript.kind == Kind::NewAxis) {
            layout.strides.append(0);
        } else if (subscript.kind == Kind::Ellipsis) {
            keep(untouchedAxes(subscripts, whole.shape));
        } else if (subscript.kind == Kind::Item) {
            layout.offset += subscript.positionIn(whole.shape[axis], axis) * whole.strides[axis];
            ++axis;
        } else {
            const Subscript::Run run = subscript.runIn(whole.shape[axis]);
            layout.offset += run.first * whole.strides[axis];
            layout.strides.append(whole.strides[axis++] * (run.count > 1 ? subscript.step : 1));
        }
    }
    keep(whole.shape.rank() - axis);
    return layout;
}

Tensor sliced(const Tensor& tensor, std::span<const Subscript> subscripts) {
    const int left = axesLeft(subscripts, tensor.rank());
    if (left < 0)
        untouchedAxes(subscripts, tensor.shape());
    const Shape strides = stridesOf(tensor.shape());
    Shape shape;
    Loops loops;
    Index from = 0;
    int axis = 0;
    const auto keepUntil = [&](int end) {
        for (; axis < end; ++axis) {
            shape.append(tensor.dim(axis));
            loops.add(tensor.dim(axis), strides[axis]);
        }
    };
    for (const Subscript& subscript : subscripts) {
        if (subscript.kind == Kind::NewAxis) {
            shape.append(1);
        } else if (subscript.kind == Kind::Ellipsis) {
            keepUntil(axis + left);
        } else if (subscript.kind == Kind::Item) {
            from += subscript.positionIn(tensor.dim(axis), axis) * strides[axis];
            ++axis;
        } else {
            const Subscript::Run run = subscript.runIn(tensor.dim(axis));
            shape.append(run.count);
            loops.add(run.count, run.count > 1 ? subscript.step * strides[axis] : 1);
            from += run.first * strides[axis++];
        }
    }
    keepUntil(tensor.rank());
    return loops.read(tensor, from, shape);
}

} // namespace shapescope::array
