#include "core/ops/python/support.h"
#include "core/trace/plugins/version1.h"

#include <limits>

// Dtypes, specs, and what a tensor says of itself.

namespace shapescope::python {
namespace {

Value limitOf(Call& call, bool isHighest) {
    const DType dtype = call[0].dtype();
    if (!isReal(dtype))
        throw Error(code::DTypeNotAllowed, "{} has no least or greatest value", nameOf(dtype));
    if (dtype == DType::UInt64 && isHighest)
        throw unsupported("An integer of more than 64 bits");
    if (dtype == DType::Int64)
        return isHighest ? std::numeric_limits<Index>::max() : std::numeric_limits<Index>::min();
    const double limit = isHighest ? highestOf(dtype) : lowestOf(dtype);
    return isInteger(dtype) ? Value(static_cast<Index>(limit)) : Value(limit);
}

void defineDTypes(const Definer& define) {
    for (const std::string_view name :
         split("bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 half bfloat16 float32 "
               "float64 double complex64 complex128 string variant",
               ' '))
        define.constant(namesUnder("tf. tf.dtypes.", name), "A dtype.",
                        [dtype = dtypeNamed(name).value()](Call&) { return dtype; });
    define.function("tf.as_dtype tf.dtypes.as_dtype np.dtype", "type_value", "The dtype that a name stands for.",
                    [](Call& call) { return call.dtype(0); });
    define.property("DType.name", "A dtype's name.", [](Call& call) { return std::string(nameOf(call[0].dtype())); });
    define.property("DType.size DType.itemsize", "The bytes in one item.",
                    [](Call& call) { return static_cast<Index>(itemSize(call[0].dtype())); });
    define.property("DType.base_dtype", "The dtype itself.", [](Call& call) { return call[0]; });
    define.property("DType.as_numpy_dtype", "NumPy's class for a dtype.",
                    [](Call& call) { return Value::name(fmt::format("np.{}", nameOf(call[0].dtype()))); });
    define.property("DType.min", "The least value.", [](Call& call) { return limitOf(call, false); });
    define.property("DType.max", "The greatest value.", [](Call& call) { return limitOf(call, true); });
    using Test = bool (*)(DType);
    for (const auto& [name, test] : {std::pair<const char*, Test>("DType.is_integer", isInteger),
                                     {"DType.is_floating", isFloating},
                                     {"DType.is_unsigned", isUnsigned},
                                     {"DType.is_complex", isComplex},
                                     {"DType.is_bool", [](DType dtype) { return dtype == DType::Bool; }}})
        define.property(name, "Whether the dtype is of that family.",
                        [test = test](Call& call) { return test(call[0].dtype()); });
}

void defineSpecs(const Definer& define) {
    define.function("tf.TensorSpec", "shape, dtype=tf.float32, name=None", "The type of a dense tensor.",
                    [](Call& call) {
                        return toSpec(TensorType{call.dtype("dtype"), call.shape("shape")});
                    });
    define.function("tf.SparseTensorSpec", "shape=None, dtype=tf.float32", "The type of a sparse tensor.",
                    [](Call& call) { return toSpec(TensorType::sparse(call.dtype("dtype"), call.shape("shape"))); });
    define.function("tf.RaggedTensorSpec", "shape=None, dtype=tf.float32, ragged_rank=None, row_splits_dtype=tf.int64",
                    "The type of a ragged tensor.", [](Call& call) {
                        const StaticShape shape = call.shape("shape");
                        if (!shape.hasRank() && !call.has("ragged_rank"))
                            throw Error(code::UnknownRank, "A ragged spec needs a shape or a ragged_rank")
                                .blaming(valueOf("shape"));
                        TensorType type = TensorType::ragged(
                            call.dtype("dtype"), shape,
                            static_cast<int>(call.optionalInteger("ragged_rank").value_or(shape.rank() - 1)));
                        type.splitsDType = call.dtype("row_splits_dtype");
                        return toSpec(type);
                    });
    define.function("tf.type_spec_from_value tf.TensorSpec.from_tensor", "value", "The type of a tensor.",
                    [](Call& call) { return toSpec(call.anyTensor(0).type()); });
}

Value numpyValue(Call& call) {
    const Symbol& symbol = call[0].symbol();
    if (!symbol.isEager() && !call.isEager())
        throw Error(code::TensorAsPythonValue, "A traced tensor has no value yet, so it has no numpy()")
            .helping("Use tf operations, or move this code into tf.py_function");
    const bool isText = symbol.dtype() == DType::String && symbol.rank() == 0 && symbol.constant();
    return isText ? toPython(*symbol.constant()) : Value::array(symbol);
}

} // namespace

void defineTypes(const Definer& define) {
    defineDTypes(define);
    defineSpecs(define);
    const auto ofTensors = [](std::string_view name) {
        return namesUnder("Tensor. RaggedTensor. SparseTensor.", name);
    };
    const auto shapeOf = [](Call& call) {
        const Symbol& tensor = call[0].symbol();
        if (call.isEager() && !call.tracer().inFunction() && tensor.type().isDense() && !tensor.shape().isFull() &&
            !interpreterOf(call).version1().isActive())
            throw unsupported("The sizes of data that is not at hand");
        return tensor.shape();
    };
    define.property(ofTensors("shape"), "The static shape: None for a size that is not known before running.", shapeOf);
    define.function(ofTensors("get_shape"), "self", "The static shape.", shapeOf);
    define.property(ofTensors("dtype") + " ndarray.dtype", "The type of the items.",
                    [](Call& call) { return call[0].symbol().dtype(); });
    define.property("Tensor.ndim ndarray.ndim", "The number of axes.",
                    [](Call& call) { return call.use("TensorShape.rank", {call[0].symbol().shape()}); });
    define.function("Tensor.numpy", "self", "The value of an eager tensor.", numpyValue);
    define.constant("tf.newaxis np.newaxis", "In an index, adds an axis of size 1.", [](Call&) { return Value(); });
    define.function("tf.is_tensor", "x", "Whether it is a tensor.",
                    [](Call& call) { return call[0].is(Kind::Tensor) && !call[0].isDataset(); });
    define.function("tf.get_static_value", "tensor, partial=False",
                    "A tensor's value if it is known before running, else None.", [](Call& call) {
                        if (!call[0].is(Kind::Tensor))
                            return call[0];
                        const Tensor* value = call[0].symbol().staticValue();
                        return value ? Value::array(Symbol::of(*value)) : Value();
                    });
    define.constant("tf.__version__ tf.version.VERSION", "The version whose behaviour is followed.",
                    [](Call& call) { return interpreterOf(call).version1().release(); });
}

} // namespace shapescope::python
