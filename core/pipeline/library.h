#pragma once

#include "core/trace/registry.h"

namespace shapescope {

/// Every op and stage that Shapescope knows.
const Registry& library();

} // namespace shapescope
