#pragma once

#include <cstddef>

namespace shapescope {

/// As memcpy, and faster for pieces of an image's size.
void copyBytes(char* target, const char* source, std::size_t count);

} // namespace shapescope
