#include "core/inspect/repair.h"

#include "core/inspect/detail/analysis.h"

#include <algorithm>

namespace shapescope {
namespace {

constexpr std::size_t mostFixes = 20;
/// Enough to cross the usual data sets once, and an end for endless pipelines.
constexpr Index recordsTried = 100'000;

/// A run of the output, with the failures of the script's other datasets.
Report tried(Subject subject, const PlanOptions& options) {
    Report report = checkForRun(std::move(subject), options);
    if (stopsBeforeRunning(report))
        return report;
    RunOptions trial{.limit = recordsTried, .settings = {.recordBudget = recordsTried}, .cancel = options.cancel};
    Report whole = run(report, trial);
    std::vector<checks::Diagnostic> all = whole.analysis->diagnostics;
    for (const int end : planOf(report).ends()) {
        if (end == report.output)
            continue;
        trial.stage = end;
        const Report other = run(report, trial);
        for (const checks::Diagnostic& found : other.analysis->diagnostics) {
            if (found.severity != Severity::Error || found.foreseen)
                continue;
            std::erase_if(all, [&](const checks::Diagnostic& known) {
                return known.code == found.code && known.place.stage == found.place.stage;
            });
            all.insert(all.begin() + std::ranges::count(all, Severity::Error, &checks::Diagnostic::severity), found);
        }
    }
    setDiagnostics(whole, std::move(all));
    return whole;
}

std::optional<Fix> bestFix(const Report& report, const Cancel& cancel) {
    for (const checks::Diagnostic& diagnostic : report.analysis->diagnostics)
        if (diagnostic.severity == Severity::Error)
            if (std::vector<Fix> fixes = findFixes(planOf(report), diagnostic, cancel); !fixes.empty())
                return std::move(fixes.front());
    return std::nullopt;
}

} // namespace

Repair repair(Subject subject, const PlanOptions& options, const RepairOptions&) {
    Repair result{.report = tried(std::move(subject), options)};
    while (result.applied.size() < mostFixes) {
        std::optional<Fix> fix = bestFix(result.report, options.cancel);
        if (!fix)
            break;
        result.report = tried(fix->result, options);
        result.applied.push_back(std::move(*fix));
    }
    return result;
}

} // namespace shapescope
