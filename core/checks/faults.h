#pragma once

#include "core/checks/diagnostic.h"
#include "core/facts/dataflow.h"

namespace shapescope::checks {

/// With the line of the stage; outside any stage, with that of `statement`, or else of `span`.
Place surfacePlace(const Dataflow& flow, int stage, const Span& span, const Span& statement = {});

/// The fault with its place, its operands and its cause.
Diagnostic diagnosticOf(const Dataflow& flow, const Fault& fault, Severity severity, const Span& statement = {});

/// Both have the same code, and surface at the same text of the same stage.
bool isSameFault(const Diagnostic& first, const Diagnostic& second);

} // namespace shapescope::checks
