#pragma once

#include "core/base/live_run.h"
#include "core/inspect/open_file.h"

// What a front end asks of a live run that has ended, and of the report of one.

namespace shapescope {

/// Its stages take the place of traced ones, as those of a PyTorch script do.
bool givesStages(const LiveRun& run);
/// It ended before any record, step of a model or dataset of tf.data.
bool sawNothing(const LiveRun& run);
/// Some module that the run imported has another text for `script` now.
bool hasChangedModule(const LiveRun& run, const Script& script);

// For a report with recorded stages.

/// The number of the DataLoader that this stage is, or leads to; 0 if there is no such stage.
int loaderOf(const Report& report, int stage);
/// For a run that records every batch of that stage's loader.
LiveRequest exportRequest(const Report& report, int stage);
/// For a run that records each step of this record; nothing if the loader cannot be asked for it.
std::optional<LiveRequest> followRequest(const Report& report, const RecordPlace& record);

/// The records of one loader whose shapes are not the commonest.
struct OddRecords {
    /// The last stage before they are batched.
    int stage = 0;
    /// "([3, 28, 28], [])"
    std::string usual;
    /// The first thousand that were recorded, each with its shapes.
    std::vector<std::pair<RecordPlace, std::string>> records;
    /// May be more.
    Index count = 0;
};
std::vector<OddRecords> oddRecordsOf(const Report& report);

/// The number in `other` of a stage of `report`, from another run of the script, which may have been edited between;
/// 0 if it has none like it.
int likeStageIn(const Report& other, const Report& report, int stage);

/// A record and a stage of one recording, in another of the same script.
struct Counterpart {
    OpenFile file;
    RecordPlace record;
    int stage = 0;
};
/// `followed` holds the recording of a `followRequest` for that record. It has no batches, so for a stage that gives
/// those it is the last before. Throws Error if it lacks the stage, or has another record.
Counterpart counterpartIn(const OpenFile& followed, const Report& report, const RecordPlace& record, int stage);
/// The way of that record, as far as `report` has its stages, and with their numbers there.
std::vector<Visit> wayOf(const Counterpart& followed, const Report& report, const Cancel& cancel = {});

} // namespace shapescope
