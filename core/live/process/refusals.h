#pragma once

#include "core/live/recording.h"

namespace shapescope::live {

/// A connection that the script tried in vain.
struct RefusedConnection {
    std::string host;
    /// The calls that led to it: paths and lines.
    std::vector<std::pair<std::string, int>> frames;
};

/// For LiveEnding::refusal: what the confinement has to do with how the script ended. `output` is what it printed.
std::string refusalIn(const Recording& recording, const std::vector<RefusedConnection>& connections,
                      std::string_view output, const LiveSettings& settings);

} // namespace shapescope::live
