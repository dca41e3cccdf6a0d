#pragma once

#include <string_view>

namespace shapescope {

/// The name in the Meaning of a spectrogram whose last axis is time, as Keras makes them. In TensorFlow's, time is
/// first.
inline constexpr std::string_view melsByFrames = "mels";

} // namespace shapescope
