#pragma once

#include "core/pipeline/plan.h"
#include "core/tensor/observations.h"

namespace shapescope {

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

} // namespace shapescope
