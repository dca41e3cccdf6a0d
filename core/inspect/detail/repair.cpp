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

bool changesModule(const Subject& before, const Fix& fix) {
    const auto* script = std::get_if<Script>(&before);
    return script && script->modules != std::get<Script>(fix.result).modules;
}

/// Errors come first. A fix that undoes another is none.
std::optional<Fix> bestFix(Repair& sofar, const std::vector<Subject>& earlier, const RepairOptions& what,
                           const Cancel& cancel) {
    const Plan& plan = planOf(sofar.report);
    sofar.withheld.reset();
    for (const Severity severity : {Severity::Error, Severity::Warning}) {
        for (const checks::Diagnostic& diagnostic : sofar.report.analysis->diagnostics) {
            if (diagnostic.severity != severity || (severity == Severity::Warning && !what.fixesWarnings))
                continue;
            for (Fix& fix : findFixes(plan, diagnostic, cancel)) {
                if (std::ranges::count(earlier, fix.result) > 0)
                    continue;
                if (what.changesModules || !changesModule(plan.subject(), fix))
                    return std::move(fix);
                if (!sofar.withheld)
                    sofar.withheld = std::move(fix);
            }
        }
    }
    return std::nullopt;
}

} // namespace

Repair repair(Subject subject, const PlanOptions& options, const RepairOptions& what) {
    std::vector earlier{subject};
    Repair result{.report = tried(std::move(subject), options)};
    while (result.applied.size() < mostFixes) {
        std::optional<Fix> fix = bestFix(result, earlier, what, options.cancel);
        if (!fix)
            break;
        PlanOptions renewed = options;
        if (const auto* script = std::get_if<Script>(&fix->result); script && options.recording && options.record)
            renewed.recording = options.record(*script, options.cancel);
        result.report = tried(fix->result, renewed);
        earlier.push_back(fix->result);
        result.applied.push_back(std::move(*fix));
    }
    return result;
}

} // namespace shapescope
