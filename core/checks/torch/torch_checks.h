#pragma once

#include "core/checks/torch/inquiry.h"
#include "core/checks/warnings/warnings.h"

// The checks of a plan whose stages are those of a recording.

namespace shapescope::checks {

/// The script's failure, the records that fail, and warnings.
std::vector<Diagnostic> diagnoseRecording(const Plan& plan, const Cancel& cancel);
/// The proposals that another live run bears out. None if the plan's options allow no such run.
std::vector<Fix> findLiveFixes(const Plan& plan, const Diagnostic& diagnostic, const Cancel& cancel);

/// What ended the run and is no fault of the script: a limit, a refusal, or what this computer lacks.
std::optional<Diagnostic> hindranceOf(const live::Recording& recording);
/// The warnings that ask the recording itself, since a dataflow has no workers.
void checkRecording(const RecordedFlow& recorded, const Facts& facts, Warnings& warnings);
void checkDatasets(const RecordedFlow& recorded, const Facts& facts, Warnings& warnings);
/// Gives a warning of the shared checks its help and its fixes in PyTorch's words. `stage` is null if it is at an op.
void advise(Inquiry& inquiry, const FlowStage* stage);
/// Its part for an op that blends the pixels of a mask.
void adviseOnBlendedMask(Inquiry& inquiry, const FlowValue& op);
/// The part of that for a loader.
void adviseOnLoader(Inquiry& inquiry, const Lane& lane);

} // namespace shapescope::checks
