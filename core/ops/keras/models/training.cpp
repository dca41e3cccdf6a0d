#include "core/base/text.h"
#include "core/ops/keras/feeding/feeding.h"
#include "core/ops/keras/losses/objectives.h"
#include "core/trace/construct.h"
#include "core/trace/control_flow.h"
#include "core/trace/convert.h"
#include "core/trace/interpreter.h"
#include "core/trace/plugins/questions/arguments.h"
#include "core/trace/plugins/questions/stages.h"
#include "core/trace/python/objects.h"

#include <algorithm>

// `fit` and its like: one batch of each dataset is traced through the model and the losses.

namespace shapescope::keras {
namespace {

using Kind = Value::Kind;

Value withoutValues(const Call& call) {
    return Opaque{call.site().span, std::string(python::modelValues)};
}

class Feeder {
public:
    explicit Feeder(Call& call) : m_call(call), m_tracer(call.tracer()), m_model(modelOf(call[0])) {
        if (!m_model || m_tracer.inFunction())
            throw unsupported(
                fmt::format("{} on {}, or within a traced function", call.title(), call[0].description()));
    }

    /// What the model gives for a batch; an Opaque if that is not known.
    Value feed(const FeedArguments& data) {
        m_model->isUsed = true;
        try {
            const Value batches = batchesOf(m_call, data);
            const Value result = batches.isDataset() ? traced(batches, data) : batches;
            if (const Value* opaque = result.findOpaque(); opaque && opaque->opaque().reason != python::modelValues)
                doubt(opaque->opaque());
            return result;
        } catch (Fault& fault) {
            if (fault.code == code::Unsupported)
                return doubt({fault.span ? fault.span : m_call.site().span, fault.message});
            // Keras raises it here, wherever the layer or the loss is written.
            fault.span = m_call.site().span;
            if (fault.code != code::PythonError && fault.code != code::UnknownName)
                Session::of(m_call).failures.push_back(fault.span);
            throw;
        } catch (const Error& error) {
            if (error.code == code::Unsupported)
                return doubt({m_call.site().span, error.message});
            Session::of(m_call).failures.push_back(m_call.site().span);
            throw;
        }
    }

private:
    Value doubt(const Opaque& cause) {
        if (!cause.reported)
            m_model->doubt = cause.reason;
        return cause;
    }

    /// The user's own version of a method of Model; None if there is none.
    Value overridden(std::string_view name) const {
        const Value& self = m_model->owner;
        const auto instance = self.as<python::Instance>();
        return instance && instance->type->find(name) ? m_tracer.interpreter().attribute(self, name, m_call.site())
                                                      : Value();
    }

    void requireRanks(const Value& element) const {
        const Values leaves = leavesOf(element), expected = leavesOf(m_model->inputs);
        for (std::size_t i = 0; i < leaves.size(); ++i)
            if (leaves[i].hasSymbol() && !leaves[i].symbol().shape().hasRank())
                traceConstruct(
                    m_tracer, "Input", "inputs, expected", {leaves[i], i < expected.size() ? expected[i] : Value()},
                    m_call.site().span, [](Call&) -> Value {
                        throw Error(
                            code::ModelInput,
                            "Keras needs the rank of all that it is given, and that of a component is not known")
                            .helping("State the shape with tf.ensure_shape")
                            .blaming(rankOf("inputs"))
                            .blaming(rankOf("expected"));
                    });
    }

    Value traced(const Value& dataset, const FeedArguments& data) {
        const FeedPurpose purpose = data.purpose;
        if (m_model->flaw) {
            m_tracer.trace().feeds.push_back({purpose, m_model->number, m_tracer.stageOf(dataset), m_call.step()});
            return *m_model->flaw;
        }
        const ElementType& type = dataset.symbol().type().dataset->element;
        const auto graph = std::make_shared<Graph>(m_tracer.graph());
        m_tracer.trace().feeds.push_back({purpose, m_model->number, m_tracer.stageOf(dataset), m_call.step(), graph});
        const auto scope = Tracer::Scope::function(m_tracer, graph);
        Values components;
        for (const TensorType& component : type.components)
            components.emplace_back(graph->addParameter(component));
        const Value element = pack(type.structure, components);
        const bool isTraining = purpose == FeedPurpose::Training, predicts = purpose == FeedPurpose::Prediction;
        const std::optional<Value> unknownLabels = unknownLabelsOf(m_call, dataset);
        if (const Value step = unknownLabels ? Value()
                                             : overridden(isTraining ? "train_step"
                                                          : predicts ? "predict_step"
                                                                     : "test_step");
            !step.isNone()) {
            const Value result = m_call.invoke(step, {element});
            return predicts ? result : withoutValues(m_call);
        }
        if (!predicts && !m_model->compilation)
            throw Error(code::ModelSetup, "The model must be compiled before {}", m_call.title());
        const Values parts = element.is(Kind::Tuple) ? element.items() : Values{element};
        if (parts.empty() || parts.size() > 3)
            throw Error(code::ModelInput, "An element is features, labels and weights at most, but this one is {}",
                        type.text())
                .blaming(structureOf("x"));
        if (const int stage = m_tracer.stageOf(dataset);
            (stage == 0 || !m_tracer.interpreter().stages().isBlocked(stage)) &&
            Session::of(m_call).version() == KerasVersion::Three)
            requireRanks(Value::tuple({parts.begin(), predicts ? parts.begin() + 1 : parts.end()}));
        const auto part = [&](std::size_t i) { return i < parts.size() ? parts[i] : Value(); };
        const Value model = m_model->owner.isNone() ? m_call[0] : m_model->owner;
        const Value predictions = m_call.invoke(model, {parts[0], {"training", isTraining}});
        if (predicts || predictions.findOpaque())
            return predictions;
        if (unknownLabels)
            return *unknownLabels;
        if (const Value own = overridden("compute_loss"); !own.isNone()) {
            m_call.invoke(own, {{"x", parts[0]}, {"y", part(1)}, {"y_pred", predictions}, {"sample_weight", part(2)}});
            return predictions;
        }
        const Value loss = traceObjectives(m_call, *m_model, {part(1), predictions, part(2)});
        return loss.findOpaque() ? loss : predictions;
    }

    Call& m_call;
    Tracer& m_tracer;
    ModelPtr m_model;
};

Argument optional(const Call& call, std::string_view name) {
    const auto found = std::ranges::find(call.arguments(), name, &Argument::keyword);
    return found == call.arguments().end() ? Argument(Value()) : *found;
}

FeedArguments dataOf(const Call& call, FeedPurpose purpose) {
    return {.purpose = purpose,
            .x = call.argument(1),
            .y = optional(call, "y"),
            .sampleWeight = optional(call, "sample_weight"),
            .batchSize = optional(call, "batch_size"),
            .validationSplit = optional(call, "validation_split"),
            .shuffle = optional(call, "shuffle"),
            .isOneBatch = call.op().name.ends_with("_on_batch")};
}

FeedArguments validationOf(const Call& call) {
    FeedArguments data = dataOf(call, FeedPurpose::Validation);
    const Argument& given = call.argument("validation_data");
    data.shuffle = Value();
    if (given.value.isNone())
        return data;
    const std::vector<Span> spans = python::itemSpans(given.value, given.span);
    const auto part = [&](std::size_t i) -> Argument {
        const Values& items = given.value.items();
        return i < items.size() ? Argument(items[i], spans.empty() ? Span() : spans[i]) : Argument(Value());
    };
    data.validationSplit = Value();
    data.x = given.value.isSequence() ? part(0) : given;
    data.y = given.value.isSequence() ? part(1) : Value();
    data.sampleWeight = given.value.isSequence() ? part(2) : Value();
    return data;
}

Value fit(Call& call) {
    Feeder feeder(call);
    FeedArguments training = dataOf(call, FeedPurpose::Training);
    if (call.has("validation_data"))
        training.validationSplit = Value();
    const Value& split = training.validationSplit.value;
    const bool validates = call.has("validation_data") || (!split.isNone() && !split.equals(0));
    try {
        feeder.feed(training);
    } catch (const Error&) {
        // Keras stops here. A fix must know of the validation data all the same.
        try {
            if (validates)
                feeder.feed(validationOf(call));
        } catch (const Error&) { // It comes to light once the first is mended.
        }
        throw;
    }
    if (validates)
        feeder.feed(validationOf(call));
    return Fields::make("History", {{"history", withoutValues(call)}, {"epoch", withoutValues(call)}});
}

TraceFunction scoring(FeedPurpose purpose) {
    return [purpose](Call& call) {
        Feeder(call).feed(dataOf(call, purpose));
        return withoutValues(call);
    };
}

Value predict(Call& call) {
    const Value result = Feeder(call).feed(dataOf(call, FeedPurpose::Prediction));
    if (const Value* opaque = result.findOpaque())
        return *opaque;
    const Value first = leavesOf(call[1]).at(0);
    const bool hasRows = first.hasSymbol() && !first.isDataset() && first.symbol().rank() > 0;
    const Dim rows = hasRows ? first.symbol().shape()[0] : Dim::unknown("It is the number of examples");
    Values leaves = leavesOf(result);
    for (Value& leaf : leaves) {
        if (!leaf.hasSymbol() || leaf.symbol().rank() < 1)
            return withoutValues(call);
        leaf = Value::array(
            emitWithoutValues(call, {}, {{leaf.symbol().dtype(), leaf.symbol().shape().replaced(0, rows)}})[0]);
    }
    return withLeaves(result, leaves);
}

} // namespace

void defineTraining(const Definer& define) {
    const Definer feeding = define.as(OpKind::Feed);
    feeding.modelling(
        "Model.fit",
        "self, x=None, y=None, batch_size=None, epochs=1, verbose='auto', callbacks=None, "
        "validation_split=0.0, validation_data=None, shuffle=True, class_weight=None, sample_weight=None, "
        "initial_epoch=0, steps_per_epoch=None, validation_steps=None, **kwargs",
        "Checks a batch of the training data, and one of the validation data.", fit);
    feeding.modelling(
        "Model.fit_generator",
        "self, generator, steps_per_epoch=None, epochs=1, verbose=1, callbacks=None, validation_data=None, "
        "validation_steps=None, class_weight=None, **kwargs",
        "The fit of Keras 1 and 2 for generators.", fit);
    feeding.modelling("Model.evaluate",
                      "self, x=None, y=None, batch_size=None, verbose='auto', sample_weight=None, steps=None, **kwargs",
                      "Checks a batch.", scoring(FeedPurpose::Evaluation));
    feeding.modelling("Model.evaluate_generator", "self, generator, steps=None, *args, **kwargs", "Checks a batch.",
                      scoring(FeedPurpose::Evaluation));
    feeding.modelling("Model.train_on_batch", "self, x, y=None, sample_weight=None, class_weight=None, **kwargs",
                      "Checks the batch.", scoring(FeedPurpose::Training));
    feeding.modelling("Model.test_on_batch", "self, x, y=None, sample_weight=None, **kwargs", "Checks the batch.",
                      scoring(FeedPurpose::Evaluation));
    constexpr const char* help = "An array of the predictions' shape.";
    feeding.modelling("Model.predict Model.predict_proba",
                      "self, x, batch_size=None, verbose='auto', steps=None, **kwargs", help, predict);
    feeding.modelling("Model.predict_generator", "self, generator, steps=None, *args, **kwargs", help, predict);
    feeding.modelling("Model.predict_on_batch", "self, x", help, predict);
}

} // namespace shapescope::keras
