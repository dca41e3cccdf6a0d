#include "core/ops/array/support.h"
#include "core/tensor/composite.h"
#include "core/tensor/selection.h"

#include <cmath>

// From Python values to tensors, and from one dtype to another.

namespace shapescope::array {
namespace {

/// TensorFlow 1 fills a shape that has room left with the last value.
Tensor spreadOver(const Tensor& value, const Shape& shape, bool repeatsLast) {
    if (value.size() == shape.count())
        return value.reshaped(shape);
    if (value.size() != 1 && !(repeatsLast && value.size() > 0 && value.size() < shape.count()))
        throw Error(code::ReshapeMismatch, "{} cannot fill the shape {}, which holds {}",
                    counted(value.size(), "value"), shape.text(), grouped(shape.count()))
            .blaming(valueOf("shape"))
            .blaming(valueOf("value"));
    return spread(value, shape);
}

/// In a graph, TensorFlow takes the shape of a Python value from its first items, and looks only into lists and tuples.
void requirePlainNesting(const Call& call) {
    const Value* first = &call["value"];
    if (call.isEager() || !first->isSequence() || tensorDTypeIn(*first))
        return;
    while (first->isSequence() && !first->isRange() && !first->items().empty())
        first = &first->items()[0];
    if (first->isRange())
        throw Error(code::InvalidArgument, "In a graph, {} takes a list but no range", call.title())
            .helping("Write list(...) around it")
            .blaming(valueOf("value"));
    if (first->is(Value::Kind::Array) && first->symbol().rank() > 0)
        throw Error(code::InvalidArgument, "In a graph, {} takes one array but no list of arrays", call.title())
            .helping("Write np.array(...) around it")
            .blaming(valueOf("value"));
}

Value constant(Call& call) {
    requirePlainNesting(call);
    const std::optional<DType> dtype = call.optionalDType("dtype");
    const Symbol value = call.tensor("value", dtype);
    if (tensorDTypeIn(call["value"]) && !call.isEager() && !(call["value"].hasSymbol() && value.isEager()))
        throw Error(code::TensorAsPythonValue, "constant needs Python values, but gets a traced tensor")
            .helping("Use tf.stack or tf.convert_to_tensor")
            .blaming(valueOf("value"));
    if (!call.isEager() && call["value"].is(Value::Kind::Shape))
        throw Error(code::InvalidArgument, "In a graph, constant takes a list but no TensorShape")
            .helping("Call as_list() on it")
            .blaming(valueOf("value"));
    if (!call.has("shape"))
        return value;
    const StaticShape shape = call.shape("shape");
    if (!shape.isFull())
        throw Error(code::StaticSizeUnknown, "constant needs every size, but gets the shape {}", shape.text())
            .blaming(valueOf("shape"));
    if (!value.constant())
        return call.use("tf.reshape", {value, shape});
    return call.constant(spreadOver(*value.constant(), shape.sizes(), call.site().viaVersion1 && !call.isEager()));
}

Value convertToTensor(Call& call) {
    if (!call["value"].isRange())
        requirePlainNesting(call);
    const char* hint = eitherName(call, "dtype_hint", "preferred_dtype");
    if (!call.has("dtype") && call.has(hint))
        return call.tensorLike("value", call.dtype(hint));
    return call.tensor("value", call.optionalDType("dtype"));
}

Tensor castComposite(const Tensor& tensor, DType dtype) {
    return withStoredValues(tensor, castTo(storedValues(tensor), dtype));
}

Value cast(Call& call, DType dtype) {
    const Symbol x = call["x"].isDataset() ? call.tensor("x") : call.anyTensor("x");
    if (x.dtype() == dtype)
        return x;
    const TensorType type = x.type().withDType(dtype);
    if (!isPlain(x.dtype()) || !isPlain(dtype))
        return doomed(call, {x}, type,
                      Error(code::DTypeNotAllowed, "cast cannot turn {} into {}", nameOf(x.dtype()), nameOf(dtype))
                          .helping(dtype == DType::String ? "tf.strings.as_string writes numbers as text"
                                                          : "tf.strings.to_number reads numbers from text")
                          .blaming(dtypeOf("x")));
    if (!type.isDense())
        return call.emit(
            {x}, type, [dtype](Frame& in) { return castComposite(in[0], dtype); }, movingVisibly);
    const Symbol result = call.emitSelection(
        {x}, type, [dtype](Selection& items, Frame&) { items.cast(dtype); }, movingVisibly);
    return x.data().sizes && isInteger(dtype) ? result.withSizes(*x.data().sizes) : result;
}

Value saturateCast(Call& call) {
    const Symbol value = call.tensor("value");
    const DType from = value.dtype(), to = call.dtype("dtype");
    call.requireDType("value", value, isReal(from), "numbers");
    if (!isReal(to))
        throw Error(code::DTypeNotAllowed, "saturate_cast gives numbers, not {}", nameOf(to)).blaming(valueOf("dtype"));
    if (to == DType::UInt64 && isInteger(from) && from != to)
        throw Error(code::DTypeNotAllowed,
                    "TensorFlow fails to work out the limits of a saturate_cast from {} to uint64", nameOf(from))
            .helping("Use tf.cast(tf.maximum(value, 0), tf.uint64)")
            .blaming(valueOf("dtype"));
    // A limit that the given dtype rounds outwards would overflow after all.
    const auto limitIn = [from](double limit) {
        const Tensor rounded = castTo(Tensor::scalar(limit), from);
        const double step = from == DType::Float64   ? 0x1p-53
                            : from == DType::Float32 ? 0x1p-24
                            : from == DType::Float16 ? 0x1p-11
                                                     : 0x1p-8;
        const bool isOutside = std::abs(rounded.realAt()) > std::abs(limit) || limit == 0x1p63 || limit == 0x1p64;
        return isFloating(from) && isOutside ? castTo(Tensor::scalar(rounded.realAt() * (1 - step)), from) : rounded;
    };
    Symbol clipped = value;
    if (lowestOf(from) < lowestOf(to))
        clipped = call.apply("tf.maximum", {clipped, call.constant(limitIn(lowestOf(to)))});
    if (highestOf(from) > highestOf(to))
        clipped = call.apply("tf.minimum", {clipped, call.constant(from == DType::UInt64 && to == DType::Int64
                                                                       ? Tensor::scalar(~std::uint64_t{0} >> 1)
                                                                       : limitIn(highestOf(to)))});
    return call.use("tf.cast", {clipped, to});
}

Value identity(Call& call) {
    const Symbol input = call.anyTensor(0);
    return call.emit(
        {input}, input.type(), [](Frame& in) { return in.take(0); }, movingVisibly);
}

StaticShape bitcastShape(const StaticShape& shape, DType from, DType to) {
    const auto fromSize = static_cast<Index>(itemSize(from)), toSize = static_cast<Index>(itemSize(to));
    if (fromSize >= toSize || !shape.hasRank())
        return fromSize > toSize ? shape + StaticShape{fromSize / toSize} : shape;
    if (shape.rank() == 0 || !shape[-1].compatibleWith(toSize / fromSize))
        throw Error(code::ShapeMismatch, "One {} is made of {} {} values, but the last axis of {} has another size",
                    nameOf(to), toSize / fromSize, nameOf(from), shape.text())
            .blaming(axisOf("input", shape.rank() - 1));
    return shape.slice(0, shape.rank() - 1);
}

Value bitcast(Call& call) {
    const Symbol input = call.tensor("input");
    const DType dtype = call.dtype("type");
    call.requireDType("input", input, isPlain(input.dtype()) && input.dtype() != DType::Bool, "numbers");
    if (!isPlain(dtype) || dtype == DType::Bool)
        throw Error(code::DTypeNotAllowed, "bitcast gives numbers, not {}", nameOf(dtype)).blaming(valueOf("type"));
    const auto kernel = [dtype](Frame& in) {
        return Tensor::over(dtype, bitcastShape(in[0].shape(), in[0].dtype(), dtype).sizes(), in[0].bytes());
    };
    return call.emit({input}, {dtype, bitcastShape(input.shape(), input.dtype(), dtype)}, kernel, moving);
}

} // namespace

void defineConversions(const Definer& define) {
    define.function("tf.constant", "value, dtype=None, shape=None, name='Const', verify_shape=False",
                    "A tensor of the given values.", constant);
    define.as(OpKind::Identity)
        .function("tf.convert_to_tensor", "value, dtype=None, dtype_hint=None, name=None, preferred_dtype=None",
                  "A tensor from a Python value, an array or a list of tensors.", convertToTensor);
    define.as(OpKind::Cast)
        .function("tf.cast tf.dtypes.cast", "x, dtype, name=None", "The same values in another dtype.",
                  [](Call& call) { return cast(call, call.dtype("dtype")); });
    for (const auto& [name, dtype] : {std::pair("to_float", DType::Float32),
                                      {"to_double", DType::Float64},
                                      {"to_int32", DType::Int32},
                                      {"to_int64", DType::Int64},
                                      {"to_bfloat16", DType::BFloat16}})
        define.as(OpKind::Cast)
            .function(namesUnder("tf.compat.v1.", name), "x, name=None", "A cast to the dtype in its name.",
                      [dtype = dtype](Call& call) { return cast(call, dtype); });
    define.elementwise("tf.saturate_cast tf.dtypes.saturate_cast", "value, dtype, name=None",
                       "A cast that clips to the new dtype's range first.", saturateCast);
    define.as(OpKind::Identity)
        .function("tf.identity tf.stop_gradient", "input, name=None", "The same tensor.", identity);
    define.function("tf.identity_n", "input, name=None", "The same tensors.", [](Call& call) {
        Values tensors = call["input"].isSequence() ? call["input"].items() : Values{call["input"]};
        for (Value& tensor : tensors)
            tensor = call.use("tf.identity", {tensor});
        return Value::list(std::move(tensors));
    });
    define.function("tf.bitcast", "input, type, name=None", "The same bytes, read as another dtype.", bitcast);
}

} // namespace shapescope::array
