#pragma once

#include "core/checks/checks.h"
#include "core/pipeline/probe.h"

namespace shapescope::checks {

/// Runs the plan's output on about `records` records, chosen so that a batch stage gives both a full batch and the
/// short one that would come last. A failure that only the early end brought about is left out.
Probe foresee(const Plan& plan, Index records, const Cancel& cancel);

/// `diagnose`, given what `foresee` met.
std::vector<Diagnostic> diagnoseFrom(const Plan& plan, const RunEvidence& sample, const Cancel& cancel);

} // namespace shapescope::checks
