#pragma once

#include "core/inspect/inspect.h"

namespace shapescope {

struct RepairOptions {
    /// Those of warnings follow those of errors.
    bool fixesWarnings = false;
    /// A fix may change the modules that a script imports.
    bool changesModules = false;
};

struct Repair {
    /// In order; the last one's result is the repaired subject.
    std::vector<Fix> applied;
    /// Of the repaired subject, after a run.
    Report report;
    /// The best of the fixes that were left out because they change a module, if an error or warning is left for that.
    std::optional<Fix> withheld;
};

/// Applies the best fix for one error after another, until none is left that has a fix.
Repair repair(Subject subject, const PlanOptions& options = {}, const RepairOptions& what = {});

} // namespace shapescope
