#include "core/live/stages/step_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace shapescope::live {
namespace {

/// Of one dataset. Further steps count as part of the next stage.
constexpr std::size_t mostColumns = 48;
/// Of the results of one step.
constexpr std::size_t mostResults = 8;

using Arrays = std::vector<const RecordedValue*>;

/// Equal for all ids of one unchanged object.
Id identityOf(const Recording& recording, const RecordedValue* value) {
    for (int hops = 0; hops < 500 && recording.value(value->same); ++hops)
        value = recording.value(value->same);
    return value->id;
}

void addArrays(const Recording& recording, const Item& item, Arrays& arrays) {
    const RecordedValue* value = recording.value(item.value);
    if (value && value->holder != ValueType::Holder::Python && value->holder != ValueType::Holder::Table)
        arrays.push_back(value);
    for (const Item& inner : item.items)
        addArrays(recording, inner, arrays);
}

Arrays inputsOf(const Recording& recording, const RecordedStep& step) {
    Arrays arrays;
    for (const RecordedArgument& argument : step.arguments)
        addArrays(recording, argument, arrays);
    return arrays;
}

Arrays resultsOf(const Recording& recording, const RecordedStep& step) {
    Arrays arrays;
    addArrays(recording, step.result, arrays);
    for (const Id changed : step.changed)
        addArrays(recording, {.value = changed}, arrays);
    arrays.resize(std::min(arrays.size(), mostResults));
    return arrays;
}

/// The steps that hold datasets or transforms, whose parts are shown in their place.
std::set<Id> containersIn(const RecordedRecord& record) {
    std::set<Id> containers;
    for (auto step = record.steps.rbegin(); step != record.steps.rend(); ++step) {
        const RecordedStep& each = **step;
        if (each.kind == RecordedStep::Kind::Dataset)
            containers.insert(each.id);
        if (each.kind == RecordedStep::Kind::Transform || containers.contains(each.id))
            containers.insert(each.parent);
    }
    return containers;
}

std::string placeKey(const Span& span) {
    return fmt::format("{}:{}:{}", static_cast<const void*>(span.source.get()), span.begin, span.end);
}

/// A number that is drawn or measured on the way is no stage, but a label that becomes a tensor is.
bool givesSomethingToShow(const Recording& recording, const RecordedStep& step, const Arrays& item) {
    return std::ranges::any_of(resultsOf(recording, step), [&](const RecordedValue* result) {
        return (result->shape && result->shape->count() != 1) || std::ranges::count(item, result) > 0;
    });
}

/// The places of calls that make the same array for each record out of nothing, as `torch.tensor([640, 480])` does.
std::set<std::string> constantsIn(const Recording& recording, const Records& records) {
    constexpr std::size_t enough = 4;
    std::map<std::string, Arrays> made;
    for (const RecordedRecord* record : records)
        for (const RecordedStep* step : record->steps)
            if (step->kind == RecordedStep::Kind::Call && step->at && inputsOf(recording, *step).empty() &&
                (step->op.starts_with("torch.") || step->op.starts_with("numpy.")) && !step->op.ends_with("load"))
                made[placeKey(step->at)].push_back(recording.value(step->result.value));
    std::set<std::string> constants;
    for (const auto& [place, values] : made) {
        const auto isAlike = [first = values.front()](const RecordedValue* value) {
            return value && value->mean && !value->isPartial &&
                   std::tie(value->shape, value->least, value->most, value->mean) ==
                       std::tie(first->shape, first->least, first->most, first->mean);
        };
        if (values.size() >= enough && std::ranges::all_of(values, isAlike) &&
            values.front()->shape.value_or(Shape()).rank() == 1)
            constants.insert(place);
    }
    return constants;
}

} // namespace

const RecordedStep* callOf(const RecordedRecord& record, Id dataset) {
    const auto found = std::ranges::find_if(record.steps, [&](const RecordedStep* step) {
        return step->kind == RecordedStep::Kind::Dataset && step->object == dataset;
    });
    return found == record.steps.end() ? nullptr : *found;
}

StepTable::StepTable(const Recording& recording, Id dataset, bool isOutermost, const Records& records)
    : m_recording(recording), m_dataset(dataset), m_isOutermost(isOutermost),
      m_constants(constantsIn(recording, records)) {
    for (const RecordedRecord* record : records)
        for (const Id container : containersIn(*record))
            if (const RecordedStep* step = recording.step(container);
                step && step->kind == RecordedStep::Kind::Transform)
                m_containers.insert(step->object);
    // Only a record that gets through tells which arrays are still needed.
    for (const bool hasFailed : {false, true})
        for (const RecordedRecord* record : records)
            if (!record->steps.empty() && record->error.has_value() == hasFailed)
                add(*record);
}

const Item* StepTable::itemOf(const RecordedRecord& record) const {
    const RecordedStep* call = callOf(record, m_dataset);
    const Item* item = m_isOutermost ? &record.output : call ? &call->result : nullptr;
    return item && *item ? item : nullptr;
}

int StepTable::laneOfLeaf(int leaf) const {
    return m_lanesOfLeaves.contains(leaf) ? m_lanesOfLeaves.at(leaf) : -1;
}

std::string StepTable::nameOf(int lane) const {
    return m_names.contains(lane) ? m_names.at(lane) : std::string();
}

std::vector<StepVisit> StepTable::visitsOf(const RecordedRecord& record, std::vector<std::string>& keys) const {
    struct Within {
        bool isOurs = false;
        std::string key;
        /// The position of the visit that it lies in.
        int visit = -1;
    };
    const std::set<Id> containers = containersIn(record);
    Arrays item;
    if (const Item* returned = itemOf(record))
        addArrays(m_recording, *returned, item);
    std::map<Id, Within> places{{0, {m_isOutermost}}};
    std::map<std::string, int> occurrences;
    std::vector<StepVisit> visits;
    std::vector<Id> skipped;
    for (const RecordedStep* step : record.steps) {
        Within& here = places[step->id] = places[step->parent];
        const RecordedObject* object = m_recording.object(step->object);
        if (step->kind == RecordedStep::Kind::Dataset)
            here.isOurs = step->object == m_dataset;
        if (!here.isOurs)
            continue;
        if (here.visit >= 0 || !containers.contains(step->parent)) {
            (here.visit >= 0 ? visits[here.visit].covered : skipped).push_back(step->id);
            continue;
        }
        here.key = std::to_string(std::hash<std::string>()(here.key + placeKey(step->at) + step->op +
                                                           placeKey(object ? object->at : Span())));
        here.key += "#" + std::to_string(occurrences[here.key]++);
        skipped.push_back(step->id);
        const bool isAside =
            (step->kind == RecordedStep::Kind::Hidden || m_constants.contains(placeKey(step->at))) && !visits.empty();
        const bool isShown =
            step->hasFailed ? record.error.has_value() : !isAside && givesSomethingToShow(m_recording, *step, item);
        const bool isIdle = step->object != 0 && m_containers.contains(step->object) && !step->hasFailed;
        if (isShown && !isIdle && !containers.contains(step->id)) {
            here.visit = static_cast<int>(visits.size());
            visits.push_back({step, std::exchange(skipped, {})});
            keys.push_back(here.key);
        }
    }
    return visits;
}

void StepTable::add(const RecordedRecord& record) {
    std::vector<std::string> keys;
    std::vector<StepVisit> visits = visitsOf(record, keys);
    const auto identity = [&](const RecordedValue* value) { return identityOf(m_recording, value); };
    std::map<Id, std::size_t> lastReads;
    for (std::size_t i = 0; i < visits.size(); ++i)
        for (const RecordedValue* input : inputsOf(m_recording, *visits[i].step))
            lastReads[identity(input)] = i;
    const Nest item = itemOf(record) ? nestOf(m_recording, *itemOf(record)) : Nest();
    for (const Leaf& leaf : item.leaves)
        if (leaf.value)
            lastReads[identity(leaf.value)] = visits.size();

    Arrays values;
    const auto laneOf = [&](const RecordedValue* value) {
        const auto found = std::ranges::find_if(
            values, [&](const RecordedValue* held) { return held && identity(held) == identity(value); });
        return found == values.end() ? -1 : static_cast<int>(found - values.begin());
    };
    std::size_t next = 0;
    for (std::size_t i = 0; i < visits.size(); ++i) {
        auto column = std::ranges::find(m_columns, keys[i], &StepColumn::key);
        if (column == m_columns.end() && m_columns.size() >= mostColumns && !visits[i].step->hasFailed)
            continue;
        if (column == m_columns.end())
            column = m_columns.insert(m_columns.begin() + static_cast<Index>(next), {keys[i], visits[i].step});
        next = column - m_columns.begin() + 1;
        const Arrays results = resultsOf(m_recording, *visits[i].step);
        const auto isFree = [&](int lane) { return lane >= 0 && std::ranges::count(column->results, lane) == 0; };
        for (std::size_t r = column->results.size(); r < results.size(); ++r) {
            int lane = laneOf(results[r]);
            for (const RecordedValue* input : inputsOf(m_recording, *visits[i].step))
                if (!isFree(lane) && lastReads[identity(input)] <= i)
                    lane = laneOf(input);
            column->results.push_back(isFree(lane) ? lane : m_laneCount++);
        }
        values.resize(m_laneCount);
        for (std::size_t r = 0; r < results.size(); ++r)
            values[column->results[r]] = results[r];
        if (column->lanes.empty() && !results.empty())
            for (int lane = 0; lane < m_laneCount; ++lane)
                if (values[lane] && (!isFree(lane) || lastReads[identity(values[lane])] > i))
                    column->lanes.push_back(lane);
        visits[i].values = values;
        column->visits.emplace(record.id, std::move(visits[i]));
    }
    const std::vector<std::string> names = item.structure.leafKeys();
    for (int i = 0; i < std::ssize(item.leaves); ++i) {
        if (const int lane = item.leaves[i].value ? laneOf(item.leaves[i].value) : -1; lane >= 0) {
            m_lanesOfLeaves.emplace(i, lane);
            m_names.emplace(lane, names[i]);
        }
    }
}

} // namespace shapescope::live
