#include "core/inspect/recorded/recorded_report.h"

#include "core/base/text.h"
#include "core/inspect/detail/specs.h"
#include "core/live/snapshot.h"

#include <algorithm>

namespace shapescope {
namespace {

constexpr std::size_t mostRecordedFailures = 1'000;

StageReport recordedStageReport(const live::RecordedStage& stage, SpecMaker& specs) {
    StageReport report{.number = stage.number,
                       .op = stage.op,
                       .title = stage.title,
                       .line = stage.span.line(),
                       .inputs = stage.inputs,
                       .canRun = stage.type != nullptr,
                       .arguments = stage.arguments,
                       .variable = stage.name};
    report.span = stage.span;
    report.thinning = stage.thinning;
    if (!stage.type)
        return report;
    report.type = specs(*stage.type);
    for (std::size_t i = 0; i < stage.holders.size(); ++i) {
        TensorSpec& component = report.type->element.components[i];
        const std::map<Shape, Index>& shapes = stage.observation.components[i].shapes;
        component.holder = stage.holders[i];
        component.seen.assign(shapes.begin(), shapes.end());
        std::ranges::stable_sort(component.seen, std::greater(), &std::pair<Shape, Index>::second);
    }
    return report;
}

LiveExtent liveExtentOf(const live::RecordedStages& recorded) {
    const live::Recording& recording = *recorded.recording;
    LiveExtent extent{.python = recording.python,
                      .torch = recording.libraries.contains("torch") ? recording.libraries.at("torch") : "",
                      .isScan = recording.mode == live::Recording::Mode::Scan,
                      .interruption = recording.whyStopped(),
                      .recordCount = 0};
    for (const live::LoaderExtent& loader : recorded.loaders) {
        extent.recordsSeen += loader.records;
        extent.recordCount = loader.length && extent.recordCount >= 0 ? extent.recordCount + *loader.length : -1;
    }
    return extent;
}

Unchecked uncheckedAt(Unchecked::Kind kind, const Span& span, std::string what, std::string reason) {
    Unchecked part{kind, span.line(), std::move(what), std::move(reason)};
    if (span && span.source->place().kind == SourcePlace::Kind::ImportedModule)
        part.file = span.source->place().file;
    return part;
}

Coverage recordedCoverage(const live::RecordedStages& recorded, const Report& report) {
    using enum Unchecked::Kind;
    const live::Recording& recording = *recorded.recording;
    const LiveExtent& extent = *report.recorded;
    Coverage coverage;
    const auto add = [&](Unchecked::Kind kind, const Span& span, std::string what, std::string reason) {
        coverage.unchecked.push_back(uncheckedAt(kind, span, std::move(what), std::move(reason)));
    };
    const std::string stopped = recording.failure ? "The script failed first" : extent.interruption;
    for (const live::LoaderExtent& loader : recorded.loaders) {
        const std::string name = loader.loader->name.empty() ? "the loader" : loader.loader->name;
        if (loader.records == 0 && !loader.isComplete) {
            add(Dataset, loader.loader->at, name, stopped.empty() ? "No record of it was read" : stopped);
            continue;
        }
        ++coverage.datasets;
        if (extent.isScan && !loader.isComplete)
            add(Dataset, loader.loader->at, "the rest of " + name, stopped.empty() ? "The scan did not end" : stopped);
        else if (!loader.hasLastBatch && !loader.isComplete && stopped.empty())
            add(Dataset, loader.loader->at, "the last batch of " + name, "The run did not get that far");
    }
    if (recording.loaders.size() > recorded.loaders.size())
        add(Dataset, {}, counted(std::ssize(recording.loaders) - std::ssize(recorded.loaders), "further loader"),
            fmt::format("At most {} are shown", live::RecordedStages::mostLoaders));
    if (std::ranges::count(recording.others, "unmade", &live::OtherEvent::kind) > 0)
        add(Dataset, {}, "a loader that the script had not made yet", "The run was stopped before it got there");
    coverage.models = static_cast<int>(report.models.size());
    if (!stopped.empty() || recording.status != 0)
        add(Code, {}, "the rest of the script",
            stopped.empty() ? fmt::format("It ended with the status {}", recording.status) : stopped);
    else if (recorded.loaders.empty() && report.models.empty())
        add(PyTorch, {}, "the script", "It made no DataLoader and called no module");
    if (!recording.notes.empty())
        add(Code, {}, "what could not be recorded", recording.notes.front());

    if (std::ranges::all_of(recorded.loaders, &live::LoaderExtent::isComplete))
        coverage.extent = recorded.loaders.empty() ? "" : "on all " + counted(extent.recordsSeen, "record");
    else if (extent.recordCount > extent.recordsSeen)
        coverage.extent =
            fmt::format("on {} of {}", grouped(extent.recordsSeen), counted(extent.recordCount, "record"));
    else
        coverage.extent = "on " + counted(extent.recordsSeen, "record");
    if (recording.reason == live::Recording::Reason::Seen || recording.reason == live::Recording::Reason::Enough)
        coverage.extent += (coverage.extent.empty() ? "" : ", ") + std::string("without running the script to its end");
    live::addSnapshotLimits(coverage, recording);
    return coverage;
}

} // namespace

void describeRecording(Report& report, const live::RecordedStages& recorded) {
    SpecMaker specs;
    for (const live::RecordedStage& stage : recorded.stages)
        report.stages.push_back(recordedStageReport(stage, specs));
    for (const live::LoaderExtent& loader : recorded.loaders)
        if (const StageReport& stage = *report.stage(loader.stage); !stage.variable.empty())
            if (std::ranges::count(report.pipelines, stage.variable, &FoundPipeline::name) == 0)
                report.pipelines.push_back({stage.variable, stage.line, stage.number});
    report.models = recordedModels(recorded);
    report.recorded = liveExtentOf(recorded);
    report.coverage = recordedCoverage(recorded, report);
    report.evidence = recordedEvidence(recorded, report.output);
    report.seconds = recorded.recording->seconds;
}

RunEvidence recordedEvidence(const live::RecordedStages& recorded, int stage) {
    RunEvidence evidence{.stage = stage,
                         .complete = !recorded.loaders.empty() &&
                                     std::ranges::all_of(recorded.loaders, &live::LoaderExtent::isComplete)};
    for (const live::RecordedStage& each : recorded.stages) {
        if (each.type)
            evidence.observations[each.number] = each.observation;
        for (const live::RecordedElement& element : each.elements) {
            if (!element.failure || element.failure->stage != each.number || element.draw > 0)
                continue;
            if (++evidence.failureCount <= static_cast<Index>(mostRecordedFailures))
                evidence.failures.push_back(element.failure);
        }
    }
    Index failedRecords = 0;
    for (const live::LoaderExtent& loader : recorded.loaders)
        failedRecords += loader.failures;
    evidence.failureCount = std::max(evidence.failureCount, failedRecords);
    return evidence;
}

void concludeReplay(Report& report, const live::RecordedStages& recorded) {
    const live::RecordedStage& stage = recorded.stage(report.evidence.stage);
    report.seconds = recorded.recording->seconds;
    if (!stage.isExact)
        report.samples.clear();
    if (recorded.recording->mode == live::Recording::Mode::Export)
        return;
    report.evidence = recordedEvidence(recorded, stage.number);
    report.elements = stage.observation.elements;
}

void requireAllRecorded(const live::RecordedStages& recorded, int number, std::optional<Index> limit) {
    const live::RecordedStage& stage = recorded.stage(number);
    Index unbroken = 0;
    for (const live::RecordedElement& element : stage.elements) {
        if (element.failure && stage.isExact)
            return;
        if (!stage.shows(element) || !element.batch || element.batch->position != unbroken)
            break;
        ++unbroken;
    }
    if (stage.isExact && (stage.isWhole || (limit && unbroken >= *limit)))
        return;
    const std::string stopped = recorded.recording->whyStopped();
    throw Error(code::LimitExceeded, "The data of this stage is not all there. {}", stage.thinning)
        .helping(!stopped.empty() ? stopped
                 : recorded.recording->mode == live::Recording::Mode::Export
                     ? "Each batch must have one structure, and hold only arrays, numbers and strings"
                     : "All batches are recorded for `run --live --output`, and for Export in the window");
}

} // namespace shapescope
