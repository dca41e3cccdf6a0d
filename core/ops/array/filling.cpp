#include "core/ops/array/strided.h"
#include "core/ops/array/support.h"
#include "core/tensor/visit.h"

// Tensors of one or two values: zeros, ones, fill, one_hot and masks.

namespace shapescope::array {
namespace {

Symbol filledWith(Call& call, const Symbol& sizes, const char* parameter, const Symbol& value) {
    if (sizes.constant())
        shapeIn(*sizes.constant(), parameter);
    const auto kernel = [parameter](Frame& in) {
        if (in[1].size() != 1 || in[1].rank() > 1)
            requireRank("value", in[1], 0);
        return filled(shapeIn(in[0], parameter), in[1]);
    };
    return call.emit({sizes, value}, denseLike(value, shapeFrom(call, sizes, parameter)), kernel, movingVisibly);
}

Value fill(Call& call) {
    const Symbol sizes = call.indexTensor("dims"), value = call.tensor("value");
    call.requireRank("value", value, 0, call.isEager() ? 1 : 0);
    return filledWith(call, sizes, "dims", value);
}

Tensor fillerOf(const Call& call, DType dtype, bool isOne) {
    if (isOne && dtype == DType::String)
        throw Error(code::DTypeNotAllowed, "{} gives numbers or bools, not strings", call.title());
    return isOne ? oneOf(dtype) : zeroOf(dtype);
}

/// TensorFlow lets NumPy cut off fractions: those of an array, and in a graph those of a list that asks for few items.
Symbol sizesToFill(Call& call) {
    const Value& shape = call["shape"];
    if (shape.is(Value::Kind::Array) && isFloating(shape.symbol().dtype()))
        return call.apply("tf.cast", {shape, DType::Int32});
    const auto isWhole = [](const Value& item) {
        return item.is(Value::Kind::Int) || (item.hasSymbol() && isInteger(item.symbol().dtype()));
    };
    if (call.isEager() || !shape.isSequence() || std::ranges::all_of(shape.items(), isWhole))
        return call.indexTensor("shape");
    std::vector<double> sizes;
    double count = 1;
    for (const Value& item : shape.items()) {
        const Tensor* scalar = item.is(Value::Kind::Array) ? item.symbol().constant() : nullptr;
        const bool isNumber = scalar && scalar->rank() == 0 && isReal(scalar->dtype());
        sizes.push_back(item.isNumber() ? item.real() : isNumber ? scalar->realAt() : -1);
        count *= sizes.back();
    }
    const bool isSmall = count < 1000 && std::ranges::min(sizes) >= 0;
    return isSmall ? call.constant(castTo(Tensor::vector(sizes), DType::Int32)) : call.indexTensor("shape");
}

Value zerosOrOnes(Call& call, bool isOne) {
    Symbol sizes = sizesToFill(call);
    if (sizes.rank() <= 0) {
        const StaticShape sole = sizes.asShape();
        sizes = call.apply("tf.reshape", {sizes, Value::list(Values{-1})});
        if (sole.rank() == 1 && !sole[0].known())
            sizes = sizes.withSizes(sole.dims());
    }
    return filledWith(call, sizes, "shape", call.constant(fillerOf(call, call.dtype("dtype"), isOne)));
}

Value zerosOrOnesLike(Call& call, bool isOne) {
    const Symbol input = call.tensor(0);
    const DType dtype = call.has("dtype") ? call.dtype("dtype") : input.dtype();
    const Tensor value = fillerOf(call, dtype, isOne);
    if (!input.shape().isFull())
        return call.emit(
            {input}, {dtype, input.shape()}, [value](Frame& in) { return filled(in[0].shape(), value); }, moving);
    return call.emit(
        {}, {dtype, input.shape()}, [value, shape = input.shape().sizes()](Frame&) { return filled(shape, value); },
        movingVisibly);
}

Tensor oneHotKernel(Frame& in, Index axis) {
    const Tensor& indices = in[0];
    const Index depth = integerIn(in[1], "depth");
    requireRank("on_value", in[2], 0);
    requireRank("off_value", in[3], 0);
    if (depth < 0)
        throw Error(code::NegativeSize, "depth cannot be negative, but is {}", depth).blaming(valueOf("depth"));
    const int at = checkedAxis(axis, indices.rank() + 1, "axis", "indices");
    Tensor result = filled(indices.shape().inserted(at, depth), in[3]);
    const Index inner = indices.shape().count(at, indices.rank());
    const Tensor wide = castTo(indices, DType::Int64);
    visitStorage(result.dtype(), [&]<typename T>(T) {
        T* block = result.mutableData<T>();
        for (const Index *hot = wide.data<Index>(), *end = hot + wide.size(); hot < end; block += depth * inner)
            for (Index i = 0; i < inner; ++i, ++hot)
                if (*hot >= 0 && *hot < depth)
                    block[*hot * inner + i] = *in[2].data<T>();
    });
    return result;
}

Value oneHot(Call& call) {
    const Symbol indices =
        call.tensorLike("indices", call["indices"].hasSymbol() ? call["indices"].symbol().dtype() : DType::Int64);
    const Symbol depth = call.tensor("depth", DType::Int32);
    const DType given = indices.dtype();
    call.requireDType("indices", indices,
                      given == DType::UInt8 || given == DType::Int8 || given == DType::Int32 || given == DType::Int64,
                      "whole numbers (uint8, int8, int32 or int64)");
    call.requireRank("depth", depth, 0, depth.constant() ? 0 : -1);
    std::optional<DType> dtype = call.optionalDType("dtype");
    const std::optional<DType> hint = dtype;
    const auto valueFor = [&](const char* parameter) {
        if (!call.has(parameter))
            return Symbol();
        const Symbol value = hint ? call.tensorLike(parameter, *hint) : call.tensor(parameter);
        if (dtype && value.dtype() != dtype)
            throw Error(code::DTypeMismatch, "one_hot needs {} for {}, but gets {}", nameOf(*dtype), parameter,
                        nameOf(value.dtype()))
                .blaming(dtypeOf(parameter));
        dtype = value.dtype();
        return value;
    };
    Symbol on = valueFor("on_value"), off = valueFor("off_value");
    dtype = dtype.value_or(DType::Float32);
    if (dtype == DType::String && (!on || !off))
        throw Error(code::DTypeNotAllowed, "one_hot needs on_value and off_value to give strings");
    on = on ? on : call.constant(oneOf(*dtype));
    off = off ? off : call.constant(zeroOf(*dtype));
    const Index axis = call.optionalInteger("axis").value_or(-1);
    if (axis < -1)
        throw Error(code::AxisOutOfRange, "one_hot takes -1 or an axis counted from the front, not {}", axis)
            .blaming(valueOf("axis"));
    const int rank = indices.rank() + 1;
    const Dim size = sizeFrom(depth, "depth");
    const StaticShape shape =
        rank == 0 ? indices.shape() : indices.shape().inserted(static_cast<int>((axis + rank) % rank), size);
    return call.emit(
        {indices, depth, on, off}, {*dtype, shape}, [axis](Frame& in) { return oneHotKernel(in, axis); }, moving);
}

Value sequenceMask(Call& call) {
    const Symbol lengths = call.tensor("lengths");
    call.requireDType("lengths", lengths, isReal(lengths.dtype()), "numbers");
    std::vector<Symbol> inputs{lengths};
    Dim width = Dim::unknown("It is the greatest of the lengths");
    if (call.has("maxlen")) {
        inputs.push_back(call.tensor("maxlen"));
        call.requireRank("maxlen", inputs[1], 0);
        call.requireDType("maxlen", inputs[1], isReal(inputs[1].dtype()), "a number");
        width = sizeFrom(inputs[1], "maxlen");
    }
    const auto maskOf = [](const Tensor& given, const Tensor* limit) {
        const std::vector<Index> each = given.integers();
        Index size = limit ? integerIn(*limit, "maxlen") : 0;
        for (const Index length : each)
            size = limit ? size : std::max(size, length);
        Tensor mask = Tensor::zeros(DType::Bool, given.shape() + Shape{size});
        for (Index row = 0; row < given.size(); ++row)
            std::fill_n(mask.mutableData<bool>() + row * size, std::clamp<Index>(each[row], 0, size), true);
        return mask;
    };
    if (inputs.size() == 1 && lengths.constant())
        width = maskOf(*lengths.constant(), nullptr).shape().back();
    const Symbol mask = call.emit(inputs, {DType::Bool, lengths.shape() + StaticShape{width}},
                                  [maskOf](Frame& in) { return maskOf(in[0], in.size() > 1 ? &in[1] : nullptr); });
    return call.has("dtype") ? call.use("tf.cast", {mask, call["dtype"]}) : mask;
}

Value eye(Call& call) {
    const Symbol rows = call.indexTensor("num_rows"),
                 columns = call.has("num_columns") ? call.indexTensor("num_columns") : rows;
    call.requireRank("num_rows", rows, 0);
    call.requireRank("num_columns", columns, 0);
    const Symbol batch =
        call.has("batch_shape") ? call.indexTensor("batch_shape") : call.constant(Tensor::vector<std::int32_t>({}));
    const Tensor one = fillerOf(call, call.dtype("dtype"), true);
    const StaticShape shape = shapeFrom(call, batch, "batch_shape") +
                              StaticShape{sizeFrom(rows, "num_rows"), sizeFrom(columns, "num_columns")};
    return call.emit(
        {rows, columns, batch}, {one.dtype(), shape},
        [one](Frame& in) {
            Tensor matrix = Tensor::zeros(one.dtype(), {integerIn(in[0], "num_rows"), integerIn(in[1], "num_columns")});
            for (Index i = 0; i < std::min(matrix.dim(0), matrix.dim(1)); ++i)
                copyItems(matrix, i * matrix.dim(1) + i, one, 0, 1);
            return broadcast(matrix, shapeIn(in[2], "batch_shape") + matrix.shape());
        },
        moving);
}

} // namespace

void defineFilling(const Definer& define) {
    define.as(OpKind::Fill).function("tf.fill", "dims, value, name=None, layout=None", "A tensor of one value.", fill);
    for (const bool isOne : {false, true}) {
        const std::string name = isOne ? "ones" : "zeros";
        const auto like = [isOne](Call& call) { return zerosOrOnesLike(call, isOne); };
        const std::string_view likeHelp = isOne ? "Ones in the shape of a tensor." : "Zeros in the shape of a tensor.";
        define.as(OpKind::Fill)
            .function("tf." + name, "shape, dtype=tf.float32, name=None, layout=None",
                      isOne ? "A tensor of ones." : "A tensor of zeros.",
                      [isOne](Call& call) { return zerosOrOnes(call, isOne); });
        define.as(OpKind::Fill)
            .elementwise("tf." + name + "_like", "input, dtype=None, name=None, layout=None", likeHelp, like);
        define.as(OpKind::Fill)
            .elementwise("tf.compat.v1." + name + "_like", "tensor, dtype=None, name=None, optimize=True", likeHelp,
                         like);
    }
    define.as(OpKind::OneHot)
        .function("tf.one_hot", "indices, depth, on_value=None, off_value=None, axis=None, dtype=None, name=None",
                  "Each number as a row with a one at that position; all zeros if it is out of range.", oneHot);
    define.function("tf.sequence_mask", "lengths, maxlen=None, dtype=tf.bool, name=None",
                    "For each length, a row that is true that far.", sequenceMask);
    define.function("tf.eye tf.linalg.eye", "num_rows, num_columns=None, batch_shape=None, dtype=tf.float32, name=None",
                    "An identity matrix.", eye);
}

} // namespace shapescope::array
