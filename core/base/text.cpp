#include "core/base/text.h"

#include "core/base/utf8.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace shapescope {
namespace {

std::size_t editDistance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 0; j < b.size(); ++j) {
            const std::size_t replaced = diagonal + (letter != b[j] ? 1 : 0);
            diagonal = row[j + 1];
            row[j + 1] = std::min({replaced, row[j] + 1, diagonal + 1});
        }
    }
    return row.back();
}

} // namespace

std::string grouped(std::int64_t number) {
    std::string digits = std::to_string(number);
    const int first = number < 0 ? 1 : 0;
    for (int i = static_cast<int>(digits.size()) - 3; i > first; i -= 3)
        digits.insert(i, ",");
    return digits;
}

std::string counted(std::int64_t number, std::string_view singular, std::string_view plural) {
    if (number == 1)
        return fmt::format("1 {}", singular);
    return plural.empty() ? fmt::format("{} {}s", grouped(number), singular)
                          : fmt::format("{} {}", grouped(number), plural);
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
    std::string text;
    for (std::size_t i = 0; i < parts.size(); ++i)
        text.append(i > 0 ? separator : "").append(parts[i]);
    return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n\v\f";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lowered(std::string_view text) {
    std::string result(text);
    for (char& letter : result)
        if (letter >= 'A' && letter <= 'Z')
            letter = static_cast<char>(letter - 'A' + 'a');
    return result;
}

bool isAmong(std::string_view name, std::string_view names) {
    for (std::size_t at = names.find(name); at != std::string_view::npos && !name.empty();
         at = names.find(name, at + 1)) {
        const std::size_t end = at + name.size();
        if ((at == 0 || names[at - 1] == ' ') && (end == names.size() || names[end] == ' '))
            return true;
    }
    return false;
}

std::string pythonQuoted(std::string_view text) {
    const bool readable = isUtf8(text);
    std::string quoted = readable ? "\"" : "b\"";
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        if (letter == '"' || letter == '\\')
            quoted += {'\\', letter};
        else if (letter == '\n' || letter == '\t' || letter == '\r')
            quoted += letter == '\n' ? "\\n" : letter == '\t' ? "\\t" : "\\r";
        else if (byte < 0x20 || byte == 0x7F || (byte > 0x7F && !readable))
            quoted += fmt::format("\\x{:02x}", byte);
        else
            quoted += letter;
    }
    return quoted + '"';
}

std::string excerpt(std::string_view bytes, std::size_t limit) {
    if (bytes.size() <= limit)
        return pythonQuoted(bytes);
    for (int i = 0; i < 3 && limit > 0 && continuesCharacter(bytes[limit]); ++i)
        --limit;
    return pythonQuoted(bytes.substr(0, limit)) + "…";
}

std::optional<std::string> closestSpelling(std::string_view word, const std::vector<std::string>& candidates) {
    std::optional<std::string> best;
    std::size_t least = 1 + std::max<std::size_t>(word.size() > 3 ? 2 : 1, word.size() / 3);
    for (const std::string& candidate : candidates) {
        const std::size_t distance = editDistance(lowered(word), lowered(candidate));
        if (distance < least) {
            least = distance;
            best = candidate;
        }
    }
    return best;
}

} // namespace shapescope
