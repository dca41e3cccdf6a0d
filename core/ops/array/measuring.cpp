#include "core/ops/array/support.h"
#include "core/ops/math/broadcast.h"
#include "core/tensor/composite.h"

#include <algorithm>

// A tensor's shape while running, and stating its static shape.

namespace shapescope::array {
namespace {

/// What the static shape already says is a constant, whatever the tensor's values.
Symbol measured(Call& call, const Symbol& input, std::optional<Tensor> known, TensorType type, Kernel kernel) {
    if (known)
        return call.emit(
            {}, std::move(type), [value = *known](Frame&) { return value; }, movingVisibly);
    return call.emit({input}, std::move(type), std::move(kernel), movingVisibly);
}

Symbol measurable(Call& call) {
    return call["input"].isDataset() ? call.tensor("input") : call.anyTensor("input");
}

Value shapeOf(Call& call) {
    const Symbol input = measurable(call);
    if (input.type().raggedRank > 0)
        return Fields::make("DynamicRaggedShape", {{"tensor", input}, {"dtype", indexDType(call, "out_type")}});
    const DType dtype = indexDType(call, "out_type");
    const StaticShape& shape = input.shape();
    const auto vectorOf = [dtype](const Shape& sizes) { return integerVector({sizes.begin(), sizes.end()}, dtype); };
    const Dim rank =
        shape.hasRank() ? Dim(shape.rank()) : Dim::unknown("It is a rank that is not known before running");
    const Symbol result = measured(call, input, shape.isFull() ? std::optional(vectorOf(shape.sizes())) : std::nullopt,
                                   {dtype, {rank}}, [vectorOf](Frame& in) { return vectorOf(outerShape(in[0])); });
    return shape.hasRank() ? result.withSizes(shape.dims()) : result;
}

Value sizeOf(Call& call) {
    const Symbol input = measurable(call);
    const DType dtype = indexDType(call, "out_type");
    const auto scalarOf = [dtype](Index count) { return castTo(Tensor::scalar(count), dtype); };
    const bool isRagged = input.kind() == TensorKind::Ragged;
    std::optional<Index> count = input.shape().count();
    if (std::ranges::any_of(input.shape().dims(), [](const Dim& dim) { return dim.is(0); }))
        count = 0;
    const Symbol result =
        measured(call, input, count ? std::optional(scalarOf(*count)) : std::nullopt, {dtype, {}}, [=](Frame& in) {
            return scalarOf(isRagged ? storedValues(in[0]).size() : outerShape(in[0]).count());
        });
    return input.rank() == 1 ? result.withSizes(input.shape().dims()) : result;
}

Value rankOfTensor(Call& call) {
    const Symbol input = measurable(call);
    return measured(call, input, input.rank() < 0 ? std::nullopt : std::optional(Tensor::scalar(input.rank())),
                    {DType::Int32, {}}, [](Frame& in) { return Tensor::scalar(outerShape(in[0]).rank()); });
}

Error misfit(const std::string& title, const StaticShape& actual, const StaticShape& stated) {
    Error error = shapesDiffer("", stated, valueOf(1), actual, valueOf(0));
    error.message = fmt::format("{} expects the shape {}, but the tensor has {}", title, stated.text(), actual.text());
    return error;
}

StaticShape withStated(Call& call, const Symbol& tensor, const StaticShape& stated) {
    if (!tensor.shape().compatibleWith(stated))
        throw misfit(call.title(), tensor.shape(), stated);
    return tensor.shape().merged(stated);
}

Value ensureShape(Call& call) {
    const Symbol x = call.tensor("x");
    const StaticShape stated = call.shape("shape");
    if (!stated.hasRank() && x.rank() >= 0 && !call.isEager())
        throw Error(code::InvalidArgument, "ensure_shape needs at least the number of axes, but gets none")
            .blaming(valueOf("shape"));
    return call.emit(
        {x}, x.type().withShape(withStated(call, x, stated)),
        [stated, title = call.title()](Frame& in) {
            if (!stated.admits(in[0].shape()))
                throw misfit(title, in[0].shape(), stated);
            return in.take(0);
        },
        moving);
}

Value setShape(Call& call) {
    const Symbol self = call.anyTensor("self");
    TensorType type = call.stamped(self.type().withShape(withStated(call, self, call.shape("shape"))), {self});
    type.maker = self.type().maker;
    self.refine(std::move(type));
    return {};
}

Value placeholderWithDefault(Call& call) {
    const Symbol input = call.tensor("input");
    StaticShape stated = call.shape("shape");
    withStated(call, input, stated);
    for (Dim& dim : stated.dims())
        if (!dim.known())
            dim = Dim::unknown("The placeholder's shape leaves it open");
    return call.emit({input}, input.type().withShape(stated), [](Frame& in) { return in.take(0); },
                     {.effect = Effect::Deferred, .keepsHalves = true});
}

Value broadcastSizes(Call& call) {
    const auto [x, y] = call.matchedTensors(0, 1);
    call.requireDType(0, x, isInteger(x.dtype()), "int32 or int64");
    call.requireRank(0, x, 1);
    call.requireRank(1, y, 1);
    const Dim first = x.shape()[0], second = y.shape()[0];
    const Dim rank = first.known() && second.known() ? std::max(first.size, second.size) : decidedBy("two ranks");
    return call.emit({x, y}, {x.dtype(), {rank}}, [rule = Broadcasting{call.title()}](Frame& in) {
        const Shape shape = rule.shape(shapeIn(in[0], 0), shapeIn(in[1], 1));
        return integerVector({shape.begin(), shape.end()}, in[0].dtype());
    });
}

} // namespace

void defineMeasuring(const Definer& define) {
    define.as(OpKind::ShapeOf)
        .function("tf.shape", "input, out_type=None, name=None", "The sizes while running, as a vector.", shapeOf);
    define.as(OpKind::ShapeOf)
        .function("tf.compat.v1.shape", "input, name=None, out_type=None", "The sizes while running, as a vector.",
                  shapeOf);
    define.as(OpKind::ShapeOf).function("tf.size", "input, out_type=None, name=None", "The number of items.", sizeOf);
    define.as(OpKind::ShapeOf)
        .function("tf.compat.v1.size", "input, name=None, out_type=None", "The number of items.", sizeOf);
    define.as(OpKind::ShapeOf).function("tf.rank", "input, name=None", "The number of axes.", rankOfTensor);
    define.function("tf.shape_n", "input, out_type=tf.int32, name=None", "The shape of each tensor in a list.",
                    [](Call& call) {
                        Values shapes;
                        for (const Symbol& tensor : call.tensors("input"))
                            shapes.push_back(call.use("tf.shape", {tensor, call["out_type"]}));
                        return Value::list(std::move(shapes));
                    });
    define.function("tf.broadcast_dynamic_shape", "shape_x, shape_y", "The sizes that two shapes broadcast to.",
                    broadcastSizes);
    define.function("tf.broadcast_static_shape", "shape_x, shape_y", "The static shape that two broadcast to.",
                    [](Call& call) { return Broadcasting{call.title()}.shape(call.shape(0), call.shape(1)); });
    define.as(OpKind::AssertShape)
        .function("tf.ensure_shape", "x, shape, name=None", "States a static shape, and checks it while running.",
                  ensureShape);
    define.as(OpKind::AssertShape)
        .function("Tensor.set_shape SparseTensor.set_shape", "self, shape",
                  "States a static shape, which nothing checks while running.", setShape);
    define.function("tf.compat.v1.placeholder_with_default", "input, shape, name=None",
                    "A tensor with the stated static shape, which a session can be fed instead.",
                    placeholderWithDefault);
}

} // namespace shapescope::array
