#pragma once

#include "core/tensor/tensor.h"

namespace shapescope {

struct Sound {
    /// int16 [samples, channels]
    Tensor samples;
    /// Samples a second.
    int rate = 0;
};

/// Only 16-bit PCM, as in TensorFlow. Throws Error for any other file, and for one that is cut off.
Sound decodeWav(std::string_view bytes);
std::string encodeWav(const Sound& sound);

} // namespace shapescope
