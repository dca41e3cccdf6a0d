#pragma once

#include <string>
#include <string_view>

namespace shapescope {

inline constexpr char32_t invalidCharacter = ~char32_t{0};
inline constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";

/// Unicode has it, and it is no half of a surrogate pair.
constexpr bool isCharacter(char32_t point) {
    return point < 0xD800 || (point > 0xDFFF && point <= 0x10FFFF);
}

constexpr bool continuesCharacter(char byte) {
    return (byte & 0xC0) == 0x80;
}

bool isUtf8(std::string_view bytes);
int characterCount(std::string_view utf8);

/// Removes the first character from a text that is not empty. For bytes that are no UTF-8 it gives `invalidCharacter`,
/// and removes as many as could have started one.
char32_t takeCharacter(std::string_view& text);
void appendUtf8(std::string& text, char32_t point);

} // namespace shapescope
