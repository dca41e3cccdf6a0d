#include "core/checks/checks.h"

#include "core/checks/faults.h"

#include <algorithm>

namespace shapescope {

std::vector<Diagnostic> diagnose(const Plan& plan, const Cancel&) {
    std::vector<Diagnostic> found;
    using enum Finding::Kind;
    for (const Finding::Kind kind : {Error, Foreseen, Unsupported, Warning, Note})
        for (const Finding& finding : plan.trace().findings)
            if (finding.kind == kind) {
                const Severity severity = kind == Warning       ? Severity::Warning
                                          : kind == Note        ? Severity::Note
                                          : kind == Unsupported ? Severity::Unsupported
                                                                : Severity::Error;
                found.push_back(diagnosticOf(plan, finding.fault, severity, finding.statement));
                found.back().foreseen = kind == Foreseen;
            }
    return found;
}

std::vector<Diagnostic> diagnoseRun(const Plan& plan, std::vector<Diagnostic> before, const RunEvidence& evidence,
                                    const Cancel&) {
    for (Diagnostic& diagnostic : before)
        if (diagnostic.foreseen)
            diagnostic.severity = Severity::Warning;
    if (!evidence.failures.empty())
        before.insert(before.begin(), diagnosticOf(plan, *evidence.failures.front(), Severity::Error));
    return before;
}

std::vector<Fix> findFixes(const Plan&, const Diagnostic&, const Cancel&) {
    return {};
}

} // namespace shapescope
