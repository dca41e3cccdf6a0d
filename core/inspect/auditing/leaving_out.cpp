#include "core/base/text.h"
#include "core/facts/facts.h"
#include "core/inspect/auditing/edits.h"
#include "core/inspect/auditing/pass.h"
#include "core/inspect/detail/analysis.h"
#include "core/pipeline/dataflow/dataflow_of.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

// A filter knows a record by the path that its source gives, or else by its position there.

namespace shapescope {
namespace auditing {
namespace {

constexpr std::size_t mostLeftOut = 20'000;

/// The splits of a folder are read from one place by their paths, so one filter can name the files of all.
bool sharesPaths(const Audit& audit) {
    const std::vector<Target>& targets = audit.trail->targets;
    return std::ranges::all_of(targets, [&](const Target& target) {
        const auto* pipeline = std::get_if<Pipeline>(&target.file.subject());
        return pipeline && pipeline->stages[0].op == "picture_files" &&
               pipeline->base == std::get<Pipeline>(targets[0].file.subject()).base;
    });
}

/// Taking a record from one side of a zip would pair all later ones wrongly.
const FlowStage& placeToFilter(const Dataflow& flow, int source) {
    const FlowStages zips = matching(flow.downstreamOf(flow.stage(source)), OpKind::Zip);
    for (const FlowStage* zip : zips)
        if (!zips.back()->reads(*zip))
            throw cannotFilter("they are zipped with other data in more than one place");
    return zips.empty() ? flow.stage(source) : *zips.back();
}

/// Where the listed records are among the examples that leave a stage.
struct Sighting {
    /// Counting the failed elements, and not.
    std::vector<Index> positions, goodPositions;
    /// The component that is the path of each, and of no other record; -1 if there is none.
    int pathComponent = -1;
    std::size_t listedFailures = 0;
    bool hasOtherFailures = false;
    Index batchSize = 0;
};

Sighting sightingOf(const Report& report, int stage, const std::map<PlaceKey, std::string>& listed) {
    const DatasetSpec& type = *report.typeOf(stage);
    const Course course = Course::of(report, stage);
    std::set<std::string, std::less<>> paths;
    for (const auto& entry : listed)
        paths.insert(entry.second);
    Sighting seen;
    std::vector<std::size_t> pathCounts(type.element.components.size());
    std::set<PlaceKey> found;
    Index position = 0, failures = 0;
    std::vector<Tensor> example;
    Pass pass(report, stage, course, {});
    const auto take = [&](Element& element) {
        const ExampleSplitter examples(type, element);
        seen.batchSize = std::max(seen.batchSize, examples.count());
        for (Index i = 0; i < examples.count(); ++i, ++position) {
            const RecordPlace place = pass.run().placeOf(examples.record(i));
            examples.get(i, example);
            for (std::size_t k = 0; k < example.size(); ++k)
                pathCounts[k] += example[k].dtype() == DType::String && example[k].rank() == 0 &&
                                 !example[k].stringAt().empty() && paths.contains(example[k].stringAt());
            if (!listed.contains(keyOf(place)))
                continue;
            if (!examples.ownsRecord(i) || !course.keepsWhole(place))
                throw cannotFilter("each is only a part of what its source gives");
            found.insert(keyOf(place));
            seen.positions.push_back(position);
            seen.goodPositions.push_back(position - failures);
        }
        return true;
    };
    pass.read(take, [&](const Element& failed) {
        const auto isListed = [&](const RecordPlace& place) {
            return listed.contains(keyOf(place)) && found.insert(keyOf(place)).second;
        };
        const bool isOne = std::ranges::any_of(pass.run().placesOf(failed.lineage), isListed);
        seen.listedFailures += isOne;
        seen.hasOtherFailures |= !isOne;
        ++position, ++failures;
    });
    if (found.size() < listed.size())
        throw cannotFilter("not all of them leave " + stageWords(report, stage));
    const auto component = std::ranges::find(pathCounts, seen.positions.size());
    if (component != pathCounts.end() && !paths.contains("") && type.batchAxes == 0 && !seen.positions.empty())
        seen.pathComponent = static_cast<int>(component - pathCounts.begin());
    return seen;
}

Stage pathFilter(const ElementSpec& element, int component, const std::vector<std::string>& paths) {
    ElementCode code = ElementCode::of(element);
    // A split without labels has no other part.
    if (code.nest.kind == Structure::Kind::Leaf ||
        (code.isSpread && component == 0 && code.nest.items[0].kind == Structure::Kind::Leaf))
        code = {.parameters = {"path", "*rest"}};
    std::string path;
    code.rebuilt([&](int leaf, const std::string& value) { return leaf == component ? path = value : value; });
    std::vector<std::string> quoted;
    for (const std::string& one : paths)
        quoted.push_back(pythonQuoted(one));
    return {.op = "filter",
            .arguments = {{"predicate", fmt::format("lambda {}: tf.reduce_all(tf.not_equal({}, [{}]))",
                                                    joined(code.parameters), path, joined(quoted))}}};
}

std::vector<Stage> filterFor(const Facts& facts, const Report& report, const FlowStage& stage,
                             const std::map<PlaceKey, std::string>& listed, const std::vector<std::string>& otherPaths,
                             bool& goesByPath) {
    const std::string where = stageWords(report, stage.id);
    const DatasetSpec& type = *report.typeOf(stage.id);
    const Sighting seen = listed.empty() ? Sighting{.pathComponent = 0} : sightingOf(report, stage.id, listed);
    std::vector<Stage> stages;
    if (type.batchAxes > 0 && (seen.listedFailures > 0 || seen.hasOtherFailures))
        throw cannotFilter(where + ", reads a whole batch before any filter sees it, and fails there");
    if (seen.listedFailures > 0)
        stages.push_back({.op = "ignore_errors"});
    goesByPath = seen.pathComponent >= 0;
    if (goesByPath) {
        std::vector<std::string> paths = otherPaths;
        for (const auto& entry : listed)
            paths.push_back(entry.second);
        std::ranges::sort(paths);
        stages.push_back(pathFilter(type.element, seen.pathComponent, paths));
    }
    if (goesByPath || seen.positions.empty())
        return stages;
    if (facts.orderOf(stage).shuffle || facts.orderOf(stage).repeat || type.batchAxes > 1)
        throw cannotFilter(where + ", gives them in a changing order, and without the names of their files");
    if (type.batchAxes > 0)
        stages.push_back({.op = "unbatch"});
    const std::vector<Index>& positions = seen.listedFailures > 0 ? seen.goodPositions : seen.positions;
    stages.push_back({.op = "enumerate"});
    stages.push_back(
        {.op = "filter",
         .arguments = {{"predicate", fmt::format("lambda position, _: tf.reduce_all(tf.not_equal(position, [{}]))",
                                                 fmt::join(positions, ", "))}}});
    stages.push_back({.op = "map", .arguments = {{"map_func", "lambda _, element: element"}}});
    if (type.batchAxes > 0)
        stages.push_back({.op = "batch", .arguments = {{"batch_size", std::to_string(seen.batchSize)}}});
    return stages;
}

} // namespace

Error cannotFilter(const std::string& reason) {
    return Error(code::Unsupported, "No filter can pick these records: {}", reason)
        .helping("Save the list as CSV, and move or delete the records yourself");
}

} // namespace auditing

std::vector<std::size_t> recordsToLeaveOut(const Audit& audit, const AuditFinding& finding) {
    using enum AuditFinding::Kind;
    const bool reachesAll = auditing::sharesPaths(audit);
    std::vector<std::size_t> records;
    for (const RecordGroup& group : finding.kind == RareClass ? std::span<const RecordGroup>() : finding.groups) {
        // A filter after a source that both splits are cut from would take the record from both, and mend nothing.
        const auto& places = audit.trail->places;
        const auto isFirstAgain = [&](const ListedRecord& other) {
            const std::size_t first = group.members[0].record;
            return places[other.record] == places[first] && audit.splits[audit.records[other.record].split].isInFile;
        };
        if (finding.kind == Leak && std::ranges::all_of(group.members, isFirstAgain))
            continue;
        for (const ListedRecord& member : group.members) {
            const AuditRecord& record = audit.records[member.record];
            const AuditedSplit& split = audit.splits[record.split];
            const bool stays = finding.kind == Leak ? auditing::roleOf(split, record.place).first > SplitRole::Training
                                                    : finding.kind == Copies && &member == group.members.data();
            if (!stays && (split.isInFile || reachesAll))
                records.push_back(member.record);
        }
    }
    return records;
}

OpenFile withoutRecords(const OpenFile& file, const Audit& audit, const std::vector<std::size_t>& records) {
    using namespace auditing;
    const Report& report = file.outline();
    if (file.revision() != audit.revision || records.empty())
        return withInsertions(file, audit, {});
    if (report.recorded)
        throw cannotFilter("a stage cannot be put into a PyTorch script");
    if (records.size() > mostLeftOut)
        throw cannotFilter(fmt::format("there are more than {}", grouped(mostLeftOut)));
    const Dataflow flow = dataflowOf(planOf(report));
    const Facts facts(flow);
    std::map<int, std::map<PlaceKey, std::string>> byStage;
    std::vector<std::string> otherPaths;
    std::map<int, std::vector<std::string>> inFolders;
    for (const std::size_t record : records) {
        const std::optional<RecordPlace>& place = audit.trail->places.at(record);
        if (!place || place->stage == 0)
            throw cannotFilter(audit.records[record].text() + " is no record of a source");
        if (needsUnfolding(file, place->stage)) {
            if (placeToFilter(flow, place->stage).id != place->stage)
                throw cannotFilter("Keras reads them in one step, and they are then zipped with other data");
            inFolders[place->stage].push_back(audit.trail->paths[record]);
            continue;
        }
        auto& listed = byStage[placeToFilter(flow, place->stage).id];
        if (audit.splits[audit.records[record].split].isInFile)
            listed[keyOf(*place)] = audit.trail->paths[record];
        else
            otherPaths.push_back(audit.trail->paths[record]);
    }
    Insertions insertions;
    for (const auto& [stage, listed] : byStage) {
        bool goesByPath = false;
        std::vector<Stage>& stages = insertions[stage] =
            filterFor(facts, report, flow.stage(stage), listed, otherPaths, goesByPath);
        const bool hasOtherSplits = !std::ranges::all_of(audit.splits, &AuditedSplit::isInFile);
        for (Stage& added : stages)
            if (hasOtherSplits && !(goesByPath && sharesPaths(audit)))
                added.note = ownFilterNote;
            else if (&added == stages.data())
                added.note = "Leaves out the records that the audit listed";
    }
    const OpenFile filtered = withInsertions(file, audit, insertions);
    if (inFolders.empty())
        return filtered;
    // The new stages have moved the later ones down.
    std::map<int, std::vector<std::string>> moved;
    for (auto& [source, paths] : inFolders) {
        std::size_t added = 0;
        for (auto entry = insertions.begin(); entry != insertions.lower_bound(source); ++entry)
            added += entry->second.size();
        if (!filtered.outline().stage(source + int(added)) || !needsUnfolding(filtered, source + int(added)))
            throw cannotFilter("they come from sources of different kinds");
        moved[source + int(added)] = std::move(paths);
    }
    const OpenFile unfolded = withFoldersUnfolded(filtered, moved);
    requireNoNewError(file, unfolded);
    return unfolded;
}

} // namespace shapescope
