#include "core/base/cells.h"
#include "core/ops/keras/models/model.h"
#include "core/trace/control_flow.h"
#include "core/trace/needs_opaque.h"

#include <algorithm>
#include <set>

// Models that are graphs of layers.

namespace shapescope::keras {
namespace {

/// The nodes between a model's inputs and its outputs.
class Network {
public:
    Network(const Session& session, const Values& inputs, const Values& outputs) : m_session(session) {
        for (const Value& input : inputs)
            m_inputs.push_back(input.symbol());
        for (const Value& output : outputs)
            visit(output.symbol());
    }

    /// Each after those that it reads.
    const std::vector<std::size_t>& order() const { return m_order; }

    /// As Keras lists them: the farthest from an output first, and else as a walk back from the outputs meets them.
    Values layers() const {
        std::map<std::size_t, int> nodeDepths;
        std::map<const void*, int> depths;
        for (auto position = m_order.rbegin(); position != m_order.rend(); ++position) {
            int& depth = depths[operationAt(*position)];
            depth = std::max(depth, nodeDepths[*position]);
            for (const Symbol& input : m_session.nodes()[*position].inputs) {
                int& before = nodeDepths[*m_session.producerOf(input)];
                before = std::max(before, depth + 1);
            }
        }
        std::vector<LayerPtr> met;
        for (const Symbol& input : m_inputs)
            if (const KerasNode& node = m_session.nodes()[*m_session.producerOf(input)];
                !node.op && !depths.contains(node.layer.get()))
                met.push_back(node.layer);
        met.insert(met.end(), m_met.begin(), m_met.end());
        std::ranges::stable_sort(met, std::greater(), [&](const LayerPtr& layer) { return depths[layer.get()]; });
        Values layers;
        for (const LayerPtr& layer : met)
            layers.push_back(Value::object(layer));
        return layers;
    }

private:
    const void* operationAt(std::size_t position) const {
        const KerasNode& node = m_session.nodes()[position];
        return node.layer ? static_cast<const void*>(node.layer.get()) : &node;
    }

    /// True if the tensor's node is met for the first time.
    bool meet(const Symbol& tensor) {
        const std::size_t position = *m_session.producerOf(tensor);
        const KerasNode& node = m_session.nodes()[position];
        const bool isInput = std::ranges::count(m_inputs, tensor) > 0;
        if (!node.op && !isInput)
            throw Error(code::ModelSetup, "The outputs depend on the Input on {}, which is not among the inputs",
                        placeWords(node.site.span))
                .blaming(valueOf(0));
        if ((node.op && isInput) || !m_seen.insert(position).second)
            return false;
        if (node.layer && m_metLayers.insert(node.layer.get()).second)
            m_met.push_back(node.layer);
        return true;
    }

    void visit(const Symbol& output) {
        // A node, and how many of its inputs have been looked at.
        std::vector<std::pair<std::size_t, std::size_t>> path;
        if (meet(output))
            path.emplace_back(*m_session.producerOf(output), 0);
        while (!path.empty()) {
            const std::vector<Symbol>& inputs = m_session.nodes()[path.back().first].inputs;
            if (path.back().second == inputs.size()) {
                m_order.push_back(path.back().first);
                path.pop_back();
            } else if (const Symbol& input = inputs[path.back().second++]; meet(input)) {
                path.emplace_back(*m_session.producerOf(input), 0);
            }
        }
    }

    const Session& m_session;
    std::vector<Symbol> m_inputs;
    std::set<std::size_t> m_seen;
    std::set<const Layer*> m_metLayers;
    std::vector<LayerPtr> m_met;
    std::vector<std::size_t> m_order;
};

/// Traces the nodes again, on other inputs.
Value replayed(Call& call, const Model& model, const std::vector<std::size_t>& order, const Value& given) {
    std::map<const Symbol::Data*, Value> known;
    const auto bind = [&](const Values& symbolic, const Values& actual) {
        if (symbolic.size() != actual.size())
            throw unsupported("A layer whose number of outputs changes");
        for (std::size_t i = 0; i < symbolic.size(); ++i)
            if (symbolic[i].is(Value::Kind::Tensor))
                known[&symbolic[i].symbol().data()] = actual[i];
    };
    const auto actual = [&](const Value& nest) {
        Values leaves = leavesOf(nest);
        bool isChanged = false;
        for (Value& leaf : leaves) {
            const auto found = leaf.is(Value::Kind::Tensor) ? known.find(&leaf.symbol().data()) : known.end();
            isChanged |= found != known.end();
            leaf = found == known.end() ? leaf : found->second;
        }
        return isChanged ? withLeaves(nest, leaves) : nest;
    };
    const Span& span = call.argument(1).span;
    bind(leavesOf(model.inputs), acceptedInputs(call, model, {given, span}, Sizes::MustFit));
    for (const std::size_t position : order) {
        const KerasNode& node = Session::of(call).nodes()[position];
        if (!node.op)
            continue;
        Arguments arguments = node.arguments;
        for (Argument& argument : arguments)
            argument.value = actual(argument.value);
        const Value result = call.tracer().call(*node.op, arguments, node.site);
        if (const Value* opaque = result.findOpaque())
            return *opaque;
        bind(leavesOf(node.result), leavesOf(result));
    }
    const Value outputs = actual(model.outputs);
    return outputs.isSequence() && outputs.items().size() == 1 ? outputs.items()[0] : outputs;
}

/// Of a model whose outputs are not known: the layers that were applied to its inputs.
Values layersAfter(const Session& session, const Values& inputs) {
    std::set<std::size_t> reached;
    for (const Value& input : inputs)
        if (const std::optional<std::size_t> position = session.producerOf(input))
            reached.insert(*position);
    Values layers;
    const auto isReached = [&](const Symbol& input) { return reached.contains(*session.producerOf(input)); };
    for (std::size_t position = 0; position < session.nodes().size(); ++position) {
        const KerasNode& node = session.nodes()[position];
        if (std::ranges::any_of(node.inputs, isReached))
            reached.insert(position);
        if (node.layer && node.layer->nodes.front() == position && reached.contains(position))
            layers.push_back(Value::object(node.layer));
    }
    return layers;
}

void requireKerasTensors(const Session& session, const Values& leaves, std::string_view side, int parameter) {
    for (const Value& leaf : leaves) {
        if (session.producerOf(leaf))
            continue;
        if (leaf.is(Value::Kind::Tensor))
            throw unsupported(fmt::format("A model whose {} do not stem from an Input", side));
        throw Error(code::ModelSetup, "A model's {} are tensors that stem from an Input, but one is {}", side,
                    leaf.description())
            .helping(layerOf(leaf) ? "Call the layer on a tensor, as in Dense(10)(x)" : "")
            .blaming(valueOf(parameter));
    }
}

Value functional(Call& call) {
    // Keras 1 had these in the singular.
    const auto side = [&](const char* name, const char* old) {
        return call["kwargs"].find(old) ? *call["kwargs"].find(old) : call[name];
    };
    if (side("inputs", "input").isNone() && side("outputs", "output").isNone())
        throw unsupported("A Model without inputs and outputs");
    return makeFunctional(call, side("inputs", "input"), side("outputs", "output"));
}

} // namespace

std::vector<std::string> Model::outputNames(const Session& session) const {
    std::vector<std::string> names;
    for (const Value& output : outputs.isNone() ? Values() : leavesOf(outputs)) {
        const std::optional<std::size_t> position = session.producerOf(output);
        const LayerPtr layer = position ? session.nodes()[*position].layer : nullptr;
        names.push_back(layer ? layer->name() : "");
    }
    return names;
}

void connect(Call& call, Model& model, const Value& inputs, const Value& outputs) {
    const Session& session = Session::of(call);
    const Values first = leavesOf(inputs), last = leavesOf(outputs);
    if (const Value* opaque = outputs.findOpaque() ? outputs.findOpaque() : inputs.findOpaque()) {
        model.flaw = *opaque;
        model.layers = layersAfter(session, first);
        return;
    }
    requireKerasTensors(session, first, "inputs", 0);
    requireKerasTensors(session, last, "outputs", 1);
    const Network network(session, first, last);
    model.inputs = withLeaves(inputs, first);
    model.outputs = withLeaves(outputs, last);
    model.layers = network.layers();
    model.behaviour.apply = [&model, order = network.order()](Call& inner, const Term& given) {
        return replayed(inner, model, order, given);
    };
}

Value makeFunctional(Call& call, const Value& inputs, const Value& outputs, const std::string& name) {
    const auto model = std::make_shared<Model>(call, "Functional");
    if (!name.empty())
        model->set("name", name);
    connect(call, *model, inputs, outputs);
    Session::of(call).models.push_back(model);
    return Value::object(model);
}

void defineFunctional(const Definer& define) {
    define.modelling(namesUnder("tf.keras. tf.keras.models. tf.keras.engine.", "Model"),
                     "inputs=None, outputs=None, name=None, **kwargs", "The layers that lead from inputs to outputs.",
                     functional);
    define.function("Functional.__call__ Functional.call", "self, inputs, training=None, mask=None",
                    "Applies the model.", [](Call& call) {
                        const ModelPtr model = modelOf(call[0]);
                        if (!model || model->flaw)
                            return model ? *model->flaw : throw unsupported("Calling " + call[0].description());
                        model->isUsed = true;
                        const auto apply = [&] { return model->behaviour.apply(call, {call, call["inputs"]}); };
                        return tracking(call, [&] { return onceForEachShape(call, *model, apply); });
                    });
}

} // namespace shapescope::keras
