#pragma once

#include "core/base/live_run.h"

// Where the programs of a live run are. Nothing here executes any of them.

namespace shapescope::live {

/// Best first, each once.
std::vector<FoundPython> pythonsFor(const Script& script);
/// The path of the one that the settings name, or else of the best. Throws Error if there is none.
std::string chosenPython(const Script& script, const LiveSettings& settings);
/// Empty if PATH has none. Relative folders do not count, for they would let a project's files choose the program.
std::string programOnPath(std::string_view name);

} // namespace shapescope::live
