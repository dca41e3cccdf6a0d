#pragma once

#include "core/checks/checks.h"
#include "core/inspect/report.h"

namespace shapescope {

/// What lies behind a Report.
struct Analysis {
    PlanPtr plan;
    /// One for each of the report's.
    std::vector<checks::Diagnostic> diagnostics;
};

/// The report comes from `outline` or a later step.
inline const Plan& planOf(const Report& report) {
    return *report.analysis->plan;
}

Diagnostic published(const checks::Diagnostic& diagnostic);
void setDiagnostics(Report& report, std::vector<checks::Diagnostic> diagnostics);

} // namespace shapescope
