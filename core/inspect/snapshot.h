#pragma once

#include "core/base/live_run.h"

namespace shapescope {

/// What the Python package has recorded of a tf.data.Dataset or a DataLoader.
struct Snapshot {
    /// It stands for the object, and cannot be run.
    Script script;
    LiveRun run;
};

/// It executes nothing. Throws Error.
Snapshot readSnapshot(const std::string& path, const Cancel& cancel = {});
/// It is the script of one, perhaps edited.
bool isOfSnapshot(const Script& script);

} // namespace shapescope
