#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace shapescope::syntax {

/// The opening of a string literal.
struct Quoting {
    bool isRaw = false;
    bool isBytes = false;
    bool isFormatted = false;
    std::size_t prefixLength = 0;
    std::string_view quote; ///< One or three quotation marks.
};

/// Nothing unless `text` starts with a string literal.
std::optional<Quoting> quotingAt(std::string_view text);
/// The length of the literal that `text` starts with, or nothing if it is never closed.
std::optional<std::size_t> stringLength(std::string_view text);
/// Where the expression of an f-string field that starts at `position` ends: at its `}`, `!` or `:`.
std::size_t fieldExpressionEnd(std::string_view text, std::size_t position);
/// The value of the text between the quotes; nothing if an escape is malformed.
std::optional<std::string> unescaped(std::string_view body, const Quoting& quoting);

} // namespace shapescope::syntax
