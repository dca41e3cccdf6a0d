#pragma once

#include "core/tensor/tensor.h"
#include "tests/support/scratch.h"

namespace shapescope::testing {

/// uint8 [32, 32, 3], with coarse shapes and fine grain as a photo has. Each seed gives another one.
Tensor madeUpPhoto(std::uint64_t seed);

/// pets/train with 30 cats, 12 dogs and 4 owls, and pets/val with 4 of each, as N.png. Added to them:
/// - train/cat/copy.png, which is cat/0.png, and train/dog/mislabelled.png, which is cat/1.png;
/// - train/dog/black.png, and train/dog/broken.png, which is no image;
/// - val/cat/leak.jpg, which is train/cat/2.png recoded.
void writePets(const Scratch& folder);

} // namespace shapescope::testing
