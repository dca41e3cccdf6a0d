#pragma once

#include "core/engine/dataset.h"
#include "core/live/nest.h"
#include "core/tensor/observations.h"

// The stages of a PyTorch script. Each loader has a lane of its own, also where two read one dataset:
//
//     Source, Step..., Item, (Subset | Concat | Step..., Item)..., Sampler, Collate, Loader

namespace shapescope::live {

/// One record or batch as it leaves a stage.
struct RecordedElement {
    /// One for a record; of a batch, those that were written.
    std::vector<const RecordedRecord*> records;
    /// Null for a record.
    const RecordedBatch* batch = nullptr;
    /// Empty after a failure.
    Nest nest;
    /// It failed in this stage or in an earlier one.
    FaultPtr failure;
    /// It rises with the order in which records were read, and is that of its last one.
    Index order = 0;
    /// Which pass over the loader it is shown in. The first has each record once.
    int draw = 0;
};

struct RecordedStage {
    enum class Kind {
        Source, ///< A dataset that reads no other. It gives its items, or else what its first step starts from.
        Step,   ///< A transform, or a call or operator in `__getitem__`. It gives all arrays that are under way.
        Item,   ///< What the person's dataset returns.
        Subset,
        Concat,
        Sampler,
        Collate,
        Loader
    };

    /// From 1.
    int number = 0;
    Kind kind = Kind::Source;
    std::string op;
    std::string title;
    /// Its variable, if it has one.
    std::string name;
    /// Nowhere only if its loader's place is not known either.
    Span span;
    Span nameSpan;
    Settings arguments;
    std::vector<int> inputs;
    /// With its kind of op, span and number. The origins of unknown sizes point to these.
    StepPtr step;

    const RecordedLoader* loader = nullptr;
    /// The dataset, transform, sampler, collate function or loader; may be null.
    const RecordedObject* object = nullptr;

    /// Null if nothing was seen to leave it.
    std::shared_ptr<const DatasetType> type;
    /// For each component, as Leaf::holderName.
    std::vector<std::string> holders;
    /// All that were recorded, with or without values, in order.
    std::vector<RecordedElement> elements;
    /// Of all that was recorded. Its time is the median for a record, times the records that the loader read.
    StageObservation observation;
    /// Its batches hold lists with an item for each record, as those for detection do.
    bool listsRecords = false;
    /// A pass over its `dataset` gives every element that the stage has.
    bool isWhole = false;
    /// And with their exact values.
    bool isExact = false;
    /// Else: what was kept.
    std::string thinning;

    /// It has the structure of the stage's type, and values to show.
    bool shows(const RecordedElement& element) const;
    /// It has that structure, and the commonest shape in each component, or only in that one.
    bool isUsual(const Nest& nest, int component = -1) const;
};

/// How much of a loader's data was read.
struct LoaderExtent {
    const RecordedLoader* loader = nullptr;
    /// The number of its Loader stage.
    int stage = 0;
    /// Those of its longest pass.
    Index records = 0;
    Index batches = 0;
    Index failures = 0;
    /// How many records a pass reads, if that is known.
    std::optional<Index> length;
    /// A pass read all of them.
    bool isComplete = false;
    bool hasLastBatch = false;
};

struct RecordedStages {
    /// Further ones get no stages.
    static constexpr std::size_t mostLoaders = 32;

    RecordingPtr recording;
    std::vector<RecordedStage> stages;
    /// In the order in which the loaders were made.
    std::vector<LoaderExtent> loaders;
    /// For the id of each step of a record or a collate: the stage that it is or lies in, or else the next one.
    std::map<Id, int> stageOfStep;
    /// For the id of each record: its file or index, in its source.
    std::map<Id, RecordPlace> places;
    /// For the id of each record or batch that failed: its failure, in the stage where that was raised.
    std::map<Id, FaultPtr> recordFailures;
    std::map<Id, FaultPtr> batchFailures;

    const RecordedStage& stage(int number) const { return stages.at(number - 1); }
    /// Null if there is no loader with that id.
    const LoaderExtent* extentOf(Id loader) const;
    /// The number of the Loader stage that gave this batch; 0 if there is none.
    int stageOfBatch(Id batch) const;
    /// The Loader stage with that name or, for none, the first that trains a model, or else the first; 0 if none is.
    int outputFor(const std::string& name) const;
};
using RecordedStagesPtr = std::shared_ptr<const RecordedStages>;

RecordedStagesPtr stagesOf(RecordingPtr recording, const Cancel& cancel = {});
/// Replays the elements that the stage shows, and its failures. A run's tap sees those of the stages before it too.
DatasetPtr datasetOf(RecordedStagesPtr stages, int stage);

} // namespace shapescope::live
