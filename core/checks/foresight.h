#pragma once

#include "core/checks/checks.h"
#include "core/pipeline/probe.h"

namespace shapescope::checks {

/// What short runs of a script's datasets met.
struct Foresight {
    Probe output;
    std::vector<RunEvidence> others;
};

/// Runs each of the plan's ends on about `records` records, chosen so that a batch stage gives both a full batch and
/// the short one that would come last. A failure that only the early end brought about is left out.
Foresight foresee(const Plan& plan, Index records, const Cancel& cancel);

/// `diagnose`, given what `foresee` met.
std::vector<Diagnostic> diagnoseFrom(const Plan& plan, const Foresight& foresight, const Cancel& cancel);

} // namespace shapescope::checks
