#pragma once

#include "core/tensor/shape.h"

#include <optional>
#include <string>

// Reading a Setting's code where it is a plain literal, for forms and files. `pythonQuoted` writes a string.

namespace shapescope {

std::optional<Index> integerLiteral(std::string_view code);
std::optional<bool> flagLiteral(std::string_view code);
std::optional<std::string> textLiteral(std::string_view code);

} // namespace shapescope
