#include "core/ops/keras/models/session.h"

#include "core/trace/control_flow.h"
#include "core/trace/interpreter.h"

#include <cctype>

namespace shapescope::keras {
namespace {

/// As Keras has it: "MaxPooling2D" is "max_pooling2d", and "ReLU" is "re_lu".
std::string snakeCase(std::string_view name) {
    const auto isLower = [&](std::size_t at) {
        return at < name.size() && std::islower(static_cast<unsigned char>(name[at]));
    };
    std::string text;
    for (std::size_t at = 0; at < name.size(); ++at) {
        const auto letter = static_cast<unsigned char>(name[at]);
        if (at > 0 && std::isupper(letter) && (isLower(at - 1) || isLower(at + 1)))
            text += '_';
        text += static_cast<char>(std::tolower(letter));
    }
    return text;
}

/// Python's own functions only hand tensors on, or call what does more.
bool computesTensors(const Op& op) {
    return op.name.starts_with("tf.") || op.name.starts_with("Tensor.") || op.name.ends_with(".__call__") ||
           op.name == "abs";
}

} // namespace

Session& Session::of(Tracer& tracer) {
    Value& kept = tracer.interpreter().libraryState()["keras"];
    if (kept.isNone())
        kept = Value::object(std::make_shared<Session>(tracer));
    return *kept.as<Session>();
}

KerasVersion Session::version() const {
    return m_tracer.interpreter().kerasDialect().version();
}

void Session::noteInputShape(const Value& shape) {
    if (statesChannels || !shape.isSequence() || shape.items().size() != 3 || version() != KerasVersion::One)
        return;
    const auto countsChannels = [](const Value& size) { return size.equals(1) || size.equals(3); };
    hasChannelsFirst |= countsChannels(shape.items()[0]) && !countsChannels(shape.items()[2]);
}

std::string Session::nameFor(std::string_view className) {
    const std::string stem = snakeCase(className);
    const int count = m_nameCounts[stem]++;
    return count == 0 ? stem : fmt::format("{}_{}", stem, count);
}

Symbol Session::addInput(Call& call, const LayerPtr& layer, TensorType type) {
    m_tracer.intercept = [this](const Op& op, const Arguments& arguments, const CallSite& site) {
        return record(op, arguments, site);
    };
    const auto scope = Tracer::Scope::function(m_tracer, m_graph);
    Symbol tensor = emitWithoutValues(call, {}, {std::move(type)})[0];
    layer->firstResult = tensor;
    layer->isBuilt = true;
    addNode({.site = call.site(), .layer = layer, .result = tensor});
    return tensor;
}

std::optional<std::size_t> Session::producerOf(const Value& tensor) const {
    const auto found = tensor.is(Value::Kind::Tensor) ? m_producers.find(&tensor.symbol().data()) : m_producers.end();
    return found == m_producers.end() ? std::nullopt : std::optional(found->second);
}

void Session::addNode(KerasNode node) {
    for (const Value& leaf : leavesOf(node.result))
        if (leaf.is(Value::Kind::Tensor))
            m_producers[&leaf.symbol().data()] = m_nodes.size();
    if (node.layer)
        node.layer->nodes.push_back(m_nodes.size());
    m_nodes.push_back(std::move(node));
}

std::optional<Value> Session::record(const Op& op, const Arguments& arguments, const CallSite& site) {
    if (op.buildsModel || op.stage || !computesTensors(op))
        return std::nullopt;
    for (const Graph* graph = m_tracer.graph().get(); graph; graph = graph->parent().get())
        if (graph == m_graph.get())
            return std::nullopt;
    KerasNode node{.op = &op, .site = site};
    for (const Argument& argument : arguments)
        if (argument.value.is(Value::Kind::Tensor) || argument.value.isSequence() ||
            argument.value.is(Value::Kind::Dict))
            for (const Value& leaf : leavesOf(argument.value))
                if (producerOf(leaf))
                    node.inputs.push_back(leaf.symbol());
    // The parts of a model that is being fed are computed from its data, whatever else they read.
    if (node.inputs.empty() || m_tracer.inFunction())
        return std::nullopt;
    // Lists may change after the call.
    for (const Argument& argument : arguments)
        node.arguments.emplace_back(argument.keyword, withLeaves(argument.value, leavesOf(argument.value)),
                                    argument.span);
    const auto scope = Tracer::Scope::function(m_tracer, m_graph);
    node.layer = op.name.ends_with(".__call__") ? layerOf(arguments[0].value) : nullptr;
    Value result;
    try {
        result = m_tracer.call(op, arguments, site);
    } catch (const Fault& fault) {
        // The model that is made of this still lists the layer.
        node.result = Opaque{fault.span, fault.message, true};
        if (node.layer)
            addNode(std::move(node));
        throw;
    }
    Values leaves = leavesOf(result);
    bool hasTensors = false;
    for (Value& leaf : leaves) {
        if (leaf.is(Value::Kind::Tensor)) {
            leaf = leaf.symbol().withType(leaf.symbol().type());
            hasTensors = true;
        }
    }
    // An op that stands for a piece of syntax does not outlive its call.
    if (!hasTensors || m_tracer.registry().find(op.name) != &op)
        return result;
    node.result = withLeaves(result, leaves);
    addNode(std::move(node));
    return withLeaves(result, leaves);
}

} // namespace shapescope::keras
