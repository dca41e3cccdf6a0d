#include "core/base/text.h"
#include "core/ops/keras/layers/layer_call.h"
#include "core/trace/convert.h"
#include "core/trace/interpreter.h"

#include <algorithm>

namespace shapescope::keras {
namespace {

constexpr std::string_view activationNames =
    "linear relu relu6 leaky_relu elu selu celu gelu glu silu swish hard_silu hard_swish mish softplus softsign "
    "squareplus sparse_plus tanh hard_tanh tanh_shrink hard_shrink soft_shrink threshold exponential sigmoid "
    "hard_sigmoid sparse_sigmoid log_sigmoid softmax log_softmax sparsemax";

OpKind kindOfActivation(std::string_view name) {
    return name == "softmax" ? OpKind::Softmax : name == "sigmoid" ? OpKind::Sigmoid : OpKind::Activation;
}

/// The name of one of Keras's, be it given as a function of a library; empty for any other.
std::string activationName(const Value& activation) {
    if (activation.isNone())
        return "linear";
    if (!activation.isText() && !(activation.is(Value::Kind::Name) && activation.text().starts_with("tf.")))
        return {};
    const std::string name = activation.text().substr(activation.text().rfind('.') + 1);
    return isAmong(name, activationNames) ? name : "";
}

StaticShape shapeAfter(std::string_view name, const Symbol& x) {
    if (name != "glu" || x.rank() < 1)
        return x.shape();
    if (x.shape()[-1].known() && x.shape()[-1].size % 2 != 0)
        throw Error(code::LayerInput, "glu needs an even last axis, but gets {}", x.shape().text());
    return x.shape().replaced(x.rank() - 1, resized(x.shape()[-1], [](Index size) { return size / 2; }));
}

Value activationFunction(Call& call, const std::string& name) {
    if (name == "linear")
        return call[0];
    const Symbol x = call.tensor(0);
    const bool isPlain = call[1].items().empty() && call[2].entries().empty() && isFloating(x.dtype());
    // Keras's leaky_relu and gelu have TensorFlow's defaults.
    if (const std::string op = name == "exponential" ? "tf.exp" : "tf.nn." + name;
        isPlain && x.rank() != 0 && call.tracer().registry().find(op))
        return call.use(op, {x});
    return emitWithoutValues(call, {x}, {{x.dtype(), shapeAfter(name, x)}})[0];
}

std::string pathsOfActivation(std::string_view name) {
    std::string packages = "tf.keras.activations.";
    if (isAmong(name, "relu elu tanh sigmoid hard_sigmoid softmax softplus softsign"))
        packages += " tf.keras.backend.";
    if (isAmong(name, "leaky_relu elu celu gelu glu hard_silu hard_swish hard_sigmoid hard_tanh sparsemax"))
        packages += " tf.keras.ops.";
    return namesUnder(packages, name);
}

Value applyCurve(const LayerCall& use) {
    const Symbol x = use.input();
    return use.moved({x}, x.shape());
}

ShapeRule parametricRelu(Call& call) {
    return
        [shared = call.has("shared_axes") ? call.integers("shared_axes") : std::vector<Index>()](const LayerCall& use) {
            const Symbol x = use.inputOfAtLeast(1, "tensors");
            std::vector<Dim> slopes;
            for (int axis = 1; axis < x.rank(); ++axis)
                if (std::ranges::count(shared, axis) == 0)
                    slopes.push_back(use.builtSize(x, axis));
            use.layer.addWeight("alpha", slopes);
            return use.result({x}, x.shape());
        };
}

} // namespace

void requireActivation(const Call& call) {
    const Value& given = call["activation"];
    // The first releases took the size of the input before that of the output.
    if (given.isNumber())
        throw unsupported(call.title() + " with a number for its activation");
    // Keras 2 took the names of layers too, and a script may add names of its own.
    if (!given.isText() || isAmong(given.text(), activationNames) ||
        isAmong(given.text(), "ReLU LeakyReLU PReLU ELU Softmax ThresholdedReLU") ||
        call.tracer().interpreter().kerasDialect().hasCustomObjects())
        return;
    const std::vector<std::string_view> names = split(activationNames, ' ');
    if (const auto meant = closestSpelling(lowered(given.text()), {names.begin(), names.end()}))
        throw Error(code::ModelSetup, "Keras has no activation named {}", given.repr())
            .helping("Did you mean '" + *meant + "'?")
            .blaming(valueOf("activation"));
}

Value LayerCall::activated(const Symbol& linear) const {
    const Value activation = layer["activation"];
    const std::string name = activationName(activation);
    if (name == "linear")
        return linear;
    // Keras builds a model as if no activation changed the shape.
    if (!name.empty())
        return moved({linear}, Session::of(call).producerOf(call[1]) ? linear.shape() : shapeAfter(name, linear),
                     kindOfActivation(name));
    if (layerOf(activation))
        return callLayer(call, activation, {linear});
    if (activation.is(Value::Kind::Object))
        if (Value own = call.invoke(activation, {linear}); own.is(Value::Kind::Tensor))
            return own;
    // Keras too takes it that the shape stays.
    return moved({linear}, linear.shape(), OpKind::Layer);
}

void defineActivationLayers(const Definer& define) {
    const Definer curves = define.as(OpKind::Activation);
    defineRule(curves, "Activation", "activation", "Applies an activation function.", [](Call& call) {
        requireActivation(call);
        return [](const LayerCall& use) { return use.activated(use.input()); };
    });
    const auto curve = [](Call&) { return applyCurve; };
    defineRule(curves, "ReLU", "max_value=None, negative_slope=0.0, threshold=0.0", "x, or 0 below 0.", curve);
    defineRule(curves, "LeakyReLU", "negative_slope=0.3", "x, or a part of it below 0.", curve);
    defineRule(curves, "ELU", "alpha=1.0", "x, or exp(x) - 1 below 0.", curve);
    defineRule(curves, "ThresholdedReLU", "theta=1.0", "x, or 0 up to theta.", curve);
    defineRule(curves, "PReLU",
               "alpha_initializer='zeros', alpha_regularizer=None, alpha_constraint=None, shared_axes=None",
               "x, or a learned part of it below 0.", parametricRelu);
    defineRule(define.as(OpKind::Softmax), "Softmax", "axis=-1", "Probabilities from logits.", curve,
               "inputs, mask=None, training=None");
    for (const std::string_view name : split(activationNames, ' '))
        define.as(name == "linear" ? OpKind::Other : kindOfActivation(name))
            .function(pathsOfActivation(name), "x, *args, **kwargs", "An activation function.",
                      [name = std::string(name)](Call& call) { return activationFunction(call, name); });
    define.function("tf.keras.activations.get", "identifier", "The activation function of that name.", [](Call& call) {
        const std::string name = activationName(call[0]);
        if (name.empty() && call[0].isText())
            throw unsupported("The activation " + call[0].repr());
        return name.empty() ? call[0] : Value::name("tf.keras.activations." + name);
    });
}

} // namespace shapescope::keras
