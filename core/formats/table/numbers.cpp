#include "core/formats/table/numbers.h"

#include "core/formats/number_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace shapescope {
namespace {

bool isDigit(char c) {
    return c >= '0' && c <= '9';
}

/// The length of the mark between groups that `text` starts with, or 0.
std::size_t groupMarkLength(std::string_view text, char mark) {
    if (mark == ' ')
        for (const std::string_view space : {"\u00A0", "\u202F"})
            if (text.starts_with(space))
                return space.size();
    return mark != 0 && text.starts_with(mark);
}

/// "125" for "-0.01250e3".
std::string significantDigits(std::string_view text) {
    std::string digits;
    for (const char c : text.substr(0, text.find_first_of("eE")))
        if (isDigit(c) && (c != '0' || !digits.empty()))
            digits += c;
    return digits.erase(digits.find_last_not_of('0') + 1);
}

template <typename T, typename... Precision>
std::string printedDigits(T value, Precision... precision) {
    char text[128];
    const auto printed = std::to_chars(text, std::end(text), value, std::chars_format::scientific, precision...);
    return printed.ec == std::errc() ? significantDigits({text, printed.ptr}) : "";
}

/// Zero if it is out of range.
template <typename T>
T absoluteValue(std::string_view text) {
    text.remove_prefix(text[0] == '+' || text[0] == '-');
    T value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
}

} // namespace

bool isMissingNumber(std::string_view text) {
    return text.size() <= 4 && std::ranges::count(missingNumbers, text) > 0;
}

std::string_view NumberFormat::normalized(std::string_view text, std::string& buffer) const {
    if (decimal == '.' && thousands == 0)
        return text;
    buffer = text.substr(0, text.starts_with('-') || text.starts_with('+'));
    text.remove_prefix(buffer.size());
    const bool startsWithZero = text.starts_with('0');
    int groups = 0, digits = 0;
    while (!text.empty()) {
        if (isDigit(text[0])) {
            buffer += text[0];
            text.remove_prefix(1);
            ++digits;
            continue;
        }
        const std::size_t mark = groupMarkLength(text, thousands);
        if (mark == 0)
            break;
        if (startsWithZero || digits == 0 || digits > 3 || (groups > 0 && digits != 3))
            return {};
        text.remove_prefix(mark);
        ++groups;
        digits = 0;
    }
    if ((groups > 0 && digits != 3) || (decimal != '.' && text.find('.') != std::string_view::npos))
        return {};
    for (const char c : text)
        buffer += c == decimal ? '.' : c;
    return buffer;
}

std::optional<Numeral> Numeral::of(std::string_view text) {
    const char* at = text.data();
    const char* const end = at + text.size();
    at += at != end && (*at == '-' || *at == '+');
    const char* const start = at;
    // Positions among the digits, from 1.
    int count = 0, point = -1, first = 0, last = 0;
    for (; at != end; ++at) {
        if (*at == '.' && point < 0) {
            point = count;
        } else if (!isDigit(*at)) {
            break;
        } else if (++count; *at != '0') {
            first = first == 0 ? count : first;
            last = count;
        }
    }
    if (count == 0)
        return std::nullopt;
    const bool isInteger = point < 0 && at == end;
    short exponent = 0;
    if (at != end) {
        if ((*at != 'e' && *at != 'E') || ++at == end)
            return std::nullopt;
        const auto read = std::from_chars(at + (*at == '+' && at + 1 != end && isDigit(at[1])), end, exponent);
        if (read.ec != std::errc() || read.ptr != end)
            return std::nullopt;
    }
    return Numeral{.digits = first == 0 ? 0 : last - first + 1,
                   .lowestPlace = first == 0 ? 0 : (point < 0 ? count : point) - last + exponent,
                   .isInteger = isInteger,
                   .isZeroPadded = isInteger && count > 1 && *start == '0'};
}

bool Numeral::fits(DType dtype, std::string_view text) const {
    // The number lies below ten to this power.
    const int order = lowestPlace + digits;
    if (dtype == DType::Float32) {
        if (order <= 7 && order > -37 && (digits <= std::numeric_limits<float>::digits10 || lowestPlace >= 0))
            return true;
        const auto value = absoluteValue<float>(text);
        // A large float32 may print with these digits and yet be another whole number.
        return digits <= std::numeric_limits<float>::max_digits10 && printedDigits(value) == significantDigits(text) &&
               (value < 0x1p24 || value == absoluteValue<double>(text));
    }
    if (isInteger)
        return order <= 15 || (order == 16 && absoluteValue<double>(text) < 0x1p53);
    // Programs print a float64 with up to 17 digits, and do not all round the last of them alike.
    const int safeDigits = lowestPlace < -4 ? 17 : std::numeric_limits<double>::digits10;
    if (digits <= safeDigits && order > -307 && order < 309)
        return true;
    const auto value = absoluteValue<double>(text);
    const std::string written = significantDigits(text);
    return printedDigits(value, digits - 1) == written || printedDigits(value) == written;
}

bool isNumberIn(const NumberFormat& format, std::string_view text) {
    std::string buffer;
    text = format.normalized(text, buffer);
    return Numeral::of(text) || (std::ranges::none_of(text, isDigit) && readsAs(DType::Float64, text));
}

} // namespace shapescope
