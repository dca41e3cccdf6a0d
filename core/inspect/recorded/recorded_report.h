#pragma once

#include "core/inspect/code_view.h"
#include "core/inspect/report.h"
#include "core/live/recorded_stages.h"

// What the door says of a PyTorch script, from the stages of its recording.

namespace shapescope {

/// Fills in the stages, models, pipelines and coverage, and what was observed.
void describeRecording(Report& report, const live::RecordedStages& recorded);
std::vector<ModelReport> recordedModels(const live::RecordedStages& recorded);
/// What the code in that text made, assigned or returned. Of those that end together, the most telling is first.
std::vector<std::pair<Span, LineShape>> recordedShapes(const Report& report, const live::RecordedStages& recorded,
                                                       const SourcePlace& text);
/// Sets the parts of the report's models that a diagnostic and its cause concern.
void addRecordedParts(Diagnostic& diagnostic, const Report& report, const live::Recording& recording);
/// To a batch that cannot be stacked: the shapes of all records that were read, and those with a rarer one.
void addOddRecords(Diagnostic& diagnostic, const Report& report, const live::RecordedStages& recorded);
/// What the live run met, in all loaders.
RunEvidence recordedEvidence(const live::RecordedStages& recorded, int stage);
/// Makes the report of a run over a stage's recorded elements that of the live run.
void concludeReplay(Report& report, const live::RecordedStages& recorded);
/// Throws Error unless a run of the stage gives its true elements, to the end, to `limit` or to a failure.
void requireAllRecorded(const live::RecordedStages& recorded, int stage, std::optional<Index> limit = {});

} // namespace shapescope
