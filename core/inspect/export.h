#pragma once

#include "core/inspect/inspect.h"

namespace shapescope {

/// Some stage before this one is endless, and nothing is known to cut it short.
bool mayNeverEnd(const Report& report, int stage);

/// Runs a checked plan and writes its elements to `path`, in the format that the name's ending says. The output
/// appears only if the run has no error. Throws Error if the elements do not suit the format, if the pipeline is
/// endless and has no limit, if the output is one of its inputs, or if it cannot be written.
Report runInto(const std::string& path, Report checked, RunOptions options);
/// Why the `runInto` that gave this report left no output; nothing if it left one.
std::optional<std::string> whyUnwritten(const Report& report);

} // namespace shapescope
