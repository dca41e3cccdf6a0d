#include "core/ops/array/strided.h"
#include "core/ops/common/term.h"
#include "core/ops/composite/composite_ops.h"
#include "core/ops/composite/sparse.h"

#include <algorithm>

// Cutting, filling and computing with sparse tensors.

namespace shapescope::composite {
namespace {

Symbol sizesArgument(Call& call, const char* parameter, const Symbol& sparse) {
    const Symbol sizes = call.apply("tf.cast", {call.indexTensor(parameter), DType::Int64});
    if (!sizes.shape().compatibleWith({sparse.rank()}))
        throw Error(code::RankMismatch, "{} needs a number for each axis of {}", parameter, sparse.shape().text())
            .blaming(valueOf(parameter))
            .blaming(rankOf(0));
    return sizes;
}

/// The parts of the first argument.
struct Parts {
    explicit Parts(Call& call)
        : whole(tensorOfKind(call, 0, TensorKind::Sparse)), indices(call, call.use("SparseTensor.indices", {whole})),
          values(call, call.use("SparseTensor.values", {whole})),
          sizes(call, call.use("SparseTensor.dense_shape", {whole})) {}

    Symbol whole;
    Term indices, values, sizes;
};

Symbol withUnknownSizes(Call& call, const Symbol& sparse) {
    const StaticShape shape = array::allDecidedBy("a dense shape", sparse.rank());
    return call.isEager() ? sparse : sparse.withType(call.stamped(sparse.type().withShape(shape)));
}

Value slice(Call& call) {
    const Parts input(call);
    const Symbol start = sizesArgument(call, "start", input.whole), size = sizesArgument(call, "size", input.whole);
    const Term moved = input.indices - start;
    const Term kept = (moved > -1).apply("tf.logical_and", {moved < size}).apply("tf.reduce_all", {1});
    const Term sizes = (input.sizes - start).apply("tf.minimum", {size}).apply("tf.maximum", {0});
    return withUnknownSizes(call,
                            call.apply("tf.SparseTensor", {moved.apply("tf.boolean_mask", {kept}),
                                                           input.values.apply("tf.boolean_mask", {kept}), sizes}));
}

Value resetShape(Call& call) {
    const Parts input(call);
    if (!call.has("new_shape")) {
        const Term least = input.indices.apply("tf.reduce_max", {0}).apply("tf.maximum", {-1}) + 1;
        return withUnknownSizes(call, call.apply("tf.SparseTensor", {input.indices, input.values, least}));
    }
    const Symbol sizes = sizesArgument(call, "new_shape", input.whole);
    call.use("tf.debugging.assert_less_equal", {input.sizes, sizes, "reset_shape cannot make a tensor smaller"});
    return call.use("tf.SparseTensor", {input.indices, input.values, sizes});
}

void fillKernel(Frame& in) {
    const Sparse& sparse = *in[0].object<Sparse>();
    requireRank("default_value", in[1], 0);
    const Index width = sparse.denseShape.count(1, sparse.denseShape.rank());
    if (width == 0 || sparse.denseShape.rank() == 0)
        throw unsupported("filling rows that have no place for a value");
    std::vector<Index> positions = positionsOf(sparse, 0);
    Tensor isEmpty = filled({sparse.denseShape[0]}, Tensor::scalar(true));
    for (const Index position : positions)
        isEmpty.mutableData<bool>()[position / width] = false;
    const std::vector<Index> rows = array::truePositions(isEmpty);
    for (const Index row : rows)
        positions.push_back(row * width);
    const Tensor values = concatenated(std::array{sparse.values, filled({std::ssize(rows)}, in[1])});
    in.set(0, sparseAt(positions, values, sparse.denseShape));
    in.set(1, isEmpty);
}

Value fillEmptyRows(Call& call) {
    const Symbol input = tensorOfKind(call, 0, TensorKind::Sparse);
    const Dim rows = input.shape().isFull() ? input.shape()[0] : array::decidedBy("a dense shape");
    const std::vector<Symbol> results = call.emitMany({input, call.tensor("default_value", input.dtype())},
                                                      {input.type(), {DType::Bool, {rows}}}, fillKernel, moving);
    return Value::tuple({results.begin(), results.end()});
}

Value toIndicator(Call& call) {
    const Parts input(call);
    call.requireDType(0, input.whole, isInteger(input.whole.dtype()), "whole numbers");
    const Value leading = Value::slice({}, -1, {});
    const Term indices(
        call,
        call.use("tf.concat", {Value::list(Values{input.indices.apply("Tensor.__getitem__",
                                                                      {Value::tuple({Value::ellipsis(), leading})}),
                                                  input.values.cast(DType::Int64).apply("tf.expand_dims", {1})}),
                               1}));
    const Value width = call.use("tf.cast", {Value::list(Values{call["vocab_size"]}), DType::Int64});
    const Value sizes =
        call.use("tf.concat", {Value::list(Values{input.sizes.apply("Tensor.__getitem__", {leading}), width}), 0});
    const Term marks = indices.apply("tf.SparseTensor", {input.values.apply("tf.ones_like", {DType::Bool}), sizes});
    return marks.apply("tf.sparse.to_dense", {false, false});
}

Value mapValues(Call& call) {
    Symbol model;
    Arguments arguments;
    const auto stored = [&](const Value& value) {
        return value.typeName() == "SparseTensor" ? call.use("SparseTensor.values", {model = value.symbol()}) : value;
    };
    for (const Value& argument : call["args"].items())
        arguments.emplace_back(stored(argument));
    for (const auto& [keyword, argument] : call["kwargs"].entries())
        arguments.emplace_back(keyword.text(), stored(argument));
    if (!model)
        throw Error(code::KindMismatch, "map_values needs a sparse tensor among its arguments");
    const Value result = call.invoke(call["op"], arguments);
    return result.findOpaque() ? result : call.use("SparseTensor.with_values", {model, result});
}

/// A sparse tensor times, or divided by, a dense one that broadcasts to it.
Value scaled(Call& call) {
    const Parts input(call);
    const Term factors = Term(call, call.tensor(1, input.whole.dtype()))
                             .apply("tf.broadcast_to", {input.sizes})
                             .apply("tf.gather_nd", {input.indices});
    return call.use("SparseTensor.with_values", {input.whole, call.retrace({input.values, factors})});
}

} // namespace

void defineSparseEditing(Registry& registry) {
    const Definer define(registry);
    const auto names = [](std::string_view name) { return namesUnder("tf.sparse. tf.compat.v1.sparse_", name); };
    define.function(names("slice"), "sp_input, start, size, name=None", "A block, by its corner and its sizes.", slice);
    define.function(names("reset_shape"), "sp_input, new_shape=None",
                    "The same values in a larger dense shape, or in the least that holds them.", resetShape);
    define.function(names("fill_empty_rows"), "sp_input, default_value, name=None",
                    "A value in each row that has none, and which rows those are.", fillEmptyRows);
    define.function(names("to_indicator"), "sp_input, vocab_size, name=None",
                    "For each row of ids, a dense row that is true at them.", toIndicator);
    define.function("tf.sparse.map_values", "op, *args, **kwargs", "Applies a function to the stored values.",
                    mapValues);
    for (const char* name : {"Tensor.__mul__", "Tensor.__truediv__"})
        registry.addOverload(registry.find(name)->name, TensorKind::Sparse, scaled);
}

} // namespace shapescope::composite
