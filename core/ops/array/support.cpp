#include "core/ops/array/support.h"

#include "core/types/step.h"

#include <algorithm>

namespace shapescope::array {

TensorType denseLike(const Symbol& source, StaticShape shape) {
    return {.dtype = source.dtype(), .shape = std::move(shape), .dtypeOrigin = source.type().dtypeOrigin};
}

Dim decidedBy(std::string_view parameter) {
    return Dim::unknown(fmt::format("It depends on {}, which is known only while running", parameter));
}

StaticShape allDecidedBy(std::string_view parameter, int rank) {
    if (rank < 0)
        return StaticShape::unknownRank(fmt::format("It depends on {}, which is known only while running", parameter));
    std::vector<Dim> dims(rank);
    std::ranges::generate(dims, [&] { return decidedBy(parameter); });
    return dims;
}

Dim sizeFrom(const Symbol& scalar, const ParameterRef& parameter) {
    if (const std::optional<Index> size = constantInteger(scalar); size && *size < 0)
        throw Error(code::NegativeSize, "{} cannot be negative, but is {}", parameter.name, *size)
            .blaming(valueOf(parameter));
    const StaticShape sizes = scalar.asShape();
    return sizes.rank() == 1 && (sizes[0].known() || sizes[0].origin) ? sizes[0] : decidedBy(parameter.name);
}

StaticShape shapeFrom(Call& call, const Symbol& vector, const ParameterRef& parameter) {
    call.requireRank(parameter, vector, call.isEager() ? 0 : 1, 1);
    const StepPtr& maker = vector.type().maker;
    if (!call.isEager() && !vector.isEager() && vector.shape()[0].size > 0 && maker &&
        maker->op == "Tensor.__getitem__" && maker->operand("key")->text == Value::slice({}, {}, -1).repr())
        throw Error(code::InvalidArgument, "TensorFlow cannot work out a shape that is written with [::-1]")
            .helping("Use tf.reverse(sizes, [0])")
            .blaming(valueOf(parameter));
    if (const Tensor* sizes = vector.constant())
        for (const Index size : sizes->integers())
            if (size < -1)
                throw Error(code::NegativeSize, "A size cannot be {}", size).blaming(valueOf(parameter));
    StaticShape shape = vector.asShape();
    for (Dim& dim : shape.dims())
        if (!dim.known() && !dim.origin)
            dim = decidedBy(parameter.name);
    return shape;
}

Shape shapeIn(const Tensor& vector, const ParameterRef& parameter) {
    requireRank(parameter, vector, 0, 1);
    Shape shape;
    for (Index i = 0; i < vector.size(); ++i) {
        shape.append(vector.integerAt(i));
        if (shape.back() < 0)
            throw Error(code::NegativeSize, "A size cannot be {}", shape.back()).blaming(valueOf(parameter));
    }
    return shape;
}

std::optional<Index> constantInteger(const Symbol& symbol) {
    const Tensor* value = symbol.constant();
    return value && value->size() == 1 && isInteger(value->dtype()) ? std::optional(value->integerAt()) : std::nullopt;
}

Index integerIn(const Tensor& tensor, const ParameterRef& parameter) {
    requireRank(parameter, tensor, 0);
    return tensor.integerAt();
}

Symbol withPickedSize(Call& call, const Symbol& item, const Symbol& vector, const Dim& size) {
    if (!size.known() || item.constant())
        return item.withSizes({size});
    const OriginPtr& origin = vector.shape()[0].origin;
    if (!origin || !origin->step || !origin->step->is(OpKind::ShapeOf) ||
        &origin->step->written() != vector.type().maker.get())
        return item;
    const auto known = [value = castTo(Tensor::scalar(size.size), item.dtype())](Frame&) { return value; };
    Symbol::Data folded = call.emit({}, item.type(), known).data();
    folded.isStatic = false;
    folded.sizes = {size};
    return Symbol(std::move(folded));
}

void requireKnownRank(const Call& call, const ParameterRef& parameter, const Symbol& symbol) {
    if (symbol.rank() < 0)
        throw Error(code::UnknownRank, "{} must know the rank of {} before running", call.title(),
                    call.argument(parameter).keyword)
            .helping("State the shape with tf.ensure_shape; its sizes may be None")
            .blaming(rankOf(parameter));
}

std::vector<bool> namedAxes(const std::vector<Index>& axes, int rank, const ParameterRef& parameter,
                            const ParameterRef& tensor) {
    std::vector<bool> named(rank);
    for (const Index axis : axes)
        named[checkedAxis(axis, rank, parameter, tensor)] = true;
    return named;
}

Error shapesDiffer(std::string_view need, const StaticShape& first, const Suspect& firstSuspect,
                   const StaticShape& second, const Suspect& secondSuspect) {
    const bool isRank = first.rank() != second.rank();
    const auto axis =
        std::ranges::mismatch(first.dims(), second.dims(), &Dim::compatibleWith).in1 - first.dims().begin();
    Error error(isRank ? code::RankMismatch : code::ShapeMismatch, "{}, but gets {} and {}", need, first.text(),
                second.text());
    for (Suspect suspect : {secondSuspect, firstSuspect}) {
        suspect.aspect = isRank ? Aspect::Rank : Aspect::Axis;
        suspect.axis = isRank ? -1 : static_cast<int>(axis);
        error.suspects.push_back(suspect);
    }
    return error;
}

Symbol doomed(Call& call, const std::vector<Symbol>& inputs, TensorType type, const Error& error) {
    if (call.isEager())
        throw Error(error);
    call.foresee(error);
    return call.emit(inputs, std::move(type), [error](Frame&) -> Tensor { throw Error(error); }, {Effect::Deferred});
}

Tensor zeroOf(DType dtype) {
    return Tensor::zeros(dtype, {});
}

Tensor oneOf(DType dtype) {
    return castTo(Tensor::scalar(std::int32_t{1}), dtype);
}

DType indexDType(const Call& call, const ParameterRef& parameter) {
    const DType dtype = call.has(parameter) ? call.dtype(parameter) : DType::Int32;
    if (dtype != DType::Int32 && dtype != DType::Int64)
        throw Error(code::DTypeNotAllowed, "{} gives int32 or int64, not {}", call.title(), nameOf(dtype))
            .blaming(valueOf(parameter));
    return dtype;
}

const char* eitherName(const Call& call, const char* name, const char* oldName) {
    const auto isOld = [&](const Argument& argument) {
        return argument.keyword == oldName && !argument.value.isNone();
    };
    return std::ranges::any_of(call.arguments(), isOld) ? oldName : name;
}

} // namespace shapescope::array
