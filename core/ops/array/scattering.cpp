#include "core/ops/array/support.h"
#include "core/ops/common/dtypes.h"
#include "core/tensor/visit.h"

#include <algorithm>

// Writing at tensors of positions.

namespace shapescope::array {
namespace {

enum class Combining { Replace, Add, Subtract, Least, Greatest };

void requireFittingUpdates(const StaticShape& target, const StaticShape& indices, const StaticShape& updates) {
    const auto isEmpty = [](const StaticShape& shape) {
        return std::ranges::any_of(shape.dims(), [](const Dim& dim) { return dim.is(0); });
    };
    if (isEmpty(target) && (indices.count() > 0 || updates.count() > 0))
        throw Error(code::EmptyInput, "The shape {} has no place to write to", target.text())
            .blaming(valueOf("indices"));
    if (!indices.hasRank() || updates.rank() <= 0 || !indices[-1].known())
        return;
    const int depth = static_cast<int>(std::min<Index>(indices[-1].size, Shape::maxRank + 1)),
              outer = indices.rank() - 1;
    const StaticShape rows = indices.slice(0, outer), wanted = rows + target.slice(depth);
    if (!wanted.compatibleWith(updates) || !rows.compatibleWith(updates.slice(0, outer)))
        throw shapesDiffer("Each row of indices needs one update of the shape that it points to", wanted,
                           valueOf("indices"), updates, valueOf("updates"));
}

template <typename T>
void combine(T* target, const T* updates, Index count, Combining how) {
    for (Index i = 0; i < count; ++i)
        target[i] = how == Combining::Add        ? static_cast<T>(target[i] + updates[i])
                    : how == Combining::Subtract ? static_cast<T>(target[i] - updates[i])
                    : how == Combining::Least    ? std::min(target[i], updates[i])
                                                 : std::max(target[i], updates[i]);
}

Tensor scattered(Tensor target, const Tensor& indices, const Tensor& updates, Combining how) {
    requireRank("tensor", target, 1, -1);
    requireRank("indices", indices, 1, -1);
    const Index depth = indices.shape().back();
    const Index rows = indices.shape().count(0, indices.rank() - 1);
    if (depth > target.rank())
        throw Error(code::RankMismatch, "Each row of indices names {} axes, but the shape {} has {}", depth,
                    target.shape().text(), target.rank())
            .blaming(axisOf("indices", indices.rank() - 1));
    const Index block = target.shape().count(static_cast<int>(depth), target.rank());
    requireFittingUpdates(target.shape(), indices.shape(), updates.shape());
    if (updates.size() != rows * block)
        requireRank("updates", updates, 1, -1);
    for (Index row = 0; row < rows; ++row) {
        Index at = 0;
        for (int axis = 0; axis < depth; ++axis) {
            const Index position = indices.integerAt(row * depth + axis);
            if (position < 0 || position >= target.dim(axis))
                throw Error(code::IndexOutOfRange, "There is no position {} on axis {} of {}", position, axis,
                            target.shape().text())
                    .blaming(valueOf("indices"));
            at = at * target.dim(axis) + position;
        }
        if (how == Combining::Replace)
            copyItems(target, at * block, updates, row * block, block);
        else
            visitNumberOrBool(target.dtype(), [&]<typename T>(T) {
                combine(target.mutableData<T>() + at * block, updates.data<T>() + row * block, block, how);
            });
    }
    return target;
}

Value scatterNd(Call& call) {
    const auto [indices, sizes] = call.matchedTensors("indices", "shape");
    const Symbol updates = call.tensor("updates");
    dtypes::indices.require(call, "indices", indices);
    call.requireRank("indices", indices, 1, -1);
    call.requireRank("updates", updates, 1, -1);
    const StaticShape shape = shapeFrom(call, sizes, "shape");
    requireFittingUpdates(shape, indices.shape(), updates.shape());
    return call.emit({sizes, indices, updates}, denseLike(updates, shape), [](Frame& in) {
        return scattered(Tensor::zeros(in[2].dtype(), shapeIn(in[0], "shape")), in[1], in[2], Combining::Add);
    });
}

Value scatterInto(Call& call, Combining how) {
    const auto [tensor, updates] = call.matchedTensors("tensor", "updates");
    const Symbol indices = call.indexTensor("indices");
    call.requireRank("indices", indices, 1, -1);
    requireFittingUpdates(tensor.shape(), indices.shape(), updates.shape());
    return call.emit({tensor, indices, updates}, tensor.type(), [how](Frame& in) {
        Tensor copy = Tensor::allocate(in[0].dtype(), in[0].shape());
        copyItems(copy, 0, in[0], 0, copy.size());
        return scattered(std::move(copy), in[1], in[2], how);
    });
}

} // namespace

void defineScattering(const Definer& define) {
    define.function("tf.scatter_nd", "indices, updates, shape, name=None",
                    "Adds updates into zeros, at rows of coordinates.", scatterNd);
    for (const auto& [name, how] : {std::pair("update", Combining::Replace),
                                    {"add", Combining::Add},
                                    {"sub", Combining::Subtract},
                                    {"min", Combining::Least},
                                    {"max", Combining::Greatest}})
        define.function(namesUnder("tf.tensor_scatter_nd_", name), "tensor, indices, updates, name=None",
                        "A copy, changed at rows of coordinates as its name says.",
                        [how = how](Call& call) { return scatterInto(call, how); });
}

} // namespace shapescope::array
