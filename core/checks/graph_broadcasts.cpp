#include "core/checks/graph_broadcasts.h"

#include "core/checks/codes.h"
#include "core/checks/faults.h"
#include "core/checks/fixes/rewrite.h"
#include "core/checks/graph_sizes.h"
#include "core/checks/steps.h"

namespace shapescope::checks {
namespace {

bool crossesExamples(const TensorType& column, const TensorType& vector) {
    // An axis that the author adds for this very call is meant to broadcast.
    if (column.rank() != 2 || vector.rank() != 1 || !column.shape[1].is(1) || column.shape[0].is(1) ||
        vector.shape[0].is(1) || !column.shape[0].compatibleWith(vector.shape[0]) ||
        calls(column.maker, {OpKind::ExpandDims, OpKind::Subscript}))
        return false;
    const auto isPredicted = [](const TensorType& type) {
        return findInHistory(type, {OpKind::MatMul, OpKind::Dense}) != nullptr;
    };
    const auto isGiven = [](const TensorType& type) { return !findInHistory(type, OpKind::Weight); };
    return (isPredicted(column) && !isPredicted(vector) && isGiven(vector)) ||
           (isPredicted(vector) && !isPredicted(column) && isGiven(column));
}

} // namespace

std::vector<Diagnostic> graphBroadcastsOf(const Plan& plan, const Dataflow& flow) {
    std::vector<Diagnostic> all;
    for (const TracedCall& call : plan.trace().calls) {
        const StepPtr& step = call.step;
        const std::vector<const Operand*> sides =
            step->is(OpKind::Subtract) ? tensorOperands(*step) : std::vector<const Operand*>();
        if (sides.size() != 2)
            continue;
        const bool isColumnFirst = sides[0]->type->rank() == 2;
        const Operand &column = *sides[!isColumnFirst], &vector = *sides[isColumnFirst];
        if (!crossesExamples(*column.type, *vector.type) || !isInGraph(step))
            continue;
        all.push_back(
            {.severity = Severity::Warning,
             .code = code::AccidentalBroadcast,
             .message =
                 fmt::format("{} is {} and {} is {}, so every prediction is compared with every label of the batch",
                             labelOf(column), column.type->shape.text(), labelOf(vector), vector.type->shape.text()),
             .help = "Broadcasting lines axes up from the right",
             .place = surfacePlace(flow, 0, step->span, {}),
             .proposals = {{fmt::format("Give {} a last axis", labelOf(vector)),
                            [step, &vector](Rewrite& edit) { edit.wrap(*step, vector, "tf.expand_dims($, -1)"); }}}});
    }
    return all;
}

} // namespace shapescope::checks
