#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/warnings/warnings.h"

// Elements that vanish.

namespace shapescope::checks {
namespace {

/// "; label spans 0 to 9", where the predicate compares something that the run saw.
std::string comparedValues(const Facts& facts, const FlowStage& filter) {
    const FlowValue* test = filter.predicate;
    if (!test || !test->inFunction || !test->data)
        return {};
    if (const ComponentObservation* seen = facts.observationOf(*test->data); seen && seen->valuesSeen > 0)
        return fmt::format("; {} spans {:g} to {:g}", labelOf(*test), seen->least, seen->most);
    std::vector<std::string> texts;
    for (const Tensor& sample : facts.samplesOf(*test->data))
        texts.push_back(valuesText(sample, 3).substr(0, 40));
    return texts.empty() ? "" : fmt::format("; {} starts {}", labelOf(*test), joined(texts));
}

void filters(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* filter : facts.stages(OpKind::Filter)) {
        const StageObservation *input = facts.observationOf(*filter->input()), *kept = facts.observationOf(*filter);
        const Operand* function = filter->step->operand(1);
        if (filter->predicate && filter->predicate->constant && facts.rangeOf(*filter->predicate).least != 0 &&
            function && function->made.text().find("True") == std::string_view::npos)
            warnings
                .add(code::FilterKeepsAll, *filter,
                     "The predicate is true before it has seen any element, so the filter keeps everything")
                .helping("`is`, `in` and comparisons of static shapes are decided once, while tracing; tf.equal and "
                         "tf.shape look at each element");
        else if (input && kept && input->elements > 0 && kept->elements == 0 && facts.countOf(*filter) == 0)
            warnings.add(code::FilterKeepsNothing, *filter,
                         fmt::format("The filter keeps none of {}{}", counted(input->elements, "element"),
                                     comparedValues(facts, *filter)));
    }
}

void emptiedStages(const Facts& facts, Warnings& warnings) {
    for (const FlowStage& stage : facts.flow.stages()) {
        // What fails is reported as that, and take(0) is a way to ask for an empty dataset.
        if (stage.inputs.size() != 1 || !stage.isBuilt || facts.countOf(stage) != 0 ||
            stage.is({OpKind::Filter, OpKind::IgnoreErrors}) ||
            (stage.is(OpKind::Take) && stage.step->operand("count") &&
             stage.step->operand("count")->span.text() == "0"))
            continue;
        const StageObservation* input = facts.observationOf(*stage.input());
        const Index given = facts.countOf(*stage.input()).value_or(input ? input->elements : 0);
        if (given == 0 || firstMatching(facts.flow.downstreamOf(stage), {OpKind::IgnoreErrors, OpKind::Concatenate}))
            continue;
        const FlowStage* batch = facts.orderOf(*stage.input()).batch;
        Warning warning =
            warnings.add(code::NothingLeft, stage,
                         fmt::format("{} gets {} and gives nothing", stage.title,
                                     batch ? counted(given, "batch", "batches") : counted(given, "element")));
        if (stage.is(OpKind::Skip) && batch && batch->input())
            warning
                .causedBy(batch->step, "after this stage, skip counts batches and not examples",
                          "makes skip count batches")
                .movingBefore(stage, *batch);
        if (stage.is(Trait::Batches) && stage.number(Attr::DropRemainder) == 1.0)
            warning.setting("Keep the short batch", stage, "drop_remainder", "");
    }
}

/// A later stage, or an op in one, that may be written for one size of batch.
bool mayNeedFullBatches(const Facts& facts, const FlowStage& batch) {
    const FlowStages after = facts.flow.downstreamOf(batch);
    const auto mayNeed = [&](const FlowValue& op) {
        const auto hasRows = [&](const FlowValue* one) {
            return one->constant && one->type.rank() > 0 &&
                   static_cast<double>(one->type.shape[0].size) == batch.number(Attr::BatchSize);
        };
        return op.inFunction && std::ranges::count(after, &facts.flow.stage(op.stage)) > 0 &&
               (!op.is({Trait::Elementwise, Trait::OnImages, OpKind::OneHot}) ||
                std::ranges::any_of(op.operands, hasRows));
    };
    return firstMatching(after, {Trait::Batches, OpKind::Zip, OpKind::ModelExpects}) ||
           std::ranges::any_of(facts.flow.values(), mayNeed);
}

/// Without a shuffle it is always the same examples that are dropped.
void droppedRemainders(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* batch : facts.stages({OpKind::Batch, OpKind::PaddedBatch})) {
        const auto size = static_cast<Index>(batch->number(Attr::BatchSize).value_or(0));
        const Index length = facts.countOf(*batch->input()).value_or(0);
        if (batch->number(Attr::DropRemainder) == 1.0 && size > 0 && length > size && length % size * 3 > length &&
            !facts.orderOf(*batch).shuffle && !mayNeedFullBatches(facts, *batch))
            warnings
                .add(code::RemainderDropped, *batch,
                     fmt::format("The last {} of {} never come, since they fill no whole batch", grouped(length % size),
                                 counted(length, "element")))
                .setting("Keep the short batch", *batch, "drop_remainder", "");
    }
}

void ignoredErrors(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* stage : facts.stages(OpKind::IgnoreErrors)) {
        const StageObservation* seen = facts.observationOf(*stage);
        if (!seen || seen->dropped.empty())
            continue;
        const Fault& first = *seen->dropped.front();
        Warning warning =
            warnings.add(code::ErrorsIgnored, *stage,
                         fmt::format("{} of {} failed and {} dropped. The first: {}", grouped(seen->droppedCount),
                                     counted(seen->droppedCount + seen->elements, "element"),
                                     seen->droppedCount == 1 ? "was" : "were", first.message));
        // A few bad records are what the stage is there for.
        if (seen->droppedCount * 2 < seen->elements)
            warning->severity = Severity::Note;
        else if (warning->cause = causeOf(facts.flow, first); !warning->cause)
            warning.causedBy(first.step, "this is what fails", "fails for many elements");
        warning->witnesses = first.witnesses;
        warning->badCount = seen->droppedCount;
        for (const FaultPtr& fault : seen->dropped)
            if (!fault->witnesses.empty() && !fault->witnesses.back().records.empty())
                warning->badRecords.push_back(fault->witnesses.back().records.front());
    }
}

} // namespace

void checkDroppedElements(const Facts& facts, Warnings& warnings) {
    for (const auto check : {filters, emptiedStages, droppedRemainders, ignoredErrors})
        check(facts, warnings);
}

} // namespace shapescope::checks
