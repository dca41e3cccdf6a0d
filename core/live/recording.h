#pragma once

#include "core/base/live_run.h"
#include "core/live/recorded_values.h"

#include <set>

// What a live run saw, as docs/recording.md describes it. The script could have written any of it, so an id may refer
// to nothing, and values and objects may refer to each other in circles.

namespace shapescope::live {

struct TensorFlowRun;

struct RecordedLoader {
    Id id = 0;
    std::string name;
    Span at;
    Id object = 0;
    Id dataset = 0;
    Id sampler = 0;
    Id batchSampler = 0;
    Id collate = 0;
    std::optional<Index> batchSize;
    bool shuffles = false;
    bool dropsLast = false;
    Index workers = 0;
    std::optional<Index> batches;
    Index made = 0;
};

struct RecordedRecord : RecordedTrace {
    Id id = 0;
    Id pass = 0;
    Item index;
    std::optional<Index> worker;
    /// The dataset and the index below all subsets and concatenations.
    Id source = 0;
    std::optional<Index> sourceIndex;
    std::vector<std::string> files;
    double seconds = 0;
    Draws draws;
    std::string digest;
    Item output;
    std::optional<RecordedError> error;
};

struct RecordedBatch : RecordedTrace {
    Id id = 0;
    Id pass = 0;
    Index position = 0;
    std::vector<Id> records;
    Index size = 0;
    std::optional<Index> worker;
    bool isLast = false;
    bool wasGiven = false;
    double seconds = 0;
    Item output;
    std::optional<RecordedError> error;
};

struct RecordedPass {
    /// CutOff if it has no `pass_end`.
    enum class Ending { Complete, Shortened, Abandoned, Failed, CutOff };
    struct Kind {
        Item output;
        Index count = 0;
    };

    Id id = 0;
    Id loader = 0;
    Span at;
    bool isByProbe = false;
    /// Those that were written and kept, in order.
    std::vector<const RecordedRecord*> records;
    std::vector<const RecordedBatch*> batches;

    Ending ending = Ending::CutOff;
    /// These three count what was read, as far as the recording tells, also if the pass was cut off.
    Index recordCount = 0;
    Index batchCount = 0;
    Index failedCount = 0;
    Index givenCount = 0;
    bool hasLast = false;
    bool feedsModel = false;
    std::vector<Kind> kinds;
};

struct RecordedLoop : RecordedTrace {
    std::vector<Id> batches;
    bool computesGradients = false;
    bool optimizes = false;
    double seconds = 0;
};

struct RecordedFailure : RecordedError {
    std::vector<Id> batches;
    Id record = 0;
    Id batch = 0;
    bool isAfterSkip = false;
};

/// Of a kind that the reader leaves to others.
struct OtherEvent {
    std::string kind;
    std::string json;
    Blob bytes;
};

struct Recording {
    enum class Mode { Look, Scan, Follow, Export };
    /// That of the `end`; CutOff if there is none.
    enum class Reason { Finished, Seen, Enough, Failed, CutOff };

    Recording() = default;
    Recording(Recording&&) = default;
    Recording& operator=(Recording&&) = default;

    std::string python;
    std::string script;
    std::string folder;
    Mode mode = Mode::Look;
    /// Versions by name: "torch".
    std::map<std::string, std::string> libraries;
    bool hasGpu = false;
    /// The script is 1.
    std::map<Id, SourcePtr> files;

    std::map<Id, RecordedObject> objects;
    std::map<Id, RecordedValue> values;
    std::map<Id, RecordedStep> steps;
    std::map<Id, RecordedRecord> records;
    std::map<Id, RecordedBatch> batches;
    /// In the order of their events.
    std::vector<RecordedTrace> setups;
    std::vector<RecordedLoader> loaders;
    std::vector<RecordedPass> passes;
    std::vector<RecordedLoop> loops;
    std::vector<std::string> notes;
    std::vector<OtherEvent> others;

    std::optional<RecordedFailure> failure;
    Reason reason = Reason::CutOff;
    double seconds = 0;
    Index status = 0;

    // Whoever ran it sets these two.
    LiveEnding ending;
    std::shared_ptr<TensorFlowRun> tensorFlow;

    // Each gives null if there is none.
    const RecordedObject* object(Id id) const;
    const RecordedValue* value(Id id) const;
    const RecordedStep* step(Id id) const;
    const RecordedRecord* record(Id id) const;
    const RecordedBatch* batch(Id id) const;
    const RecordedLoader* loader(Id id) const;
    const RecordedPass* pass(Id id) const;

    /// Its stages take the place of traced ones.
    bool isOfPyTorch() const;
    /// The person's source files, the files that records opened, and each text that the script gave to a call or a
    /// dataset on the way to its data, as if it were a path.
    std::set<std::string> pathsRead() const;
    /// A sentence without a full stop; empty if the probe itself ended it.
    std::string whyStopped() const;
};

} // namespace shapescope::live
