#include "core/checks/blame.h"
#include "core/checks/faults.h"
#include "core/checks/warnings/losses.h"
#include "core/trace/model_values.h"

// Labels against predictions in the author's own arithmetic, be that in a loss, a metric or a loop.

namespace shapescope::checks {
namespace {

/// A shorter vector beside a column of its length may as well hold a constant for each feature.
constexpr Index fewestExamples = 8;

/// It fails with the first batch, which Keras reports at the call that feeds the model.
void foreseeAtFeed(const Facts& facts, Warning& warning, const FlowValue& op) {
    warning->severity = Severity::Error;
    warning->foreseen = true;
    if (!op.feed)
        return;
    if (!warning->cause)
        warning.blaming(op.step, "combines them");
    warning->place = surfacePlace(facts.flow, 0, op.feed->step->span);
}

/// The examples of one operand meet another axis of the other.
void crossedExamples(const Facts& facts, Warnings& warnings, const FlowValue& op, const FlowValue& wide,
                     const FlowValue& flat, bool isFed) {
    const StaticShape &a = wide.type.shape, &b = flat.type.shape;
    if (b.rank() < 1 || a.rank() <= b.rank())
        return;
    const Dim met = a[a.rank() - b.rank()];
    const auto countsExamples = [](const Dim& dim) { return !dim.known() || isBatchAxis(dim); };
    const bool isColumn = a.rank() == 2 && met.is(1) && a[0].size >= fewestExamples && a[0].is(b[0].size);
    const StaticShape first = keras::shapeIn(keras::WhichBatch::First, a),
                      second = keras::shapeIn(keras::WhichBatch::First, b);
    if (!met.known() || second[0].is(1) || !(isColumn || (isFed && countsExamples(a[0]) && countsExamples(b[0]))))
        return;
    // An axis that the author adds in this very function is meant to broadcast.
    const StepPtr maker = madeBy(met.origin);
    if (met.is(1) && calls(maker, {OpKind::ExpandDims, OpKind::Subscript}) && dataOperand(*maker) &&
        dataOperand(*maker)->span && maker->stage == 0 && (op.step->span.contains(maker->span) || wide.step == maker))
        return;
    const bool fails = !keras::broadcastOf(first, second);
    Warning warning = warnings.add(
        fails ? code::ModelLabels : code::AccidentalBroadcast, op,
        fmt::format("{} is {} and {} is {}, {}", labelOf(op, &wide), a.text(), labelOf(op, &flat), b.text(),
                    fails       ? fmt::format("which do not broadcast for a batch of {}", second[0].size)
                    : met.is(1) ? "so every prediction is compared with every label"
                                : "so the examples of one meet another axis of the other"));
    warning.helping("Broadcasting lines axes up from the right");
    if (fails)
        foreseeAtFeed(facts, warning, op);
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

/// Both have been made flat, which hides their sizes until they run.
void flattenedCounts(const Facts& facts, Warnings& warnings, const FlowValue& op) {
    const std::optional<LossCall> call = op.type.rank() == 1 ? LossCall::ofArithmetic(op.step) : std::nullopt;
    if (!call || call->labelShape().rank() < 2 || call->predictionShape().rank() < 2 ||
        !call->labelShape()[0].sameAs(call->predictionShape()[0]))
        return;
    const std::optional<Index> given = call->labelShape().slice(1).count(),
                               made = call->predictionShape().slice(1).count();
    if (!given || !made || given == made || given <= 1 || made <= 1)
        return;
    Remedies remedies(facts.flow, *call);
    remedyShapes(remedies);
    Warning warning = report(warnings, code::ModelLabels, op,
                             fmt::format("The labels are {} and the predictions {}, so once flat they differ in length",
                                         call->labelShape().text(), call->predictionShape().text()),
                             remedies);
    foreseeAtFeed(facts, warning, op);
}

} // namespace

void checkOwnComparisons(const Facts& facts, Warnings& warnings) {
    enum class Side { Neither, Fed, Model };
    std::vector<Side> sides(facts.flow.values().size(), Side::Neither);
    for (const FlowValue& value : facts.flow.values()) {
        Side& side = sides[value.id];
        for (const FlowValue* operand : value.is({OpKind::ShapeOf, Trait::Generates}) ? FlowValues() : value.operands)
            side = std::max(side, sides[operand->id]);
        if (value.is({OpKind::Component, OpKind::ModelInput}))
            side = Side::Fed;
        else if (isOfModel(value.semantics) && value.stage == 0)
            side = Side::Model;
        if (side != Side::Model || !value.is(Trait::Elementwise) || !value.isWritten || !value.step ||
            value.stage != 0 || value.operands.size() != 2)
            continue;
        const FlowValue &first = *value.operands[0], &second = *value.operands[1];
        const Side other = std::min(sides[first.id], sides[second.id]);
        if (other == Side::Model)
            continue;
        crossedExamples(facts, warnings, value, first, second, other == Side::Fed);
        crossedExamples(facts, warnings, value, second, first, other == Side::Fed);
        if (other == Side::Fed)
            flattenedCounts(facts, warnings, value);
    }
}

} // namespace shapescope::checks
