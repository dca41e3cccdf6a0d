#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"
#include "core/tensor/selection.h"

#include <algorithm>

// The same items in the same order, under another shape.

namespace shapescope::array {
namespace {

Error cannotReshape(const StaticShape& from, Index count, const std::string& to, Index wanted, bool isMultiple) {
    const bool isExact = from.count().has_value();
    return Error(code::ReshapeMismatch, "The shape {} holds {}{}, but {} needs {}{}", from.text(),
                 isExact ? "" : "a multiple of ", counted(count, "item"), to, isMultiple ? "a multiple of " : "",
                 grouped(wanted))
        .blaming(valueOf("shape"))
        .blaming(axisOf("tensor", -1));
}

/// The product of the known sizes, and the axes that are left.
struct KnownPart {
    Index count = 1;
    std::vector<int> open;

    explicit KnownPart(const StaticShape& shape) {
        for (int axis = 0; axis < shape.rank(); ++axis) {
            if (!shape[axis].known())
                open.push_back(axis);
            else if (__builtin_mul_overflow(count, shape[axis].size, &count))
                throw Error(code::LimitExceeded, "The shape {} holds more items than can be counted", shape.text());
        }
        if (count == 0)
            open.clear();
    }
};

StaticShape reshapedShape(const StaticShape& from, const StaticShape& to) {
    if (!from.hasRank() || !to.hasRank())
        return to;
    const KnownPart have(from), want(to);
    if (have.open.size() > 1 || want.open.size() > 1)
        return to;
    const bool fits = have.open.empty() ? (want.open.empty() ? have.count == want.count : have.count % want.count == 0)
                                        : !want.open.empty() || want.count % have.count == 0;
    if (!fits)
        throw cannotReshape(from, have.count, to.text(), want.count, !want.open.empty());
    if (want.open.empty())
        return to;
    if (have.open.empty())
        return to.replaced(want.open[0], have.count / want.count);
    return have.count == want.count ? to.replaced(want.open[0], from[have.open[0]]) : to;
}

void selectReshaped(Selection& tensor, Frame& in) {
    const Tensor& sizes = in[1];
    if (sizes.rank() > 1)
        requireRank("shape", sizes, 1);
    Shape shape;
    int open = -1;
    Index wanted = 1;
    bool hasZero = false;
    for (int axis = 0; axis < sizes.size(); ++axis) {
        shape.append(sizes.integerAt(axis));
        if (shape[axis] < -1 || (shape[axis] == -1 && open >= 0))
            throw Error(code::NegativeSize, "Only one size can be -1, and none can be less, but the shape is {}",
                        valuesText(sizes))
                .blaming(valueOf("shape"));
        hasZero |= shape[axis] == 0;
        if (shape[axis] == -1)
            open = axis;
        else if (shape[axis] > 0 && __builtin_mul_overflow(wanted, shape[axis], &wanted))
            throw Error(code::LimitExceeded, "The shape {} holds more items than can be counted", valuesText(sizes));
    }
    Index count = tensor.shape().count();
    if (open >= 0) {
        // Empty axes on both sides cancel out.
        if (hasZero && count == 0) {
            count = 1;
            for (const Index size : tensor.shape())
                count *= std::max<Index>(size, 1);
        }
        shape[open] = count / wanted;
    }
    if (shape.count() != tensor.shape().count())
        throw cannotReshape(tensor.shape(), tensor.shape().count(), valuesText(sizes), hasZero ? 0 : wanted,
                            open >= 0 && !hasZero);
    tensor.reshape(shape);
}

Value reshape(Call& call) {
    const Symbol tensor = call.tensor("tensor"), sizes = call.indexTensor("shape");
    StaticShape wanted = shapeFrom(call, sizes, "shape");
    if (sizes.constant())
        for (Dim& dim : wanted.dims())
            dim = dim.known() ? dim : Dim::unknown("It is what -1 leaves of a size that is not known before running");
    const TensorType type = denseLike(tensor, reshapedShape(tensor.shape(), wanted));
    if (sizes.constant() && std::ranges::count(sizes.constant()->integers(), -1) > 1)
        return doomed(call, {tensor, sizes}, type,
                      Error(code::NegativeSize, "Only one size can be -1").blaming(valueOf("shape")));
    return call.emitSelection({tensor, sizes}, type, selectReshaped);
}

Index soleAxis(const Tensor& axis, const char* parameter) {
    if (axis.size() != 1)
        throw Error(code::InvalidArgument, "expand_dims adds one axis, but gets {}", valuesText(axis))
            .blaming(valueOf(parameter));
    return axis.integerAt();
}

Value expandDims(Call& call) {
    const char* name = eitherName(call, "axis", "dim");
    const Symbol input = call.tensor("input"), axis = call.indexTensor(name);
    StaticShape shape = input.rank() < 0 ? input.shape() : allDecidedBy("axis", -1);
    if (axis.constant())
        if (const Index at = soleAxis(*axis.constant(), name); input.rank() >= 0)
            shape = input.shape().inserted(checkedAxis(at, input.rank() + 1, name, "input"), 1);
    return call.emit(
        {input, axis}, denseLike(input, shape),
        [name](Frame& in) {
            const int at = checkedAxis(soleAxis(in[1], name), in[0].rank() + 1, name, "input");
            return in[0].reshaped(in[0].shape().inserted(at, 1));
        },
        moving);
}

StaticShape squeezedShape(const StaticShape& shape, const std::vector<Index>& axes, const char* parameter) {
    if (!shape.hasRank())
        return shape;
    if (axes.empty() && !shape.isFull())
        return StaticShape::unknownRank(
            "Without an axis, squeeze removes every axis of size 1, and an unknown size may be 1");
    const std::vector<bool> named = namedAxes(axes, shape.rank(), parameter, "input");
    std::vector<Dim> kept;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (named[axis] && !shape[axis].compatibleWith(1))
            throw Error(code::ShapeMismatch, "squeeze removes axes of size 1, but axis {} of {} has size {}", axis,
                        shape.text(), shape[axis].size)
                .blaming(axisOf("input", axis))
                .blaming(valueOf(parameter));
        if (axes.empty() ? !shape[axis].is(1) : !named[axis])
            kept.push_back(shape[axis]);
    }
    return kept;
}

Value squeeze(Call& call) {
    const char* name = eitherName(call, "axis", "squeeze_dims");
    const Symbol input = call.tensor("input");
    const std::vector<Index> axes = call.has(name) ? call.integers(name) : std::vector<Index>();
    return call.emit(
        {input}, denseLike(input, squeezedShape(input.shape(), axes, name)),
        [axes, name](Frame& in) { return in[0].reshaped(squeezedShape(in[0].shape(), axes, name).sizes()); }, moving);
}

StaticShape broadcastTarget(const StaticShape& from, StaticShape to) {
    if (!from.hasRank() || !to.hasRank())
        return to;
    const int added = to.rank() - from.rank();
    for (int axis = 0; axis < from.rank(); ++axis) {
        if (added < 0 || (!from[axis].is(1) && !from[axis].compatibleWith(to[added + axis])))
            throw Error(code::BroadcastMismatch, "The shape {} cannot be broadcast to {}", from.text(), to.text())
                .blaming(added < 0 ? rankOf("input") : axisOf("input", axis))
                .blaming(valueOf("shape"));
        if (from[axis].size > 1)
            to.dims()[added + axis] = from[axis];
    }
    return to;
}

Value broadcastTo(Call& call) {
    const Symbol input = call.tensor("input"), sizes = call.indexTensor("shape");
    const StaticShape shape = broadcastTarget(input.shape(), shapeFrom(call, sizes, "shape"));
    return call.emit(
        {input, sizes}, denseLike(input, shape),
        [](Frame& in) { return broadcast(in[0], broadcastTarget(in[0].shape(), shapeIn(in[1], "shape")).sizes()); },
        moving);
}

} // namespace

void defineReshaping(const Definer& define) {
    define.as(OpKind::Reshape)
        .function("tf.reshape", "tensor, shape, name=None", "The same items in another shape; one size may be -1.",
                  reshape);
    define.as(OpKind::ExpandDims)
        .function("tf.expand_dims", "input, axis=None, name=None, dim=None", "Adds an axis of size 1.", expandDims);
    define.as(OpKind::Squeeze)
        .function("tf.squeeze", "input, axis=None, name=None, squeeze_dims=None", "Removes axes of size 1.", squeeze);
    define.as(OpKind::Tile)
        .function("tf.broadcast_to", "input, shape, name=None", "Repeats axes of size 1 to fill a shape.", broadcastTo);
}

} // namespace shapescope::array
