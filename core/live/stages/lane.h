#pragma once

#include "core/live/stages/stage_types.h"
#include "core/live/stages/step_table.h"

namespace shapescope::live {

/// Adds the stages of one loader, from its sources to itself.
class LaneBuilder {
public:
    LaneBuilder(RecordedStages& all, const RecordedLoader& loader);

    void build();

private:
    /// A dataset, and the records that were read from it.
    struct Branch {
        const RecordedObject* dataset = nullptr;
        Records records;
        /// Their indices in this dataset, by id, as far as they are known.
        std::map<Id, Index> indices;
        /// Only subsets and concatenations lie between it and the loader.
        bool isOutermost = true;
        /// Nothing does that selects or adds records.
        bool isAlone = true;
        int depth = 0;

        Branch inner(const RecordedObject* other) const;
    };
    /// Gives nothing for a record that was not seen to leave the stage.
    using NestMaker = std::function<std::optional<Nest>(const RecordedRecord&)>;

    // lane.cpp
    void readPasses();
    void addSampler(int input, const Branch& all);
    void addBatches(int input);
    RecordedStage& add(RecordedStage::Kind kind, const RecordedObject* object, std::vector<int> inputs);
    /// Fills it with what `make` gives, and types it.
    void fill(RecordedStage& stage, const Records& records, const NestMaker& make, StageCounts counts);
    void noteFailure(const RecordedRecord& record, const RecordedStage& stage);
    FaultPtr failureOf(const RecordedRecord& record) const;
    /// The median of `times`, `count` times.
    static void addTime(RecordedStage& stage, std::vector<double> times, double count);

    // lane_datasets.cpp. Those that give a number give that of their last stage.
    int addDataset(const Branch& branch);
    int addSubset(const Branch& branch, const RecordedObject& inner);
    int addConcatenation(const Branch& branch, const std::vector<const RecordedObject*>& parts);
    int addOwnDataset(const Branch& branch);
    void notePlaces(const Branch& branch, int source);

    // lane_elements.cpp
    Index lengthOf(const Branch& branch) const;
    void fillWithItems(RecordedStage& stage, const Branch& branch);
    /// With what is under way after that column, or for -1 with each record's file or index.
    void fillWithSteps(RecordedStage& stage, const Branch& branch, const StepTable& table, int column);
    void noteSteps(RecordedStage& stage, const Branch& branch, std::span<const StepColumn> columns);
    /// Itself, or for a failure without steps an earlier one like it that has them.
    const RecordedRecord& tracedLike(const RecordedRecord& record) const;

    RecordedStages& m_all;
    const Recording& m_recording;
    const RecordedLoader& m_loader;
    LoaderExtent m_extent;
    StageTyper m_typer{m_recording, m_extent};
    std::vector<const RecordedPass*> m_passes;
    const RecordedPass* m_longest = nullptr;
    Records m_records;
    Records m_tracedFailures;
    /// By the id of a record: its RecordedElement::order and ::draw, and the seconds that stages have been given.
    std::map<Id, std::pair<Index, int>> m_turns;
    std::map<Id, double> m_timed;
    ClassNames m_classNames;
};

/// Gives a stage that has its kind and object the words and the place of that object, or of one of its calls.
void nameStage(RecordedStage& stage, const RecordedStep* call = nullptr);

} // namespace shapescope::live
