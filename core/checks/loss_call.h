#pragma once

#include "core/facts/dataflow.h"
#include "core/ops/keras/losses/catalogue.h"

// Reading the call in which labels meet predictions.

namespace shapescope::checks {

/// It points into its step.
struct LossCall {
    /// Of a step of kind Loss or Metric. Nothing for any other, or if it lacks either tensor.
    static std::optional<LossCall> of(const StepPtr& step);

    /// Of the author's own arithmetic on labels and predictions, which it takes as they were before they were made
    /// flat.
    static std::optional<LossCall> ofArithmetic(const StepPtr& step);
    /// Of a fault in either.
    static std::optional<LossCall> behind(const Fault& fault);

    StepPtr step;
    const Operand* labels = nullptr;
    const Operand* predictions = nullptr;
    /// Null if it has none.
    const Operand* weights = nullptr;
    /// Null unless it is one of Keras's own.
    const keras::Formula* formula = nullptr;
    keras::Pairing pairing = keras::Pairing::Any;
    /// Of a cross-entropy, where it is known.
    std::optional<bool> takesLogits;
    /// It takes the logarithms of probabilities.
    bool takesLogarithms = false;
    /// The call that made the Loss or the Metric, that of `compile`, and that of `fit` or its like. Each may be null.
    StepPtr construction;
    StepPtr compilation;
    StepPtr feed;

    bool isOfTorch() const { return step->op.starts_with("torch."); }
    bool isLoss() const { return !step->is(OpKind::Metric); }
    const StaticShape& labelShape() const { return labels->type->shape; }
    const StaticShape& predictionShape() const { return predictions->type->shape; }
    /// A parameter of the function, or an argument of the constructor; null if there is none.
    const Operand* option(std::string_view name) const;
    /// Where it is named.
    Span place() const;
    /// For messages.
    std::string title() const;

    /// Among the operands of the value that the call gives.
    const FlowValue& labelsOf(const FlowValue& value) const { return *value.operands.at(labels > predictions); }
    const FlowValue& predictionsOf(const FlowValue& value) const { return *value.operands.at(labels < predictions); }
};

/// The fault is that the elements have more, fewer or other labels than the model has outputs: their feed. Else null.
const FlowFeed* feedLackingLabels(const Dataflow& flow, const Fault& fault);

/// It is computed by a model's layers or from its weights.
bool comesFromModel(const TensorType& value);
/// The call of the layer whose `units` or `filters` are the size of the last axis; null if there is none.
StepPtr lastLayerOf(const TensorType& predictions);
/// The call that applies the activation which the predictions end in, be that of a layer; null if there is none.
StepPtr lastActivationOf(const TensorType& predictions);
/// Of such a call: "softmax", "linear"; empty if it is not known.
std::string activationNameOf(const StepPtr& call);

} // namespace shapescope::checks
