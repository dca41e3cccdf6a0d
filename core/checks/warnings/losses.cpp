#include "core/checks/warnings/losses.h"

#include "core/checks/fixes/remedies.h"

#include <set>

// Labels and predictions that are compared without complaint, and not one with one.

namespace shapescope::checks {
namespace {

using keras::Pairing;

void stretchedPair(const Facts& facts, Warnings& warnings, const FlowValue& op, const LossCall& call) {
    const bool broadcasts =
        call.pairing == Pairing::Distance || call.pairing == Pairing::Overlap || call.pairing == Pairing::Binary;
    keras::ShapePair pair{call.labelShape(), call.predictionShape()};
    if (!call.isLoss() || !(call.formula || call.isOfTorch()) || !broadcasts || pair.labels.rank() < 1 ||
        pair.predictions.rank() < 1)
        return;
    if (call.formula && (call.formula->aligns || call.step->operand("self")))
        pair = keras::aligned(pair);
    const bool isSingle = pair.labels.slice(1).count() == 1 && pair.predictions.slice(1).count() == 1 &&
                          keras::shapeIn(keras::WhichBatch::First, pair.labels)[0].is(1);
    // An axis that the author adds for this very call is meant to broadcast.
    const auto isWidened = [&](const Operand* operand) {
        return call.formula && operand->span && calls(operand->type->maker, {OpKind::ExpandDims, OpKind::Subscript});
    };
    if (pair.labels.compatibleWith(pair.predictions) || isSingle || isWidened(call.labels) ||
        isWidened(call.predictions) || !facts.isFromSource(call.labelsOf(op)) ||
        !comesFromModel(*call.predictions->type))
        return;
    Remedies remedies(facts.flow, call);
    if (call.formula)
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
    checkOwnComparisons(facts, warnings);
    checkLabelValues(facts, warnings, losses);
    checkProbabilities(facts, warnings, losses);
}

} // namespace shapescope::checks
