#pragma once

#include "core/live/nest.h"

// Which steps of one dataset's records become stages, and which arrays are under way after each. An array keeps its
// lane through the steps that change it, so that an image stays one component and its mask another.

namespace shapescope::live {

using Records = std::vector<const RecordedRecord*>;

/// What one step did with one record.
struct StepVisit {
    const RecordedStep* step = nullptr;
    /// Itself, the steps within it, and those before it that have no stage.
    std::vector<Id> covered;
    /// By lane, after the step. Null where a lane has no value.
    std::vector<const RecordedValue*> values;
};

/// The same step in all records.
struct StepColumn {
    std::string key;
    const RecordedStep* step = nullptr;
    /// The lane of each of its results, and all that are under way after it.
    std::vector<int> results;
    std::vector<int> lanes;
    /// By the id of the record.
    std::map<Id, StepVisit> visits;
};

class StepTable {
public:
    /// If the dataset `isOutermost`, its items are the records' outputs.
    StepTable(const Recording& recording, Id dataset, bool isOutermost, const Records& records);

    const std::vector<StepColumn>& columns() const { return m_columns; }
    /// What the dataset returned for the record; null if that was not recorded.
    const Item* itemOf(const RecordedRecord& record) const;
    /// The lane that ends in that leaf of the items; -1 if none does.
    int laneOfLeaf(int leaf) const;
    /// Its key, if the items are dicts; else empty.
    std::string nameOf(int lane) const;

private:
    void add(const RecordedRecord& record);
    std::vector<StepVisit> visitsOf(const RecordedRecord& record, std::vector<std::string>& keys) const;

    const Recording& m_recording;
    Id m_dataset;
    bool m_isOutermost;
    std::set<std::string> m_constants;
    /// The transforms that call others for some record, as RandomApply does.
    std::set<Id> m_containers;
    std::vector<StepColumn> m_columns;
    int m_laneCount = 0;
    std::map<int, int> m_lanesOfLeaves;
    std::map<int, std::string> m_names;
};

/// The record's call of that dataset; null if it has none.
const RecordedStep* callOf(const RecordedRecord& record, Id dataset);

} // namespace shapescope::live
