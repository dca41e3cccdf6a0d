#include "core/live/stages/lane.h"

#include <algorithm>
#include <set>

namespace shapescope::live {
namespace {

/// Datasets within datasets, and stages in all, past which a dataset is not taken apart.
constexpr int deepestDataset = 12;
constexpr std::size_t mostStages = 600;

const RecordedObject* datasetIn(const Recording& recording, const Item* item) {
    const RecordedObject* object = item ? recording.object(item->object) : nullptr;
    return object && object->role == RecordedObject::Role::Dataset ? object : nullptr;
}

/// Null unless it reads exactly one other.
const RecordedObject* wrappedBy(const Recording& recording, const RecordedObject& dataset, const Records& records) {
    std::set<const RecordedObject*> read;
    for (const auto& [name, item] : dataset.attributes)
        if (const RecordedObject* inner = datasetIn(recording, &item); inner && inner != &dataset)
            read.insert(inner);
    const auto wasCalled = [](const RecordedRecord* record) {
        return std::ranges::count(record->steps, RecordedStep::Kind::Dataset, &RecordedStep::kind) > 1;
    };
    return read.size() == 1 && std::ranges::any_of(records, wasCalled) ? *read.begin() : nullptr;
}

} // namespace

LaneBuilder::Branch LaneBuilder::Branch::inner(const RecordedObject* other) const {
    return {.dataset = other, .isOutermost = isOutermost, .isAlone = isAlone, .depth = depth + 1};
}

int LaneBuilder::addDataset(const Branch& branch) {
    const RecordedObject* dataset = branch.dataset;
    // The person's own subclass may do anything in its `__getitem__`.
    if (!dataset || dataset->defined || branch.depth > deepestDataset || m_all.stages.size() > mostStages)
        return addOwnDataset(branch);
    if (const RecordedObject* inner = datasetIn(m_recording, dataset->attribute("dataset"));
        inner && dataset->isA("Subset"))
        return addSubset(branch, *inner);
    std::vector<const RecordedObject*> parts;
    if (const Item* list = dataset->attribute("datasets");
        list && list->length == std::ssize(list->items) &&
        (dataset->isA("ConcatDataset") || dataset->isA("ChainDataset")))
        for (const Item& item : list->items)
            parts.push_back(datasetIn(m_recording, &item));
    return parts.empty() || std::ranges::count(parts, nullptr) > 0 ? addOwnDataset(branch)
                                                                   : addConcatenation(branch, parts);
}

int LaneBuilder::addSubset(const Branch& branch, const RecordedObject& inner) {
    Branch whole = branch.inner(&inner);
    whole.records = branch.records;
    whole.isAlone = false;
    for (const auto& [record, index] : branch.indices)
        if (index >= 0 && index < std::ssize(branch.dataset->indices))
            whole.indices[record] = branch.dataset->indices[index];
    const int input = addDataset(whole);
    RecordedStage& stage = add(RecordedStage::Kind::Subset, branch.dataset, {input});
    fillWithItems(stage, branch);
    return stage.number;
}

int LaneBuilder::addConcatenation(const Branch& branch, const std::vector<const RecordedObject*>& parts) {
    std::vector<int> inputs;
    std::set<Id> taken;
    Index first = 0;
    for (const RecordedObject* part : parts) {
        Branch its = branch.inner(part);
        its.isAlone = false;
        const RecordedObject* base = datasetIn(m_recording, part->attribute("dataset"));
        for (const RecordedRecord* record : branch.records) {
            const auto index = branch.indices.find(record->id);
            const bool isPlaced = index != branch.indices.end() && part->length;
            const bool isIts = isPlaced ? index->second >= first && index->second < first + *part->length
                                        : record->source == part->id || (base && record->source == base->id) ||
                                              callOf(*record, part->id);
            if (!isIts || !taken.insert(record->id).second)
                continue;
            its.records.push_back(record);
            if (isPlaced)
                its.indices[record->id] = index->second - first;
        }
        first += part->length.value_or(0);
        inputs.push_back(addDataset(its));
    }
    RecordedStage& stage = add(RecordedStage::Kind::Concat, branch.dataset, inputs);
    fillWithItems(stage, branch);
    return stage.number;
}

int LaneBuilder::addOwnDataset(const Branch& branch) {
    const RecordedObject* dataset = branch.dataset;
    const StepTable table(m_recording, dataset ? dataset->id : 0, branch.isOutermost, branch.records);
    const std::span<const StepColumn> columns = table.columns();
    const bool mayWrap = dataset && branch.depth <= deepestDataset && m_all.stages.size() <= mostStages;
    const RecordedObject* wrapped = mayWrap ? wrappedBy(m_recording, *dataset, branch.records) : nullptr;
    const bool isPersons = dataset && dataset->defined;
    std::size_t next = 0;
    if (wrapped) {
        Branch inner = branch.inner(wrapped);
        inner.records = branch.records;
        inner.isOutermost = false;
        addDataset(inner);
    }
    if (const Item* changed = dataset ? dataset->attribute("target_transform") : nullptr;
        changed && changed->kind != Item::Kind::None)
        m_classNames = nullptr;
    else if (dataset && !dataset->classes.empty())
        m_classNames = std::make_shared<const std::vector<std::string>>(dataset->classes);
    if (!wrapped) {
        // What a library does before the first transform is the source's own work.
        while (next < columns.size() && !columns[next].step->at &&
               columns[next].step->kind != RecordedStep::Kind::Transform &&
               columns[next].step->kind != RecordedStep::Kind::Function)
            ++next;
        RecordedStage& source = add(RecordedStage::Kind::Source, dataset, {});
        notePlaces(branch, source.number);
        noteSteps(source, branch, columns.first(next));
        // So is a file that it cannot read.
        for (const RecordedRecord* record : isPersons ? Records() : branch.records) {
            const RecordedRecord& traced = tracedLike(*record);
            const auto visits = [&](const StepColumn& column) { return column.visits.contains(traced.id); };
            const RecordedStep* call = dataset ? callOf(traced, dataset->id) : nullptr;
            if (call && call->hasFailed && std::ranges::none_of(columns, visits))
                noteFailure(*record, source);
        }
        if (next == columns.size()) {
            fillWithItems(source, branch);
            return source.number;
        }
        fillWithSteps(source, branch, table, static_cast<int>(next) - 1);
    }
    for (; next < columns.size(); ++next) {
        const RecordedStep& call = *columns[next].step;
        RecordedStage& stage =
            add(RecordedStage::Kind::Step, m_recording.object(call.object), {m_all.stages.back().number});
        nameStage(stage, &call);
        noteSteps(stage, branch, columns.subspan(next, 1));
        if (next + 1 == columns.size() && !isPersons) {
            fillWithItems(stage, branch);
            return stage.number;
        }
        fillWithSteps(stage, branch, table, static_cast<int>(next));
    }
    RecordedStage& stage = add(RecordedStage::Kind::Item, dataset, {m_all.stages.back().number});
    fillWithItems(stage, branch);
    return stage.number;
}

void LaneBuilder::notePlaces(const Branch& branch, int source) {
    // A record's own file is one that not all records open.
    std::map<std::string, std::set<Index>> readers;
    std::map<Id, Index> indices, positions;
    for (const RecordedRecord* record : branch.records) {
        const Index position = positions[record->pass]++;
        const auto known = branch.indices.find(record->id);
        const RecordedStep* call = branch.dataset ? callOf(*record, branch.dataset->id) : nullptr;
        const Item* asked = call && !call->arguments.empty() ? &call->arguments.back() : nullptr;
        indices[record->id] =
            asked && asked->constant && asked->constant->rank() == 0 && isInteger(asked->constant->dtype())
                ? asked->constant->integerAt()
                : record->sourceIndex.value_or(known == branch.indices.end() ? position : known->second);
        for (const std::string& file : record->files)
            readers[file].insert(indices[record->id]);
    }
    for (const RecordedRecord* record : branch.records) {
        RecordPlace place{source, {}, RecordPlace::Unit::Record, indices[record->id]};
        const auto own =
            std::ranges::min_element(record->files, {}, [&](const std::string& file) { return readers[file].size(); });
        if (own != record->files.end() && readers[*own].size() == 1) {
            const std::string folder = m_recording.folder + "/";
            place.file = own->starts_with(folder) ? own->substr(folder.size()) : *own;
            place.unit = RecordPlace::Unit::File;
        }
        m_all.places[record->id] = std::move(place);
    }
}

} // namespace shapescope::live
