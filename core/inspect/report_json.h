#pragma once

#include "core/inspect/repair.h"

namespace shapescope {

/// The report as docs/command-line.md describes it, on one line.
std::string reportJson(const Report& report);
/// The same, with the fixes that led to it.
std::string repairJson(const Repair& repair, const std::optional<std::string>& diff = {});

} // namespace shapescope
