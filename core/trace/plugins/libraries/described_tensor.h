#pragma once

#include <string_view>

namespace shapescope::python {

/// The reason of the Opaque that stands for any text into which Python has formatted a tensor.
inline constexpr std::string_view describedTensor =
    "Python's text for a tensor describes it, and is not its value; tf.strings works on values";

} // namespace shapescope::python
