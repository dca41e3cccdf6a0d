#include "core/formats/number_text.h"

#include "core/base/text.h"
#include "core/tensor/visit.h"

#include <charconv>
#include <limits>

namespace shapescope {
namespace {

bool startsSigned(std::string_view text) {
    return text.starts_with('-') || text.starts_with('+');
}

template <typename T>
bool parseFloating(std::string_view text, T& value) {
    const bool isNegative = text.starts_with('-');
    text.remove_prefix(isNegative);
    const bool isHex = text.starts_with("0x") || text.starts_with("0X");
    text.remove_prefix(isHex ? 2 : 0);
    const char* end = text.data() + text.size();
    const auto [stop, error] =
        std::from_chars(text.data(), end, value, isHex ? std::chars_format::hex : std::chars_format::general);
    if (error == std::errc::invalid_argument || stop != end || startsSigned(text))
        return false;
    if (error == std::errc::result_out_of_range) {
        const std::size_t exponent = text.find_first_of(isHex ? "pP" : "eE");
        const bool isTiny = exponent == std::string_view::npos ? text.find_first_not_of('0') == text.find('.')
                                                               : text[exponent + 1] == '-';
        value = isTiny ? 0 : std::numeric_limits<T>::infinity();
    }
    value = isNegative ? -value : value;
    return true;
}

/// Most numbers in tables are a few digits with a point. A float holds those digits and their power of ten exactly, so
/// one division rounds correctly.
template <typename T>
bool parseShortDecimal(std::string_view text, T& value) {
    static constexpr std::array<T, 8> powers{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    static constexpr std::array<T, 2> signs{1, -1};
    const bool isNegative = text.starts_with('-');
    text.remove_prefix(isNegative);
    if (text.size() > powers.size())
        return false;
    std::size_t point = text.size();
    std::int32_t digits = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] >= '0' && text[at] <= '9')
            digits = digits * 10 + (text[at] - '0');
        else if (text[at] != '.' || std::exchange(point, at) != text.size())
            return false;
    }
    const bool hasPoint = point < text.size();
    value = static_cast<T>(digits) / powers[text.size() - point - hasPoint] * signs[isNegative];
    return text.size() > std::size_t{hasPoint};
}

template <typename T>
bool parse(std::string_view text, T& value) {
    if constexpr (std::is_floating_point_v<T>)
        if (parseShortDecimal(text, value))
            return true;
    const char* end = text.data() + text.size();
    if (const auto [stop, error] = std::from_chars(text.data(), end, value); error == std::errc() && stop == end)
        return true;
    text = trimmed(text);
    if (text.starts_with('+') && !startsSigned(text.substr(1)))
        text.remove_prefix(1);
    if constexpr (std::is_floating_point_v<T>) {
        return parseFloating(text, value);
    } else {
        const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
        return error == std::errc() && stop == text.data() + text.size();
    }
}

} // namespace

bool parseNumber(std::string_view text, Tensor& target, Index at) {
    return visitNumber(target.dtype(), [&]<typename T>(T) { return parse(text, target.mutableData<T>()[at]); });
}

bool readsAs(DType dtype, std::string_view text) {
    return visitNumber(dtype, [&]<typename T>(T value) { return parse(text, value); });
}

} // namespace shapescope
