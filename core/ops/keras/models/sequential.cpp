#include "core/base/text.h"
#include "core/ops/keras/models/model.h"
#include "core/trace/control_flow.h"
#include "core/trace/convert.h"
#include "core/trace/interpreter.h"
#include "core/trace/plugins/questions/arguments.h"

#include <algorithm>

namespace shapescope::keras {
namespace {

using Kind = Value::Kind;

Model& sequentialOf(const Call& call) {
    const ModelPtr model = modelOf(call[0]);
    return model ? *model : throw unsupported(fmt::format("{} on {}", call.title(), call[0].description()));
}

/// The tensor of an Input, an InputLayer, or a model that has one input; None for anything else.
Value inputIn(Call& call, const Value& item) {
    if (Session::of(call).producerOf(item))
        return item;
    const LayerPtr layer = layerOf(item);
    return layer && layer->className == "InputLayer" ? layer->firstResult : Value();
}

/// A new Input for a first layer that knows what it takes; None if it does not.
Value inputFor(Call& call, const Value& item) {
    const LayerPtr layer = layerOf(item);
    const ModelPtr model = modelOf(item);
    const Values own = model && !model->inputs.isNone() ? leavesOf(model->inputs) : Values();
    if (own.size() == 1)
        return makeInput(call, own[0].symbol().shape(), own[0].symbol().dtype());
    const std::optional<StaticShape> shape = layer ? statedInputOf(call, *layer) : std::nullopt;
    if (!shape)
        return {};
    // The sizes are stated where that layer is made.
    TensorType type{layer->attribute("standardize") ? DType::String : DType::Float32, *shape};
    type.shape.rankOrigin = type.dtypeOrigin = std::make_shared<Origin>(Origin{layer->construction()});
    for (Dim& dim : type.shape.dims())
        dim.origin = std::make_shared<Origin>(Origin{layer->construction(), dim.origin ? dim.origin->reason : ""});
    return makeInput(call, type.shape, type.dtype);
}

/// As if it were called where it is listed, or else where it is made.
Value callListed(Call& call, const Value& layer, const Span& place, const Arguments& arguments) {
    const LayerPtr own = layerOf(layer);
    return !place || (own && own->site().span == place)
               ? callLayer(call, layer, arguments)
               : call.tracer().interpreter().call(layer, arguments, {place, place});
}

void append(Call& call, Model& model, const Value& item, const Span& place) {
    if (const Value input = inputIn(call, item); !input.isNone()) {
        if (!model.inputs.isNone())
            throw Error(code::ModelSetup, "This Sequential has an input already");
        if (!model.layers.empty())
            throw unsupported("An Input after other layers");
        model.inputs = model.outputs = input;
        return;
    }
    if (!item.is(Kind::Opaque) && !layerOf(item) && !item.is(Kind::Object))
        throw Error(code::ModelSetup, "A Sequential is made of layers, but gets {}", item.description())
            .helping(item.is(Kind::Name) ? "Make one, with brackets after its name" : "")
            .blaming(valueOf(call[0].as<Model>() ? 1 : 0));
    if (model.layers.empty() && model.inputs.isNone())
        model.inputs = model.outputs = inputFor(call, item);
    model.layers.push_back(item);
    model.places.push_back(place);
    if (model.outputs.isNone() || model.flaw)
        return;
    try {
        model.outputs = callListed(call, item, place, {model.outputs});
    } catch (const Fault& fault) {
        model.flaw = Opaque{fault.span, fault.message, true};
        throw;
    }
    if (const Value* opaque = model.outputs.findOpaque())
        model.flaw = *opaque;
}

Value sequential(Call& call) {
    if (call["layers"].is(Kind::Opaque) || call["layers"].taint())
        return *call["layers"].findOpaque();
    const auto model = std::make_shared<Model>(call, "Sequential");
    const Values items =
        call.has("layers") ? call.tracer().interpreter().iterate(call["layers"], call.site().span) : Values();
    Session::of(call).models.push_back(model);
    const std::vector<Span> places = python::itemSpans(call["layers"], call.argument("layers").span);
    for (auto item = items.begin(); item != items.end(); ++item) {
        try {
            append(call, *model, *item, places.size() == items.size() ? places[item - items.begin()] : Span());
        } catch (const Fault&) {
            model->layers.insert(model->layers.end(), item + 1, items.end());
            model->places.resize(model->layers.size());
            throw;
        }
    }
    return Value::object(model);
}

Value throughLayers(Call& call, const Model& model, Value x) {
    for (std::size_t i = 0; i < model.layers.size(); ++i) {
        const Value layer = model.layers[i];
        Arguments arguments{x};
        if (call.has("training") && layer.as<Layer>())
            arguments.emplace_back("training", call["training"]);
        // In a pipeline, what the layers do counts as written where the Sequential is called.
        if (call.tracer().stage() != 0)
            arguments[0].span = call.argument("inputs").span;
        x = call.tracer().stage() != 0 ? call.invoke(layer, arguments)
                                       : callListed(call, layer, model.places[i], arguments);
    }
    return x;
}

Value applyInTurn(Call& call) {
    Model& model = sequentialOf(call);
    if (model.flaw)
        return *model.flaw;
    model.isUsed = true;
    if (const Value& given = call["inputs"]; model.inputs.isNone()) {
        // Keras 3 gives it an Input of floats. Keras 2 did not, so ids and other integers stay as they are.
        const LayerPtr first = model.layers.empty() ? nullptr : layerOf(model.layers[0]);
        const bool casts = given.hasSymbol() && given.symbol().dtype() == DType::UInt8 && first &&
                           isAmong(first->typeName(), "Lambda Layer Model");
        return throughLayers(call, model, casts ? call.use("tf.cast", {given, DType::Float32}) : given);
    }
    // Keras 3 compares only the ranks, and leaves the sizes to the layers.
    const bool isLenient = Session::of(call).version() == KerasVersion::Three;
    const Value x =
        acceptedInputs(call, model, call.argument("inputs"), isLenient ? Sizes::MayDiffer : Sizes::MustFit)[0];
    std::optional<Fault> misfit;
    try {
        if (isLenient && x.hasSymbol() &&
            !x.symbol().shape().slice(1).compatibleWith(model.inputs.symbol().shape().slice(1)))
            acceptedInputs(call, model, call.argument("inputs"), Sizes::MustFit);
    } catch (const Fault& fault) {
        misfit = fault;
    }
    Value result;
    try {
        result = throughLayers(call, model, x);
    } catch (const Fault& fault) {
        if (misfit && fault.code != code::Unsupported)
            throw Fault(*misfit);
        throw;
    }
    if (misfit && call.tracer().stage() == 0) {
        misfit->help = "Keras 3 lets a Sequential take other sizes than it states, as long as its layers do";
        call.tracer().report(Finding::Kind::Warning, *misfit);
    }
    return result;
}

/// Applies the layers anew, to the model's input.
void rebuild(Call& call, Model& model) {
    const Values layers = std::exchange(model.layers, {});
    const std::vector<Span> places = std::exchange(model.places, {});
    model.outputs = model.inputs;
    for (std::size_t i = 0; i < layers.size(); ++i)
        append(call, model, layers[i], places[i]);
}

Value popLayer(Call& call) {
    Model& model = sequentialOf(call);
    if (model.layers.empty())
        throw Error(code::ModelSetup, "This Sequential has no layer to remove");
    Value last = model.layers.back();
    model.layers.pop_back();
    rebuild(call, model);
    return last;
}

Value buildSequential(Call& call) {
    Model& model = sequentialOf(call);
    if (!model.inputs.isNone() || !call.has("input_shape") || call["input_shape"].findOpaque())
        return {};
    model.inputs = makeInput(call, call.shape("input_shape"), DType::Float32);
    rebuild(call, model);
    return {};
}

} // namespace

void defineSequential(const Definer& define) {
    define.modelling(
        "tf.keras.Sequential tf.keras.models.Sequential tf.keras.engine.Sequential tf.keras.layers.Pipeline",
        "layers=None, trainable=True, name=None", "Applies layers in turn.", sequential);
    define.modelling("Sequential.add", "self, layer, rebuild=True", "Appends a layer.", [](Call& call) {
        append(call, sequentialOf(call), call["layer"], call.argument("layer").span);
        return Value();
    });
    define.modelling("Sequential.pop", "self, rebuild=True", "Removes the last layer.", popLayer);
    define.modelling("Sequential.build", "self, input_shape=None", "Gives the model an input.", buildSequential);
    define.function("Sequential.__call__ Sequential.call", "self, inputs, training=None, mask=None",
                    "Applies the layers in turn.", [](Call& call) {
                        const auto apply = [&] { return applyInTurn(call); };
                        return tracking(call, [&] { return onceForEachShape(call, sequentialOf(call), apply); });
                    });
}

} // namespace shapescope::keras
