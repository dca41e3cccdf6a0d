#include "core/graph/strided_read.h"
#include "core/ops/array/subscripts.h"
#include "core/ops/array/support.h"
#include "core/ops/common/dtypes.h"
#include "core/tensor/selection.h"

#include <algorithm>

// x[...], tf.slice and tf.strided_slice.

namespace shapescope::array {
namespace {

using Kind = Subscript::Kind;

/// A part of a vector of sizes still says which axes they were taken from.
Symbol withPickedSizes(Call& call, const Symbol& result, const Symbol& vector, const Subscript& subscript) {
    const std::vector<Dim>& sizes = *vector.data().sizes;
    if (subscript.kind == Kind::Item)
        return withPickedSize(call, result, vector, sizes[subscript.positionIn(std::ssize(sizes), 0)]);
    if (subscript.kind != Kind::Range)
        return result;
    const Subscript::Run run = subscript.runIn(std::ssize(sizes));
    std::vector<Dim> picked(run.count);
    for (Index i = 0; i < run.count; ++i)
        picked[i] = sizes[run.first + i * subscript.step];
    return result.withSizes(std::move(picked));
}

Value getItem(Call& call) {
    const Symbol self = call.tensor("self");
    const Value& key = call["key"];
    if (key.is(Value::Kind::Bool) || (key.hasSymbol() && key.symbol().dtype() == DType::Bool))
        return call.use("tf.boolean_mask", {self, key});
    std::vector<Symbol> inputs{self};
    const Subscripts subscripts(call, key, inputs);
    const StaticShape shape = subscripts.stepsAreKnown()
                                  ? slicedShape(self.shape(), subscripts.items(), subscripts.areKnown())
                                  : allDecidedBy("a slice's step", -1);
    // Some rows of such a node can be worked out without the others.
    if (self.data().derivation && self.shape().isFull() && self.rank() > 1 && subscripts.areKnown()) {
        const StridedRead read{slicedLayout(StridedLayout::of(self.shape().sizes()), subscripts.items())};
        return call.emitMany(inputs, {denseLike(self, shape)}, read, moving)[0];
    }
    const Symbol result = call.emit(
        inputs, denseLike(self, shape),
        [subscripts](Frame& in) {
            return subscripts.areKnown() ? sliced(in[0], subscripts.items()) : sliced(in[0], subscripts.resolved(in));
        },
        moving);
    const bool picksSizes =
        self.rank() == 1 && self.data().sizes && subscripts.areKnown() && subscripts.items().size() == 1;
    return picksSizes ? withPickedSizes(call, result, self, subscripts.items()[0]) : result;
}

struct Masks {
    Index begin, end, ellipsis, newAxis, shrink;

    std::vector<Subscript> subscripts(const Tensor& begins, const Tensor& ends, const Tensor& steps) const {
        std::vector<Subscript> all(std::min<Index>(begins.size(), 32));
        for (Index i = 0; i < std::ssize(all); ++i) {
            const auto has = [i](Index mask) { return (mask >> i & 1) != 0; };
            all[i].kind = has(ellipsis)  ? Kind::Ellipsis
                          : has(newAxis) ? Kind::NewAxis
                          : has(shrink)  ? Kind::Item
                                         : Kind::Range;
            if (!has(begin) || has(shrink))
                all[i].begin = begins.integerAt(i);
            if (!has(end))
                all[i].end = ends.integerAt(i);
            all[i].step = has(ellipsis | newAxis) ? 1 : steps.integerAt(i);
        }
        return all;
    }
};

/// The length that two vectors of bounds share.
Dim commonLength(const StaticShape& begin, const StaticShape& other, const char* parameter) {
    if (begin.rank() > 1 || begin.rank() == 0)
        throw Error(code::RankMismatch, "begin needs one number for each axis, but has the shape {}", begin.text())
            .blaming(rankOf("begin"));
    if (!begin.compatibleWith(other) || other.rank() > 1 || other.rank() == 0)
        throw shapesDiffer(fmt::format("A slice needs begin and {} of one length", parameter), begin, valueOf("begin"),
                           other, valueOf(parameter));
    return begin.merged(other)[0];
}

Value stridedSlice(Call& call) {
    const Symbol input = call.tensor("input_");
    const auto [begin, end] = call.matchedTensors("begin", "end");
    call.requireDType("begin", begin, isInteger(begin.dtype()), "whole numbers");
    const Symbol steps =
        call.has("strides") ? call.tensor("strides", begin.dtype()) : call.apply("tf.ones_like", {begin});
    const Masks masks{call.integer("begin_mask"), call.integer("end_mask"), call.integer("ellipsis_mask"),
                      call.integer("new_axis_mask"), call.integer("shrink_axis_mask")};
    commonLength(begin.shape(), end.shape(), "end");
    commonLength(begin.shape().merged(end.shape()), steps.shape(), "strides");
    StaticShape shape = allDecidedBy("strides", -1);
    if (const Tensor* known = steps.constant()) {
        const bool areKnown = begin.constant() && end.constant();
        shape = slicedShape(
            input.shape(),
            masks.subscripts(areKnown ? *begin.constant() : *known, areKnown ? *end.constant() : *known, *known),
            areKnown);
    }
    return call.emit(
        {input, begin, end, steps}, denseLike(input, shape),
        [masks](Frame& in) {
            commonLength(in[1].shape(), in[2].shape(), "end");
            commonLength(in[1].shape(), in[3].shape(), "strides");
            return sliced(in[0], masks.subscripts(in[1], in[2], in[3]));
        },
        moving);
}

Error outsideAxis(int axis, Index size, Index begin, Index count) {
    return Error(code::IndexOutOfRange, "Axis {} has size {}, so it has no slice of size {} from position {}", axis,
                 size, count, begin)
        .blaming(valueOf("size"))
        .blaming(valueOf("begin"))
        .blaming(axisOf("input_", axis));
}

Error boundsPerAxis(const StaticShape& shape, Index count) {
    return Error(code::RankMismatch, "slice needs a bound for each axis of {}, but gets {}", shape.text(), count)
        .blaming(rankOf("input_"))
        .blaming(valueOf("begin"));
}

void selectSlice(Selection& input, Frame& in) {
    if (in[1].shape() != in[2].shape() || in[1].rank() != 1)
        commonLength(in[1].shape(), in[2].shape(), "size");
    if (in[1].size() != input.rank())
        throw boundsPerAxis(input.shape(), in[1].size());
    Shape corner, shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
        const Index begin = in[1].integerAt(axis), size = in[2].integerAt(axis);
        corner.append(begin);
        shape.append(size == -1 ? input.dim(axis) - begin : size);
        if (begin < 0 || shape[axis] < 0 || shape[axis] > input.dim(axis) - begin)
            throw outsideAxis(axis, input.dim(axis), begin, size);
    }
    input.window(corner, shape);
}

StaticShape sliceShape(Call& call, const StaticShape& input, const Symbol& begin, const Symbol& size) {
    const Dim length = commonLength(begin.shape(), size.shape(), "size");
    if (input.hasRank() && !length.compatibleWith(input.rank()))
        throw boundsPerAxis(input, length.size);
    const int rank = input.hasRank() ? input.rank() : static_cast<int>(length.size);
    if (!size.constant()) {
        const StaticShape sizes = shapeFrom(call, size, "size");
        return sizes.hasRank() ? sizes : allDecidedBy("size", rank);
    }
    const StaticShape begins = shapeFrom(call, begin, "begin");
    StaticShape shape = shapeFrom(call, size, "size");
    for (int axis = 0; axis < rank; ++axis) {
        if (shape[axis].known())
            continue;
        if (!input[axis].known() || !begins[axis].known())
            shape.dims()[axis] =
                begins[axis].is(0)
                    ? input[axis]
                    : Dim::unknown("It is the rest of an axis from a position, and one of them is not known");
        else if (begins[axis].size > input[axis].size)
            throw outsideAxis(axis, input[axis].size, begins[axis].size, -1);
        else
            shape.dims()[axis] = begins[axis].is(0) ? input[axis] : input[axis].size - begins[axis].size;
    }
    return shape;
}

Value slice(Call& call) {
    const Symbol input = call.tensor("input_");
    const auto [begin, size] = call["begin"].isSequence() && call["begin"].items().empty()
                                   ? std::pair(call.indexTensor("begin"), call.indexTensor("size"))
                                   : call.matchedTensors("begin", "size");
    dtypes::indices.require(call, "begin", begin);
    const StaticShape shape = sliceShape(call, input.shape(), begin, size);
    for (int axis = 0; axis < input.rank() && begin.constant(); ++axis)
        if (const Index from = begin.constant()->integerAt(axis);
            input.shape()[axis].known() && from + shape[axis].size > input.shape()[axis].size)
            return doomed(call, {input, begin, size}, denseLike(input, shape),
                          outsideAxis(axis, input.shape()[axis].size, from, shape[axis].size));
    return call.emitSelection({input, begin, size}, denseLike(input, shape), selectSlice);
}

} // namespace

void defineSlicing(const Definer& define) {
    define.as(OpKind::Subscript)
        .function("Tensor.__getitem__", "self, key", "Picks positions and ranges, or the items that a mask marks.",
                  getItem);
    define.as(OpKind::Slice)
        .function("tf.slice", "input_, begin, size, name=None",
                  "A block, by its corner and its sizes; -1 is the rest of an axis.", slice);
    define.as(OpKind::Slice)
        .function("tf.strided_slice",
                  "input_, begin, end, strides=None, begin_mask=0, end_mask=0, ellipsis_mask=0, "
                  "new_axis_mask=0, shrink_axis_mask=0, var=None, name=None",
                  "The op behind x[begin:end:strides].", stridedSlice);
}

} // namespace shapescope::array
