#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/warnings/survey.h"

#include <algorithm>

// Elements that vanish.

namespace shapescope::checks {
namespace {

/// "; label spans 0 to 9", where the predicate compares something that the run saw.
std::string comparedValues(const Survey& survey, const TracedStage& filter) {
    const StepPtr comparison = filter.functions.empty() ? nullptr : filter.functions[0].results.at(0).type().maker;
    const Operand* compared = comparison && comparison->stage == filter.number ? dataOperand(*comparison) : nullptr;
    if (!compared)
        return {};
    if (const ComponentObservation* seen = survey.observationOf(filter.number, *compared->type);
        seen && seen->valuesSeen > 0)
        return fmt::format("; {} spans {:g} to {:g}", labelOf(*compared), seen->least, seen->most);
    std::vector<std::string> texts;
    for (const Tensor& sample : survey.samplesOf(*comparison, compared))
        texts.push_back(valuesText(sample, 3).substr(0, 40));
    return texts.empty() ? "" : fmt::format("; {} starts {}", labelOf(*compared), joined(texts));
}

void filters(Survey& survey) {
    for (const TracedStage* filter : survey.stages("filter")) {
        const StageObservation* input = survey.seen(filter->inputs[0]);
        const StageObservation* kept = survey.seen(filter->number);
        const Tensor* constant = filter->functions.empty() ? nullptr : filter->functions[0].results.at(0).constant();
        const Operand* predicate = filter->step->operand(1);
        const std::string_view text = predicate->made.text();
        if (constant && constant->size() == 1 && constant->integerAt() != 0 &&
            text.find("True") == std::string_view::npos)
            survey
                .warn(code::FilterKeepsAll, filter->step,
                      "The predicate is true before it has seen any element, so the filter keeps everything")
                .helping("`is`, `in` and comparisons of static shapes are decided once, while tracing; tf.equal and "
                         "tf.shape look at each element");
        else if (input && kept && input->elements > 0 && kept->elements == 0 && kept->passLength &&
                 survey.evidence.failures.empty())
            survey.warn(code::FilterKeepsNothing, filter->step,
                        fmt::format("The filter keeps none of {}{}", counted(input->elements, "element"),
                                    comparedValues(survey, *filter)));
    }
}

void emptiedStages(Survey& survey) {
    for (const TracedStage& stage : survey.plan.stages()) {
        if (stage.inputs.size() != 1 || !survey.plan.canRun(stage.number) || isStage(stage, "filter ignore_errors"))
            continue;
        const StageObservation* input = survey.seen(stage.inputs[0]);
        const Index given = survey.lengthOf(stage.inputs[0]).value_or(input ? input->elements : 0);
        // What fails is reported as that, and take(0) is a way to ask for an empty dataset.
        const Operand* count = stage.step->operand("count");
        if (survey.lengthOf(stage.number) != 0 || given == 0 || (isStage(stage, "take") && count->span.text() == "0") ||
            anyIs(stagesAfter(survey.plan, stage), "ignore_errors concatenate"))
            continue;
        const bool isBatches = survey.plan.typeOf(stage.inputs[0])->batchAxes > 0;
        Warning warning =
            survey.warn(code::NothingLeft, stage.step,
                        fmt::format("{} gets {} and gives nothing", titleOf(stage),
                                    isBatches ? counted(given, "batch", "batches") : counted(given, "element")));
        const std::vector<const TracedStage*> lane = laneOf(survey.plan, stage);
        const auto batch = std::find_if(lane.begin() + 1, lane.end(),
                                        [](const TracedStage* other) { return isStage(*other, batchingVerbs); });
        if (isStage(stage, "skip") && batch != lane.end())
            warning
                .causedBy((*batch)->step, "after this stage, skip counts batches and not examples",
                          "makes skip count batches")
                .fixedBy("Move Skip before " + titleOf(**batch),
                         [from = stage.number, to = (*batch)->number](Rewrite& edit) { edit.moveBefore(from, to); });
        if (isStage(stage, batchingVerbs) && numberOf(stage.step->operand("drop_remainder")) == 1.0)
            warning.fixedBy("Keep the short batch",
                            [step = stage.step](Rewrite& edit) { edit.setArgument(*step, "drop_remainder", ""); });
    }
}

/// Without a shuffle it is always the same examples that are dropped. A later stage may need full batches.
void droppedRemainders(Survey& survey) {
    for (const TracedStage* batch : survey.stages("batch padded_batch")) {
        const auto size = static_cast<Index>(numberOf(batch->step->operand("batch_size")).value_or(0));
        const Index length = survey.lengthOf(batch->inputs[0]).value_or(0);
        if (numberOf(batch->step->operand("drop_remainder")) == 1.0 && size > 0 && length > size &&
            length % size * 3 > length && !anyShuffles(laneOf(survey.plan, *batch)) &&
            !anyIs(stagesAfter(survey.plan, *batch), "map batch zip model_expects"))
            survey
                .warn(code::RemainderDropped, batch->step,
                      fmt::format("The last {} of {} never come, since they fill no whole batch",
                                  grouped(length % size), counted(length, "element")))
                .fixedBy("Keep the short batch",
                         [step = batch->step](Rewrite& edit) { edit.setArgument(*step, "drop_remainder", ""); });
    }
}

void ignoredErrors(Survey& survey) {
    for (const TracedStage* stage : survey.stages("ignore_errors")) {
        const StageObservation* seen = survey.seen(stage->number);
        if (!seen || seen->dropped.empty())
            continue;
        const Fault& first = *seen->dropped.front();
        Warning warning =
            survey.warn(code::ErrorsIgnored, stage->step,
                        fmt::format("{} of {} failed and {} dropped. The first: {}", grouped(seen->droppedCount),
                                    counted(seen->droppedCount + seen->elements, "element"),
                                    seen->droppedCount == 1 ? "was" : "were", first.message));
        // A few bad records are what the stage is there for.
        if (seen->droppedCount * 2 < seen->elements)
            warning->severity = Severity::Note;
        else if (warning->cause = causeOf(survey.plan, first); !warning->cause)
            warning.causedBy(first.step, "this is what fails", "fails for many elements");
        warning->witnesses = first.witnesses;
        warning->badCount = seen->droppedCount;
        for (const FaultPtr& fault : seen->dropped)
            if (!fault->witnesses.empty() && !fault->witnesses.back().records.empty())
                warning->badRecords.push_back(fault->witnesses.back().records.front());
    }
}

} // namespace

void checkLosses(Survey& survey) {
    filters(survey);
    emptiedStages(survey);
    droppedRemainders(survey);
    ignoredErrors(survey);
}

} // namespace shapescope::checks
