#include "core/base/utf8.h"

#include <algorithm>

namespace shapescope {

bool isUtf8(std::string_view bytes) {
    while (!bytes.empty())
        if (takeCharacter(bytes) == invalidCharacter)
            return false;
    return true;
}

int characterCount(std::string_view utf8) {
    return static_cast<int>(std::ssize(utf8) - std::ranges::count_if(utf8, continuesCharacter));
}

char32_t takeCharacter(std::string_view& text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    text.remove_prefix(1);
    if (lead < 0x80)
        return lead;
    if (lead < 0xC2 || lead > 0xF4)
        return invalidCharacter;
    const int trailing = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
    char32_t point = lead & (0x3F >> trailing);
    // The second byte rules out overlong forms, surrogates and numbers past the last character.
    int least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    int most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (int i = 0; i < trailing; ++i, least = 0x80, most = 0xBF) {
        const int next = text.empty() ? 0 : static_cast<unsigned char>(text[0]);
        if (next < least || next > most)
            return invalidCharacter;
        point = point << 6 | (next & 0x3F);
        text.remove_prefix(1);
    }
    return point;
}

void appendUtf8(std::string& text, char32_t point) {
    const int trailing = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    text += static_cast<char>(trailing == 0 ? point : (0xFF80 >> trailing) | point >> (6 * trailing));
    for (int i = trailing - 1; i >= 0; --i)
        text += static_cast<char>(0x80 | (point >> (6 * i) & 0x3F));
}

} // namespace shapescope
