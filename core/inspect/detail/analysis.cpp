#include "core/inspect/detail/analysis.h"

#include "core/inspect/detail/models.h"
#include "core/pipeline/coverage.h"
#include "core/pipeline/questions.h"

namespace shapescope {

Diagnostic published(const checks::Diagnostic& diagnostic) {
    Diagnostic plain{.severity = diagnostic.severity,
                     .code = diagnostic.code,
                     .message = diagnostic.message,
                     .summary = diagnostic.shortText(),
                     .help = diagnostic.help,
                     .place = diagnostic.place,
                     .underlined = diagnostic.place.span,
                     .foreseen = diagnostic.foreseen,
                     .fixes = diagnostic.fixes,
                     .operands = diagnostic.operands,
                     .witnesses = diagnostic.witnesses,
                     .badCount = diagnostic.badCount,
                     .badRecords = diagnostic.badRecords,
                     .shapeCounts = diagnostic.shapeCounts};
    if (const std::optional<checks::Cause>& cause = diagnostic.cause)
        plain.cause = {cause->place, cause->message, cause->shortText()};
    if (const FaultPtr& fault = diagnostic.fault) {
        plain.download = fault->download;
        if (const Operand* result = fault->step ? fault->step->operand("result") : nullptr; result && result->span)
            plain.underlined = result->span;
    }
    return plain;
}

void setDiagnostics(Report& report, std::vector<checks::Diagnostic> diagnostics) {
    // Only running tells whether the Python inside a pipeline can be followed.
    if (const Plan& plan = *report.analysis->plan; !report.questions.empty()) {
        report.questions = questionsOf(plan);
        report.coverage = coverageOf(plan);
    }
    report.diagnostics.clear();
    for (const checks::Diagnostic& diagnostic : diagnostics) {
        Diagnostic& plain = report.diagnostics.emplace_back(published(diagnostic));
        addModelParts(plain, diagnostic, report);
    }
    report.analysis = std::make_shared<const Analysis>(Analysis{report.analysis->plan, std::move(diagnostics)});
}

} // namespace shapescope
