#include "core/ops/keras/models/model.h"
#include "core/trace/control_flow.h"
#include "core/trace/convert.h"
#include "core/trace/interpreter.h"
#include "core/trace/plugins/questions/questions.h"

// Models and layers that come from a file or from the network. Their shapes are questions.

namespace shapescope::keras {
namespace {

/// Null until it has been answered.
const Value* askedOf(Call& call, const std::string& reason) {
    python::Questions& questions = call.tracer().interpreter().questions();
    const Value* answer = questions.answerFor(call.site().span);
    if (!answer && call.site().span)
        questions.asked.push_back({call.site().span, Opaque{call.site().span, reason}, call.tracer().stage(), true});
    return answer;
}

/// Gives tensors of the stated types, for as many examples as it gets.
Behaviour giving(const Value& specs) {
    return {[specs](Call& call, const Term& given) {
        const Values inputs = leavesOf(given);
        const Symbol first = call.convert(inputs.empty() ? Value() : inputs[0], 1);
        Values leaves = leavesOf(specs);
        for (Value& leaf : leaves) {
            TensorType type = *fromSpec(leaf);
            if (type.rank() > 0 && first.rank() > 0)
                type.shape = type.shape.replaced(0, first.shape()[0]);
            leaf = emitWithoutValues(call, {first}, {type})[0];
        }
        return withLeaves(specs, leaves);
    }};
}

Value hubLayer(Call& call) {
    constexpr const char* reason = "What a layer from TensorFlow Hub gives is not known";
    const auto layer = std::make_shared<Layer>(call, "KerasLayer");
    layer->set("kwargs", call["kwargs"]);
    layer->addWeight("stored", StaticShape::unknownRank());
    Value specs;
    if (const Value& stated = call["output_shape"]; stated.isSequence() && !stated.findOpaque())
        specs = toSpec(TensorType{DType::Float32, toStaticShape(stated).inserted(0, Dim())});
    else if (const Value* answer = askedOf(call, reason); answer && python::isSpec(*answer))
        specs = *answer;
    layer->behaviour =
        !specs.isNone() ? giving(specs) : Behaviour{[span = call.site().span](Call&, const Term&) -> Value {
            return Opaque{span, reason};
        }};
    return Value::object(layer);
}

/// The answer is a model, or the pair of the types that it takes and gives.
Value loadModel(Call& call) {
    constexpr const char* reason = "A stored model is not read";
    const Value* answer = askedOf(call, reason);
    const bool isPair = answer && answer->isSequence() && answer->items().size() == 2 && python::isSpec(*answer);
    if (!answer || (!isPair && !modelOf(*answer)))
        return Opaque{call.site().span, reason};
    Value model = *answer;
    if (isPair) {
        Values inputs = leavesOf(answer->items()[0]);
        for (Value& input : inputs)
            input = makeInput(call, fromSpec(input)->shape, fromSpec(input)->dtype);
        const auto layer = std::make_shared<Layer>(call, "KerasLayer");
        layer->className = "StoredLayers";
        layer->addWeight("stored", StaticShape::unknownRank());
        layer->behaviour = giving(answer->items()[1]);
        const Value given = withLeaves(answer->items()[0], inputs);
        model = makeFunctional(call, given, callLayer(call, Value::object(layer), {given}));
    }
    if (std::optional<Compilation>& compilation = modelOf(model)->compilation; !compilation) {
        const Value loss = Opaque{call.site().span, "The loss of a stored model is not known"};
        compilation = {call.step(), loss, Value(), Value(), Value()};
    }
    return model;
}

} // namespace

void defineStoredModels(const Definer& define) {
    define.modelling("tensorflow_hub.KerasLayer",
                     "handle, trainable=False, arguments=None, output_shape=None, **kwargs",
                     "A layer whose output is asked for, unless it is stated.", hubLayer);
    define.as(OpKind::Layer)
        .function("KerasLayer.__call__", "self, inputs, training=None", "Gives what was stated.", [](Call& call) {
            return tracking(call, [&] { return selfOf(call).behaviour.apply(call, {call, call["inputs"]}); });
        });
    define.modelling("tf.keras.models.load_model tf.keras.saving.load_model tf.keras.models.model_from_json",
                     "filepath, *args, **kwargs", "A model that is asked for.", loadModel);
}

} // namespace shapescope::keras
