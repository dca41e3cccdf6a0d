#include "core/base/text.h"
#include "core/facts/facts.h"
#include "core/inspect/auditing/targets.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/running.h"
#include "core/inspect/export.h"
#include "core/live/recorded_stages.h"
#include "core/pipeline/dataflow/dataflow_of.h"

#include <algorithm>
#include <set>

namespace shapescope::auditing {
namespace {

Index lengthOf(const FlowStage& stage) {
    return stage.type ? stage.type->cardinality.expected : Cardinality::unknown;
}

/// A source that shuffles, repeats and batches by itself, as `make_csv_dataset` does.
bool repeatsWithin(const FlowStage& stage) {
    return stage.inputs.empty() && lengthOf(stage) == Cardinality::infinite && stage.type->batchAxes > 0;
}

bool mayDropOthersEachEpoch(const Facts& facts, const FlowStage& stage) {
    if (!stage.is(Trait::Batches) || stage.number(Attr::DropRemainder) != 1.0 || !stage.input())
        return false;
    const Ordering& order = facts.orderOf(*stage.input());
    const Index length = lengthOf(order.repeat ? *order.repeat->input() : *stage.input()),
                size = Index(stage.number(Attr::BatchSize).value_or(0));
    return (order.reshuffle || order.repeat) && size != 1 && (length < 0 || size <= 0 || length % size != 0);
}

int firstRecordedDraw(const live::RecordedStages& recorded, const FlowStages& stages) {
    // A dataset's own step includes the draws of its transforms, so it is named only for want of those.
    std::set<std::pair<bool, int>> drawing;
    for (const auto& [step, stage] : recorded.stageOfStep)
        if (const live::RecordedStep* made = recorded.recording->step(step);
            made && !made->draws.empty() && std::ranges::count(stages, stage, &FlowStage::id) > 0)
            drawing.emplace(recorded.stage(stage).kind != live::RecordedStage::Kind::Step, stage);
    return drawing.empty() ? 0 : drawing.begin()->second;
}

/// A zip ends with its shortest input, so one that is known to be shorter than another goes on repeating.
std::vector<int> repeatsToEnd(const FlowStages& stages) {
    const FlowStages repeats = matching(stages, OpKind::Repeat);
    Index longest = 0;
    for (const FlowStage* repeat : repeats)
        longest = std::max(longest, lengthOf(*repeat->input()) < 0 ? INT64_MAX : lengthOf(*repeat->input()));
    const bool areZipped = firstMatching(stages, OpKind::Zip) && !firstMatching(stages, Trait::Joins);
    std::vector<int> ended;
    for (const FlowStage* stage : stages)
        if (repeatsWithin(*stage))
            ended.push_back(stage->id);
    for (const FlowStage* repeat : repeats)
        if (const Index length = lengthOf(*repeat->input()); !areZipped || length < 0 || length == longest)
            ended.push_back(repeat->id);
    return ended;
}

bool staysEndless(const Report& report, const FlowStages& stages, const std::vector<int>& singlePasses) {
    std::map<const FlowStage*, bool> isEndless;
    for (const FlowStage* stage : stages) {
        const auto endless = std::ranges::count_if(stage->inputs, [&](const FlowStage* in) { return isEndless[in]; });
        const bool goesOn = ((stage->inputs.empty() || stage->is(OpKind::Repeat)) &&
                             std::ranges::count(singlePasses, stage->id) == 0) ||
                            (stage->is(OpKind::Zip) ? endless == std::ssize(stage->inputs) : endless > 0);
        isEndless[stage] = goesOn && mayNeverEnd(report, stage->id);
    }
    return isEndless[stages.back()];
}

} // namespace

bool shareAReshuffle(const Report& report, int first, int second) {
    const Dataflow flow = dataflowOf(planOf(report));
    const Facts facts(flow);
    return std::ranges::any_of(flow.stages(), [&](const FlowStage& stage) {
        // Only the last stage that they share counts, since a cache may have fixed the order by then.
        const auto isShared = [&](const FlowStage* one) {
            return flow.stage(first).reads(*one) && flow.stage(second).reads(*one);
        };
        return facts.orderOf(stage).reshuffle && isShared(&stage) &&
               std::ranges::none_of(flow.downstreamOf(stage),
                                    [&](const FlowStage* later) { return later != &stage && isShared(later); });
    });
}

int beforeDropping(const Report& report, int stage) {
    if (report.recorded)
        return stage;
    const Dataflow flow = dataflowOf(planOf(report));
    const Facts facts(flow);
    for (const FlowStage* earlier : flow.stage(stage).lane()) {
        if (mayDropOthersEachEpoch(facts, *earlier) && earlier->is(OpKind::Batch))
            return earlier->input()->id;
        if (!isAmong(report.stage(earlier->id)->op, "prefetch repeat shuffle with_options"))
            break;
    }
    return stage;
}

Course Course::of(const Report& report, int last) {
    const Dataflow flow = dataflowOf(planOf(report));
    const Facts facts(flow);
    FlowStages stages;
    for (const int number : planOf(report).ancestry(last))
        stages.push_back(&flow.stage(number));
    Course course;
    const Index replayed = *sampleOptions(last, {}).settings.recordBudget;
    for (const FlowStage* stage : stages) {
        if (stage->inputs.empty())
            course.sources.push_back(stage->id);
        const bool undoesBatch = stage->is(OpKind::Unbatch) && facts.orderOf(*stage->input()).batch;
        if (!undoesBatch && stage->is({OpKind::FlatMap, OpKind::Unbatch, OpKind::Window, OpKind::Counter}))
            course.lastDivision = stage->id;
        // A replay reads so many records at most, and a shuffle then gives another order.
        course.isReplayed &= !facts.orderOf(*stage).shuffle || lengthOf(stage->source()) <= replayed;
        course.readsFiles |= report.stage(stage->id)->op == "load_pictures";
        course.repeatsRecords |= stage->is({OpKind::Repeat, Trait::Joins});
        if (!report.recorded && (repeatsWithin(*stage) || mayDropOthersEachEpoch(facts, *stage)))
            course.droppingBatch = stage->id;
        course.zipsBatches |= stage->is(OpKind::Zip) && stage->type && stage->type->batchAxes > 0;
    }
    for (const FlowValue* read : facts.values(OpKind::ReadFile))
        course.readsFiles |= std::ranges::count(stages, read->stage, &FlowStage::id) > 0;
    for (const FlowValue* component : stages.back()->components)
        for (const FlowValue* draw : facts.drawsOf(*component))
            if (draw->inFunction && draw->stage > 0 && (course.firstDraw == 0 || draw->stage < course.firstDraw))
                course.firstDraw = draw->stage;
    if (const live::RecordedStages* recorded = planOf(report).recorded())
        course.firstDraw = firstRecordedDraw(*recorded, stages);
    if (mayNeverEnd(report, last)) {
        course.singlePasses = repeatsToEnd(stages);
        course.isEndless = staysEndless(report, stages, course.singlePasses);
    }
    course.repeatsRecords |= course.isEndless || report.recorded;
    course.isReplayed &= course.singlePasses.empty() && !report.recorded;
    course.isReplayedPastFailures =
        !course.zipsBatches && !firstMatching(stages, OpKind::Skip) && mayBatchPastFailures(planOf(report));
    return course;
}

} // namespace shapescope::auditing
