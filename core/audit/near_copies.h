#pragma once

#include "core/audit/mismatch.h"
#include "core/base/cancel.h"

namespace shapescope::auditing {

/// Positions among the images.
struct NearPair {
    std::uint32_t first = 0;
    std::uint32_t second = 0;
    bool isMirrored = false;
};

/// Enough pairs to connect the images that were recoded, resized, brightened or mirrored from one another. Each image
/// is compared with a fixed number of others, however many are alike.
std::vector<NearPair> nearCopiesAmong(const std::vector<LevelledPrint>& images, const Cancel& cancel);

} // namespace shapescope::auditing
