#include "core/base/text.h"
#include "core/ops/keras/models/model.h"
#include "core/trace/control_flow.h"
#include "core/trace/convert.h"

#include <algorithm>

// What a script can ask of layers and models.

namespace shapescope::keras {
namespace {

Value singleOrAll(const Value& nest) {
    return nest.isSequence() && nest.items().size() == 1 ? nest.items()[0] : nest;
}

/// The model's own, or those of the layer's first call in a functional model.
Value endOf(Call& call, bool isInput) {
    const Layer& layer = selfOf(call);
    if (const ModelPtr model = modelOf(call[0]); model && (model->flaw || !model->inputs.isNone()))
        return model->flaw ? *model->flaw : isInput ? model->inputs : model->outputs;
    if (layer.nodes.empty())
        throw unsupported("The tensors of a layer that has not been called on an Input");
    const KerasNode& node = Session::of(call).nodes()[layer.nodes.front()];
    return isInput && node.op ? Value::list(node.inputs) : node.result;
}

Value shapeOfEnd(Call& call, bool isInput) {
    const Value nest = singleOrAll(endOf(call, isInput));
    Values leaves = leavesOf(nest);
    for (Value& leaf : leaves) {
        if (!leaf.hasSymbol())
            continue;
        Values sizes;
        for (const Dim& dim : leaf.symbol().shape().dims())
            sizes.push_back(Value::size(dim));
        leaf = Value::tuple(std::move(sizes));
    }
    return withLeaves(nest, leaves);
}

Value getLayer(Call& call) {
    const Values layers = selfOf(call).parts();
    if (const ModelPtr model = modelOf(call[0]); model && model->flaw)
        return *model->flaw;
    if (call.has("index")) {
        const Index index = call.integer("index") + (call.integer("index") < 0 ? std::ssize(layers) : 0);
        if (index < 0 || index >= std::ssize(layers))
            throw Error(code::IndexOutOfRange, "The model has only {}", counted(std::ssize(layers), "layer"))
                .blaming(valueOf("index"));
        return layers[index];
    }
    const auto found = std::ranges::find_if(
        layers, [&](const Value& layer) { return layerOf(layer) && layerOf(layer)->name() == call.text("name"); });
    // Names differ between versions, and with what else has been made in the process.
    return found != layers.end() ? *found : throw unsupported("Finding the layer " + call["name"].repr());
}

} // namespace

void defineMembers(const Definer& define) {
    define.property("Layer.input", "The tensor that it takes.",
                    [](Call& call) { return singleOrAll(endOf(call, true)); });
    define.property("Layer.output", "The tensor that it gives.",
                    [](Call& call) { return singleOrAll(endOf(call, false)); });
    define.property("Model.inputs", "The tensors that it takes.",
                    [](Call& call) { return Value::list(leavesOf(endOf(call, true))); });
    define.property("Model.outputs", "The tensors that it gives.",
                    [](Call& call) { return Value::list(leavesOf(endOf(call, false))); });
    define.property("Layer.input_shape", "The sizes that it takes.", [](Call& call) { return shapeOfEnd(call, true); });
    define.property("Layer.output_shape", "The sizes that it gives.",
                    [](Call& call) { return shapeOfEnd(call, false); });
    define.property("Model.layers", "Its layers.", [](Call& call) {
        const ModelPtr model = modelOf(call[0]);
        return model && model->flaw ? *model->flaw : Value::list(selfOf(call).parts());
    });
    define.function("Model.get_layer", "self, name=None, index=None", "One of its layers.", getLayer);
    const auto values = [](Call& call) -> Value { return Opaque{call.site().span, std::string(python::modelValues)}; };
    define.property(namesUnder("Layer.",
                               "weights variables trainable_weights trainable_variables non_trainable_weights "
                               "non_trainable_variables losses metrics metrics_names optimizer"),
                    "Not known, for a model has no values.", values);
    define.tolerant(namesUnder("Layer.", "get_weights get_config count_params to_json"), "self, *args, **kwargs",
                    "Not known, for a model has no values.", values);
    define.ignored(namesUnder("Layer.", "summary set_weights load_weights save_weights save export add_metric "
                                        "reset_states reset_state reset_metrics") +
                       " tf.keras.utils.plot_model",
                   "Changes no shape.");
    define.function("tf.keras.backend.clear_session tf.keras.utils.clear_session", "free_memory=True",
                    "Layers are numbered from the start again.", [](Call& call) {
                        Session::of(call).forgetNames();
                        return Value();
                    });
}

} // namespace shapescope::keras
