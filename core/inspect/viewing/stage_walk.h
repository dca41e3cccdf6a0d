#pragma once

#include "core/inspect/report.h"

namespace shapescope {

/// The stage itself, or the nearest above it that can run; 0 if there is none.
inline int runnableAt(const Report& report, int stage) {
    while (stage > 0 && !report.canRun(stage))
        stage = report.inputOf(stage);
    return stage;
}

} // namespace shapescope
