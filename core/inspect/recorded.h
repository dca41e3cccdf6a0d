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

/// A record and a stage of one recording, in another of the same script.
struct Counterpart {
    OpenFile file;
    RecordPlace record;
    int stage = 0;
};
/// `followed` holds the recording of a `followRequest` for that stage's loader. Throws Error if it lacks the stage.
Counterpart counterpartIn(const OpenFile& followed, const Report& report, int stage);
/// The way of that record, as far as `report` has its stages, and with their numbers there.
std::vector<Visit> wayOf(const Counterpart& followed, const Report& report, const Cancel& cancel = {});

} // namespace shapescope
