#pragma once

#include "core/facts/dataflow.h"
#include "core/live/recorded_stages.h"

// A recording of PyTorch as a dataflow. Its stages are coarser than those of the report: for each loader, a source in
// whose function a record is made, perhaps a subset and a shuffle, and the batches.

namespace shapescope::checks {

/// What the recording says of a value, beyond what a dataflow holds.
struct Sighting {
    /// Null for a component, a constant, or what no step made.
    const live::RecordedStep* step = nullptr;
    /// What it was in each of its lane's `records`, or just once outside a record. Nothing where its step did not run.
    std::vector<std::optional<live::Leaf>> leaves;
    /// The person's innermost expression that led to it: the call of a Compose, for a transform in that.
    Span site;

    /// In the record or the batch that the dataflow follows.
    const live::Leaf& leaf() const;
};

/// The way of one loader's data.
struct Lane {
    const live::RecordedLoader* loader = nullptr;
    /// Below all subsets; may be null.
    const live::RecordedObject* dataset = nullptr;
    /// Those with steps. The dataflow follows the first.
    std::vector<const live::RecordedRecord*> records;
    /// The pass that read most; null if there was none.
    const live::RecordedPass* pass = nullptr;
    /// What the dataflow follows after the records. Either may be null.
    const live::RecordedBatch* batch = nullptr;
    const live::RecordedLoop* loop = nullptr;

    const FlowStage* source = nullptr;
    const FlowStage* subset = nullptr;
    const FlowStage* batches = nullptr;

    bool trains() const { return loop && loop->computesGradients; }
    /// Its loop computes a loss, or compares for an accuracy.
    bool isScored() const;
};

/// What went wrong, in a record, a batch or the script itself.
struct Mishap {
    const live::RecordedError* error = nullptr;
    const live::RecordedRecord* record = nullptr;
    /// The one that could not be made, or that the script was working on.
    const live::RecordedBatch* batch = nullptr;
};

struct RecordedFlow {
    /// It follows the record and the batch of the mishap, if there is one.
    RecordedFlow(const live::RecordedStages& stages, const Mishap& mishap);

    const live::RecordedStages& stages;
    const live::Recording& recording;
    Dataflow flow;
    std::deque<Lane> lanes;
    /// What stands for the step that raised, with that step's operands; null if none did. Its Step has its kind.
    const FlowValue* failed = nullptr;

    /// By the id of a value of the dataflow.
    std::map<int, Sighting> sightings;
    /// By the id of a recorded value.
    std::map<live::Id, const FlowValue*> values;
    std::map<live::Id, StepPtr> constructions;
    /// The numbers that the report gives to the stages of calls.
    std::map<const Step*, int> reportStages;

    const Sighting& sightingOf(const FlowValue& value) const;
    const live::Leaf& leafOf(const FlowValue& value) const { return sightingOf(value).leaf(); }
    /// The transform or the module that gave it; null if none did.
    const live::RecordedObject* objectOf(const FlowValue& value) const;
    /// Null if no loader has that stage.
    const Lane* laneOf(int stage) const;
    /// That of the record or the batch which it stems from; null if there is none.
    const Lane* laneOf(const FlowValue& value) const;
};

} // namespace shapescope::checks
