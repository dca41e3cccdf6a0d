#pragma once

#include "core/pipeline/scripts/script_code.h"

namespace shapescope {

/// The stages of a script with their arguments as they are written, and as bindings the constants that those name.
Pipeline stageListOf(const ScriptCode& script);

} // namespace shapescope
