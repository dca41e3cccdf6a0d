#pragma once

#include "core/base/subject.h"

// Python's files are in UTF-8, unless one of their first two lines names another encoding.

namespace shapescope {

/// In UTF-8. Bytes that would not come back as they are stay as they are.
std::string decodedPython(std::string bytes);
/// The bytes for a file that has held `earlier`. Throws Error, which names `file`, for what its encoding lacks.
std::string encodedPython(const std::string& text, const std::string& earlier, const std::string& file);
/// The text that a script has for the module in that file. Throws Error if it cannot be read.
std::string moduleText(const Script& script, const std::string& file);

} // namespace shapescope
