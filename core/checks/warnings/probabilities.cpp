#include "core/checks/warnings/losses.h"

// What the last activation gives, against what the loss takes.

namespace shapescope::checks {
namespace {

using keras::Pairing;

/// A row of one number: its softmax is 1, and so is its share of its own sum. True if that is reported.
bool singleClass(const Facts& facts, Warnings& warnings, const AppliedLoss& loss, const std::string& activation) {
    const LossCall& call = loss.call;
    const TensorType& predictions = *call.predictions->type;
    const Operand* axis = call.option("axis");
    const FlowValue& last = unwrapped(call.predictionsOf(*loss.op));
    const bool isSoftmax = last.is(OpKind::Softmax) && last.type.rank() > 1 && last.type.shape[-1].is(1) && last.step &&
                           numberOf(last.step->attribute(Attr::Axis)).value_or(-1) == -1 && lastLayerOf(last.type);
    const bool isCategorical = call.pairing == Pairing::OneHot && predictions.rank() > 1 &&
                               (!call.isOfTorch() || predictions.rank() == 2) && predictions.shape[-1].is(1) &&
                               (!axis || numberOf(axis) == -1.0);
    if (!isSoftmax && !isCategorical)
        return false;
    Remedies remedies(facts.flow, call);
    if (isSoftmax)
        remedies.blame(last.step, "takes the softmax of one unit");
    remedies.blameLoss("takes a row with a number for each class");
    const bool isRegression = call.pairing == Pairing::Distance;
    const bool keepsActivation = activation == "sigmoid" || (activation == "linear" && call.takesLogits == true);
    const std::string_view wanted = isRegression || call.takesLogits == true ? "linear" : "sigmoid";
    const Edit activating = keepsActivation ? inTurn({}) : activationEdit(predictions, wanted);
    if (isCategorical || call.pairing == Pairing::Sparse)
        remedies.offer(keepsActivation ? "Use binary_crossentropy" : "Use a sigmoid and binary_crossentropy",
                       inTurn({activating, formulaEdit(call, "binary_crossentropy")}));
    else
        remedies.offer(wanted == "linear" ? "Leave the softmax out" : "Use a sigmoid", activating);
    report(warnings, code::SingleClass, *loss.op,
           isSoftmax ? "The softmax of a single unit is always 1, so the model cannot learn"
                     : fmt::format("{} of a single unit is always 0, so the model cannot learn", call.title()),
           remedies);
    return true;
}

void logitsAgainstProbabilities(const Facts& facts, Warnings& warnings, const AppliedLoss& loss,
                                const std::string& activation) {
    const LossCall& call = loss.call;
    const TensorType& predictions = *call.predictions->type;
    const bool givesProbabilities = isAmong(activation, "softmax sigmoid");
    if (!call.takesLogits || activation.empty() || *call.takesLogits != givesProbabilities)
        return;
    Remedies remedies(facts.flow, call);
    const StepPtr last = lastActivationOf(predictions);
    if (givesProbabilities) {
        if (call.formula)
            remedies.blameLoss("has from_logits=True");
        remedies.blame(last, "gives probabilities");
        remedies.offer("Set from_logits to False", logitsEdit(call, false));
        remedies.offer(fmt::format("Leave the {} out", activation), activationEdit(predictions, "linear"));
        if (const Operand* logits = constructionOf(last) ? nullptr : dataOperand(*last); logits && logits->span)
            remedies.offer(fmt::format("Leave the {} out", activation),
                           [span = last->span, code = std::string(logits->span.text())](Rewrite& edit) {
                               edit.replace(span, code);
                           });
        report(warnings, code::LogitsMismatch, *loss.op,
               fmt::format("{} takes logits, but the predictions have been through a {} already", call.title(),
                           activation),
               remedies);
        return;
    }
    const std::string_view wanted = call.pairing == Pairing::Binary ? "sigmoid" : "softmax";
    if (activation == "linear") {
        remedies.blameLoss("takes probabilities");
        remedies.offer("Set from_logits to True", logitsEdit(call, true));
    }
    remedies.blame(last, "ends the model with " + activation);
    remedies.offer(fmt::format("End the model with a {}", wanted), activationEdit(predictions, wanted));
    report(warnings, code::LogitsMismatch, *loss.op,
           fmt::format("{} takes probabilities, but the model ends {}, so its predictions are clipped to 0 to 1",
                       call.title(), activation == "linear" ? "without an activation" : "in " + activation),
           remedies);
}

void lacksLogarithm(const Facts& facts, Warnings& warnings, const AppliedLoss& loss) {
    const StepPtr last = loss.call.takesLogarithms ? lastActivationOf(*loss.call.predictions->type) : nullptr;
    if (!last)
        return;
    const bool givesProbabilities = calls(last, {OpKind::Softmax, OpKind::Sigmoid});
    Remedies remedies(facts.flow, loss.call);
    if (givesProbabilities)
        remedies.blame(last, "gives probabilities");
    remedies.blameLoss("takes the logarithms of probabilities");
    report(warnings, code::LogitsMismatch, *loss.op,
           fmt::format("{} takes the logarithms of probabilities, but gets {}", loss.call.title(),
                       givesProbabilities ? "the probabilities themselves" : "logits, and so has no least value"),
           remedies);
}

} // namespace

void checkProbabilities(const Facts& facts, Warnings& warnings, const std::vector<AppliedLoss>& losses) {
    for (const AppliedLoss& loss : losses) {
        lacksLogarithm(facts, warnings, loss);
        const std::string activation = activationNameOf(lastActivationOf(*loss.call.predictions->type));
        if (!singleClass(facts, warnings, loss, activation))
            logitsAgainstProbabilities(facts, warnings, loss, activation);
    }
}

} // namespace shapescope::checks
