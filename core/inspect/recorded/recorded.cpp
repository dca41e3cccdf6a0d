#include "core/inspect/recorded.h"

#include "core/formats/python_file.h"
#include "core/inspect/code_view.h"
#include "core/inspect/detail/analysis.h"
#include "core/live/recorded_stages.h"

#include <algorithm>

namespace shapescope {

namespace {

/// The number in `other` of a stage of `report`; 0 if it has none like it.
int sameStageIn(const Report& other, const Report& report, int number) {
    const live::RecordedStages& recorded = *planOf(report).recorded();
    const live::RecordedStage& stage = recorded.stage(number);
    const auto isLikeIt = [&](const live::RecordedStage& each) {
        return each.loader->made == stage.loader->made && each.kind == stage.kind && each.op == stage.op &&
               each.span.begin == stage.span.begin;
    };
    auto earlier = std::count_if(recorded.stages.begin(), recorded.stages.begin() + number - 1, isLikeIt);
    if (const live::RecordedStages* others = planOf(other).recorded())
        for (const live::RecordedStage& each : others->stages)
            if (isLikeIt(each) && earlier-- == 0)
                return each.number;
    return 0;
}

} // namespace

bool givesStages(const LiveRun& run) {
    return run.recording->isOfPyTorch();
}

bool sawNothing(const LiveRun& run) {
    return run.recording->records.empty() && run.recording->loops.empty() && !run.recording->tensorFlow;
}

bool hasChangedModule(const LiveRun& run, const Script& script) {
    return std::ranges::any_of(run.recording->files, [&](const auto& file) {
        const Source& source = *file.second;
        try {
            return source.place().kind == SourcePlace::Kind::ImportedModule && !source.text().empty() &&
                   editorText(moduleText(script, source.place().file)) != editorText(source.text());
        } catch (const Error&) {
            // It may have lain in the throwaway layer, as the code that AutoGraph writes does.
            return false;
        }
    });
}

int loaderOf(const Report& report, int stage) {
    const live::RecordedStages& recorded = *planOf(report).recorded();
    return report.stage(stage) ? recorded.extentOf(recorded.stage(stage).loader->id)->stage : 0;
}

LiveRequest exportRequest(const Report& report, int stage) {
    return {.mode = LiveRequest::Mode::Export,
            .loader = static_cast<int>(planOf(report).recorded()->stage(stage).loader->made)};
}

std::optional<LiveRequest> followRequest(const Report& report, const RecordPlace& record) {
    const live::RecordedStages& recorded = *planOf(report).recorded();
    for (const auto& [id, place] : recorded.places) {
        const std::optional<Tensor>& index = recorded.recording->record(id)->index.constant;
        if (place == record && index && index->rank() == 0 && isInteger(index->dtype()))
            return LiveRequest{.mode = LiveRequest::Mode::Follow,
                               .loader = static_cast<int>(recorded.stage(record.stage).loader->made),
                               .index = index->integerAt(),
                               .draws = 12};
    }
    return {};
}

int likeStageIn(const Report& other, const Report& report, int stage) {
    const auto isLikeIt = [&](const Report& whole, const StageReport& each) {
        return each.op == report.stage(stage)->op &&
               whole.stage(loaderOf(whole, each.number))->variable == report.stage(loaderOf(report, stage))->variable;
    };
    if (!report.stage(stage))
        return 0;
    auto earlier = std::count_if(report.stages.begin(), report.stages.begin() + stage - 1,
                                 [&](const StageReport& each) { return isLikeIt(report, each); });
    for (const StageReport& each : other.stages)
        if (isLikeIt(other, each) && earlier-- == 0)
            return each.number;
    return 0;
}

Counterpart counterpartIn(const OpenFile& followed, const Report& report, const RecordPlace& record, int stage) {
    while (planOf(report).recorded()->stage(stage).kind >= live::RecordedStage::Kind::Collate)
        stage = report.inputOf(stage);
    if (const int same = sameStageIn(followed.outline(), report, stage)) {
        const live::RecordedStages& recorded = *planOf(followed.outline()).recorded();
        for (const live::RecordedElement& element : recorded.stage(same).elements)
            if (const auto found = recorded.places.find(element.records.front()->id); found != recorded.places.end()) {
                // A split that has no seed differs from run to run.
                if (const RecordPlace& place = found->second;
                    place.index != record.index ||
                    (!place.file.empty() && !record.file.empty() && place.file != record.file))
                    throw Error(code::InvalidArgument, "In another live run the script has another record in its place")
                        .helping("Give its random split a seed");
                return {followed, found->second, same};
            }
    }
    const std::string stopped = followed.options().recording->whyStopped();
    throw Error(code::InvalidArgument, "Another live run did not bring the record to this stage{}",
                stopped.empty() ? "" : ". " + stopped);
}

std::vector<Visit> wayOf(const Counterpart& followed, const Report& report, const Cancel& cancel) {
    std::vector<Visit> way = followed.file.follow(followed.record, followed.stage, cancel);
    for (Visit& visit : way)
        visit.stage = sameStageIn(report, followed.file.outline(), visit.stage);
    std::erase_if(way, [&](const Visit& visit) {
        const DatasetSpec* type = report.typeOf(visit.stage);
        return visit.stage == 0 || (visit.outcome == Visit::Outcome::Passed &&
                                    (!type || type->element.components.size() != visit.components.size()));
    });
    return way;
}

} // namespace shapescope
