#include "core/checks/warnings/losses.h"

#include "core/checks/fixes/remedies.h"
#include "core/trace/model_values.h"

#include <set>

// Labels and predictions that are compared without complaint, and not one with one.

namespace shapescope::checks {
namespace {

using keras::Pairing;

void stretchedPair(const Facts& facts, Warnings& warnings, const FlowValue& op, const LossCall& call) {
    const bool broadcasts =
        call.pairing == Pairing::Distance || call.pairing == Pairing::Overlap || call.pairing == Pairing::Binary;
    keras::ShapePair pair{call.labelShape(), call.predictionShape()};
    if (!call.isLoss() || !call.formula || !broadcasts || pair.labels.rank() < 1 || pair.predictions.rank() < 1)
        return;
    if (call.formula->aligns || call.step->operand("self"))
        pair = keras::aligned(pair);
    const bool isSingle = pair.labels.slice(1).count() == 1 && pair.predictions.slice(1).count() == 1 &&
                          keras::shapeIn(keras::WhichBatch::First, pair.labels)[0].is(1);
    // An axis that the author adds for this very call is meant to broadcast.
    const auto isWidened = [](const Operand* operand) {
        return operand->span && calls(operand->type->maker, {OpKind::ExpandDims, OpKind::Subscript});
    };
    if (pair.labels.compatibleWith(pair.predictions) || isSingle || isWidened(call.labels) ||
        isWidened(call.predictions) || !facts.isFromSource(call.labelsOf(op)) ||
        !comesFromModel(*call.predictions->type))
        return;
    Remedies remedies(facts.flow, call);
    remedyShapes(remedies);
    report(
        warnings, code::AccidentalBroadcast, op,
        fmt::format("The labels are {} and the predictions {}, so {} broadcasts them and does not compare one with one",
                    call.labelShape().text(), call.predictionShape().text(), call.title()),
        remedies);
}

void unsuitedMetric(const Facts& facts, Warnings& warnings, const FlowValue& op, const LossCall& call) {
    const StaticShape &labels = call.labelShape(), &predictions = call.predictionShape();
    if (call.isLoss() || !call.formula || labels.rank() < 1 || predictions.rank() < 2 || !predictions[-1].known())
        return;
    const bool hasNumbers = labels.rank() < predictions.rank() || labels[-1].is(1);
    const std::string_view suited = predictions[-1].is(1) ? "binary_accuracy"
                                    : hasNumbers          ? "sparse_categorical_accuracy"
                                                          : "categorical_accuracy";
    const std::string_view name = call.formula->name();
    const bool picksBest = call.pairing == Pairing::BestOfRows || call.pairing == Pairing::BestOfRow;
    const char* fault =
        name == "exact_accuracy" && lastActivationOf(*call.predictions->type)
            ? "counts only the predictions that equal their labels to the last digit"
        : picksBest && predictions[-1].is(1)           ? "picks the likeliest of one class, which is always class 0"
        : name == "categorical_accuracy" && hasNumbers ? "reads the labels as one-hot rows, but they are class numbers"
                                                       : nullptr;
    if (!fault)
        return;
    Remedies remedies(facts.flow, call);
    remedies.blameLoss("does not suit them");
    remedies.offer(fmt::format("Use {}", suited), formulaEdit(call, suited));
    report(warnings, code::MetricUnsuited, op, fmt::format("{} {}", call.title(), fault), remedies);
}

/// In the author's own code: the examples of one operand meet another axis of the other.
void crossedExamples(Warnings& warnings, const FlowValue& op, const FlowValue& wide, const FlowValue& flat) {
    const StaticShape &a = wide.type.shape, &b = flat.type.shape;
    const auto countsExamples = [](const Dim& dim) { return !dim.known() || (isBatchAxis(dim) && dim.size > 1); };
    if (b.rank() < 1 || a.rank() <= b.rank() || !countsExamples(a[0]) || !countsExamples(b[0]))
        return;
    const Dim met = a[a.rank() - b.rank()];
    const StepPtr maker = madeBy(met.origin);
    const Operand* widened = maker && maker->stage == 0 && !constructionOf(maker) ? dataOperand(*maker) : nullptr;
    const StaticShape first = keras::shapeIn(keras::WhichBatch::First, a),
                      second = keras::shapeIn(keras::WhichBatch::First, b);
    if (!met.known() || second[0].is(1) ||
        (met.is(1) && widened && widened->span && maker->is({OpKind::ExpandDims, OpKind::Subscript}) &&
         flat.is({OpKind::ExpandDims, OpKind::Subscript, OpKind::Transpose})))
        return;
    const bool fails = !keras::broadcastOf(first, second);
    Warning warning = warnings.add(
        fails ? code::ModelLabels : code::AccidentalBroadcast, op,
        fmt::format("{} is {} and {} is {}, {}", labelOf(op, &wide), a.text(), labelOf(op, &flat), b.text(),
                    fails       ? fmt::format("which do not broadcast for a batch of {}", second[0].size)
                    : met.is(1) ? "so every prediction is compared with every label of the batch"
                                : "so the examples of one meet another axis of the other"));
    warning.helping("Broadcasting lines axes up from the right");
    warning->severity = fails ? Severity::Error : Severity::Warning;
    warning->foreseen = fails;
    if (a.rank() != b.rank() + 1)
        return;
    if (a[-1].size > 1 && !comesFromModel(flat.type))
        warning.wrapping(fmt::format("Make {} one-hot", labelOf(op, &flat)), op, op.placeOf(&flat),
                         fmt::format("tf.one_hot(tf.cast($, tf.int32), {})", a[-1].size));
    warning.wrapping(fmt::format("Give {} a last axis", labelOf(op, &flat)), op, op.placeOf(&flat),
                     "$[..., tf.newaxis]");
    if (a[-1].is(1))
        warning.wrapping(fmt::format("Drop the last axis of {}", labelOf(op, &wide)), op, op.placeOf(&wide),
                         "tf.squeeze($, -1)");
}

void ownComparisons(const Facts& facts, Warnings& warnings) {
    enum class Side { Neither, Data, Model };
    std::vector<Side> sides(facts.flow.values().size(), Side::Neither);
    for (const FlowValue& value : facts.flow.values()) {
        Side& side = sides[value.id];
        for (const FlowValue* operand : value.is({OpKind::ShapeOf, Trait::Generates}) ? FlowValues() : value.operands)
            side = std::max(side, sides[operand->id]);
        if (value.is({OpKind::Component, OpKind::ModelInput}))
            side = Side::Data;
        else if (isOfModel(value.semantics) && value.stage == 0)
            side = Side::Model;
        if (!value.is(Trait::Elementwise) || !value.isWritten || !value.step || value.stage != 0 ||
            value.operands.size() != 2)
            continue;
        const FlowValue &first = *value.operands[0], &second = *value.operands[1];
        if (std::min(sides[first.id], sides[second.id]) == Side::Data && side == Side::Model) {
            crossedExamples(warnings, value, first, second);
            crossedExamples(warnings, value, second, first);
        }
    }
}

} // namespace

Warning report(Warnings& warnings, Code code, const FlowValue& op, std::string message, const Remedies& remedies) {
    Warning warning = warnings.add(code, op, std::move(message));
    warning->cause = remedies.cause;
    warning->proposals = remedies.proposals;
    return warning;
}

void checkLosses(const Facts& facts, Warnings& warnings) {
    // A loop makes the same call again and again.
    std::set<std::tuple<const Source*, std::uint32_t, const FlowFeed*, const Step*>> seen;
    std::vector<AppliedLoss> losses;
    for (const FlowValue* op : facts.values({OpKind::Loss, OpKind::Metric})) {
        const std::optional<LossCall> call = op->operands.size() > 1 ? LossCall::of(op->step) : std::nullopt;
        const Span& span = op->step->span;
        if (!call || !seen.emplace(span.source.get(), span.begin, op->feed,
                                   constructionOf(lastLayerOf(*call->predictions->type)).get())
                          .second)
            continue;
        stretchedPair(facts, warnings, *op, *call);
        unsuitedMetric(facts, warnings, *op, *call);
        if (call->isLoss())
            losses.push_back({op, *call});
    }
    ownComparisons(facts, warnings);
    checkLabelValues(facts, warnings, losses);
    checkProbabilities(facts, warnings, losses);
}

} // namespace shapescope::checks
