#include "core/ops/keras/applications/builder.h"

#include "core/trace/control_flow.h"
#include "core/trace/needs_opaque.h"

namespace shapescope::keras {
namespace {

Arguments windowArguments(const char* size, const Footprint& window) {
    return {{size, window.columns ? Value::tuple({window.rows, window.columns}) : Value(window.rows)},
            {"strides", window.stride},
            {"padding", Value(window.pads ? "same" : "valid")}};
}

Arguments kernelArguments(const Footprint& window, bool hasBias, Argument width) {
    Arguments arguments = windowArguments("kernel_size", window);
    arguments.emplace_back("use_bias", hasBias);
    arguments.push_back(std::move(width));
    return arguments;
}

} // namespace

Index roundedChannels(double channels) {
    const Index nearest = std::max<Index>(8, static_cast<Index>(channels + 4) / 8 * 8);
    return static_cast<double>(nearest) < 0.9 * channels ? nearest + 8 : nearest;
}

Index ApplicationBuilder::channelsOf(const Symbol& x) const {
    return x.shape()[-1].size;
}

Value ApplicationBuilder::traced(std::string_view op, const Arguments& arguments) {
    const Op* found = m_call.tracer().registry().find(op);
    if (!found)
        throw unsupported(op);
    Value result = m_call.tracer().call(*found, arguments, m_call.site());
    return result.is(Value::Kind::Opaque) ? throw NeedsOpaque(result) : result;
}

Value ApplicationBuilder::make(std::string_view className, const std::string& name, Arguments arguments) {
    if (!name.empty())
        arguments.emplace_back("name", Value(name));
    Value made = traced(fmt::format("tf.keras.layers.{}", className), arguments);
    if (!std::exchange(m_hasLayers, true))
        stateRange(*layerOf(made));
    return made;
}

Value ApplicationBuilder::sequence(const std::string& name, Values layers) {
    return traced("tf.keras.Sequential", {Value::list(std::move(layers)), {"name", Value(name)}});
}

Symbol ApplicationBuilder::apply(const Value& layer, const Value& inputs) {
    return traced(layer.typeName() + ".__call__", {layer, inputs}).symbol();
}

Symbol ApplicationBuilder::layer(std::string_view className, const std::string& name, const Value& inputs,
                                 Arguments arguments) {
    return apply(make(className, name, std::move(arguments)), inputs);
}

Symbol ApplicationBuilder::ownLayer(const std::string& className, const std::string& name, const Value& inputs,
                                    Index weights) {
    const auto made = std::make_shared<Layer>(m_call, "ApplicationLayer");
    made->className = className;
    made->set("name", name.empty() ? Session::of(m_call).nameFor(className) : name);
    if (weights > 0)
        made->addWeight("gamma", {weights});
    return apply(Value::object(made), inputs);
}

Symbol ApplicationBuilder::function(std::string_view op, const Arguments& arguments) {
    return traced(op, arguments).symbol();
}

Symbol ApplicationBuilder::conv(const Symbol& x, const std::string& name, Index filters, Footprint window,
                                bool hasBias) {
    return layer("Conv2D", name, x, kernelArguments(window, hasBias, {"filters", filters}));
}

Symbol ApplicationBuilder::separable(const Symbol& x, const std::string& name, Index filters, Footprint window) {
    return layer("SeparableConv2D", name, x, kernelArguments(window, false, {"filters", filters}));
}

Symbol ApplicationBuilder::depthwise(const Symbol& x, const std::string& name, Footprint window, Index multiplier) {
    return layer("DepthwiseConv2D", name, x, kernelArguments(window, false, {"depth_multiplier", multiplier}));
}

Symbol ApplicationBuilder::pool(const Symbol& x, const std::string& name, Footprint window, bool averages) {
    return layer(averages ? "AveragePooling2D" : "MaxPooling2D", name, x, windowArguments("pool_size", window));
}

Symbol ApplicationBuilder::norm(const Symbol& x, const std::string& name, bool scales) {
    return layer("BatchNormalization", name, x, {{"scale", scales}});
}

Symbol ApplicationBuilder::activation(const Symbol& x, const std::string& name, const char* function) {
    return layer("Activation", name, x, {Value(function)});
}

Symbol ApplicationBuilder::pad(const Symbol& x, const std::string& name, Index before, Index after) {
    const Value side = Value::tuple({before, after});
    return layer("ZeroPadding2D", name, x, {Value::tuple({side, side})});
}

Symbol ApplicationBuilder::padToHalve(const Symbol& x, const std::string& name, Index kernel) {
    const auto side = [&](int axis) {
        const bool isOdd = x.shape()[1].known() && x.shape()[axis].size % 2 == 1;
        return Value::tuple({kernel / 2 - (isOdd ? 0 : 1), kernel / 2});
    };
    return layer("ZeroPadding2D", name, x, {Value::tuple({side(1), side(2)})});
}

Symbol ApplicationBuilder::merge(std::string_view className, const std::string& name,
                                 const std::vector<Symbol>& inputs) {
    return layer(className, name, Value::list(inputs));
}

Argument ApplicationBuilder::handedOn(const char* parameter, std::string keyword) const {
    return {std::move(keyword), m_call[parameter], m_call.argument(parameter).span};
}

Symbol ApplicationBuilder::pooled(const Symbol& x, bool isNamed) {
    const bool averages = m_call["pooling"].equals("avg") || hasTop();
    if (!averages && !m_call["pooling"].equals("max"))
        return x;
    const std::string name = averages ? "avg_pool" : "max_pool";
    return layer(averages ? "GlobalAveragePooling2D" : "GlobalMaxPooling2D", isNamed ? name : "", x);
}

Symbol ApplicationBuilder::predictions(const Symbol& x, const std::string& name) {
    return hasTop() ? layer("Dense", name, x,
                            {handedOn("classes", "units"), handedOn("classifier_activation", "activation")})
                    : x;
}

Value ApplicationBuilder::finish(const Symbol& output, const std::string& name) {
    // A tensor that the script passes may stem from Inputs further back.
    const Session& session = Session::of(m_call);
    std::vector<Symbol> sources, reached{m_input};
    for (std::size_t i = 0; i < reached.size(); ++i) {
        const KerasNode& node = session.nodes()[*session.producerOf(reached[i])];
        if (!node.op)
            sources.push_back(reached[i]);
        for (const Symbol& input : node.inputs)
            if (std::ranges::count(reached, input) == 0)
                reached.push_back(input);
    }
    return makeFunctional(m_call, sources.size() == 1 ? Value(sources[0]) : Value::list(sources), output,
                          m_call["name"].isText() ? m_call["name"].text() : name);
}

} // namespace shapescope::keras
