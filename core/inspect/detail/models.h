#pragma once

#include "core/inspect/detail/specs.h"
#include "core/inspect/model_report.h"
#include "core/trace/tracer.h"

namespace shapescope {

std::vector<ModelReport> modelReports(const Trace& trace, SpecMaker& specs);

} // namespace shapescope
