#pragma once

#include "core/checks/diagnostic.h"
#include "core/inspect/detail/specs.h"
#include "core/inspect/report.h"

namespace shapescope {

std::vector<ModelReport> modelReports(const Plan& plan, SpecMaker& specs);
/// Fills in the parts of the report's models that `plain` and its cause concern. It is published from `full`.
void addModelParts(Diagnostic& plain, const checks::Diagnostic& full, const Report& report);

} // namespace shapescope
