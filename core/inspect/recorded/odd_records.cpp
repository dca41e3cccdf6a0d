#include "core/inspect/detail/analysis.h"
#include "core/inspect/recorded.h"
#include "core/inspect/recorded/recorded_report.h"

#include <algorithm>
#include <set>

namespace shapescope {
namespace {

/// In that component, or for -1 in any.
OddRecords oddRecordsAt(const live::RecordedStages& recorded, const live::RecordedStage& stage, int component) {
    constexpr std::size_t mostListed = 1'000;
    OddRecords odd{stage.number};
    std::set<std::pair<int, Index>> met;
    for (const live::RecordedElement& element : stage.elements) {
        const auto place = recorded.places.find(element.records.front()->id);
        if (element.failure || place == recorded.places.end())
            continue;
        if (stage.isUsual(element.nest, component))
            odd.usual = odd.usual.empty() ? element.nest.shapesText() : odd.usual;
        else if (met.emplace(place->second.stage, place->second.index).second && odd.records.size() < mostListed)
            odd.records.emplace_back(place->second, element.nest.shapesText());
    }
    odd.count = std::ssize(met);
    // A scan only counts those that are like its first.
    for (int i = 0; i < std::ssize(stage.observation.components); ++i) {
        Index all = 0, commonest = 0;
        for (const auto& [shape, count] : stage.observation.components[i].shapes) {
            all += count;
            commonest = std::max(commonest, count);
        }
        if (component < 0 || i == component)
            odd.count = std::max(odd.count, all - commonest);
    }
    return odd;
}

} // namespace

std::vector<OddRecords> oddRecordsOf(const Report& report) {
    const live::RecordedStages& recorded = *planOf(report).recorded();
    std::vector<OddRecords> all;
    for (const live::RecordedStage& stage : recorded.stages)
        if (stage.kind == live::RecordedStage::Kind::Collate)
            if (OddRecords odd = oddRecordsAt(recorded, recorded.stage(stage.inputs.front()), -1); odd.count > 0)
                all.push_back(std::move(odd));
    return all;
}

void addOddRecords(Diagnostic& diagnostic, const Report& report, const live::RecordedStages& recorded) {
    const int input = report.inputOf(diagnostic.place.stage);
    if (diagnostic.shapeCounts.empty() || input == 0 ||
        recorded.stage(diagnostic.place.stage).kind != live::RecordedStage::Kind::Collate)
        return;
    const std::vector<ComponentObservation>& components = recorded.stage(input).observation.components;
    const auto differing = std::ranges::find_if(components, [&](const ComponentObservation& seen) {
        return seen.shapes.size() > 1 && seen.shapes.contains(diagnostic.shapeCounts[0].first);
    });
    if (differing == components.end())
        return;
    const auto component = static_cast<int>(differing - components.begin());
    const OddRecords odd = oddRecordsAt(recorded, recorded.stage(input), component);
    diagnostic.shapeCounts = report.typeOf(input)->element.components[component].seen;
    diagnostic.badCount = odd.count;
    diagnostic.badRecords.clear();
    for (const auto& record : odd.records)
        diagnostic.badRecords.push_back(record.first);
}

} // namespace shapescope
