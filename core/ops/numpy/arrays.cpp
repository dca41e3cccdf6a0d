#include "core/ops/numpy/numpy_ops.h"
#include "core/trace/interpreter.h"

#include <algorithm>
#include <limits>

// From Python values to arrays and back, and what an array says of itself.

namespace shapescope::numpy {
namespace {

using Kind = Value::Kind;

struct ItemKinds {
    std::optional<DType> dtype;
    bool hasAllValues = true;
};

void noteKinds(const Value& value, ItemKinds& found) {
    if (value.isSequence()) {
        for (const Value& item : value.items())
            noteKinds(item, found);
        return;
    }
    DType own = value.is(Kind::Float)  ? DType::Float64
                : value.is(Kind::Bool) ? DType::Bool
                : value.isText()       ? DType::String
                                       : DType::Int64;
    if (value.hasSymbol()) {
        const Symbol& symbol = value.symbol();
        if (value.is(Kind::Tensor) && isLocalToFunction(symbol))
            throw Error(code::TensorAsPythonValue, "NumPy needs values, but a traced tensor has none yet")
                .helping("Use tf operations, or move this code into tf.numpy_function");
        own = symbol.dtype();
        found.hasAllValues &= symbol.computed() != nullptr;
    }
    const bool mixesText = found.dtype && (own == DType::String) != (found.dtype == DType::String);
    if (mixesText || own == DType::Variant ||
        (!value.hasSymbol() && !value.isNumber() && !value.isText() && !value.is(Kind::Shape)))
        throw unsupported("An array of Python objects");
    found.dtype = found.dtype && found.dtype != own ? promoted(*found.dtype, own) : own;
}

Symbol stackedArrays(Call& call, const Value& value, DType dtype) {
    if (value.hasSymbol())
        return call.apply("tf.cast", {value, dtype});
    if (!value.isSequence())
        return call.constant(toTensor(value, {dtype}));
    std::vector<Symbol> rows;
    for (const Value& item : value.items())
        rows.push_back(stackedArrays(call, item, dtype));
    return call.apply("tf.stack", {Value::list(rows)});
}

Value converted(Call& call, const ParameterRef& parameter, std::optional<DType> dtype) {
    const Symbol array = toArray(call, call[parameter], parameter);
    if (!dtype || dtype == array.dtype())
        return array;
    if (array.dtype() == DType::String)
        return call.use(
            "tf.cast",
            {call.use("tf.strings.to_number", {array, isFloating(*dtype) ? DType::Float64 : DType::Int64}), *dtype});
    if (dtype == DType::String && !isInteger(array.dtype()))
        throw unsupported("Turning an array of floats or bools into text");
    return dtype == DType::String ? call.use("tf.strings.as_string", {array}) : call.use("tf.cast", {array, *dtype});
}

/// The first argument in that dtype. Unless it must be copied, an array that has the dtype and order is given as it is.
Value asArrayOf(Call& call, std::optional<DType> dtype, bool copies, const std::string& order) {
    const Value source = asNdarray(call, 0);
    const Array& array = source.array();
    const bool keepsOrder = order == "K" || order == "A";
    const Symbol items = converted(call, 0, dtype).symbol();
    if (!copies && items.dtype() == array.type().dtype) {
        const bool isDecided = order == "C" && array.layout() && array.storage().isOrderKnown;
        if (keepsOrder || (isDecided && array.layout()->isContiguous()))
            return source;
        if (!isDecided)
            return array.possibleView(items);
    }
    return newArray(items, order == "C" || (keepsOrder && array.isRowMajor()));
}

std::optional<DType> wantedDType(const Call& call) {
    if (call["dtype"].is(Kind::Name) && call["dtype"].text() == "object")
        throw unsupported("An array of Python objects");
    return call.has("dtype") ? std::optional(dtypeIn(call, "dtype", DType::Float64)) : std::nullopt;
}

std::string wantedOrder(const Call& call) {
    return call.has("order") ? call.text("order") : "K";
}

Value asArray(Call& call) {
    return asArrayOf(call, wantedDType(call), call.flag("copy"), wantedOrder(call));
}

Value scalarIfSingle(const Value& array) {
    return array.symbol().rank() == 0 ? Value::array(array.symbol()) : array;
}

/// The methods of a NumPy scalar give a scalar.
Value likeFirst(Call& call, const Value& array) {
    return call[0].is(Kind::Array) && call[0].array().isScalar ? scalarIfSingle(array) : array;
}

Value shapeOf(Call& call) {
    const StaticShape shape = asNdarray(call, 0).array().type().shape;
    if (!shape.isFull())
        throw unsupported("The shape of data that is not at hand");
    Values sizes;
    for (const Dim& dim : shape.dims())
        sizes.push_back(Value::size(dim));
    return Value::tuple(std::move(sizes));
}

Index countOf(Call& call) {
    Index count = 1;
    for (const Value sizes = shapeOf(call); const Value& size : sizes.items())
        count *= size.integer();
    return count;
}

Value withText(Value value) {
    if (value.isSequence())
        std::ranges::transform(value.items(), value.items().begin(), withText);
    return value.is(Kind::Bytes) ? Value(value.text()) : value;
}

const Tensor& valuesOf(const Call& call) {
    const Tensor* values = call[0].symbol().constant();
    if (!values || values->size() > 1'000'000)
        throw unsupported(values ? "Turning more than a million items into Python values"
                                 : "Reading data that is not at hand");
    return *values;
}

Value item(Call& call) {
    if (valuesOf(call).size() != 1)
        throw Error(code::ShapeMismatch, "item needs an array of one item, but gets {}", call[0].description())
            .blaming(axisOf(0, -1));
    return withText(toPython(valuesOf(call).reshaped({})));
}

Value limitsOf(Call& call) {
    const DType dtype = dtypeIn(call, 0, DType::Float64);
    const double epsilon = dtype == DType::Float64 ? 0x1p-52 : dtype == DType::Float32 ? 0x1p-23 : 0x1p-10;
    return Fields::make(
        "limits", {{"min", call.use("DType.min", {dtype})}, {"max", call.use("DType.max", {dtype})}, {"eps", epsilon}});
}

} // namespace

Symbol toArray(Call& call, const Value& given, const ParameterRef& parameter) {
    if (const Op* own =
            given.is(Kind::Object) ? call.tracer().registry().find(given.typeName() + ".__array__") : nullptr)
        return toArray(call, call.use(own->name, {given}), parameter);
    const Value value =
        given.is(Kind::Object) ? Value::list(call.tracer().interpreter().iterate(given, call.site().span)) : given;
    ItemKinds found;
    try {
        noteKinds(value, found);
    } catch (Error& error) {
        error.suspects.push_back(valueOf(parameter));
        throw;
    }
    if (value.hasSymbol())
        return call.convert(value, parameter);
    const DType dtype = found.dtype.value_or(DType::Float64);
    return found.hasAllValues ? call.constant(toTensor(value, {dtype})) : stackedArrays(call, value, dtype);
}

DType dtypeIn(const Call& call, const ParameterRef& parameter, DType fallback) {
    const Value& value = call[parameter];
    if (value.isNone())
        return fallback;
    if ((value.is(Kind::Name) || value.is(Kind::Str)) && (value.text() == "float" || value.text() == "np.float"))
        return DType::Float64;
    if (!toDType(value))
        throw unsupported("The NumPy dtype " + value.repr());
    return call.dtype(parameter);
}

Symbol sizesIn(Call& call, const Value& value, const ParameterRef& parameter) {
    const Symbol sizes = toArray(call, value, parameter);
    call.requireDType(parameter, sizes, isInteger(sizes.dtype()) || sizes.shape().count() == 0, "whole numbers");
    return flattened({call, sizes}).cast(DType::Int64).symbol();
}

std::vector<Symbol> arraysIn(Call& call, const Values& items, const ParameterRef& parameter) {
    std::vector<Symbol> arrays;
    ItemKinds found;
    for (const Value& item : items)
        noteKinds(Value::array(arrays.emplace_back(toArray(call, item, parameter))), found);
    for (Symbol& array : arrays)
        array = call.apply("tf.cast", {array, *found.dtype});
    return arrays;
}

int knownRank(const Symbol& array) {
    if (array.rank() < 0)
        throw unsupported("Rearranging an array of unknown rank");
    return array.rank();
}

Value asArrays(const Values& tensors) {
    Values arrays;
    for (const Value& tensor : tensors)
        arrays.push_back(Value::array(tensor.symbol()));
    return Value::list(std::move(arrays));
}

void defineArrays(const Definer& define) {
    define.as(OpKind::Cast)
        .function("np.array", "object, dtype=None, *, copy=True, order=None",
                  "A new array of the values: int64 or float64, unless a dtype is given.", byNumPy(asArray));
    define.as(OpKind::Cast)
        .function("np.asarray np.asanyarray", "a, dtype=None, order=None, *, copy=None",
                  "As np.array, but an array of that dtype is not copied.", byNumPy(asArray));
    define.as(OpKind::Cast)
        .function("np.ascontiguousarray", "a, dtype=None", "As np.asarray, in row-major order.",
                  byNumPy([](Call& call) {
                      return call.use("np.atleast_1d", {asArrayOf(call, wantedDType(call), false, "C")});
                  }));
    define.as(OpKind::Cast)
        .function("ndarray.astype", "self, dtype, order=None, *, copy=True", "The same values in another dtype.",
                  byNumPy([](Call& call) { return likeFirst(call, asArray(call)); }));
    define.as(OpKind::Identity).function("np.copy", "a, order='K'", "A copy.", byNumPy([](Call& call) {
                                             return asArrayOf(call, {}, true, wantedOrder(call));
                                         }));
    define.as(OpKind::Identity).function("ndarray.copy", "self, order='C'", "A copy.", byNumPy([](Call& call) {
                                             return likeFirst(call, asArrayOf(call, {}, true, wantedOrder(call)));
                                         }));
    for (const std::string_view name :
         split("bool_ int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64", ' '))
        define.as(OpKind::Cast)
            .function(namesUnder("np.", name), "value", "A number or an array of the dtype in its name.",
                      byNumPy([dtype = toDType(std::string(name))](Call& call) {
                          return scalarIfSingle(asArrayOf(call, dtype, false, "K"));
                      }));
    define.property("ndarray.shape", "The sizes, as a tuple.", shapeOf);
    define.function("np.shape", "a", "The sizes, as a tuple.", byNumPy(shapeOf));
    define.property("ndarray.size", "The number of items.", countOf);
    define.function("np.size", "a", "The number of items.", byNumPy(countOf));
    define.property("ndarray.nbytes", "The bytes in all items.",
                    [](Call& call) { return countOf(call) * static_cast<Index>(itemSize(call[0].symbol().dtype())); });
    define.function("np.ndim", "a", "The number of axes.",
                    byNumPy([](Call& call) { return knownRank(arrayOf(call, 0).symbol()); }));
    define.function("ndarray.tolist", "self", "Nested Python lists.",
                    [](Call& call) { return withText(toPython(valuesOf(call))); });
    define.function("ndarray.item", "self", "The one item, as a Python value.", item);
    define.function("ndarray.tobytes", "self", "The items' bytes.", [](Call& call) {
        if (!isPlain(valuesOf(call).dtype()))
            throw unsupported("The bytes of an array of strings");
        return Value::bytes(std::string(valuesOf(call).bytes().view()));
    });
    define.function("np.iinfo np.finfo", "dtype", "The least and greatest values of a dtype.", limitsOf);
}

} // namespace shapescope::numpy
