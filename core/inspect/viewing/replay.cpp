#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/running.h"
#include "core/inspect/export.h"
#include "core/inspect/open_file.h"
#include "core/inspect/viewing/stage_walk.h"
#include "core/live/recorded_stages.h"
#include "core/tensor/composite.h"

#include <algorithm>
#include <cmath>
#include <mutex>

namespace shapescope {
namespace {

RunSettings replaySettings(const Plan& plan) {
    return {.observes = false,
            .batchesPastFailures = mayBatchPastFailures(plan),
            .recordBudget = sampleOptions(0, {}).settings.recordBudget};
}

void seekElement(Run& run, const Dataset& dataset, ElementDetail& detail) {
    const bool seeksFailure = detail.example.element == ExampleIndex::firstFailure;
    const std::optional<Index> limit = seeksFailure ? std::nullopt : std::optional(detail.example.element + 1);
    detail.index = 0;
    run.drain(dataset, limit, [&](Element& element) {
        if (seeksFailure ? !element.failure : detail.index < detail.example.element) {
            ++detail.index;
            return true;
        }
        detail.state = element.failure ? ElementDetail::State::Failed : ElementDetail::State::Found;
        detail.element = std::move(element);
        return false;
    });
}

bool holds(const Lineage& lineage, const RecordPlace& record, const Run& run) {
    if (lineage.record.source >= 0 && run.placeOf(lineage.record) == record)
        return true;
    return lineage.parts &&
           std::ranges::any_of(*lineage.parts, [&](const Lineage& part) { return holds(part, record, run); });
}

Index positionOf(const Lineage& lineage, const RecordPlace& record, const Run& run) {
    if (!lineage.isBatch || !lineage.parts)
        return 0;
    return std::ranges::find_if(*lineage.parts, [&](const Lineage& part) { return holds(part, record, run); }) -
           lineage.parts->begin();
}

ValueSummary summaryOf(const Tensor& values) {
    ValueSummary result;
    const Index size = isReal(values.dtype()) || values.dtype() == DType::Bool ? values.size() : 0;
    for (Index i = 0; i < size; ++i) {
        const double value = values.realAt(i);
        if (!std::isfinite(value)) {
            ++(std::isnan(value) ? result.nanCount : result.infinityCount);
            continue;
        }
        const bool isFirst = result.finiteCount++ == 0;
        result.least = isFirst ? value : std::min(result.least, value);
        result.most = isFirst ? value : std::max(result.most, value);
        result.sum += value;
    }
    return result;
}

/// One example's part of each component of a batch.
std::vector<Tensor> exampleIn(const Element& batch, Index position) {
    std::vector<Tensor> parts;
    for (const Tensor& tensor : batch.components) {
        const auto* ragged = tensor.object<Ragged>();
        if (ragged && position < ragged->rowCount())
            parts.push_back(ragged->row(position));
        else
            parts.push_back(tensor.rank() > 0 && position < tensor.dim(0) ? tensor.row(position) : tensor);
    }
    return parts;
}

Visit visitOf(int stage, ExampleIndex index, const Element& element) {
    if (element.failure)
        return {stage, Visit::Outcome::Failed, index, element};
    return {stage, Visit::Outcome::Passed, index, element,
            element.lineage.isBatch ? exampleIn(element, index.position) : element.components};
}

/// The stages that a source's records go through on their way to `last`.
std::vector<int> route(const Plan& plan, int source, int last) {
    std::vector<int> stages;
    for (const int stage : plan.ancestry(last))
        if (std::ranges::count(plan.ancestry(stage), source) > 0)
            stages.push_back(stage);
    return stages;
}

} // namespace

ElementDetail OpenFile::element(int stage, ExampleIndex example, const Cancel& cancel) const {
    ElementDetail detail{.revision = revision(), .stage = stage, .example = example};
    if (!outline().canRun(stage))
        return detail;
    const Plan& plan = planOf(outline());
    detail.type = *outline().typeOf(stage);
    // The preview's bounds come first, since a shuffle gives another order within them.
    RunSettings settings = replaySettings(plan);
    std::optional<Run> replay(std::in_place, environmentOf(plan, cancel), settings);
    seekElement(*replay, *plan.dataset(stage, *replay), detail);
    if (detail.state == ElementDetail::State::PastTheEnd && replay->wasCutShort()) {
        settings.recordBudget = mayNeverEnd(outline(), stage) ? std::optional(endlessRecords) : std::nullopt;
        replay.emplace(environmentOf(plan, cancel), settings);
        seekElement(*replay, *plan.dataset(stage, *replay), detail);
    }
    const Run& run = *replay;
    if (detail.state == ElementDetail::State::Found) {
        for (const Tensor& component : detail.element.components)
            detail.summaries.push_back(summaryOf(storedValues(component)));
        const Examples examples(detail.type, detail.element);
        detail.example.position = std::max<Index>(0, std::min(example.position, examples.count() - 1));
        if (const RecordId record = examples.record(detail.example.position); record.source >= 0)
            detail.record = run.placeOf(record);
    } else if (const auto places = run.placesOf(detail.element.lineage, 1); !places.empty()) {
        detail.record = places.front();
    }
    return detail;
}

std::vector<Visit> OpenFile::follow(const RecordPlace& record, int viaStage, const Cancel& cancel) const {
    if (!outline().canRun(viaStage))
        return {};
    const Plan& plan = planOf(outline());
    int last = runnableAt(outline(), plan.output());
    if (last == 0 || std::ranges::count(plan.ancestry(last), viaStage) == 0)
        last = viaStage;
    if (const live::RecordedStages* recorded = plan.recorded())
        last = recorded->extentOf(recorded->stage(viaStage).loader->id)->stage;
    std::mutex mutex;
    std::map<int, Visit> visits;
    std::map<int, Index> counts;
    std::optional<Run> run;
    RunSettings settings = replaySettings(plan);
    settings.tap = [&](int stage, std::span<const Element> elements) {
        const std::lock_guard lock(mutex);
        for (const Element& element : elements) {
            const Index index = counts[stage]++;
            if (!visits.contains(stage) && holds(element.lineage, record, *run))
                visits[stage] = visitOf(stage, {index, positionOf(element.lineage, record, *run)}, element);
        }
    };
    run.emplace(environmentOf(plan, cancel), settings);
    const RunOptions bounds = sampleOptions(last, cancel);
    const bool ended = run->drain(*plan.dataset(last, *run), bounds.limit, [&](Element&) {
        const std::lock_guard lock(mutex);
        return !visits.contains(last) && !bounds.isEnough();
    }) && !run->wasCutShort();

    std::vector<Visit> way;
    for (const int stage : route(plan, record.stage, last)) {
        // A live run keeps the values of some records only.
        if (plan.recorded() && !visits.contains(stage))
            continue;
        const bool decidesAtOnce = plan.stage(stage).op && plan.stage(stage).op->semantics.is(OpKind::Filter);
        const Visit::Outcome absence = ended || decidesAtOnce ? Visit::Outcome::Dropped : Visit::Outcome::NotYet;
        way.push_back(visits.contains(stage) ? visits[stage] : Visit{stage, absence});
        if (way.back().outcome != Visit::Outcome::Passed)
            break;
    }
    return way;
}

} // namespace shapescope
