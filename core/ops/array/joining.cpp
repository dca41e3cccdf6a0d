#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"

#include <algorithm>

// Several tensors into one, and one into several.

namespace shapescope::array {
namespace {

/// More results than this are refused before they are traced.
constexpr Index mostParts = 100'000;

std::vector<Symbol> partsOf(Call& call) {
    std::vector<Symbol> parts = call.tensors("values");
    if (parts.empty())
        throw Error(code::EmptyInput, "{} needs at least one tensor", call.title()).blaming(valueOf("values"));
    return parts;
}

/// Integers of this rank may go on to be a shape, of which TensorFlow then knows a part.
Symbol withSizesOf(const Symbol& result, const std::vector<Symbol>& parts, int rank) {
    if (!isInteger(result.dtype()) ||
        std::ranges::any_of(parts, [&](const Symbol& part) { return part.rank() > rank || part.shape().count() > 64; }))
        return result;
    StaticShape sizes;
    for (const Symbol& part : parts)
        sizes = sizes + (rank == 0 && part.rank() < 0 ? StaticShape::ofRank(1) : part.asShape());
    return sizes.hasRank() && result.rank() == 1 ? result.withSizes(sizes.dims()) : result;
}

Error stackedShapesDiffer(const StaticShape& first, const StaticShape& other, int item) {
    return shapesDiffer("Tensors that are stacked need one shape", first, valueOf("values", 0), other,
                        valueOf("values", item));
}

Tensor stackKernel(Frame& in, Index axis) {
    const Shape& shape = in[0].shape();
    const int at = checkedAxis(axis, shape.rank() + 1, "axis", "values");
    const Index block = shape.count(at, shape.rank()), rows = shape.count(0, at);
    Tensor result = Tensor::allocate(in[0].dtype(), shape.inserted(at, in.size()));
    for (int i = 0; i < in.size(); ++i) {
        if (in[i].shape() != shape)
            throw stackedShapesDiffer(shape, in[i].shape(), i);
        if (rows == 1) {
            copyItems(result, i * block, in[i], 0, block);
            continue;
        }
        Loops loops;
        loops.add(rows, block, block * in.size());
        loops.add(block, 1, 1);
        loops.copy(result, i * block, in[i], 0);
    }
    return result;
}

Value stack(Call& call) {
    const Index axis = call.integer("axis");
    const Value& values = call["values"];
    const auto isPart = [&](const Value& item) {
        return tensorDTypeIn(item) || (item.hasSymbol() && !(call.isEager() && item.symbol().computed()));
    };
    if (axis == 0 && !(values.isSequence() && std::ranges::any_of(values.items(), isPart)))
        return call.tensor("values");
    if (!values.isSequence())
        throw Error(code::InvalidArgument, "stack needs a list of tensors, but gets {}", values.description())
            .blaming(structureOf("values"));
    const std::vector<Symbol> parts = partsOf(call);
    StaticShape shape = parts[0].shape();
    for (int i = 1; i < std::ssize(parts); ++i) {
        if (!shape.compatibleWith(parts[i].shape()))
            throw stackedShapesDiffer(shape, parts[i].shape(), i);
        shape = shape.merged(parts[i].shape());
    }
    if (shape.hasRank())
        shape = shape.inserted(checkedAxis(axis, shape.rank() + 1, "axis", "values"), std::ssize(parts));
    const Symbol result = call.emit(
        parts, denseLike(parts[0], shape), [axis](Frame& in) { return stackKernel(in, axis); }, movingVisibly);
    return withSizesOf(result, parts, 0);
}

Value parallelStack(Call& call) {
    const Symbol result = call.apply("tf.stack", {call["values"]});
    if (!result.shape().isFull())
        throw Error(code::StaticSizeUnknown, "parallel_stack must know every size of {}", result.shape().text())
            .helping("Use tf.stack")
            .blaming(axisOf("values", -1, 0));
    return result;
}

StaticShape concatenatedShape(const std::vector<StaticShape>& shapes, std::optional<Index> axis) {
    const auto ranked = std::ranges::find_if(shapes, &StaticShape::hasRank);
    if (ranked == shapes.end())
        return shapes[0];
    const int rank = ranked->rank(), first = static_cast<int>(ranked - shapes.begin());
    if (rank == 0)
        throw Error(code::RankMismatch, "concat joins along an axis, and a single value has none")
            .helping("tf.stack makes a vector of single values")
            .blaming(rankOf("values", first));
    const int at = axis ? checkedAxis(*axis, rank, "axis", "values") : -1;
    StaticShape common = StaticShape::ofRank(rank);
    Index total = 0;
    bool isKnown = true;
    for (int i = 0; i < std::ssize(shapes); ++i) {
        const StaticShape& shape = shapes[i];
        const StaticShape rest = shape.rank() != rank ? shape
                                 : axis               ? shape.replaced(at, Dim())
                                                      : StaticShape::ofRank(rank);
        if (!common.compatibleWith(rest)) {
            Error error = shapesDiffer("", common, valueOf("values", first), rest, valueOf("values", i));
            error.message = fmt::format("concat needs {}, but gets {} and {}",
                                        shape.rank() != rank ? "tensors of one rank"
                                                             : fmt::format("the same sizes except on axis {}", at),
                                        ranked->text(), shape.text());
            throw error;
        }
        common = i == first ? rest : common.merged(rest);
        isKnown &= axis && shape[at].known();
        total += axis ? std::max<Index>(shape[at].size, 0) : 0;
    }
    if (!axis)
        return allDecidedBy("axis", rank);
    return common.replaced(at,
                           isKnown ? Dim(total) : Dim::unknown("It is a sum of sizes that are not all known", total));
}

Tensor concatKernel(Frame& in) {
    std::vector<Tensor> parts = in.rest(1);
    if (in[0].rank() > 1 || in[0].size() != 1)
        requireRank("axis", in[0], 0);
    std::vector<StaticShape> shapes;
    for (const Tensor& part : parts)
        shapes.emplace_back(part.shape());
    concatenatedShape(shapes, in[0].integerAt());
    return joinedAlong(parts, checkedAxis(in[0].integerAt(), parts[0].rank(), "axis", "values"));
}

Value concat(Call& call) {
    const std::vector<Symbol> parts = partsOf(call);
    const Symbol axis = call.indexTensor("axis");
    call.requireRank("axis", axis, 0);
    if (parts.size() == 1)
        return call.use("tf.identity", {parts[0]});
    std::vector<Symbol> inputs{axis};
    std::vector<StaticShape> shapes;
    for (const Symbol& part : parts) {
        inputs.push_back(part);
        shapes.push_back(part.shape());
    }
    const TensorType type = denseLike(parts[0], concatenatedShape(shapes, constantInteger(axis)));
    return withSizesOf(call.emit(inputs, type, concatKernel, movingVisibly), parts, 1);
}

Index checkedPartCount(Index count, const char* parameter) {
    if (count < 0)
        throw Error(code::NegativeSize, "There cannot be {} parts", count).blaming(valueOf(parameter));
    if (count > mostParts)
        throw Error(code::LimitExceeded, "{} parts are more than the limit of {}", grouped(count), grouped(mostParts));
    return count;
}

int unstackedAxis(const StaticShape& shape, Index axis, Index count) {
    const int at = checkedAxis(axis, shape.rank(), "axis", "value");
    if (!shape[at].compatibleWith(count))
        throw Error(code::ShapeMismatch, "unstack is to give {}, but axis {} of {} has another size",
                    counted(count, "tensor"), at, shape.text())
            .blaming(axisOf("value", at))
            .blaming(valueOf("num"));
    return at;
}

Value unstack(Call& call) {
    const Symbol value = call.tensor("value");
    const Index axis = call.integer("axis");
    const int at = value.rank() < 0 ? -1 : checkedAxis(axis, value.rank(), "axis", "value");
    if (!call.has("num") && !value.shape()[at].known())
        throw Error(code::StaticSizeUnknown, "unstack gives a Python list, so it must know the size of axis {} of {}",
                    axis, value.shape().text())
            .helping("Pass num, or state the size with tf.ensure_shape")
            .blaming(at < 0 ? rankOf("value") : axisOf("value", at));
    const Index count = checkedPartCount(call.optionalInteger("num").value_or(value.shape()[at].size), "num");
    const StaticShape shape = at < 0 ? value.shape() : value.shape().removed(unstackedAxis(value.shape(), axis, count));
    std::vector<Symbol> parts = call.emitMany(
        {value}, std::vector(count, denseLike(value, shape)),
        [axis, count](Frame& in) {
            const int along = unstackedAxis(in[0].shape(), axis, count);
            for (int i = 0; i < count; ++i)
                in.set(i, slicedAlong(in[0], along, i, 1).reshaped(in[0].shape().removed(along)));
        },
        movingVisibly);
    if (const auto& sizes = value.data().sizes; sizes && std::ssize(*sizes) == count)
        for (Index i = 0; i < count; ++i)
            parts[i] = withPickedSize(call, parts[i], value, (*sizes)[i]);
    return Value::list(parts);
}

/// The size of each of `count` parts of an axis: equal ones, or those that `sizes` lists.
std::vector<Dim> partSizes(const Dim& whole, int axis, Index count, const Tensor* sizes) {
    const auto refuse = [&](const std::string& parts) {
        return Error(code::ShapeMismatch, "An axis of size {} cannot be split into {}", whole.text(), parts)
            .blaming(valueOf("num_or_size_splits"))
            .blaming(axisOf("value", axis));
    };
    if (!sizes) {
        if (whole.known() && whole.size % count != 0)
            throw refuse(counted(count, "equal part"));
        return std::vector(count,
                           whole.known() ? Dim(whole.size / count) : Dim::unknown("It is a share of an unknown size"));
    }
    const std::vector<Index> listed = sizes->integers();
    const Index open = std::ranges::count(listed, -1);
    Index total = open;
    for (const Index size : listed)
        total += size;
    if (std::ssize(listed) != count || open > 1 || std::ranges::min(listed) < -1 ||
        (whole.known() && (open ? total > whole.size : total != whole.size)))
        throw refuse("parts of " + valuesText(*sizes));
    std::vector<Dim> dims(listed.begin(), listed.end());
    for (Dim& dim : dims)
        if (!dim.known())
            dim = whole.known() ? Dim(whole.size - total) : Dim::unknown("It is the rest of an unknown size");
    return dims;
}

Value split(Call& call) {
    const char* name = "num_or_size_splits";
    const Symbol value = call.tensor("value"), axis = call.tensor("axis", DType::Int32), sizes = call.indexTensor(name);
    const bool isEven = call[name].isInteger() || (call[name].is(Value::Kind::Array) && sizes.rank() == 0);
    if (!isEven)
        call.requireRank(name, sizes, 1);
    if (!isEven && !call.has("num") && !sizes.shape().isFull())
        throw Error(code::StaticSizeUnknown, "split gives a Python list, so it must know how many sizes it gets")
            .blaming(axisOf(name, 0));
    const Index count = checkedPartCount(
        isEven ? call.integer(name) : call.optionalInteger("num").value_or(sizes.shape()[0].size), name);
    if (count == 0)
        throw Error(code::InvalidArgument, "split needs at least one part").blaming(valueOf(name));
    call.requireRank("value", value, 1, -1);
    call.requireRank("axis", axis, 0);

    std::vector<TensorType> types(
        count, denseLike(value, value.rank() < 0 ? value.shape() : allDecidedBy("axis", value.rank())));
    if (axis.constant() && value.rank() >= 0) {
        const int at = checkedAxis(axis.constant()->integerAt(), value.rank(), "axis", "value");
        const std::vector<Dim> dims = sizes.constant()
                                          ? partSizes(value.shape()[at], at, count, isEven ? nullptr : sizes.constant())
                                          : allDecidedBy(name, static_cast<int>(count)).dims();
        for (Index i = 0; i < count; ++i)
            types[i].shape = value.shape().replaced(at, dims[i]);
    }
    return Value::list(call.emitMany(
        {value, axis, sizes}, types,
        [count, isEven](Frame& in) {
            const int at = checkedAxis(integerIn(in[1], "axis"), in[0].rank(), "axis", "value");
            Index from = 0;
            int part = 0;
            for (const Dim& dim : partSizes(in[0].dim(at), at, count, isEven ? nullptr : &in[2])) {
                in.set(part++, slicedAlong(in[0], at, from, dim.size));
                from += dim.size;
            }
        },
        movingVisibly));
}

} // namespace

void defineJoining(const Definer& define) {
    define.as(OpKind::Stack)
        .function("tf.stack", "values, axis=0, name='stack'", "Joins tensors of one shape along a new axis.", stack);
    define.as(OpKind::Stack)
        .function("tf.parallel_stack", "values, name='parallel_stack'", "As tf.stack along the first axis.",
                  parallelStack);
    define.as(OpKind::Concat)
        .function("tf.concat", "values, axis, name='concat'", "Joins tensors along an axis that they have.", concat);
    define.as(OpKind::Split)
        .function("tf.unstack", "value, num=None, axis=0, name='unstack'", "A list of the slices along an axis.",
                  unstack);
    define.as(OpKind::Split)
        .function("tf.split", "value, num_or_size_splits, axis=0, num=None, name='split'",
                  "Cuts a tensor into parts along an axis.", split);
}

} // namespace shapescope::array
