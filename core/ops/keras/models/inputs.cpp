#include "core/base/text.h"
#include "core/ops/keras/models/model.h"
#include "core/trace/construct.h"
#include "core/trace/control_flow.h"
#include "core/trace/convert.h"
#include "core/trace/needs_opaque.h"

#include <algorithm>

// Input, and how a model takes what it is given.

namespace shapescope::keras {
namespace {

using Kind = Value::Kind;

Dim statedSize(Call& call, const Value& given) {
    const Value size = plainValue(given);
    if (size.is(Kind::Opaque) || size.hasSymbol()) {
        Session::of(call).lacksStatedSizes = true;
        return Dim::unknown("The script states it by code that is not followed");
    }
    if (!size.isNone() && !size.isInteger())
        throw Error(code::ModelSetup, "A size is a whole number or None, and not {}", size.description());
    return size.isNone() ? Dim::unknown(leftOpen) : Dim(size.integer());
}

StaticShape statedShape(Call& call, const Value& given) {
    const Value shape = plainValue(given);
    if (shape.is(Kind::Opaque) || shape.taint())
        throw NeedsOpaque(*shape.findOpaque());
    if (shape.is(Kind::Shape))
        return shape.shape().hasRank() ? StaticShape(shape.shape().sizes())
                                       : throw unsupported("An Input without a rank");
    // tf.keras took a number for a vector's length.
    std::vector<Dim> dims;
    for (const Value& size : shape.isSequence() ? shape.items() : Values{shape})
        dims.push_back(statedSize(call, size));
    return dims;
}

StaticShape withBatch(Call& call, const Value& shape, const Value& batchSize) {
    return statedShape(call, shape)
        .inserted(0, batchSize.isNone() ? Dim::unknown(openBatch) : statedSize(call, batchSize));
}

Symbol input(Call& call) {
    const auto option = [&](const char* name) {
        return call["kwargs"].find(name) ? *call["kwargs"].find(name) : Value();
    };
    if (call.flag("sparse") || call["ragged"].equals(true) || call.has("tensor") || !option("input_tensor").isNone())
        throw unsupported("An Input that is sparse, ragged or made from a tensor");
    const Value whole = call.has("batch_shape") ? call["batch_shape"] : option("batch_input_shape");
    const Value shape = call.has("shape") ? call["shape"] : option("input_shape");
    if (whole.isNone() && shape.isNone())
        throw Error(code::ModelSetup, "{} needs a shape", call.title());
    Session::of(call).noteInputShape(shape);
    return makeInput(call, whole.isNone() ? withBatch(call, shape, call["batch_size"]) : statedShape(call, whole),
                     call.optionalDType("dtype").value_or(DType::Float32));
}

std::string inputName(const Session& session, const Value& tensor) {
    const LayerPtr& layer = session.nodes()[*session.producerOf(tensor)].layer;
    return layer ? layer->name() : "";
}

/// The keys under which a dict must hold the model's inputs.
Value inputKeys(const Session& session, const Model& model) {
    Values keys;
    for (const Value& tensor : leavesOf(model.inputs)) {
        keys.emplace_back(inputName(session, tensor));
        for (const auto& [key, value] : model.inputs.is(Kind::Dict) ? model.inputs.entries() : DictEntries())
            if (value.identical(tensor))
                keys.back() = key;
    }
    return Value::list(std::move(keys));
}

/// The tensors of the argument `inputs`, one for each of the model's Inputs.
Values matchedInputs(Call& call, const Model& model) {
    const Value& given = call["inputs"];
    const Values expected = leavesOf(model.inputs);
    if (given.is(Kind::Dict) && (!model.inputs.is(Kind::Dict) || model.inputs.entries().size() == expected.size())) {
        Values found;
        for (const Value& name : call["names"].items()) {
            // Keras 2 names the input of a Sequential after its first layer.
            const bool isOnly = expected.size() == 1 && given.entries().size() == 1 &&
                                (model.className == "Sequential" || Session::of(call).version() != KerasVersion::Three);
            const Value* value = isOnly ? &given.entries()[0].second : given.find(name);
            if (!value) {
                std::vector<std::string> keys;
                for (const auto& entry : given.entries())
                    if (keys.size() <= 12)
                        keys.push_back(keys.size() < 12 ? entry.first.repr() : "...");
                throw Error(code::ModelInput, "The model has an input {}, but the features are only {}", name.repr(),
                            joined(keys))
                    .blaming(structureOf("inputs"))
                    .blaming(valueOf("names", static_cast<int>(found.size())));
            }
            found.push_back(*value);
        }
        return found;
    }
    const Values leaves = leavesOf(given);
    if (std::ranges::none_of(leaves, &Value::hasSymbol) && expected.size() == 1)
        return {given};
    if (leaves.size() > 1 && model.className == "Sequential" && Session::of(call).version() == KerasVersion::Three) {
        call.note(code::ModelInput, fmt::format("The model has 1 input, but gets {} tensors: Keras 3 reads only the "
                                                "first, and Keras 2 refuses them",
                                                leaves.size()));
        return {leaves[0]};
    }
    if (leaves.size() != expected.size())
        throw Error(code::ModelInput, "The model has {}, but gets {}", counted(std::ssize(expected), "input"),
                    counted(std::ssize(leaves), "tensor"))
            .helping("An element is the features, or a pair of features and labels")
            .blaming(structureOf("inputs"));
    return leaves;
}

Value acceptedInput(Call& call, Sizes sizes, const std::string& title) {
    Term x(call, call.anyTensor("inputs"));
    const Symbol given = x.symbol();
    const TensorType& wanted = call["expected"].symbol().type();
    if (!given.type().isDense())
        throw unsupported("A model on " + given.type().text());
    const auto misfit = [&] {
        return Error(code::ModelInput, "{} takes {}, but gets {}", title, wanted.shape.text(), given.shape().text());
    };
    if (given.rank() == wanted.rank() + 1 && given.shape()[-1].is(1))
        x = x.apply("tf.squeeze", {-1});
    // Keras 1 added an axis only to a vector.
    else if (given.rank() == wanted.rank() - 1 && wanted.shape[-1].is(1) &&
             (given.rank() == 1 || Session::of(call).version() != KerasVersion::One))
        x = x.apply("tf.expand_dims", {-1});
    else if (given.rank() == wanted.rank() + 1 && !given.shape()[-1].known() && call.isEager())
        throw unsupported("A model on data whose last size is not known");
    if (given.shape().hasRank() && x.symbol().rank() != wanted.rank())
        throw misfit().blaming(rankOf("inputs")).blaming(rankOf("expected"));
    for (int axis = 1; axis < x.symbol().rank() && sizes == Sizes::MustFit; ++axis)
        if (!x.symbol().shape()[axis].compatibleWith(wanted.shape[axis]))
            throw misfit().blaming(axisOf("inputs", axis)).blaming(axisOf("expected", axis));
    if ((given.dtype() == DType::String) != (wanted.dtype == DType::String))
        throw Error(code::ModelInput, "{} takes {}, but gets {}", title, nameOf(wanted.dtype), nameOf(given.dtype()))
            .blaming(dtypeOf("inputs"))
            .blaming(dtypeOf("expected"));
    return x.cast(wanted.dtype);
}

} // namespace

Symbol makeInput(Call& call, const StaticShape& shape, DType dtype, const std::string& name) {
    const auto layer = std::make_shared<Layer>(call, "InputLayer");
    if (!name.empty())
        layer->set("name", name);
    layer->behaviour.apply = [](Call&, const Term& x) -> Value { return x; };
    return Session::of(call).addInput(call, layer, {dtype, shape});
}

std::optional<StaticShape> statedInputOf(Call& call, const Layer& layer) {
    const auto option = [&](const char* name) {
        const Value extra = layer["kwargs"];
        return extra.is(Kind::Dict) && extra.find(name) ? *extra.find(name) : Value();
    };
    if (option("input_shape").is(Kind::Opaque) || option("batch_input_shape").is(Kind::Opaque))
        return std::nullopt;
    if (!option("batch_input_shape").isNone())
        return statedShape(call, option("batch_input_shape"));
    if (!option("input_shape").isNone())
        return withBatch(call, option("input_shape"), option("batch_size"));
    const bool isRecurrent = layer.attribute("return_sequences").has_value();
    if (!option("input_dim").isNone())
        return withBatch(call,
                         isRecurrent ? Value::tuple({option("input_length"), option("input_dim")})
                                     : Value::tuple({option("input_dim")}),
                         option("batch_size"));
    // Keras 3 ignores an Embedding's input_length.
    if (layer.className == "Embedding" && Session::of(call).version() != KerasVersion::Three)
        return withBatch(call, Value::tuple({option("input_length")}), option("batch_size"));
    return std::nullopt;
}

Values acceptedInputs(Call& call, const Model& model, const Argument& given, Sizes sizes) {
    Tracer& tracer = call.tracer();
    const Session& session = Session::of(call);
    const Values expected = leavesOf(model.inputs);
    const auto required = [](const Value& result) {
        return result.is(Kind::Opaque) ? throw NeedsOpaque(result) : result;
    };
    // Each is a step of its own, whose operands lead back to the data and to the Input.
    Values accepted =
        required(traceConstruct(tracer, "Input", "inputs, expected, names",
                                {{given.value, given.span}, Value::list(expected), inputKeys(session, model)},
                                call.site().span,
                                [&](Call& inner) { return Value::list(matchedInputs(inner, model)); }))
            .items();
    for (std::size_t i = 0; i < expected.size(); ++i) {
        const std::string title =
            expected.size() == 1 ? "The model" : "The model's input " + inputName(session, expected[i]);
        const Span& span = accepted[i].identical(given.value) ? given.span : Span();
        accepted[i] =
            required(traceConstruct(tracer, "Input", "inputs, expected", {{accepted[i], span}, expected[i]},
                                    call.site().span, [&](Call& inner) { return acceptedInput(inner, sizes, title); }));
    }
    return accepted;
}

void defineInputs(const Definer& define) {
    constexpr const char* parameters = "shape=None, batch_size=None, dtype=None, sparse=None, ragged=None, "
                                       "batch_shape=None, name=None, tensor=None, **kwargs";
    const Definer inputs = define.as(OpKind::ModelInput);
    inputs.modelling(namesUnder("tf.keras. tf.keras.layers. tf.keras.models. tf.keras.engine.", "Input"), parameters,
                     "The tensor that a model starts from. The shape is that of one example.", input);
    inputs.modelling("tf.keras.layers.InputLayer tf.keras.engine.InputLayer", parameters,
                     "The first layer of a Sequential.", [](Call& call) {
                         const Session& session = Session::of(call);
                         const Symbol tensor = input(call);
                         return Value::object(session.nodes()[*session.producerOf(tensor)].layer);
                     });
}

} // namespace shapescope::keras
