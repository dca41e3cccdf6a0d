#pragma once

#include "core/base/live_run.h"

#include <nlohmann/json_fwd.hpp>

#include <filesystem>

namespace shapescope::live {

/// Absolute.
std::filesystem::path workingFolderOf(const Script& script);
/// In bytes; 0 for none.
std::int64_t memoryLimitOf(const LiveSettings& settings);
/// In seconds; 0 for none.
double timeLimitOf(const LiveSettings& settings);
/// The text that Python gets. Each magic becomes a call, and every line keeps its number.
std::string runnableText(const Script& script);
/// The request of the probe's `Job`.
nlohmann::json jobFor(const Script& script, const LiveRequest& request, const LiveSettings& settings);

} // namespace shapescope::live
