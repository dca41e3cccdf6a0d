#pragma once

#include "core/trace/call.h"

namespace shapescope {

/// Traces an elementwise op on the flat values of its ragged arguments, and gives the result their rows.
Value traceOnFlatValues(Call& call);

} // namespace shapescope
