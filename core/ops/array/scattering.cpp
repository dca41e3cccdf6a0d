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

/// The shape of the rows of `data` that `indices` places, which `others` must have too.
StaticShape stitchedRow(const StaticShape& indices, const StaticShape& data, const StaticShape& others, int item) {
    if (!indices.hasRank() || !data.hasRank())
        return others;
    if (data.rank() < indices.rank() || !data.slice(0, indices.rank()).compatibleWith(indices))
        throw shapesDiffer("Each tensor of data needs the leading sizes of its indices", indices,
                           valueOf("indices", item), data, valueOf("data", item));
    const StaticShape row = data.slice(indices.rank());
    if (!row.compatibleWith(others))
        throw shapesDiffer("dynamic_stitch needs rows of one shape", others, valueOf("data", 0), row,
                           valueOf("data", item));
    return others.merged(row);
}

/// The inputs are all the indices, and then all the data.
Tensor stitched(Frame& in) {
    const int count = in.size() / 2;
    StaticShape row = StaticShape::unknownRank();
    Index length = 0;
    for (int i = 0; i < count; ++i) {
        row = stitchedRow(in[i].shape(), in[count + i].shape(), row, i);
        for (const Index at : in[i].integers()) {
            if (at < 0)
                throw Error(code::IndexOutOfRange, "There is no position {}", at).blaming(valueOf("indices", i));
            length = std::max(length, at + 1);
        }
    }
    const Shape sizes = row.sizes();
    Tensor result = Tensor::zeros(in[count].dtype(), sizes.inserted(0, length));
    for (int i = 0; i < count; ++i)
        for (Index from = 0; from < in[i].size(); ++from)
            copyItems(result, in[i].integerAt(from) * sizes.count(), in[count + i], from * sizes.count(),
                      sizes.count());
    return result;
}

Value dynamicStitch(Call& call) {
    std::vector<Symbol> inputs = call.tensors("indices");
    const std::vector<Symbol> data = call.tensors("data");
    if (inputs.size() != data.size() || data.empty())
        throw Error(code::InvalidArgument, "dynamic_stitch needs indices for each tensor of data, but gets {} for {}",
                    inputs.size(), data.size())
            .blaming(structureOf("indices"));
    call.requireDType("indices", inputs[0], inputs[0].dtype() == DType::Int32, "int32");
    StaticShape row = StaticShape::unknownRank("The rank of data is not known");
    Index length = 0;
    for (int i = 0; i < std::ssize(data); ++i) {
        row = stitchedRow(inputs[i].shape(), data[i].shape(), row, i);
        for (const Index at : inputs[i].constant() ? inputs[i].constant()->integers() : std::vector<Index>())
            length = std::max(length, at + 1);
    }
    const Dim rows = std::ranges::all_of(inputs, &Symbol::constant) ? Dim(length) : decidedBy("indices");
    inputs.insert(inputs.end(), data.begin(), data.end());
    return call.emit(inputs, denseLike(data[0], row.inserted(0, rows)), stitched, moving);
}

} // namespace

void defineScattering(const Definer& define) {
    define.function("tf.dynamic_stitch", "indices, data, name=None",
                    "Merges the rows of several tensors into one, at the given positions.", dynamicStitch);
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
