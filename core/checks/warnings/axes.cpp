#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/warnings/survey.h"

#include <algorithm>

// Axes that appear, vanish or line up with the wrong partner.

namespace shapescope::checks {
namespace {

constexpr std::string_view pairwiseVerbs =
    "__add__ __sub__ __mul__ __truediv__ __eq__ __ne__ __lt__ __le__ __gt__ __ge__ __and__ __or__ "
    "add subtract multiply divide equal not_equal less greater squared_difference maximum minimum "
    "logical_and logical_or where";

/// The axis of size 1 was put there in this very function, in order to broadcast.
bool isDeliberate(const Dim& dim, const Step& call) {
    const StepPtr maker = madeBy(dim.origin);
    if (!maker || maker->stage != call.stage)
        return false;
    const std::string_view text = maker->span.text();
    return calls(maker, "expand_dims transpose") ||
           (calls(maker, "__getitem__") &&
            (text.find("None") != std::string_view::npos || text.find("newaxis") != std::string_view::npos));
}

void crossedOperands(Survey& survey, const StepPtr& call, const Operand& wide, const Operand& flat) {
    const StaticShape& a = wide.type->shape;
    const StaticShape& b = flat.type->shape;
    if (b.rank() < 1 || a.rank() <= b.rank() || b[0].is(1) || !a[0].sameAs(b[0]))
        return;
    // The first axes are the same one, and yet `flat`'s meets a later axis of `wide`.
    const Dim met = a[a.rank() - b.rank()];
    const bool isColumn =
        a.rank() == b.rank() + 1 && ((met.is(1) && !isDeliberate(met, *call)) ||
                                     (a[-1].is(1) && !isDeliberate(a[-1], *call) && a.slice(0, b.rank()) == b));
    if (!isColumn && (met.is(1) || !isBatchAxis(b[0]) || isBatchAxis(met)))
        return;
    Warning warning =
        survey.warn(code::AccidentalBroadcast, call,
                    fmt::format("{} is {} and {} is {}, so {}", labelOf(wide), a.text(), labelOf(flat), b.text(),
                                isColumn ? "every row of one is combined with every item of the other"
                                         : "the examples of one meet another axis of the other"));
    warning.helping("Broadcasting lines axes up from the right")
        .fixedBy(fmt::format("Give {} a last axis", labelOf(flat)),
                 [call, &flat](Rewrite& edit) { edit.wrap(*call, flat, "$[..., tf.newaxis]"); });
    if (isColumn)
        warning.fixedBy(fmt::format("Drop the last axis of {}", labelOf(wide)),
                        [call, &wide](Rewrite& edit) { edit.wrap(*call, wide, "tf.squeeze($, -1)"); });
}

void broadcasts(Survey& survey) {
    for (const TracedCall* call : survey.calls(pairwiseVerbs)) {
        const std::vector<const Operand*> operands = tensorOperands(*call->step);
        for (const Operand* wide : operands)
            for (const Operand* flat : operands)
                if (!wide->constant || !flat->constant)
                    crossedOperands(survey, call->step, *wide, *flat);
    }
}

void extraAxes(Survey& survey) {
    for (const TracedCall* call : survey.calls("gather")) {
        const std::vector<const Operand*> given = tensorOperands(*call->step);
        const bool areBatched =
            given.size() >= 2 && isBatched(*given[0]->type) && isBatched(*given[1]->type) && given[1]->type->rank() > 1;
        if (areBatched && !passed(*call->step, "batch_dims"))
            survey
                .warn(code::ExtraAxis, call->step,
                      fmt::format("Without batch_dims each example's indices pick from the whole batch, which gives {}",
                                  call->results[0].shape().text()))
                .fixedBy("Add batch_dims=1",
                         [step = call->step](Rewrite& edit) { edit.setArgument(*step, "batch_dims", "1"); });
    }
    for (const TracedCall* call : survey.calls("one_hot")) {
        const Operand* given = dataOperand(*call->step);
        if (!given || given->constant)
            continue;
        const Operand& indices = uncast(*given);
        if (calls(indices.type->maker, "one_hot to_categorical")) {
            survey
                .warn(code::ExtraAxis, call->step,
                      fmt::format("{} is one-hot already, so this adds a second class axis", labelOf(indices)))
                .fixedBy("Encode only once", [step = call->step, &indices](Rewrite& edit) {
                    edit.replace(step->span, std::string(indices.span.text()));
                });
            continue;
        }
        // Where a later call drops the axis, the result does not leave the pipeline in this shape.
        const DatasetType* output = survey.plan.typeOf(survey.plan.output());
        const auto isResult = [&](const TensorType& type) { return type.maker == call->step; };
        if (given->type->rank() > 0 && given->type->shape[-1].is(1) && !isBatchAxis(given->type->shape[-1]) && output &&
            std::ranges::any_of(output->element.components, isResult))
            survey
                .warn(code::ExtraAxis, call->step,
                      fmt::format("{} is {}, so its last axis stays in the result, {}", labelOf(*given),
                                  given->type->shape.text(), call->results[0].shape().text()))
                .fixedBy("Drop that axis first",
                         [step = call->step, given](Rewrite& edit) { edit.wrap(*step, *given, "tf.squeeze($, -1)"); });
    }
}

/// An axis of size 1 that was not meant to stay, and that leaves the pipeline.
void leftOverAxes(Survey& survey) {
    const DatasetType* output = survey.plan.typeOf(survey.plan.output());
    for (std::size_t i = 0; output && survey.plan.canRun(survey.plan.output()) && i < output->element.components.size();
         ++i) {
        const TensorType& type = output->element.components[i];
        const int axis =
            isBatched(type) +
            (calls(madeBy(type.rank() > 1 ? type.shape[isBatched(type)].origin : nullptr), "where") ? 1 : 0);
        const StepPtr maker = axis < type.rank() && type.shape[axis].is(1) ? madeBy(type.shape[axis].origin) : nullptr;
        const Operand* given = maker && maker->stage != 0 ? dataOperand(*maker) : nullptr;
        if (given && calls(maker, "expand_dims __getitem__") && isBatched(type) && type.rank() == 5 &&
            given->type->rank() == 3 && looksLikeImage(*given->type))
            survey
                .warn(code::ExtraAxis, maker,
                      fmt::format("This adds a batch axis and the batching adds another, which gives {}",
                                  type.shape.text()))
                .fixedBy("Leave the axis to the batching",
                         [=](Rewrite& edit) { edit.replace(maker->span, std::string(given->span.text())); });
        else if (const StepPtr gather = calls(maker, "where") ? findInHistory(type, "gather") : nullptr;
                 gather && passed(*gather, "indices"))
            survey
                .warn(code::ExtraAxis, gather,
                      fmt::format("tf.where gives a column of positions, and its axis stays in the result, {}",
                                  type.shape.text()))
                .fixedBy("Take the positions as a vector",
                         [=](Rewrite& edit) { edit.wrap(*gather, *gather->operand("indices"), "$[:, 0]"); });
    }
}

/// The last batch of a single example loses its batch axis to a squeeze that names no axis.
void squeezedBatches(Survey& survey) {
    for (const TracedCall* call : survey.calls("squeeze")) {
        const Operand* given = dataOperand(*call->step);
        if (!given || !isBatched(*given->type) || passed(*call->step, "axis"))
            continue;
        const ComponentObservation* seen = survey.observationOf(call->step->stage, call->results[0].type());
        if (seen && std::ranges::any_of(
                        seen->shapes, [&](const auto& entry) { return entry.first.rank() != seen->lastShape.rank(); }))
            survey
                .warn(code::BatchAxisLost, call->step,
                      "A batch of one example loses its batch axis here, since squeeze drops every axis of size 1")
                .fixedBy("Squeeze the last axis only",
                         [step = call->step](Rewrite& edit) { edit.setArgument(*step, "axis", "-1"); });
    }
}

/// A map over batches whose results no longer have one row for each example.
void lostBatchAxes(Survey& survey) {
    for (const TracedStage* map : survey.stages("map")) {
        const std::vector<TensorType>& given = survey.plan.typeOf(map->inputs[0])->element.components;
        const std::vector<TensorType>& results = survey.plan.typeOf(map->number)->element.components;
        const auto kept = std::ranges::find_if(results, isBatched);
        const auto batchesAgain = [](const TracedStage* stage) { return isStage(*stage, batchingVerbs); };
        if (!std::ranges::all_of(given, isBatched) || std::ranges::any_of(stagesAfter(survey.plan, *map), batchesAgain))
            continue;
        const StageObservation* seen = survey.seen(map->number);
        for (std::size_t i = 0; i < results.size(); ++i) {
            const StepPtr maker =
                results[i].rank() > 0 ? madeBy(results[i].shape[0].origin) : madeBy(results[i].shape.rankOrigin);
            const StepPtr ranker = madeBy(results[i].shape.rankOrigin);
            const bool reducesBatch = calls(ranker, "argmax argmin") && ranker->stage == map->number &&
                                      !passed(*ranker, "axis") && isBatched(*dataOperand(*ranker)->type) &&
                                      dataOperand(*ranker)->type->rank() > 1;
            const bool stacksFirst = calls(maker, "stack") && maker->stage == map->number && !passed(*maker, "axis") &&
                                     results[i].rank() > 1 && isBatchAxis(results[i].shape[1]);
            if (const StepPtr step = reducesBatch ? ranker : maker; reducesBatch || stacksFirst) {
                survey
                    .warn(code::BatchAxisLost, step,
                          fmt::format("{} works along the first axis, which counts the examples of the batch, so the "
                                      "result is {}",
                                      verbOf(*step), results[i].shape.text()))
                    .fixedBy("Use the last axis", [step](Rewrite& edit) { edit.setArgument(*step, "axis", "-1"); });
            } else if (calls(maker, "reshape concat") && maker->stage == map->number && kept != results.end() && seen &&
                       !seen->first.empty() && results[i].isDense() && kept->isDense() && results[i].rank() > 1) {
                const std::vector<Tensor>& first = seen->first[0].components;
                const Index examples = first[kept - results.begin()].dim(0);
                if (first[i].dim(0) != examples)
                    survey.warn(
                        code::BatchAxisLost, maker,
                        fmt::format("{} gives {} for a batch of {}, so the rows no longer match the other components",
                                    verbOf(*maker), first[i].shape().text(), examples));
            }
        }
    }
}

/// `(w[:-1], w[-1])` after a batch picks among the examples, and not within each.
void slicedBatches(Survey& survey) {
    for (const TracedStage* map : survey.stages("map")) {
        const DatasetType& given = *survey.plan.typeOf(map->inputs[0]);
        const std::vector<TensorType>& results = survey.plan.typeOf(map->number)->element.components;
        const auto cutsFirstAxis = [&](const TensorType& result) {
            const StepPtr& cut = result.maker;
            const std::string_view key = calls(cut, "__getitem__") ? cut->operand(1)->span.text() : ",";
            return key.find(',') == std::string_view::npos && cut->stage == map->number && cut->operand(0)->type &&
                   isSameValue(*cut->operand(0)->type, given.element.components[0]) && !key.starts_with("::");
        };
        if (given.element.components.size() != 1 || given.element.components[0].rank() < 2 ||
            !isBatched(given.element.components[0]) || results.size() < 2 ||
            !std::ranges::all_of(results, cutsFirstAxis) || anyIs(stagesAfter(survey.plan, *map), batchingVerbs))
            continue;
        // With one batch axis only, the batch may be the sequence that is meant.
        const TracedStage* batch = above(survey.plan, *map, batchingVerbs, "flat_map unbatch");
        if (batch && isBatchAxis(given.element.components[0].shape[1]))
            survey
                .warn(
                    code::BatchAxisLost, results[0].maker,
                    fmt::format(
                        "This cuts the first axis of {}, which counts the sequences of the batch, and not their steps",
                        given.element.components[0].shape.text()))
                .fixedBy("Move Map before " + titleOf(*batch),
                         [=](Rewrite& edit) { edit.moveBefore(map->number, batch->number); });
    }
}

} // namespace

void checkAxes(Survey& survey) {
    broadcasts(survey);
    extraAxes(survey);
    leftOverAxes(survey);
    squeezedBatches(survey);
    lostBatchAxes(survey);
    slicedBatches(survey);
}

} // namespace shapescope::checks
