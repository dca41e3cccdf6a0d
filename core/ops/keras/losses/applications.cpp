#include "core/base/text.h"
#include "core/ops/keras/losses/objective.h"
#include "core/ops/python/support.h"
#include "core/trace/interpreter.h"
#include "core/trace/needs_opaque.h"
#include "core/trace/python/objects.h"

#include <algorithm>

// Calling losses and metrics.

namespace shapescope::keras {
namespace {

Objective& ownObjective(const Call& call) {
    const ObjectivePtr objective = objectiveOf(call[0]);
    return objective ? *objective : throw unsupported(fmt::format("{} on {}", call.title(), call[0].description()));
}

/// The author's own method, bound to the instance; None if there is none.
Value ownMethod(Call& call, const Objective& objective, std::string_view name) {
    const auto instance = objective.owner.as<python::Instance>();
    return instance && instance->type->find(name)
               ? call.tracer().interpreter().attribute(objective.owner, name, call.site())
               : Value();
}

Symbol operandOfLoss(Call& call, const char* parameter) {
    const Symbol tensor = call.anyTensor(parameter);
    if (tensor.kind() != TensorKind::Dense)
        throw unsupported("A loss or a metric of ragged or sparse tensors");
    if (tensor.dtype() != DType::String)
        return tensor;
    // Old versions let NumPy read numbers from text.
    if (lossRulesOf(call) == LossRules::CheckedTargets)
        throw unsupported("A loss of text");
    throw Error(code::ModelLabels, "A loss needs numbers, but the {} are text",
                parameter == std::string_view("y_true") ? "labels" : "predictions or their weights")
        .helping("Number them with tf.keras.layers.StringLookup")
        .blaming(dtypeOf(parameter));
}

/// Notes the loss for the feed that is being traced. One that is a part of another is left out.
Value withRecord(Call& call, const Objective& objective, const std::function<Value()>& body) {
    std::vector<TracedFeed>& feeds = call.tracer().trace().feeds;
    const Graph* graph = call.tracer().graph().get();
    while (graph && !feeds.empty() && graph != feeds.back().graph.get())
        graph = graph->parent().get();
    const auto isAround = [&](const TracedLoss& other) {
        return other.hasFailed || (!objective.isCompiled && other.span == call.site().span);
    };
    if (objective.measure != Measure::Loss || feeds.empty() || graph != feeds.back().graph.get() ||
        std::ranges::any_of(feeds.back().losses, isAround))
        return body();
    const auto typeOf = [&](const char* name) {
        return call[name].hasSymbol() ? std::optional(call[name].symbol().type()) : std::nullopt;
    };
    const std::size_t feed = feeds.size() - 1, position = feeds.back().losses.size();
    feeds.back().losses.push_back({objective.title, call.site().span, typeOf("y_true"), typeOf("y_pred"), true});
    try {
        Value result = body();
        feeds[feed].losses[position].hasFailed = false;
        return result;
    } catch (const Error& error) {
        feeds[feed].losses[position].hasFailed = error.code != code::Unsupported;
        throw;
    }
}

/// Calls the author's code on what Keras makes of the labels and predictions.
Value ownValues(Call& call, const Objective& objective, const Value& code, bool asKeras3) {
    // Each is a value of its own, for the checks to follow into that code.
    const auto changed = [&](const char* op, const Value& tensor, const Value& argument) {
        return call.tracer().call(*call.tracer().registry().find(op), {tensor, argument}, call.site());
    };
    Value labels = operandOfLoss(call, "y_true"), predictions = operandOfLoss(call, "y_pred");
    const bool isLoss = objective.measure == Measure::Loss;
    const DType dtype =
        isFloating(predictions.symbol().dtype()) && !asKeras3 ? predictions.symbol().dtype() : DType::Float32;
    // A subclass of Metric gets class numbers as they are.
    const bool casts = isLoss || (!asKeras3 && (!objective.function.isNone() || isFloating(labels.symbol().dtype())));
    for (Value* tensor : {&labels, &predictions})
        if (casts && tensor->symbol().dtype() != dtype)
            *tensor = changed("tf.cast", *tensor, dtype);
    if (!asKeras3 && objective.isCompiled && labels.symbol().rank() == 1 && predictions.symbol().rank() > 1)
        labels = changed("tf.expand_dims", labels, -1);
    const ShapePair met = aligned({labels.symbol().shape(), predictions.symbol().shape()});
    const bool aligns = !objective.function.isNone() && (asKeras3 ? isLoss : lossRulesOf(call) == LossRules::Keras2);
    for (const auto& [tensor, rank] : {std::pair(&labels, met.labels.rank()), {&predictions, met.predictions.rank()}})
        if (aligns && tensor->symbol().rank() != rank)
            *tensor = changed(rank > tensor->symbol().rank() ? "tf.expand_dims" : "tf.squeeze", *tensor, -1);
    Arguments arguments{labels, predictions};
    if (!isLoss && objective.function.isNone())
        arguments.emplace_back("sample_weight", call["sample_weight"]);
    return call.invoke(code, arguments);
}

Value ownValues(Call& call, const Objective& objective, const Value& code) {
    const bool isKeras3 = lossRulesOf(call) == LossRules::Keras3;
    try {
        return ownValues(call, objective, code, isKeras3);
    } catch (const Fault& fault) {
        // Code that counts on a column of labels, or on their being floats, was written for Keras 2.
        const bool mayBeOlder = fault.code == code::DTypeMismatch || fault.code == code::IndexOutOfRange ||
                                fault.code == code::AxisOutOfRange || fault.code == code::RankMismatch;
        if (!isKeras3 || !objective.isCompiled || !mayBeOlder)
            throw;
        return ownValues(call, objective, code, false);
    }
}

bool keepsValues(const Objective& objective) {
    const std::optional<Value> reduction = objective.attribute("reduction");
    if (reduction && reduction->findOpaque())
        throw NeedsOpaque(*reduction->findOpaque());
    return reduction && (reduction->isNone() || reduction->equals("none") ||
                         (reduction->is(Value::Kind::Name) && reduction->text().ends_with(".NONE")));
}

Value applyObjective(Call& call, const Value& code) {
    const Objective& objective = ownObjective(call);
    const bool isLoss = objective.measure == Measure::Loss;
    if (code.isNone() && !objective.formula)
        throw unsupported("A loss or a metric that does not say what it computes");
    std::vector<Symbol> inputs{operandOfLoss(call, "y_true"), operandOfLoss(call, "y_pred")};
    StaticShape values = StaticShape::unknownRank();
    if (code.isNone()) {
        values = appliedFormula(call, objective, inputs[0], inputs[1], isLoss);
    } else if (const Value own = ownValues(call, objective, code); own.findOpaque()) {
        return *own.findOpaque();
    } else if (own.hasSymbol()) {
        values = own.symbol().shape();
    }
    if (isLoss && call.has("sample_weight"))
        values = appliedWeights(call, objective, values, operandOfLoss(call, "sample_weight"));
    const bool isPerClass = objective.formula && objective.formula->pairing == Pairing::Table;
    return emitWithoutValues(call, inputs,
                             {{DType::Float32, isPerClass                         ? StaticShape::unknownRank()
                                               : isLoss && keepsValues(objective) ? values
                                                                                  : StaticShape()}})[0];
}

Value callLoss(Call& call) {
    const Objective& objective = ownObjective(call);
    const Value code = objective.function.isNone() ? ownMethod(call, objective, "call") : objective.function;
    return withRecord(call, objective, [&] { return applyObjective(call, code); });
}

Value metricResult(Call& call) {
    const Objective& objective = ownObjective(call);
    const bool isScalar =
        objective.formula && objective.formula->pairing != Pairing::Table && !objective["thresholds"].isSequence();
    return emitWithoutValues(call, {}, {{DType::Float32, isScalar ? StaticShape() : StaticShape::unknownRank()}})[0];
}

/// `overrides` is false where the call has come through the author's own update_state.
Value updateMetric(Call& call, bool overrides) {
    const Objective& objective = ownObjective(call);
    const Value own = overrides ? ownMethod(call, objective, "update_state") : Value();
    if (!own.isNone() && !objective.isCompiled) {
        Arguments arguments;
        for (const char* name : {"y_true", "y_pred", "sample_weight"})
            if (call.wasPassed(name))
                arguments.emplace_back(call[name], call.argument(name).span);
        call.invoke(own, arguments);
        return metricResult(call);
    }
    const bool takesValues = objective.formula && objective.formula->pairing == Pairing::Any;
    if (own.isNone() && (takesValues || !call.has("y_true") || !call.has("y_pred")))
        return metricResult(call);
    for (const char* name : {"y_true", "y_pred"})
        if (const Value* opaque = call[name].findOpaque())
            return *opaque;
    return applyObjective(call, own.isNone() ? objective.function : own);
}

/// `keepsItems` is for the backend's binary cross-entropy, which takes no mean.
TraceFunction formulaFunction(const Formula& formula, bool keepsItems = false) {
    return [&formula, keepsItems](Call& call) {
        Objective objective(formula.lossClasses.empty() ? Measure::Metric : Measure::Loss, &formula);
        for (const Argument& option : std::span(call.arguments()).subspan(2))
            objective.set(option.keyword, option.value);
        return withRecord(call, objective, [&] {
            const Symbol labels = operandOfLoss(call, "y_true"), predictions = operandOfLoss(call, "y_pred");
            const StaticShape values = appliedFormula(call, objective, labels, predictions, false);
            const bool isWide = objective.measure == Measure::Loss && isFloating(predictions.dtype());
            return emitWithoutValues(
                call, {labels, predictions},
                {{isWide ? predictions.dtype() : DType::Float32, keepsItems ? predictions.shape() : values}})[0];
        });
    };
}

} // namespace

void defineApplications(const Definer& define) {
    const Definer loss = define.as(OpKind::Loss), metric = define.as(OpKind::Metric);
    constexpr const char* help = "Checks the labels against the predictions, and has the shape of the result.";
    for (const Formula& formula : formulas()) {
        const bool isLoss = !formula.lossClasses.empty();
        const std::string parameters =
            fmt::format("y_true, y_pred{}{}", formula.parameters.empty() ? "" : ", ", formula.parameters);
        if (formula.isFunction)
            (isLoss ? loss : metric)
                .function(namesUnder(isLoss ? "tf.keras.losses. tf.keras.metrics. tf.losses. tf.keras.objectives."
                                            : "tf.keras.metrics. tf.metrics.",
                                     formula.names),
                          parameters, help, formulaFunction(formula));
        if (isAmong(formula.name(), "binary_crossentropy categorical_crossentropy sparse_categorical_crossentropy"))
            loss.function(namesUnder("tf.keras.backend. tf.keras.ops.", formula.name()),
                          "y_true, y_pred, from_logits=False, axis=-1", help,
                          formulaFunction(formula, formula.pairing == Pairing::Binary));
    }
    loss.function("Loss.__call__", "self, y_true, y_pred, sample_weight=None", help, callLoss);
    constexpr const char* updating = "self, y_true=None, y_pred=None, sample_weight=None, values=None";
    metric.tolerant("Metric.__call__", updating, help, [](Call& call) { return updateMetric(call, true); });
    metric.tolerant("Metric.update_state", updating, help, [](Call& call) { return updateMetric(call, false); });
    define.function("Metric.result", "self", "Has a shape, but no value.", metricResult);
    define.ignored("Metric.reset_state Metric.reset_states", "Changes no shape.");
    define.tolerant("Metric.add_weight Metric.add_variable", "self, *args, **kwargs",
                    "Not known, for a model has no values.", [](Call& call) -> Value {
                        return Opaque{call.site().span, std::string(python::modelValues)};
                    });
}

} // namespace shapescope::keras
