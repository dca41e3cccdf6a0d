#include "core/ops/common/term.h"
#include "core/ops/composite/composite_ops.h"
#include "core/ops/python/support.h"
#include "core/trace/ragged_elementwise.h"

#include <algorithm>

// Further ops on dense tensors that TensorFlow also applies to ragged ones.

namespace shapescope::composite {
namespace {

/// The call's arguments, with another first one.
Values withFirst(const Call& call, Value first) {
    Values values(call.arguments().size());
    std::ranges::transform(call.arguments(), values.begin(), &Argument::value);
    values[0] = std::move(first);
    return values;
}

/// A row of a sliced ragged tensor counts as ragged, but has no ragged axis.
Symbol asDense(const Symbol& tensor) {
    return tensor.type().raggedRank > 0 ? tensor : tensor.withType(denseLike(tensor, tensor.shape()));
}

Symbol raggedFirst(Call& call) {
    if (call[0].typeName() != "RaggedTensor")
        throw unsupported(fmt::format("{} with a ragged tensor there", call.title()));
    return call.anyTensor(0);
}

/// For ops that work along the last axis, or add one after it.
Value onFlatValues(Call& call) {
    const Symbol ragged = raggedFirst(call);
    if (call.optionalInteger("axis").value_or(-1) != -1)
        throw unsupported(fmt::format("{} along that axis of a ragged tensor", call.title()));
    const Value values = call.retrace(withFirst(call, asDense(flatValuesOf(call, ragged))));
    return call.use("RaggedTensor.with_flat_values", {ragged, values});
}

Value reshape(Call& call) {
    const Symbol ragged = raggedFirst(call);
    return call.retrace(withFirst(call, asDense(flatValuesOf(call, ragged))));
}

Value where(Call& call) {
    if (call.has("x") || call.has("y"))
        return traceOnFlatValues(call);
    const Symbol stored = call.apply("RaggedTensor.to_sparse", {call[0]});
    return call.use("tf.boolean_mask",
                    {call.use("SparseTensor.indices", {stored}), call.use("SparseTensor.values", {stored})});
}

Value splitRagged(Call& call) {
    const char* name = "num_or_size_splits";
    const Symbol value = raggedFirst(call);
    if (call[name].equals(1))
        return Value::list(Values{value});
    array::requireKnownRank(call, 0, value);
    const int axis = checkedAxis(call.integer("axis"), value.rank(), "axis", "value");
    if (axis > 0 && axis <= value.type().raggedRank && !value.shape()[axis].known())
        throw Error(code::InvalidArgument, "Axis {} of {} is ragged, so it cannot be split", axis, value.type().text())
            .blaming(valueOf("axis"));
    const bool isEven = call[name].isInteger();
    const Symbol given = call.indexTensor(name);
    if (!isEven)
        call.requireRank(name, given, 1);
    const Index count = isEven ? call.integer(name) : call.optionalInteger("num").value_or(given.shape()[0].size);
    if (count < 1 || count > 10'000)
        throw Error(code::InvalidArgument, "split must know that it gives from 1 to 10,000 parts")
            .blaming(valueOf(name));

    const Dim known = value.shape()[axis];
    const Term size(call, known.known()
                              ? call.constant(Tensor::scalar(known.size))
                              : call.apply("RaggedTensor.bounding_shape", {value, axis, {"out_type", DType::Int64}}));
    const Term lengths =
        isEven ? size.apply("Tensor.__floordiv__", {count}).apply("tf.repeat", {count})
               : Term(call, given).cast(DType::Int64).apply("tf.ensure_shape", {Value::list(Values{count})});
    call.use("tf.debugging.assert_non_negative", {given, "The sizes of the parts cannot be negative"});
    size.apply("tf.debugging.assert_equal", {lengths.apply("tf.reduce_sum"), "The parts must add up to the axis"});
    const Term ends = lengths.apply("tf.cumsum");
    Values keys(axis + 1, Value::slice({}, {}, {})), parts;
    Value from = 0;
    for (Index i = 0; i < count; ++i) {
        const Value to = ends.apply("Tensor.__getitem__", {i});
        keys.back() = Value::slice(std::exchange(from, to), to, {});
        parts.push_back(call.use("Tensor.__getitem__", {value, Value::tuple(keys)}));
    }
    return Value::list(std::move(parts));
}

/// Each image of a ragged batch is resized on its own.
Value resize(Call& call) {
    const Symbol images = raggedFirst(call);
    array::requireKnownRank(call, 0, images);
    call.requireRank(0, images, 4);
    const auto resizeOne = [&call](Interpreter&, const Arguments& row, const CallSite&) {
        const Symbol& image = row[0].value.symbol();
        const Value dense = image.type().raggedRank > 0 ? call.use("RaggedTensor.to_tensor", {image}) : image;
        return call.retrace(withFirst(call, dense));
    };
    return call.use("tf.vectorized_map", {python::NativeFunction::make(resizeOne), images});
}

} // namespace

void defineRaggedOverloads(Registry& registry) {
    const auto overload = [&](std::string_view names, const TraceFunction& trace) {
        for (const std::string_view name : split(names, ' '))
            if (const Op* op = registry.find(name); op && !op->takesFlatValues)
                registry.addOverload(op->name, TensorKind::Ragged, trace);
    };
    overload("tf.split", splitRagged);
    overload("tf.one_hot", onFlatValues);
    overload("tf.reshape", reshape);
    overload("tf.image.resize tf.compat.v1.image.resize", resize);
    registry.addOverload("tf.where", TensorKind::Ragged, where);
    overload("tf.add_n tf.bitcast tf.broadcast_to tf.compat.v1.where tf.cumsum tf.dynamic_partition "
             "tf.math.bincount tf.math.unsorted_segment_max tf.math.unsorted_segment_mean tf.math.unsorted_segment_min "
             "tf.math.unsorted_segment_prod tf.math.unsorted_segment_sum tf.matmul tf.nn.softmax "
             "tf.strings.format",
             [](Call& call) -> Value { throw unsupported(call.title() + " on a ragged tensor"); });
}

} // namespace shapescope::composite
