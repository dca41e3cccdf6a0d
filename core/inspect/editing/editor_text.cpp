#include "core/base/line_diff.h"
#include "core/base/utf8.h"
#include "core/inspect/code_view.h"

#include <algorithm>

namespace shapescope {
namespace {

/// Takes a character or a line end off the text, and gives what an editor has for it.
std::string_view takeShown(std::string_view& text) {
    constexpr char32_t lineSeparator = 0x2028, paragraphSeparator = 0x2029;
    const std::string_view before = text;
    if (text.starts_with('\r')) {
        text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
        return "\n";
    }
    const char32_t point = takeCharacter(text);
    // An editor would break the line at a separator.
    const bool isReplaced = point == invalidCharacter || point == lineSeparator || point == paragraphSeparator;
    return isReplaced ? "\uFFFD" : before.substr(0, before.size() - text.size());
}

std::string_view withoutOrderMark(std::string_view text) {
    return text.substr(text.starts_with(byteOrderMark) ? byteOrderMark.size() : 0);
}

/// Lines as an editor counts them, and the bytes that they have in the text.
Lines writtenLines(std::string_view text) {
    Lines lines;
    for (std::string_view rest = text; !rest.empty(); text = rest) {
        while (!rest.empty() && takeShown(rest) != "\n") {
        }
        lines.push_back(text.substr(0, text.size() - rest.size()));
    }
    return lines;
}

std::string_view endOfLine(std::string_view line) {
    return line.substr(line.find_last_not_of("\r\n") + 1);
}

/// Neither has its line end. What starts and what ends both alike keeps its bytes.
std::string lineTypedOver(std::string_view written, std::string_view typed) {
    std::vector<std::pair<std::string_view, std::string_view>> characters;
    for (std::string_view rest = written; !rest.empty();) {
        const std::string_view before = rest, shown = takeShown(rest);
        characters.emplace_back(before.substr(0, before.size() - rest.size()), shown);
    }
    std::size_t head = 0, tail = 0;
    auto first = characters.begin(), last = characters.end();
    for (; first != last && typed.starts_with(first->second); ++first) {
        head += first->first.size();
        typed.remove_prefix(first->second.size());
    }
    for (; first != last && typed.ends_with(last[-1].second); --last) {
        tail += last[-1].first.size();
        typed.remove_suffix(last[-1].second.size());
    }
    return std::string(written.substr(0, head)).append(typed).append(written.substr(written.size() - tail));
}

} // namespace

std::string editorText(std::string_view text) {
    std::string shown;
    for (text = withoutOrderMark(text); !text.empty();)
        shown += takeShown(text);
    return shown;
}

std::string typedOver(std::string_view text, std::string_view typed) {
    const std::string_view body = withoutOrderMark(text);
    const std::string shown = editorText(text), wanted = editorText(typed);
    const Lines written = writtenLines(body), lines = linesWithEnds(wanted);
    const std::vector<LineOrigin> origins = lineOrigins(linesWithEnds(shown), lines);
    std::string result(text.substr(0, text.size() - body.size()));
    std::string_view lineEnd = written.empty() || endOfLine(written[0]).empty() ? "\n" : endOfLine(written[0]);
    for (std::size_t i = 0; i < lines.size(); ++i) {
        const std::string_view old = origins[i].line < 0 ? "" : written[origins[i].line];
        if (!endOfLine(old).empty())
            lineEnd = endOfLine(old);
        if (origins[i].isKept) {
            result += old;
            continue;
        }
        const bool isEnded = lines[i].ends_with('\n');
        result += lineTypedOver(old.substr(0, old.size() - endOfLine(old).size()),
                                lines[i].substr(0, lines[i].size() - isEnded));
        result += isEnded ? lineEnd : "";
    }
    return result;
}

std::uint32_t editorOffset(std::string_view text, std::uint32_t offset) {
    std::size_t shown = 0;
    for (std::string_view rest = withoutOrderMark(text); !rest.empty() && text.size() - rest.size() < offset;)
        shown += takeShown(rest).size();
    return static_cast<std::uint32_t>(shown);
}

std::uint32_t sourceOffset(std::string_view text, std::uint32_t offsetInEditor) {
    std::string_view rest = withoutOrderMark(text);
    for (std::size_t shown = 0; !rest.empty() && shown < offsetInEditor;)
        shown += takeShown(rest).size();
    return static_cast<std::uint32_t>(text.size() - rest.size());
}

} // namespace shapescope
