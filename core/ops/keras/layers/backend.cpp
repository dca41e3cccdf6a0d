#include "core/base/text.h"
#include "core/ops/keras/layers/layer_call.h"
#include "core/trace/convert.h"

#include <algorithm>

// keras.backend, which scripts call K, as TensorFlow's ops under other names.

namespace shapescope::keras {
namespace {

constexpr auto backendHelp = "As the TensorFlow op of that meaning.";

/// "backend=tf" pairs, or one name for both, and the parameters, which are passed on in this order.
constexpr std::pair<std::string_view, std::string_view> backendSpellings[] = {
    {"abs square sqrt exp log=math.log round sign sin cos shape transpose stop_gradient identity", "x"},
    {"equal not_equal greater greater_equal less less_equal maximum minimum", "x, y"},
    {"sum=reduce_sum prod=reduce_prod max=reduce_max min=reduce_min logsumexp=reduce_logsumexp",
     "x, axis=None, keepdims=False"},
    {"mean=keras.ops.mean std=keras.ops.std var=keras.ops.var any=keras.ops.any all=keras.ops.all",
     "x, axis=None, keepdims=False"},
    {"argmax argmin expand_dims", "x, axis=-1"},
    {"cumsum cumprod=math.cumprod stack", "x, axis=0"},
    {"concatenate=concat", "tensors, axis=-1"},
    {"pow", "x, a"},
    {"cast", "x, dtype"},
    {"reshape", "x, shape"},
    {"squeeze", "x, axis"},
    {"permute_dimensions=transpose", "x, pattern"},
    {"gather", "reference, indices"},
    {"one_hot", "indices, num_classes"},
    {"l2_normalize=math.l2_normalize", "x, axis=None"},
    {"repeat_elements=repeat", "x, rep, axis"},
    {"zeros ones", "shape, dtype='float32', name=None"},
    {"zeros_like ones_like", "x, dtype=None, name=None"},
    {"eye", "size"},
    {"map_fn", "fn, elems"},
    {"arange=range", "start, stop=None, step=1, dtype='int32'"},
    {"random_normal=random.normal truncated_normal=random.truncated_normal",
     "shape, mean=0.0, stddev=1.0, dtype='float32', seed=None"},
    {"random_uniform=random.uniform", "shape, minval=0.0, maxval=1.0, dtype='float32', seed=None"},
    {"dropout=nn.dropout", "x, level, noise_shape=None, seed=None"}};

Value respeltForBackend(Call& call, const std::string& op) {
    Arguments arguments;
    for (const Argument& argument : call.arguments())
        arguments.emplace_back(argument.keyword == "dtype" && call.wasPassed("dtype") && argument.value.isNone() &&
                                       call.argument(0).keyword == "shape"
                                   ? Value(DType::Float32)
                                   : argument.value,
                               argument.span);
    return call.use(op, arguments);
}

Symbol rankedOperand(Call& call, int parameter, int least) {
    Symbol x = call.tensor(parameter);
    if (x.rank() < least)
        throw unsupported(fmt::format("{} on {}", call.title(), x.type().text()));
    return x;
}

/// As NumPy's: along the last axis of one, and the last but one of the other.
Value backendDot(Call& call) {
    const Symbol x = rankedOperand(call, 0, 1), y = rankedOperand(call, 1, 1);
    if (x.rank() == 2 && y.rank() == 2)
        return call.use("tf.matmul", {x, y});
    const int axis = std::max(y.rank() - 2, 0);
    if (!x.shape()[-1].compatibleWith(y.shape()[axis]))
        throw Error(code::LayerInput, "dot needs the last size of {} along axis {} of {}", x.shape().text(), axis,
                    y.shape().text())
            .blaming(axisOf(1, axis))
            .blaming(axisOf(0, x.rank() - 1));
    const auto only = [](int axis) { return Value::list(std::vector<Index>{axis}); };
    return call.use("tf.tensordot", {x, y, Value::list({only(x.rank() - 1), only(axis)})});
}

Value batchDot(Call& call) {
    const Symbol x = rankedOperand(call, 0, 2), y = rankedOperand(call, 1, 2);
    // Until Keras 2.2.4 further axes were batches too.
    if (x.rank() > 3 && y.rank() > 3)
        throw unsupported("batch_dot on tensors of more than three axes");
    const std::vector<Index> axes =
        call.has("axes") ? call.integers("axes") : std::vector<Index>{x.rank() - 1, std::max(y.rank() - 2, 1)};
    if (axes.empty() || axes.front() % x.rank() == 0 || axes.back() % y.rank() == 0)
        throw unsupported("batch_dot over the batch");
    const int first = checkedAxis(axes.front(), x.rank(), "axes", "x");
    const int second = checkedAxis(axes.back(), y.rank(), "axes", "y");
    if (!x.shape()[first].compatibleWith(y.shape()[second]))
        throw Error(code::LayerInput, "batch_dot needs equal sizes along axes {} and {}, but gets {} and {}", first,
                    second, x.shape().text(), y.shape().text())
            .blaming(axisOf("y", second))
            .blaming(axisOf("x", first));
    const StaticShape shape = x.shape().removed(first) + y.shape().removed(second).slice(1);
    return emitWithoutValues(call, {x, y}, {{x.dtype(), shape.rank() == 1 ? shape.inserted(1, 1) : shape}})[0];
}

Value staticSizes(Call& call) {
    const Symbol x = rankedOperand(call, 0, 0);
    Values sizes;
    for (const Dim& dim : x.shape().dims())
        sizes.push_back(Value::size(dim));
    return Value::tuple(std::move(sizes));
}

Value backendSwitch(Call& call) {
    Values choices{call[1], call[2]};
    for (Value& choice : choices)
        choice = choice.is(Value::Kind::Object) ? call.invoke(choice, {}) : choice;
    Term condition = Term(call, rankedOperand(call, 0, 0)).cast(DType::Bool);
    // A condition stands for the leading axes.
    while (choices[0].hasSymbol() && condition.symbol().rank() < choices[0].symbol().rank())
        condition = condition.apply("tf.expand_dims", {-1});
    return condition.apply("tf.where", {choices[0], choices[1]});
}

Value backendClip(Call& call) {
    Term x(call, call.tensor("x"));
    if (call.has("min_value"))
        x = x.apply("tf.maximum", {call["min_value"]});
    return call.has("max_value") ? x.apply("tf.minimum", {call["max_value"]}) : x;
}

Value asFloats(Call& call, const Value& dtype) {
    return call.use("tf.cast", {call[0], dtype.isNone() ? Value(DType::Float32) : dtype});
}

void defineSettings(const Definer& define) {
    const auto both = [](std::string_view names) { return namesUnder("tf.keras.backend. tf.keras.config.", names); };
    define.function(both("image_data_format"), "", "Where the channels of an image lie.",
                    [](Call& call) { return Session::of(call).hasChannelsFirst ? "channels_first" : "channels_last"; });
    define.function(namesUnder("tf.keras.backend. tf.keras.backend.common.", "image_dim_ordering"), "",
                    "Where the channels of an image lie.",
                    [](Call& call) { return Session::of(call).hasChannelsFirst ? "th" : "tf"; });
    define.function(both("set_image_data_format set_image_dim_ordering") +
                        " tf.keras.backend.common.set_image_dim_ordering",
                    "data_format", "Says where later layers find the channels.", [](Call& call) {
                        Session::of(call).hasChannelsFirst = isAmong(call.text(0), "channels_first th");
                        Session::of(call).statesChannels = true;
                        return Value();
                    });
    define.tolerant(both("set_floatx set_dtype_policy") +
                        " tf.keras.mixed_precision.set_global_policy tf.keras.mixed_precision.experimental.set_policy",
                    "value", "After it, the floats within models are not told apart.", [](Call& call) {
                        Session::of(call).hasOtherFloats |= !call[0].equals("float32");
                        return Value();
                    });
    define.function(both("backend"), "", "The library that Keras runs on.", [](Call&) { return "tensorflow"; });
}

} // namespace

void defineBackend(const Definer& define) {
    for (const auto& [entries, parameters] : backendSpellings) {
        for (const std::string_view entry : split(entries, ' ')) {
            const std::vector<std::string_view> names = split(entry, '=');
            const std::string op = fmt::format("tf.{}", names.back());
            define.like(op).function(fmt::format("tf.keras.backend.{}", names.front()), std::string(parameters),
                                     backendHelp, [op](Call& call) { return respeltForBackend(call, op); });
        }
    }
    const auto add = [&](std::string_view names, std::string parameters, TraceFunction trace) {
        define.function(namesUnder("tf.keras.", names), std::move(parameters), backendHelp, std::move(trace));
    };
    add("backend.dot", "x, y", backendDot);
    add("ops.dot", "x1, x2", backendDot);
    add("backend.batch_dot", "x, y, axes=None", batchDot);
    add("backend.int_shape backend.get_variable_shape", "x", staticSizes);
    add("backend.ndim", "x", [](Call& call) { return rankedOperand(call, 0, 0).rank(); });
    add("backend.dtype ops.dtype", "x", [](Call& call) { return std::string(nameOf(call.anyTensor(0).dtype())); });
    add("backend.switch", "condition, then_expression, else_expression", backendSwitch);
    add("backend.clip", "x, min_value, max_value", backendClip);
    add("backend.cast_to_floatx", "x", [](Call& call) { return asFloats(call, {}); });
    add("backend.constant", "value, dtype=None, shape=None, name=None", [](Call& call) {
        const Term value(call, asFloats(call, call["dtype"]));
        return !call.has("shape")
                   ? value
                   : value.apply(value.symbol().rank() == 0 ? "tf.broadcast_to" : "tf.reshape", {call["shape"]});
    });
    add("backend.variable", "value, dtype=None, name=None",
        [](Call& call) { return call.use("tf.Variable", {asFloats(call, call["dtype"])}); });
    add("backend.flatten", "x", [](Call& call) {
        return call.use("tf.reshape", {call[0], Value::list(std::vector<Index>{-1})});
    });
    add("backend.batch_flatten", "x", [](Call& call) {
        const Symbol x = rankedOperand(call, 0, 1);
        return reshapedExamples(call, x, {productOf(x.shape().slice(1).dims())});
    });
    add("backend.repeat", "x, n", [](Call& call) {
        return Term(call, call.tensor(0)).apply("tf.expand_dims", {1}).apply("tf.tile", {Value::list({1, call[1], 1})});
    });
    add("backend.tile", "x, n", [](Call& call) {
        return call.use("tf.tile", {call[0], call[1].isInteger() ? Value::list(Values{call[1]}) : call[1]});
    });
    add("backend.reverse", "x, axes", [](Call& call) {
        return call.use("tf.reverse", {call[0], Value::list(call.integers("axes"))});
    });
    add("backend.bias_add", "x, bias, data_format=None", [](Call& call) {
        if (hasChannelsFirst(call))
            throw unsupported("bias_add with the channels first");
        return Term(call, call.tensor(0)) + call[1];
    });
    add("backend.in_train_phase", "x, alt, training=None", [](Call& call) {
        const Value& chosen = call[call["training"].equals(false) ? "alt" : "x"];
        return chosen.is(Value::Kind::Object) ? call.invoke(chosen, {}) : chosen;
    });
    defineSettings(define);
}

} // namespace shapescope::keras
