#pragma once

#include "core/inspect/open_file.h"

// The recordings in tests/recordings, by name: "train", "broken.scan".

namespace shapescope::testing {

std::string fixtureBytes(const std::string& name);
/// The script that was recorded, where it lies now.
Script fixtureScript(const std::string& name);
/// With its modules where they lie now.
RecordingPtr fixtureRecording(const std::string& name);

} // namespace shapescope::testing
