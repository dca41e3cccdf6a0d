#include "core/facts/facts.h"
#include "core/inspect/auditing/targets.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/running.h"
#include "core/inspect/export.h"
#include "core/pipeline/dataflow/dataflow_of.h"

#include <algorithm>

namespace shapescope::auditing {
namespace {

Index lengthOf(const FlowStage& stage) {
    return stage.type ? stage.type->cardinality.expected : Cardinality::unknown;
}

/// A zip ends with its shortest input, so one that is known to be shorter than another goes on repeating.
std::vector<int> repeatsToEnd(const FlowStages& stages) {
    const FlowStages repeats = matching(stages, OpKind::Repeat);
    Index longest = 0;
    for (const FlowStage* repeat : repeats)
        longest = std::max(longest, lengthOf(*repeat->input()) < 0 ? INT64_MAX : lengthOf(*repeat->input()));
    const bool areZipped = firstMatching(stages, OpKind::Zip) && !firstMatching(stages, Trait::Joins);
    std::vector<int> ended;
    for (const FlowStage* repeat : repeats)
        if (const Index length = lengthOf(*repeat->input()); !areZipped || length < 0 || length == longest)
            ended.push_back(repeat->id);
    return ended;
}

bool staysEndless(const Report& report, const FlowStages& stages, const std::vector<int>& singlePasses) {
    std::map<const FlowStage*, bool> isEndless;
    for (const FlowStage* stage : stages) {
        const auto endless = std::ranges::count_if(stage->inputs, [&](const FlowStage* in) { return isEndless[in]; });
        const bool goesOn = stage->inputs.empty() ||
                            (stage->is(OpKind::Repeat) && std::ranges::count(singlePasses, stage->id) == 0) ||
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
        course.zipsBatches |= stage->is(OpKind::Zip) && stage->type && stage->type->batchAxes > 0;
    }
    for (const FlowValue* read : facts.values(OpKind::ReadFile))
        course.readsFiles |= std::ranges::count(stages, read->stage, &FlowStage::id) > 0;
    for (const FlowValue* component : stages.back()->components)
        for (const FlowValue* draw : facts.drawsOf(*component))
            if (draw->inFunction && draw->stage > 0 && (course.firstDraw == 0 || draw->stage < course.firstDraw))
                course.firstDraw = draw->stage;
    if (mayNeverEnd(report, last)) {
        course.singlePasses = repeatsToEnd(stages);
        course.isEndless = staysEndless(report, stages, course.singlePasses);
    }
    course.isReplayed &= course.singlePasses.empty() && !report.recorded;
    course.isReplayedPastFailures =
        !course.zipsBatches && !firstMatching(stages, OpKind::Skip) && mayBatchPastFailures(planOf(report));
    return course;
}

} // namespace shapescope::auditing
