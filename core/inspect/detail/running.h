#pragma once

#include "core/engine/run.h"
#include "core/inspect/inspect.h"
#include "core/pipeline/plan.h"

namespace shapescope {

/// That of the plan, for a run that another token cancels.
Environment environmentOf(const Plan& plan, const Cancel& cancel);
RunSettings settingsFor(const Plan& plan, int stage, const EngineOptions& options);
/// The bounds of any run that the person did not ask for. Its time starts now.
RunOptions sampleOptions(int stage, const Cancel& cancel);
/// For RunSettings::batchesPastFailures. What a pipeline that drops failures itself loses with them is its result.
bool mayBatchPastFailures(const Plan& plan);
/// How far a scan reads an endless pipeline.
constexpr Index endlessRecords = 1'000'000;
/// Runs `options.stage`, which can run, and draws no conclusions from what it meets.
RunEvidence gatherEvidence(const Plan& plan, const RunOptions& options, decltype(RunSettings::tap) tap = {});

} // namespace shapescope
