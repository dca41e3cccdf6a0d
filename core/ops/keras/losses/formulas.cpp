#include "core/ops/keras/losses/objective.h"
#include "core/trace/interpreter.h"
#include "core/trace/plugins/version1.h"

// Holding labels, predictions and weights to the rules of their pairing.

namespace shapescope::keras {
namespace {

using ShapeRule = std::function<std::optional<StaticShape>(const ShapePair&)>;

/// Empty if the rule holds for every batch. Else the end of a message.
std::optional<std::string> failureOf(const ShapeRule& rule, const ShapePair& pair) {
    if (!rule(pair))
        return "";
    for (const WhichBatch batch : {WhichBatch::First, WhichBatch::Last})
        if (const ShapePair sized{shapeIn(batch, pair.labels), shapeIn(batch, pair.predictions)}; !rule(sized))
            return fmt::format(", which fails for a batch as {} against {}", sized.labels.text(),
                               sized.predictions.text());
    return std::nullopt;
}

bool endsInSigmoid(const Call& call, const Symbol& predictions) {
    const int definition = predictions.type().definition;
    return definition > 0 && call.tracer().trace().definitions[definition - 1].semantics.is(OpKind::Sigmoid);
}

/// Its options may change what it compares.
Pairing pairingOf(const Call& call, const Objective& objective, const Symbol& labels, const Symbol& predictions) {
    const Pairing pairing = objective.formula->pairing;
    const Value sparseLabels = objective["sparse_y_true"], sparsePredictions = objective["sparse_y_pred"];
    if (pairing == Pairing::Counts && sparsePredictions.equals(false))
        return sparseLabels.equals(false) ? Pairing::AmongBestRows : Pairing::AmongBestOfRow;
    const bool hasPositionalOptions = objective.formula->name().ends_with("iou") && objective.construction() &&
                                      objective.construction()->operand("args")->items.size() > 3;
    if (!sparseLabels.isNone() || (!sparsePredictions.isNone() && !sparsePredictions.equals(false)) ||
        !objective["class_id"].isNone() || !objective["from_sorted_ids"].isNone() || hasPositionalOptions)
        return Pairing::Any;
    if (objective.formula->name() == "one_hot_iou" && labels.rank() < 2)
        return Pairing::Any;
    // Keras 2 compared the shapes only where it had logits.
    if (pairing == Pairing::Binary && lossRulesOf(call) == LossRules::Keras2 &&
        !objective["from_logits"].equals(true) && !endsInSigmoid(call, predictions))
        return Pairing::Distance;
    return pairing;
}

std::string needOf(Pairing pairing, const StaticShape& predictions) {
    const std::string wanted = labelShapeFor(pairing, predictions).text();
    switch (pairing) {
    case Pairing::Sequences: return "labels of [batch, length] and predictions of [batch, steps, classes]";
    case Pairing::Table: return fmt::format("two matrices of one shape; the predictions are {}", predictions.text());
    case Pairing::OneHot:
    case Pairing::BestOfRows:
    case Pairing::AmongBestRows: return fmt::format("one-hot labels of the predictions' shape, {}", wanted);
    default:
        return takesClassNumbers(pairing)
                   ? fmt::format("class numbers of {} for predictions of {}", wanted, predictions.text())
                   : fmt::format("labels of the predictions' shape, {}", wanted);
    }
}

/// With the axis of the classes last, as the rules have it.
StaticShape classesLast(const StaticShape& shape, Index axis) {
    const auto from = static_cast<int>(axis < 0 ? axis + shape.rank() : axis);
    if (axis < -shape.rank() || axis >= shape.rank())
        throw unsupported("A loss along an axis that its operands lack");
    return shape.removed(from).inserted(shape.rank() - 1, shape[from]);
}

} // namespace

LossRules lossRulesOf(const Call& call) {
    const Interpreter& interpreter = call.tracer().interpreter();
    if (Session::of(call).version() == KerasVersion::Three)
        return LossRules::Keras3;
    return interpreter.kerasDialect().isStandalone() || interpreter.version1().isActive() ? LossRules::CheckedTargets
                                                                                          : LossRules::Keras2;
}

StaticShape appliedFormula(Call& call, const Objective& objective, const Symbol& labels, const Symbol& predictions,
                           bool aligns) {
    LossRules rules = lossRulesOf(call);
    if (rules == LossRules::CheckedTargets && (!objective.isCompiled || objective.measure == Measure::Metric))
        rules = LossRules::Keras2;
    const Pairing pairing = pairingOf(call, objective, labels, predictions);
    const Value axis = objective["axis"];
    const bool hasOtherAxis = !axis.isNone() && !axis.equals(-1) && !axis.equals(predictions.rank() - 1);
    if (hasOtherAxis && (!axis.isInteger() || (pairing != Pairing::OneHot && pairing != Pairing::Binary)))
        return StaticShape::unknownRank("The loss is taken along other axes than the last");
    const ShapeRule rule = [&](ShapePair pair) {
        if (rules != LossRules::Keras3 && objective.isCompiled && pair.labels.rank() == 1 &&
            pair.predictions.rank() == 2)
            pair.labels = pair.labels.inserted(1, 1);
        if (aligns || objective.formula->aligns)
            pair = aligned(pair);
        if (hasOtherAxis && pair.labels.rank() == pair.predictions.rank())
            pair = {classesLast(pair.labels, axis.integer()), classesLast(pair.predictions, axis.integer())};
        return pairedShape(pairing, pair, rules);
    };
    const ShapePair given{labels.shape(), predictions.shape()};
    if (const std::optional<std::string> failure = failureOf(rule, given))
        throw Error(code::ModelLabels, "{} needs {}, but the labels are {}{}", objective.title,
                    needOf(pairing, given.predictions), given.labels.text(), *failure)
            .blaming(axisOf("y_true", -1))
            .blaming(axisOf("y_pred", -1));
    return *rule(given);
}

StaticShape appliedWeights(const Call& call, const Objective& objective, const StaticShape& values,
                           const Symbol& weights) {
    const ShapeRule rule = [&](const ShapePair& pair) {
        return weightedShape(pair.predictions, pair.labels, lossRulesOf(call));
    };
    const ShapePair given{weights.shape(), values};
    if (const std::optional<std::string> failure = failureOf(rule, given))
        throw Error(code::ModelLabels, "{} gives values of {}, but their weights are {}{}", objective.title,
                    values.text(), weights.shape().text(), *failure)
            .helping("There is one weight for each value of the loss, which has no axis for the classes")
            .blaming(axisOf("sample_weight", -1));
    return *rule(given);
}

} // namespace shapescope::keras
