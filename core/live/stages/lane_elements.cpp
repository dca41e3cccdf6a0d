#include "core/live/stages/lane.h"

#include <algorithm>

namespace shapescope::live {
namespace {

/// The visit whose values a record has after that column: its last up to there, for a step may be left out at random.
const StepVisit* stateAfter(const StepTable& table, int column, const RecordedRecord& record) {
    const std::span<const StepColumn> columns = table.columns();
    const auto visits = [&](const StepColumn& each) { return each.visits.contains(record.id); };
    if (record.error && std::ranges::none_of(columns.subspan(column), visits))
        return nullptr;
    for (; column >= 0; --column)
        if (visits(columns[column]))
            return &columns[column].visits.at(record.id);
    return nullptr;
}

} // namespace

Index LaneBuilder::lengthOf(const Branch& branch) const {
    if (branch.dataset && branch.dataset->length)
        return *branch.dataset->length;
    return branch.isOutermost && branch.isAlone ? m_extent.length.value_or(Cardinality::unknown) : Cardinality::unknown;
}

const RecordedRecord& LaneBuilder::tracedLike(const RecordedRecord& record) const {
    if (!record.error || !record.steps.empty())
        return record;
    const auto place = [](const RecordedError::Frame& frame) { return std::tie(frame.path, frame.line); };
    for (const RecordedRecord* other : m_tracedFailures)
        if (other->error->type == record.error->type &&
            std::ranges::equal(other->error->frames, record.error->frames, {}, place, place))
            return *other;
    return record;
}

void LaneBuilder::noteSteps(RecordedStage& stage, const Branch& branch, std::span<const StepColumn> columns) {
    std::vector<double> times;
    Index traced = 0;
    for (const RecordedRecord* record : branch.records) {
        traced += record->steps.empty() ? 0 : 1;
        std::optional<double> time;
        for (const StepColumn& column : columns) {
            const auto found = column.visits.find(tracedLike(*record).id);
            if (found == column.visits.end())
                continue;
            const StepVisit& visit = found->second;
            if (visit.step->hasFailed)
                noteFailure(*record, stage);
            if (record->steps.empty())
                continue;
            time = time.value_or(0) + visit.step->seconds;
            for (const Id step : visit.covered)
                m_all.stageOfStep[step] = stage.number;
        }
        if (time) {
            times.push_back(*time);
            m_timed[record->id] += *time;
        }
    }
    const double share = static_cast<double>(times.size() * branch.records.size()) /
                         static_cast<double>(std::max<Index>(1, traced * std::ssize(m_records)));
    addTime(stage, std::move(times), share * static_cast<double>(m_extent.records));
}

void LaneBuilder::fillWithItems(RecordedStage& stage, const Branch& branch) {
    const Id dataset = branch.dataset ? branch.dataset->id : 0;
    const bool isOwn = stage.kind <= RecordedStage::Kind::Item;
    const auto itemOf = [&](const RecordedRecord& record) -> std::optional<Nest> {
        const RecordedStep* call = callOf(record, dataset);
        const Item* item = branch.isOutermost ? &record.output : call ? &call->result : nullptr;
        return item && *item ? std::optional(nestOf(m_recording, *item)) : std::nullopt;
    };
    StageCounts counts{lengthOf(branch), branch.isOutermost && branch.isAlone ? m_longest : nullptr};
    counts.classNames = m_classNames;
    std::vector<double> times;
    for (const RecordedRecord* record : branch.records) {
        const RecordedStep* call = callOf(tracedLike(*record), dataset);
        if (branch.isOutermost || (call && call->hasFailed))
            noteFailure(*record, stage);
        if (const std::optional<Nest> item = counts.label < 0 ? itemOf(*record) : std::nullopt)
            counts.label = labelIn(*item);
        if (!isOwn || !branch.isOutermost)
            continue;
        for (const RecordedStep* step : record->steps)
            m_all.stageOfStep.emplace(step->id, stage.number);
        // What no step took is the dataset's own time.
        if (!record->steps.empty() || (stage.inputs.empty() && m_timed.empty()))
            times.push_back(
                call ? std::max(0.0, call->seconds - (m_timed.contains(record->id) ? m_timed[record->id] : 0))
                : record->steps.empty() ? record->seconds
                                        : 0);
    }
    fill(stage, branch.records, itemOf, std::move(counts));
    addTime(stage, std::move(times),
            static_cast<double>(m_extent.records) * static_cast<double>(branch.records.size()) /
                static_cast<double>(std::max<std::size_t>(1, m_records.size())));
}

void LaneBuilder::fillWithSteps(RecordedStage& stage, const Branch& branch, const StepTable& table, int column) {
    const std::vector<int> lanes = column >= 0 ? table.columns()[column].lanes : std::vector<int>();
    StageCounts counts{.length = lengthOf(branch), .classNames = m_classNames};
    for (const int lane : lanes)
        counts.names.push_back(table.nameOf(lane));
    const auto hasFile = [&](const RecordedRecord* record) { return !m_all.places.at(record->id).file.empty(); };
    const bool givesFiles = column < 0 && std::ranges::all_of(branch.records, hasFile);
    if (column < 0)
        counts.names = {givesFiles ? "file" : "index"};

    // The label goes along from the start, so that images can be told apart by it.
    int label = -1;
    Leaf unknownLabel;
    for (const RecordedRecord* record : branch.records) {
        if (const Item* item = label < 0 ? table.itemOf(*record) : nullptr) {
            const Nest nest = nestOf(m_recording, *item);
            if (label = labelIn(nest); label >= 0)
                unknownLabel = {{.dtype = nest.leaves[label].dtype},
                                nest.leaves[label].holderName,
                                nullptr,
                                Tensor::zeros(nest.leaves[label].dtype, {0})};
        }
    }
    const auto labelLane = std::ranges::find(lanes, table.laneOfLeaf(label));
    if (label >= 0)
        counts.label = static_cast<int>(column < 0 ? 1 : labelLane - lanes.begin());

    const auto make = [&](const RecordedRecord& record) -> std::optional<Nest> {
        Nest nest;
        if (column < 0) {
            const RecordPlace& place = m_all.places.at(record.id);
            nest.leaves = {Leaf::of(givesFiles ? Tensor::string(place.file) : Tensor::scalar(place.index), {})};
        } else if (const StepVisit* visit = stateAfter(table, column, record)) {
            for (const int lane : lanes)
                if (lane < std::ssize(visit->values) && visit->values[lane])
                    nest.leaves.push_back(Leaf::of(*visit->values[lane]));
        }
        if (nest.leaves.empty() || (column >= 0 && nest.leaves.size() != lanes.size()))
            return {};
        if (label >= 0 && labelLane == lanes.end()) {
            const Nest item = table.itemOf(record) ? nestOf(m_recording, *table.itemOf(record)) : Nest();
            const bool isKnown = label < std::ssize(item.leaves) && item.leaves[label].hasItems();
            nest.leaves.push_back(isKnown ? item.leaves[label] : unknownLabel);
        }
        if (nest.leaves.size() > 1)
            nest.structure = Structure::flatTuple(static_cast<int>(nest.leaves.size()));
        return nest;
    };
    fill(stage, branch.records, make, counts);
}

} // namespace shapescope::live
