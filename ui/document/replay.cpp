#include "ui/document/replay.h"

#include "core/tensor/composite.h"
#include "ui/document/examples.h"
#include "ui/document/plan_queries.h"
#include "ui/document/preview.h"

#include <algorithm>
#include <cmath>
#include <mutex>

namespace shapescope::ui {
namespace {

Environment environmentOf(const Plan& plan, const Cancel& cancel) {
    Environment environment = plan.environment();
    environment.cancel = cancel;
    return environment;
}

RunSettings replaySettings() {
    RunSettings settings = sampleRun(0, {}).settings;
    settings.observes = false;
    return settings;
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

Statistics statisticsOf(const Tensor& values) {
    Statistics result;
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

/// The stages that a source's records go through on their way to `last`.
std::vector<int> route(const Plan& plan, int source, int last) {
    std::vector<int> stages;
    for (const int stage : plan.ancestry(last))
        if (std::ranges::count(plan.ancestry(stage), source) > 0)
            stages.push_back(stage);
    return stages;
}

} // namespace

Current fetchElement(const PlanPtr& plan, int stage, Cursor cursor, const Cancel& cancel) {
    Current current{.plan = plan, .stage = stage, .cursor = cursor};
    Run run(environmentOf(*plan, cancel), replaySettings());
    run.drain(*plan->dataset(stage, run), cursor.element + 1, [&](Element& element) {
        if (!element.failure && current.index < cursor.element) {
            ++current.index;
            return true;
        }
        current.state = element.failure ? Current::State::Failed : Current::State::Found;
        current.element = std::move(element);
        return false;
    });
    if (current.state == Current::State::Found) {
        for (const Tensor& component : current.element.components)
            current.statistics.push_back(statisticsOf(storedValues(component)));
        const DatasetType& type = *plan->typeOf(stage);
        const Examples examples(type, Roles::of(type), current.element);
        current.cursor.position = std::max<Index>(0, std::min(cursor.position, examples.count() - 1));
        if (const RecordId record = examples.record(current.cursor.position); record.source >= 0)
            current.record = run.placeOf(record);
    } else if (const auto places = run.placesOf(current.element.lineage, 1); !places.empty()) {
        current.record = places.front();
    }
    return current;
}

std::vector<Visit> followRecord(const Plan& plan, const RecordPlace& record, int viaStage, const Cancel& cancel) {
    int last = runnableAt(plan, plan.output());
    if (last == 0 || std::ranges::count(plan.ancestry(last), viaStage) == 0)
        last = viaStage;
    std::mutex mutex;
    std::map<int, Visit> visits;
    std::map<int, Index> counts;
    std::optional<Run> run;
    RunSettings settings = replaySettings();
    settings.tap = [&](int stage, std::span<const Element> elements) {
        const std::lock_guard lock(mutex);
        for (const Element& element : elements) {
            const Index index = counts[stage]++;
            if (!visits.contains(stage) && holds(element.lineage, record, *run))
                visits[stage] = {stage,
                                 element.failure ? Visit::Fate::Failed : Visit::Fate::Passed,
                                 {index, positionOf(element.lineage, record, *run)},
                                 element};
        }
    };
    run.emplace(environmentOf(plan, cancel), settings);
    const RunOptions bounds = sampleRun(last, cancel);
    const bool ended = run->drain(*plan.dataset(last, *run), bounds.limit, [&](Element&) {
        const std::lock_guard lock(mutex);
        return !visits.contains(last) && !bounds.isEnough();
    }) && !run->wasCutShort();

    std::vector<Visit> journey;
    for (const int stage : route(plan, record.stage, last)) {
        const bool decidesAtOnce = plan.stage(stage).op && plan.stage(stage).op->stage->op == "filter";
        const Visit::Fate absence = ended || decidesAtOnce ? Visit::Fate::Dropped : Visit::Fate::NotYet;
        journey.push_back(visits.contains(stage) ? visits[stage] : Visit{stage, absence});
        if (journey.back().fate != Visit::Fate::Passed)
            break;
    }
    return journey;
}

} // namespace shapescope::ui
