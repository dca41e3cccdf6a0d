#pragma once

#include "core/checks/diagnostic.h"
#include "core/tensor/observations.h"

namespace shapescope::checks {

/// Without running: the plan's findings with their causes, what is certain to fail later, and warnings. It reads at
/// most each source's sizes, headers and first records. Errors that TensorFlow raises while building come first.
std::vector<Diagnostic> diagnose(const Plan& plan, const Cancel& cancel);

/// The part of `diagnose` that reads no record. It is enough before a run, which sees the records itself.
std::vector<Diagnostic> diagnosePlan(const Plan& plan);

/// `before`, which `diagnose` or `diagnosePlan` gave, brought up to date by a run: its failures come first, what was
/// only foreseen and did not happen becomes a warning, and what was observed adds warnings.
std::vector<Diagnostic> diagnoseRun(const Plan& plan, std::vector<Diagnostic> before, const RunEvidence& evidence,
                                    const Cancel& cancel);

/// The repairs for a diagnostic, each checked again, on sample data too. This takes a few short runs.
std::vector<Fix> findFixes(const Plan& plan, const Diagnostic& diagnostic, const Cancel& cancel);

} // namespace shapescope::checks
