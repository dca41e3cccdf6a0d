#pragma once

#include "core/audit/image_print.h"

namespace shapescope::auditing {

/// A print, with the levels of the images that it is one of.
struct LevelledPrint {
    const ImagePrint* print = nullptr;
    Levels levels;
};

/// What is left between two images once one has been brightened and blurred to fit the other. All are root mean
/// squares over the cells, on a scale of 0 to 255.
struct Mismatch {
    float brightness = 0;
    float colour = 0;
    /// The difference across a cell, against which the others are small or large.
    float slope = 0;
    /// By how much the contrast had to change.
    float gain = 1;
};

Mismatch mismatchOf(LevelledPrint first, LevelledPrint second, bool isMirrored);

} // namespace shapescope::auditing
