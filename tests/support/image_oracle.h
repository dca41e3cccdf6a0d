#pragma once

#include <string_view>

namespace shapescope::testing {

/// Decodes an image, and throws std::logic_error if libjpeg or libpng on its own would give other pixels, or none.
void compareWithCodec(std::string_view file);

} // namespace shapescope::testing
