#include "core/checks/faults.h"

namespace shapescope {

std::string_view nameOf(Severity severity) {
    switch (severity) {
    case Severity::Error:
        return "error";
    case Severity::Warning:
        return "warning";
    case Severity::Note:
        return "note";
    case Severity::Unsupported:
        break;
    }
    return "unsupported";
}

Place surfacePlace(const Plan& plan, int stage, const Span& span, const Span& statement) {
    const Span& anchor = statement ? statement : span;
    return {stage, stage ? plan.lineOf(stage) : anchor.line(), span};
}

Diagnostic diagnosticOf(const Plan& plan, const Fault& fault, Severity severity, const Span& statement) {
    return {.severity = fault.code == code::Unsupported ? Severity::Unsupported : severity,
            .code = fault.code,
            .message = fault.message,
            .brief = fault.message,
            .help = fault.help,
            .place = surfacePlace(plan, fault.stage, fault.span, statement),
            .witnesses = fault.witnesses};
}

} // namespace shapescope
