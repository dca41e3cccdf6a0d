#pragma once

#include "core/checks/checks.h"
#include "core/engine/dataset.h"

namespace shapescope::checks {

/// A short run that ends at its first failure.
struct Probe {
    RunEvidence evidence;
    Index elements = 0;
    /// A source had more records than it was allowed to give.
    bool wasCutShort = false;
};

/// Runs a stage on at most that many records of each source. `see` gets each good element.
Probe probe(const Plan& plan, int stage, Index records, const Cancel& cancel,
            const std::function<void(const Element&)>& see = {});

/// Runs the plan's output on about `records` records, chosen so that a batch stage gives both a full batch and the
/// short one that would come last. A failure that only the early end brought about is left out.
Probe foresee(const Plan& plan, Index records, const Cancel& cancel);

/// `diagnose`, given what `foresee` met.
std::vector<Diagnostic> diagnoseFrom(const Plan& plan, const RunEvidence& sample, const Cancel& cancel);

} // namespace shapescope::checks
