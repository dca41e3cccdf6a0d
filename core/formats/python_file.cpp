#include "core/formats/python_file.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/formats/encoding.h"

#include <re2/re2.h>

#include <algorithm>

namespace shapescope {
namespace {

/// Empty where it is UTF-8.
std::string declaredEncoding(const std::string& text) {
    static const RE2 codingLine(R"(^(?:[ \t\f]*(?:#.*)?\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+))", RE2::Latin1);
    std::string name;
    RE2::PartialMatch(text, codingLine, &name);
    return lowered(name).starts_with("utf") ? "" : name;
}

std::optional<std::string> decodedWithoutLoss(const std::string& bytes, const std::string& encoding) {
    std::optional<std::string> text = transcoded(bytes, encoding, "utf-8");
    return text && transcoded(*text, "utf-8", encoding) == bytes ? text : std::nullopt;
}

/// Python reads such a file as if it had line feeds.
bool endsLinesWithReturns(const std::string& bytes) {
    return bytes.find('\n') == std::string::npos && bytes.find('\r') != std::string::npos;
}

std::string withLineEnds(std::string text, char from, char to) {
    std::ranges::replace(text, from, to);
    return text;
}

} // namespace

std::string decodedPython(std::string bytes) {
    if (endsLinesWithReturns(bytes))
        bytes = withLineEnds(bytes, '\r', '\n');
    const std::string encoding = declaredEncoding(bytes);
    return encoding.empty() ? std::move(bytes) : decodedWithoutLoss(bytes, encoding).value_or(bytes);
}

std::string encodedPython(const std::string& text, const std::string& earlier, const std::string& file) {
    if (endsLinesWithReturns(earlier))
        return withLineEnds(encodedPython(text, withLineEnds(earlier, '\r', '\n'), file), '\n', '\r');
    const std::string encoding = declaredEncoding(text);
    if (encoding.empty() || !isUtf8(text) || !transcoded("", "utf-8", encoding) ||
        (declaredEncoding(earlier) == encoding && !decodedWithoutLoss(earlier, encoding)))
        return text;
    if (std::optional<std::string> bytes = transcoded(text, "utf-8", encoding))
        return std::move(*bytes);
    const std::vector<std::string_view> lines = split(text, '\n');
    const auto isLacking = [&](std::string_view line) { return !transcoded(line, "utf-8", encoding); };
    throw cannotWrite(file, fmt::format("line {} has a character that its encoding, {}, lacks",
                                        std::ranges::find_if(lines, isLacking) - lines.begin() + 1, encoding))
        .helping("Take the character out, or change the coding line at the top to utf-8");
}

std::string moduleText(const Script& script, const std::string& file) {
    const EditedModule* edited = script.module(file);
    return edited ? edited->text : decodedPython(readFile(file));
}

} // namespace shapescope
