#pragma once

#include "core/trace/call.h"

namespace shapescope::sources {

Value traceDirectoryFlow(Call& call);
Value traceTableFlow(Call& call);

} // namespace shapescope::sources
