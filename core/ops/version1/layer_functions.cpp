#include "core/ops/version1/support.h"

// The functions of tf.layers, tf.contrib.layers and slim, which make their own weights. They have shapes only.

namespace shapescope::version1 {
namespace {

bool isContrib(const Call& call) {
    return call.op().name.starts_with("tf.contrib.");
}

/// What the two libraries call one parameter.
const char* spelled(const Call& call, const char* inLayers, const char* inContrib) {
    return isContrib(call) ? inContrib : inLayers;
}

Symbol layerInput(Call& call) {
    requireKnownShapes(call);
    if (const Value format = settingOf(call, "data_format");
        format.isText() && (format.equals("channels_first") || format.text().starts_with("NC")))
        throw unsupported("a data_format with the channels first");
    return call.tensor("inputs");
}

void requireLayerRank(const Call& call, const Symbol& x, int least, int most) {
    if (!x.shape().hasRank())
        throw Error(code::UnknownRank, "{} needs to know the rank of its input", call.title())
            .helping("State the shape of the placeholder, or use tf.reshape")
            .blaming(rankOf("inputs"));
    call.requireRank("inputs", x, least, most);
}

Dim knownDepth(const Call& call, const Symbol& x) {
    if (!x.shape()[-1].known())
        throw Error(code::StaticSizeUnknown, "{} makes its weights for the last size of its input, but gets {}",
                    call.title(), x.shape().text())
            .blaming(axisOf("inputs", x.rank() - 1));
    return x.shape()[-1];
}

void addKernel(Call& call, const StaticShape& kernel, const Dim& biases) {
    if (addLayerWeight(call, settingOf(call, spelled(call, "name", "scope")), kernel) &&
        !settingOf(call, "use_bias").equals(false))
        GraphState::of(call).addWeight(call, {biases});
}

/// With the layer's normaliser and activation.
Value layerOutput(Call& call, const Symbol& x, StaticShape shape) {
    std::vector<Symbol> inputs = tensorsAmong(call);
    inputs.push_back(x);
    const Value result = shaped(call, inputs, x.dtype(), std::move(shape));
    const Value activation = settingOf(call, spelled(call, "activation", "activation_fn"));
    const bool isCalled = call.tracer().interpreter().isCallable(activation) && !GraphState::of(call).isReplaying;
    return isCalled ? call.invoke(activation, {result}) : result;
}

bool padsToSame(const Call& call) {
    const std::string padding = lowered(call.text("padding"));
    if (!isAmong(padding, "same valid causal"))
        throw Error(code::InvalidArgument, "padding is 'same' or 'valid', not {}", call["padding"].repr())
            .blaming(valueOf("padding"));
    return padding != "valid";
}

Value denseFunction(Call& call) {
    const Symbol x = layerInput(call);
    dtypes::inexact.require(call, "inputs", x);
    requireLayerRank(call, x, 2, -1);
    const Dim units = sizeArgument(call, 1);
    addKernel(call, {knownDepth(call, x), units}, units);
    return layerOutput(call, x, x.shape().replaced(x.rank() - 1, units));
}

enum class Sliding { Plain, Transposed, Separable };

Value convolutionFunction(Call& call, int axes, Sliding sliding) {
    const Symbol x = layerInput(call);
    dtypes::floats.require(call, "inputs", x);
    // Until TensorFlow 1.9, contrib's conv2d took any number of axes.
    if (isContrib(call) && sliding == Sliding::Plain && x.rank() >= 3 && x.rank() <= 5)
        axes = x.rank() - 2;
    requireLayerRank(call, x, axes + 2, axes + 2);
    const Dim depth = knownDepth(call, x);
    const bool isDepthwise = sliding == Sliding::Separable && !call.has(1);
    const Dim filters = isDepthwise
                            ? Dim(std::min<Index>(depth.size, 1 << 30) * sizeArgument(call, "depth_multiplier").size)
                            : sizeArgument(call, 1);
    const std::vector<Index> kernel = windowArgument(call, "kernel_size", axes);
    const std::vector<Index> strides = windowArgument(call, spelled(call, "strides", "stride"), axes);
    const std::vector<Index> rates = sliding == Sliding::Transposed
                                         ? std::vector<Index>(axes, 1)
                                         : windowArgument(call, spelled(call, "dilation_rate", "rate"), axes);
    const bool pads = padsToSame(call);
    StaticShape shape = x.shape().replaced(axes + 1, filters);
    for (int axis = 0; axis < axes; ++axis) {
        Dim& size = shape.dims()[axis + 1];
        if (sliding != Sliding::Transposed)
            size =
                slidSize(size, (kernel[axis] - 1) * rates[axis] + 1, strides[axis], pads, axisOf("inputs", axis + 1));
        else if (size.known() && size.size < (1 << 30))
            size = size.size * strides[axis] + (pads ? 0 : std::max<Index>(kernel[axis] - strides[axis], 0));
        else
            size = {};
    }
    addKernel(call, StaticShape(std::vector<Dim>(kernel.begin(), kernel.end())) + StaticShape{depth, filters}, filters);
    if (sliding == Sliding::Separable)
        GraphState::of(call).parameters.reset();
    return layerOutput(call, x, shape);
}

Value poolingFunction(Call& call, int axes) {
    const Symbol x = layerInput(call);
    requireLayerRank(call, x, axes + 2, axes + 2);
    const char *size = spelled(call, "pool_size", "kernel_size"), *stride = spelled(call, "strides", "stride");
    const std::vector<Index> window = windowArgument(call, size, axes);
    const std::vector<Index> strides = windowArgument(call, call.has(stride) ? stride : size, axes);
    StaticShape shape = x.shape();
    for (int axis = 0; axis < axes; ++axis)
        shape.dims()[axis + 1] =
            slidSize(shape[axis + 1], window[axis], strides[axis], padsToSame(call), axisOf("inputs", axis + 1));
    return layerOutput(call, x, shape);
}

Value flattenFunction(Call& call) {
    const Symbol x = call.tensor("inputs");
    const Dim width = x.rank() == 2  ? x.shape()[1]
                      : x.rank() > 0 ? Dim(x.shape().slice(1).count().value_or(-1))
                                     : Dim();
    call.requireRank("inputs", x, 1, -1);
    return shaped(call, {x}, x.dtype(), {x.shape()[0], width});
}

Value keepingShape(Call& call) {
    if (const Value* opaque = call["inputs"].findOpaque())
        return *opaque;
    const Symbol x = call.tensor("inputs");
    if (call.op().semantics.is(OpKind::Normalisation)) {
        GraphState::of(call).hasOtherVariables = true;
        GraphState::of(call).parameters.reset();
    }
    return layerOutput(call, x, x.shape());
}

} // namespace

void defineLayerFunctions(const Definer& define) {
    const auto add = [&](OpKind kind, std::string_view module, std::string_view names, std::string_view parameters,
                         TraceFunction trace) {
        define.as(kind).tolerant(namesUnder(module, names), fmt::format("inputs, {}*args, **kwargs", parameters),
                                 "A layer of TensorFlow 1, which makes its own weights (shape only).",
                                 std::move(trace));
    };
    const auto sliding = [](int axes, Sliding how) -> TraceFunction {
        return [=](Call& call) { return convolutionFunction(call, axes, how); };
    };
    constexpr auto layers = "tf.compat.v1.layers.", contrib = "tf.contrib.layers.";
    add(OpKind::Dense, layers, "dense", "units, activation=None, use_bias=True, ", denseFunction);
    add(OpKind::Dense, contrib, "fully_connected linear relu", "num_outputs, activation_fn=None, ", denseFunction);
    constexpr auto convolving = "filters, kernel_size, strides=1, padding='valid', data_format=None, ";
    const std::string dilating = std::string(convolving) + "dilation_rate=1, ";
    for (const int axes : {1, 2, 3}) {
        const TraceFunction pooling = [axes](Call& call) { return poolingFunction(call, axes); };
        add(OpKind::Convolution, layers, fmt::format("conv{}d", axes), dilating + "activation=None, ",
            sliding(axes, Sliding::Plain));
        add(OpKind::Convolution, contrib, fmt::format("conv{0}d convolution{0}d", axes),
            "num_outputs, kernel_size, stride=1, padding='SAME', data_format=None, rate=1, activation_fn=None, ",
            sliding(axes, Sliding::Plain));
        for (const char* kind : {"max", "average"})
            add(OpKind::Pooling, layers, fmt::format("{}_pooling{}d", kind, axes),
                "pool_size, strides, padding='valid', data_format=None, ", pooling);
        if (axes == 1)
            continue;
        for (const char* kind : {"max", "avg"})
            add(OpKind::Pooling, contrib, fmt::format("{}_pool{}d", kind, axes),
                "kernel_size, stride=2, padding='VALID', data_format=None, ", pooling);
        add(OpKind::Convolution, layers, fmt::format("conv{}d_transpose", axes),
            std::string(convolving) + "activation=None, ", sliding(axes, Sliding::Transposed));
        add(OpKind::Convolution, contrib, fmt::format("conv{0}d_transpose convolution{0}d_transpose", axes),
            "num_outputs, kernel_size, stride=1, padding='SAME', data_format=None, activation_fn=None, ",
            sliding(axes, Sliding::Transposed));
    }
    add(OpKind::Convolution, layers, "separable_conv2d", dilating + "depth_multiplier=1, activation=None, ",
        sliding(2, Sliding::Separable));
    add(OpKind::Convolution, contrib, "separable_conv2d separable_convolution2d",
        "num_outputs, kernel_size, depth_multiplier=1, stride=1, padding='SAME', data_format=None, rate=1, ",
        sliding(2, Sliding::Separable));
    for (const char* module : {layers, contrib}) {
        add(OpKind::Reshape, module, "flatten", "", flattenFunction);
        add(OpKind::Dropout, module, "dropout", "", keepingShape);
    }
    add(OpKind::Normalisation, layers, "batch_normalization", "", keepingShape);
    add(OpKind::Normalisation, contrib, "batch_norm layer_norm instance_norm", "", keepingShape);
    add(OpKind::Softmax, contrib, "softmax", "", keepingShape);
}

} // namespace shapescope::version1
