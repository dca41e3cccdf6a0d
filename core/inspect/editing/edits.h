#pragma once

#include "core/inspect/open_file.h"

namespace shapescope {

/// The next revision, and the number that a new or moved stage has in it.
struct Edited {
    OpenFile file;
    int stage = 0;
};

/// Throws Error, with the reason.
Edited applyEdit(const OpenFile& file, const Edit& edit);

} // namespace shapescope
