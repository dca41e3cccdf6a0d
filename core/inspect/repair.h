#pragma once

#include "core/inspect/inspect.h"

namespace shapescope {

struct Repair {
    /// In order; the last one's result is the repaired subject.
    std::vector<Fix> applied;
    /// Of the repaired subject, after a run.
    Report report;
};

/// Applies the best fix for one error after another, until none is left that has a fix.
Repair repair(Subject subject, const PlanOptions& options = {});

} // namespace shapescope
