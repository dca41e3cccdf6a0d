#pragma once

#include "core/inspect/report.h"

namespace shapescope {

/// Code that batches each window of a `window` stage makes one example of it, and no batch. This takes that axis out of
/// the batch axes of the stages below, and marks them as holding windows.
void markWindows(std::vector<StageReport>& stages);

} // namespace shapescope
