#pragma once

#include "core/live/process/child.h"

#include <filesystem>

namespace shapescope::live {

/// Adds the options with which bubblewrap shows this computer's files under their own names. Unless `keepsWrites`, a
/// throwaway layer lies over them. That layer also cuts off the sockets below it, and /run is empty but for its media.
/// `homes` are folders in which the script is likely to write.
void addFileView(Command& bubblewrap, const std::vector<std::filesystem::path>& homes, bool keepsWrites);

} // namespace shapescope::live
