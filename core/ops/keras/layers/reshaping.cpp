#include "core/base/text.h"
#include "core/ops/keras/layers/layer_call.h"
#include "core/trace/convert.h"

#include <algorithm>

// Layers that reshape, pad, crop, repeat or reorder.

namespace shapescope::keras {
namespace {

/// For each spatial axis, the sum of what the first parameter states for its two ends.
std::vector<Index> marginsOf(const Call& call, int rank) {
    const Value given = plainValue(call[0]);
    const auto misfit = [&] {
        return Error(code::ModelSetup, "{} cannot have {} for {}", call.title(), given.repr(), call.argument(0).keyword)
            .blaming(valueOf(0));
    };
    const Values axes = given.isSequence() && rank > 1 ? given.items() : Values(rank, given);
    if (std::ssize(axes) != rank)
        throw Session::of(call).version() == KerasVersion::One ? unsupported("A margin for each side") : misfit();
    std::vector<Index> margins;
    for (const Value& axis : axes) {
        const Values ends = axis.isSequence() ? axis.items() : Values(2, axis);
        if (ends.size() != 2)
            throw misfit();
        const Value before = plainValue(ends[0]), after = plainValue(ends[1]);
        if (!before.isInteger() || !after.isInteger())
            throw unsupported(call.title() + " with margins that are not known as whole numbers");
        if (before.integer() < 0 || after.integer() < 0)
            throw misfit();
        margins.push_back(before.integer() + after.integer());
    }
    return margins;
}

/// The layers for sequences have no data_format, or only a late one.
Layout layoutOf(const Call& call, int rank) {
    return {rank, (rank > 1 || call.has("data_format")) && hasChannelsFirst(call)};
}

/// Each spatial size is multiplied by its factor, and its margin is added.
ShapeRule stretching(const Layout& layout, const std::vector<Index>& factors, const std::vector<Index>& margins) {
    return [=](const LayerCall& use) {
        const Symbol x = layout.inputOf(use);
        StaticShape shape = x.shape();
        for (int i = 0; i < layout.rank; ++i) {
            const int axis = use.axis(x, layout.spatialAxis(i));
            if (shape[axis].known() && margins[i] < 0 && shape[axis].size + margins[i] <= 0)
                throw use
                    .error(fmt::format("takes {} from axis {} of {}, which leaves nothing", -margins[i], axis,
                                       x.shape().text()))
                    .blaming(axisOf(1, axis));
            shape.dims()[axis] = resized(shape[axis], [&](Index size) { return size * factors[i] + margins[i]; });
        }
        return use.moved({x}, shape);
    };
}

ShapeRule padding(Call& call, int rank, bool crops) {
    std::vector<Index> margins = marginsOf(call, rank);
    for (Index& margin : margins)
        margin = crops ? -margin : margin;
    return stretching(layoutOf(call, rank), std::vector<Index>(rank, 1), margins);
}

ShapeRule permute(Call& call) {
    const std::vector<Index> order = call.integers("dims");
    for (Index axis = 1; axis <= std::ssize(order); ++axis)
        if (std::ranges::count(order, axis) != 1)
            throw Error(code::ModelSetup, "Permute needs each of the axes from 1 to {} once, but gets {}", order.size(),
                        call["dims"].repr())
                .blaming(valueOf("dims"));
    return [order](const LayerCall& use) {
        const Symbol x = use.input(static_cast<int>(order.size()) + 1, fmt::format("tensors of rank {}", order.size()));
        std::vector<Dim> dims{x.shape()[0]};
        for (const Index axis : order)
            dims.push_back(x.shape()[static_cast<int>(axis)]);
        return use.moved({x}, dims);
    };
}

ShapeRule repeatVector(Call& call) {
    return [count = countOf(call, "n")](const LayerCall& use) {
        const Symbol x = use.input(2, "vectors [batch, features]");
        return use.moved({x}, x.shape().inserted(1, count));
    };
}

/// One that a tensor or unfollowed code gives is unknown.
Dim targetSize(const Value& given) {
    const Value size = plainValue(given);
    if (size.isNumber() && size.real() >= -1 && size.real() < 1e18)
        return static_cast<Index>(size.real());
    if (size.isNone() || size.hasSymbol() || size.is(Value::Kind::Opaque))
        return Dim::unknown("The script states it by code that is not followed");
    throw Error(code::ModelSetup, "A size is a whole number or -1, and not {}", size.repr()).blaming(valueOf(0));
}

ShapeRule reshapeLayer(Call& call) {
    const Value target = plainValue(call[0]);
    if (target.isNumber())
        throw Error(code::ModelSetup, "Reshape needs a tuple of sizes, but gets {}", target.repr())
            .helping(fmt::format("A tuple of one is written ({},)", target.repr()))
            .blaming(valueOf(0));
    if (!target.isSequence() && !target.is(Value::Kind::Shape))
        throw unsupported("A Reshape whose rank is not known");
    std::vector<Dim> dims = target.isSequence() ? std::vector<Dim>() : StaticShape(target.shape().sizes()).dims();
    for (const Value& size : target.isSequence() ? target.items() : Values())
        dims.push_back(targetSize(size));
    if (std::ranges::count_if(dims, [](const Dim& dim) { return !dim.known() && !dim.origin; }) > 1 &&
        target.isSequence())
        throw Error(code::ModelSetup, "Only one size can be -1, but the shape is {}", target.repr())
            .blaming(valueOf(0));
    return [dims, text = target.repr()](const LayerCall& use) {
        const Symbol x = use.input().shape().hasRank() ? use.inputOfAtLeast(1, "examples") : use.input();
        std::vector<Dim> known, sizes = dims;
        std::ranges::copy_if(dims, std::back_inserter(known), &Dim::known);
        const Index wanted = productOf(known).size;
        const Dim count = x.shape().hasRank() ? productOf(x.shape().slice(1).dims()) : Dim();
        const bool isOpen = known.size() < dims.size();
        if (count.known() && (isOpen ? wanted == 0 || count.size % wanted != 0 : count.size != wanted))
            throw use
                .error(fmt::format("to {} needs {}{} in each example, but {} has {}", text,
                                   isOpen ? "a multiple of " : "", counted(wanted, "item"), x.shape().text(),
                                   grouped(count.size)))
                .blaming(axisOf(1, -1));
        if (known.size() + 1 < dims.size())
            return use.moved({x}, StaticShape(dims).inserted(0, x.shape()[0]));
        for (Dim& size : sizes)
            if (!size.known() && (count.known() || !size.origin))
                size = resized(count, [&](Index all) { return all / std::max<Index>(wanted, 1); });
        return reshapedExamples(use.call, x, sizes);
    };
}

ShapeRule flattenLayer(Call& call) {
    return [movesChannels = hasChannelsFirst(call)](const LayerCall& use) {
        if (!use.input().shape().hasRank())
            return reshapedExamples(use.call, use.input(), {Dim()});
        Symbol x = use.inputOfAtLeast(1, "examples");
        if (movesChannels && x.rank() > 2)
            x = use.call.apply("tf.keras.ops.moveaxis", {x, 1, -1});
        return reshapedExamples(use.call, x, {productOf(x.shape().slice(1).dims())});
    };
}

} // namespace

Symbol reshapedExamples(Call& call, const Symbol& x, const StaticShape& sizes) {
    Values target{Term(call, x).apply("tf.shape").apply("Tensor.__getitem__", {0})};
    for (const Dim& size : sizes.dims())
        target.emplace_back(size.size);
    Symbol y = call.apply("tf.reshape", {x, Value::list(std::move(target))});
    TensorType type = y.type();
    const StaticShape shape = sizes.inserted(0, x.shape()[0]);
    for (int axis = 0; axis < type.rank(); ++axis)
        if (shape[axis].size == type.shape[axis].size)
            type.shape.dims()[axis] = shape[axis];
    const StepPtr maker = type.maker;
    type = call.stamped(std::move(type), {x});
    type.maker = maker;
    type.definition = y.type().definition;
    y.refine(std::move(type));
    return y;
}

void defineReshaping(const Definer& base) {
    defineRule(base.as(OpKind::Reshape), "Reshape", "target_shape", "Reshapes each example of a batch.", reshapeLayer);
    defineRule(base.as(OpKind::Reshape), "Flatten", "data_format=None", "Makes each example of a batch a vector.",
               flattenLayer);
    const Definer define = base.as(OpKind::Layer);
    for (const int rank : {1, 2, 3}) {
        defineRule(define, fmt::format("ZeroPadding{}D", rank), "padding=1, data_format=None",
                   "Adds a border of zeros.", [rank](Call& call) { return padding(call, rank, false); });
        defineRule(define, fmt::format("Cropping{}D", rank),
                   fmt::format("cropping={}, data_format=None", rank == 2 ? 0 : 1), "Takes a border off.",
                   [rank](Call& call) { return padding(call, rank, true); });
        defineRule(define, fmt::format("UpSampling{}D", rank), "size=2, data_format=None, interpolation='nearest'",
                   "Enlarges by a whole factor.", [rank](Call& call) {
                       return stretching(layoutOf(call, rank), sizesOf(call, "size", rank), std::vector<Index>(rank));
                   });
    }
    defineRule(define, "Permute", "dims", "Reorders the axes after the batch, which count from 1.", permute);
    defineRule(define, "RepeatVector", "n", "Makes a sequence of n copies of each vector.", repeatVector);
}

} // namespace shapescope::keras
