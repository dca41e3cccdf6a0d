#pragma once

#include "core/base/coverage.h"
#include "core/live/recording.h"

// The recording of an object that a Python process holds, as docs/recording.md describes it.

namespace shapescope::live {

/// With the script that stands for the object. Throws Error.
std::pair<Script, RecordingPtr> readSnapshotFile(const std::string& path, const Cancel& cancel);
/// Adds what a snapshot says of its own limits; nothing for any other recording.
void addSnapshotLimits(Coverage& coverage, const Recording& recording);

} // namespace shapescope::live
