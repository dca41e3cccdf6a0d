#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"
#include "core/tensor/selection.h"

#include <algorithm>
#include <numeric>

// The same items in another order.

namespace shapescope::array {
namespace {

Error notAnOrder(const std::string& order, const StaticShape& shape) {
    return Error(code::RankMismatch, "transpose needs each axis of {} once, but gets the order {}", shape.text(), order)
        .blaming(rankOf("a"))
        .blaming(valueOf("perm"));
}

void selectTransposed(Selection& a, Frame& in) {
    const int rank = a.rank();
    Shape order;
    if (in.size() == 1) {
        for (int axis = rank - 1; axis >= 0; --axis)
            order.append(axis);
        return a.transpose(order);
    }
    requireRank("perm", in[1], 1);
    if (in[1].size() != rank)
        throw notAnOrder(valuesText(in[1]), a.shape());
    unsigned seen = 0;
    for (int i = 0; i < rank; ++i) {
        const Index axis = in[1].integerAt(i);
        order.append(axis < 0 ? axis + rank : axis);
        seen |= order[i] >= 0 && order[i] < rank ? 1U << order[i] : 0;
    }
    if (seen + 1 != 1U << rank)
        throw notAnOrder(valuesText(in[1]), a.shape());
    a.transpose(order);
}

StaticShape transposedShape(const StaticShape& shape, const Symbol& order) {
    const Index length = order.shape().count().value_or(-1);
    if (!shape.hasRank() && length <= 1)
        return shape;
    const int rank = shape.hasRank() ? shape.rank() : static_cast<int>(length);
    if (length >= 0 && length != rank)
        throw notAnOrder(order.constant() ? valuesText(*order.constant()) : order.type().text(), shape);
    if (!order.constant())
        return allDecidedBy("perm", rank);
    std::vector<Dim> dims;
    for (const Index axis : order.constant()->integers())
        dims.push_back(shape[checkedAxis(axis, rank, "perm", "a")]);
    return dims;
}

Value transpose(Call& call) {
    const Symbol a = call.tensor("a");
    if (!call.has("perm")) {
        const std::vector<Dim>& dims = a.shape().dims();
        const StaticShape shape = a.rank() < 0 ? a.shape() : std::vector<Dim>(dims.rbegin(), dims.rend());
        return call.emitSelection({a}, denseLike(a, shape), selectTransposed);
    }
    const Symbol order = call.indexTensor("perm");
    call.requireRank("perm", order, 1);
    return call.emitSelection({a, order}, denseLike(a, transposedShape(a.shape(), order)), selectTransposed);
}

std::vector<bool> reversedAxes(const Tensor& axes, int rank) {
    requireRank("axis", axes, 1);
    std::vector<bool> named = namedAxes(axes.integers(), rank, "axis", "tensor");
    if (std::ranges::count(named, true) != axes.size())
        throw Error(code::InvalidArgument, "reverse gets an axis twice in {}", valuesText(axes))
            .blaming(valueOf("axis"));
    return named;
}

Value reverse(Call& call) {
    const Symbol tensor = call.tensor("tensor"), axes = call.indexTensor("axis");
    call.requireRank("axis", axes, 1);
    if (axes.constant() && tensor.rank() >= 0)
        reversedAxes(*axes.constant(), tensor.rank());
    return call.emitSelection({tensor, axes}, tensor.type(), [](Selection& items, Frame& in) {
        if (items.rank() == 0 || items.shape().count() == 0)
            return;
        const std::vector<bool> named = reversedAxes(in[1], items.rank());
        for (int axis = 0; axis < items.rank(); ++axis)
            if (named[axis])
                items.reverse(axis);
    });
}

void requireShiftPerAxis(const StaticShape& shifts, const StaticShape& axes) {
    if (!shifts.compatibleWith(axes))
        throw shapesDiffer("roll needs a shift for each axis", shifts, valueOf("shift"), axes, valueOf("axis"));
}

Value roll(Call& call) {
    const Symbol input = call.tensor("input"), shifts = call.indexTensor("shift"), axes = call.indexTensor("axis");
    call.requireRank("input", input, 1, -1);
    call.requireRank("shift", shifts, 0, 1);
    call.requireRank("axis", axes, 0, 1);
    requireShiftPerAxis(shifts.shape(), axes.shape());
    return call.emit(
        {input, shifts, axes}, input.type(),
        [](Frame& in) {
            requireRank("input", in[0], 1, -1);
            requireRank("shift", in[1], 0, 1);
            requireShiftPerAxis(in[1].shape(), in[2].shape());
            Tensor result = in[0];
            for (Index i = 0; i < in[1].size(); ++i) {
                const int axis = checkedAxis(in[2].integerAt(i), result.rank(), "axis", "input");
                const Index size = result.dim(axis), moved = size == 0 ? 0 : (in[1].integerAt(i) % size + size) % size;
                result = joinedAlong(std::array{slicedAlong(result, axis, size - moved, moved),
                                                slicedAlong(result, axis, 0, size - moved)},
                                     axis);
            }
            return result;
        },
        moving);
}

} // namespace

Value withAxesReordered(Call& call, const Symbol& x, bool swaps) {
    if (!x.shape().hasRank())
        throw unsupported(call.title() + " on a tensor of unknown rank");
    const int from = checkedAxis(call.integer(1), x.rank(), 1, 0), to = checkedAxis(call.integer(2), x.rank(), 2, 0);
    std::vector<Index> order(x.rank());
    std::iota(order.begin(), order.end(), 0);
    if (swaps) {
        std::swap(order[from], order[to]);
    } else {
        order.erase(order.begin() + from);
        order.insert(order.begin() + to, from);
    }
    return call.use("tf.transpose", {x, Value::list(order)});
}

void defineReordering(const Definer& define) {
    define.as(OpKind::Transpose)
        .function("tf.transpose", "a, perm=None, conjugate=False, name='transpose'",
                  "Puts the axes in another order; without one, reverses them.", transpose);
    define.as(OpKind::Reverse)
        .function("tf.reverse", "tensor, axis, name=None", "Reverses the items along some axes.", reverse);
    define.with({Trait::KeepsValues, Trait::MovesPixels})
        .function("tf.roll", "input, shift, axis, name=None", "Shifts items along an axis, round the end.", roll);
}

} // namespace shapescope::array
