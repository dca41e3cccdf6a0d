#pragma once

#include "core/checks/diagnostic.h"

namespace shapescope {

/// With the line of the stage; outside any stage, with that of `statement`, or else of `span`.
Place surfacePlace(const Plan& plan, int stage, const Span& span, const Span& statement = {});

/// The fault with its place, its operands and its cause.
Diagnostic diagnosticOf(const Plan& plan, const Fault& fault, Severity severity, const Span& statement = {});

} // namespace shapescope
