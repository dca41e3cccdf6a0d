#include "core/ops/keras/losses/objectives.h"

#include "core/base/text.h"
#include "core/ops/keras/losses/objective.h"
#include "core/ops/keras/losses/outputs.h"
#include "core/trace/control_flow.h"
#include "core/trace/needs_opaque.h"

#include <algorithm>

// Applying what a model was compiled with.

namespace shapescope::keras {
namespace {

/// Lets the steps of a loss lead to a call that is none of their operands.
class CallRecord : public Fields {
public:
    explicit CallRecord(StepPtr step) : Fields("Call", {}), m_step(std::move(step)) {}
    StepPtr construction() const override { return m_step; }

private:
    StepPtr m_step;
};

/// It may add a loss of its own, such as that of a regularizer.
bool mayAddLoss(const Layer& layer, int depth = 0) {
    const auto isRegularizer = [](std::string_view name, const Value& value) {
        return name.ends_with("regularizer") && !value.isNone();
    };
    for (const auto& [name, value] : layer.entries())
        if (isRegularizer(name, value))
            return true;
    const Value options = layer["kwargs"];
    for (const auto& [name, value] : options.is(Value::Kind::Dict) ? options.entries() : DictEntries())
        if (name.isText() && isRegularizer(name.text(), value))
            return true;
    if (layer.className == "ActivityRegularization" || (layer.typeName() == "Layer" && !layer.weights.empty()))
        return true;
    return std::ranges::any_of(layer.parts(), [&](const Value& part) {
        return !layerOf(part) || depth > 8 || mayAddLoss(*layerOf(part), depth + 1);
    });
}

class CompiledObjectives {
public:
    CompiledObjectives(Call& call, const Model& model, const Batch& batch)
        : m_call(call), m_model(model), m_compilation(*model.compilation), m_batch(batch),
          m_outputs(call, model, batch.predictions) {}

    /// What was not followed; else None.
    Value apply(Objectives which) {
        const Values losses = ofCompile(m_compilation.loss, &Outputs::losses);
        const bool hasLoss = !std::ranges::all_of(losses, &Value::isNone);
        if (which != Objectives::Metrics)
            requireSomethingToLearn(hasLoss);
        if (m_batch.targets.isNone())
            return {};
        const Values labels = hasLoss || leavesOf(m_batch.targets).size() == m_outputs.size()
                                  ? labelsFor(losses)
                                  : Values(m_outputs.size());
        const Values weights = m_outputs.weights(classWeights());
        requireLossWeights();
        for (std::size_t i = 0; which != Objectives::Metrics && i < m_outputs.size(); ++i)
            applyOne(Measure::Loss, {losses[i], m_compilation.loss.span}, labels[i], m_outputs[i], weights[i]);
        for (const Argument* given : {&m_compilation.metrics, &m_compilation.weightedMetrics}) {
            const Values metrics = ofCompile(which == Objectives::Losses ? Value() : *given, &Outputs::metrics);
            for (std::size_t i = 0; i < m_outputs.size(); ++i)
                for (const Value& metric : leavesOf(metrics[i]))
                    applyOne(Measure::Metric, {metric, given->span}, labels[i], m_outputs[i], {});
        }
        return m_unknown;
    }

private:
    Value outputNames() const { return Value::list(Values(m_outputs.names().begin(), m_outputs.names().end())); }

    /// With what the checks need to know of an argument of `compile`.
    Fault faultIn(const Argument& given, const Error& error, const Value& meant = {}) const {
        return m_call.tracer().faultAt(
            m_call.site().span, error,
            {{"compiled", given.value, given.span}, {"outputs", outputNames()}, {"meant", meant}});
    }

    /// The same of the structure of the labels.
    Fault faultInLabels(const Error& error) const {
        const std::vector<TracedFeed>& feeds = m_call.tracer().trace().feeds;
        return m_call.tracer().faultAt(m_call.site().span, error,
                                       {{"y_true", m_batch.targets},
                                        {"y_pred", m_batch.predictions},
                                        {"outputs", outputNames()},
                                        {"stage", feeds.empty() ? 0 : feeds.back().stage}});
    }

    Values ofCompile(const Argument& given, Values (Outputs::*spread)(const Value&) const) const {
        try {
            return (m_outputs.*spread)(given.value);
        } catch (const Error& error) {
            throw faultIn(given, error);
        }
    }

    Values labelsFor(const Values& losses) const {
        try {
            return m_outputs.labels(m_batch.targets, losses);
        } catch (const Error& error) {
            throw faultInLabels(error);
        }
    }

    bool isTraining() const {
        const std::vector<TracedFeed>& feeds = m_call.tracer().trace().feeds;
        return m_call.op().semantics.is(OpKind::Feed) && !feeds.empty() &&
               feeds.back().purpose == FeedPurpose::Training;
    }

    void requireSomethingToLearn(bool hasLoss) const {
        if (hasLoss && !m_batch.targets.isNone())
            return;
        const bool hasOwnLoss = Session::of(m_call).hasAddedLoss || mayAddLoss(m_model);
        if (!hasLoss && !hasOwnLoss && isTraining())
            throw faultIn(
                {Value(), m_compilation.step->span},
                Error(code::ModelSetup, "The model is compiled without a loss, so it has nothing to learn from")
                    .helping("Pass a loss to compile"));
        const bool skipsLoss = lossRulesOf(m_call) == LossRules::Keras2 && (hasOwnLoss || !isTraining());
        if (hasLoss && !skipsLoss && !Session::of(m_call).hasAddedLoss)
            throw faultInLabels(Error(code::ModelLabels, "The loss needs labels, but the data holds only features")
                                    .helping("Let each element be a pair of features and labels"));
    }

    void requireLossWeights() const {
        const Value &weights = m_compilation.lossWeights.value, &losses = m_compilation.loss.value;
        if (weights.isSequence() && losses.isSequence() && lossRulesOf(m_call) != LossRules::Keras2 &&
            !weights.findOpaque() && !weights.items().empty() && leavesOf(weights).size() != leavesOf(losses).size())
            throw faultIn(m_compilation.lossWeights, Error(code::ModelSetup, "The model is compiled with {}, but {}",
                                                           counted(std::ssize(leavesOf(losses)), "loss", "losses"),
                                                           counted(std::ssize(leavesOf(weights)), "loss weight")));
    }

    /// The weights of the batch, with those that `fit` makes of its class_weight.
    Value classWeights() const {
        const auto given = std::ranges::find(m_call.arguments(), "class_weight", &Argument::keyword);
        if (given == m_call.arguments().end() || given->value.isNone() || given->value.is(Value::Kind::Opaque) ||
            given->value.isText() || lossRulesOf(m_call) != LossRules::Keras3 || !isTraining())
            return m_batch.sampleWeights;
        const auto refusal = [](std::string message) {
            return Error(code::ModelLabels, std::move(message)).blaming(valueOf("class_weight"));
        };
        if (given->value.is(Value::Kind::Array) || given->value.isSequence())
            throw refusal("class_weight is a dict from classes to weights, but this is " + given->value.description());
        if (!m_batch.sampleWeights.isNone())
            throw refusal("The data has weights of its own, and so takes no class_weight");
        if (!m_batch.targets.hasSymbol())
            throw refusal("class_weight is only for a model with a single output");
        const Symbol& labels = m_batch.targets.symbol();
        if (labels.rank() < 2)
            return {};
        const StaticShape classes = labels.shape().removed(labels.rank() - 1);
        if (!m_call[1].isDataset() && classes.slice(1).count() > 1)
            throw refusal(fmt::format("class_weight needs one class for each example, but the labels are {}",
                                      labels.shape().text()))
                .helping("Give each item a weight with sample_weight");
        return emitWithoutValues(m_call, {labels}, {{DType::Float32, classes}})[0];
    }

    void applyOne(Measure measure, const Argument& given, const Value& labels, const Value& predictions,
                  const Value& weights) {
        if (given.value.isNone() || labels.isNone())
            return;
        Tracer& tracer = m_call.tracer();
        const Value& named = given.value;
        const Span& place = given.span.contains(named.made) || (named.isText() && named.made) ? named.made
                            : given.span                                                      ? given.span
                                                                                              : m_call.site().span;
        const auto shapeOf = [](const Value& one) {
            return one.hasSymbol() ? one.symbol().shape() : StaticShape::unknownRank();
        };
        Value result;
        try {
            const ObjectivePtr objective =
                resolvedObjective(m_call, measure, named, {shapeOf(labels), shapeOf(predictions)});
            objective->isCompiled = true;
            objective->set("compilation", Value::object(std::make_shared<CallRecord>(m_compilation.step)));
            objective->set("feed", Value::object(std::make_shared<CallRecord>(m_call.step())));
            result = tracer.call(*tracer.registry().find(objective->typeName() + ".__call__"),
                                 {Value::object(objective), labels, predictions, weights}, {place, place});
        } catch (const NeedsOpaque& need) {
            result = need.value;
        } catch (const Fault&) {
            throw;
        } catch (const Error& error) {
            if (error.code != code::Unsupported)
                throw faultIn({named, place}, error, named.isText() ? meantName(measure, named.text()) : "");
            result = Opaque{place, error.message};
        }
        if (const Value* opaque = result.findOpaque(); opaque && opaque->opaque().reason != python::modelValues)
            m_unknown = *opaque;
    }

    Call& m_call;
    const Model& m_model;
    const Compilation m_compilation;
    const Batch& m_batch;
    const Outputs m_outputs;
    Value m_unknown;
};

} // namespace

Value traceObjectives(Call& call, const Model& model, const Batch& batch, Objectives which) {
    if (!model.compilation)
        throw unsupported("The loss of a model that is not compiled");
    for (const Value* part : {&batch.targets, &batch.predictions, &batch.sampleWeights})
        if (const Value* opaque = part->findOpaque())
            return *opaque;
    const Value unknown = CompiledObjectives(call, model, batch).apply(which);
    return unknown.isNone() ? Value(emitWithoutValues(call, {}, {{DType::Float32, {}}})[0]) : unknown;
}

std::string lossNameOf(const Value& loss) {
    const Formula* formula = formulaOf(loss.isSequence() && loss.items().size() == 1 ? loss.items()[0] : loss);
    return formula && !formula->lossClasses.empty() ? std::string(formula->name()) : "";
}

} // namespace shapescope::keras
