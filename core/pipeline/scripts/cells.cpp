#include "core/pipeline/scripts/cells.h"

#include "core/base/cells.h"
#include "core/base/line_diff.h"
#include "core/base/text.h"
#include "core/syntax/magic.h"
#include "core/syntax/parse.h"

#include <fmt/core.h>

#include <algorithm>

namespace shapescope {
namespace {

/// That of its first line that is not blank.
std::string_view cellIndentation(std::string_view cell) {
    const std::size_t first = cell.find_first_not_of(" \t\r\n");
    return first == std::string_view::npos ? "" : indentationOf(cell.substr(cell.rfind('\n', first) + 1));
}

/// As IPython reads it. A comment that would pass for the heading of a cell gets a blank.
std::string unindented(std::string_view code) {
    const std::string_view indentation = cellIndentation(code);
    std::string text;
    for (std::string_view line : split(code, '\n')) {
        line.remove_suffix(line.ends_with('\r'));
        line.remove_prefix(line.starts_with(indentation) ? indentation.size() : 0);
        text += std::string(line) + (cellHeadedBy(line) == 0 ? "\n" : " \n");
    }
    return text;
}

/// `%timeit` runs its code in a function, an unknown number of times: what it assigns is lost, and what it changes
/// stays changed. This defines that function, and `timedFunctionUse` passes it on.
std::string timedFunction(std::string_view code, std::string_view indentation) {
    std::string text = fmt::format("{}{}\n", indentation, timedFunctionHead);
    for (const std::string_view line : split(code, '\n'))
        text += line.empty() ? "\n" : fmt::format("{}    {}\n", indentation, line);
    return text;
}

/// The code with the statements of `%time`, `%prun` and `%timeit` in the places of those magics.
std::string withTimedLines(std::string code) {
    const std::vector<syntax::Token> tokens = syntax::tokenize(std::make_shared<Source>(code)).tokens;
    for (auto token = tokens.rbegin(); token != tokens.rend(); ++token) {
        if (token->kind != syntax::TokenKind::Magic)
            continue;
        const std::string text = code.substr(token->begin, token->end - token->begin);
        const syntax::MagicCall magic(text);
        const std::string_view statement = magic.statement();
        if (magic.isCell || statement.empty())
            continue;
        if (magic.name == "time" || magic.name == "prun") {
            code.replace(token->begin, text.size(), statement);
        } else if (magic.name == "timeit" && !statement.starts_with('#')) {
            const std::size_t line = code.rfind('\n', token->begin) + 1;
            code.replace(token->begin, text.size(), timedFunctionUse);
            code.insert(line, timedFunction(statement, code.substr(line, code.find_first_not_of(" \t", line) - line)));
        }
    }
    return code;
}

/// In a cell of one line, a magic needs no `%` unless the line is Python.
bool isAutomagic(const std::string& code) {
    const std::string_view line = trimmed(code), word = line.substr(0, line.find_first_of(" \t"));
    if (line.find('\n') != std::string_view::npos || !syntax::isBuiltInMagic(word))
        return false;
    const std::string_view rest = trimmed(line.substr(word.size()));
    // `ls -l` and `cd /data` would be arithmetic.
    return isAmong(line, "ls ll pwd who whos") ||
           (rest.size() > 1 && (rest[0] == '-' || rest[0] == '/') && rest[1] != ' ' && rest[1] != '=') ||
           !syntax::parseModule(std::make_shared<Source>(code)).errors.empty();
}

/// Cell magics that run Python may be stacked, but no more deeply than this.
constexpr int mostStackedMagics = 8;

std::string codeOfCell(std::string_view cell, int depth) {
    const std::string whole = unindented(cell);
    const std::size_t first = whole.find_first_not_of(" \t\n");
    if (first == std::string::npos)
        return whole;
    const std::string blanks = whole.substr(0, first), code = whole.substr(first);
    if (!code.starts_with("%%"))
        return blanks + withTimedLines(isAutomagic(code) ? "%" + code : code);
    const std::string_view header = std::string_view(code).substr(0, code.find('\n'));
    std::string_view body = std::string_view(code).substr(header.size() + 1);
    const syntax::MagicCall magic(header);
    if (depth < mostStackedMagics && isAmong(magic.name, "time prun capture timeit")) {
        const std::string python = body.empty() ? "" : codeOfCell(body.substr(0, body.size() - 1), depth + 1);
        if (magic.name == "timeit") {
            const std::string_view setUp = magic.statement().empty() ? "pass" : magic.statement();
            const std::string timed = fmt::format("{}  # {}\n{}", setUp, header, python);
            return fmt::format("{}{}{}\n", blanks, timedFunction(timed.substr(0, timed.size() - 1), ""),
                               timedFunctionUse);
        }
        // `%%capture NAME` assigns what it has caught.
        return fmt::format("{}{}{}\n{}", blanks, magic.name == "capture" ? "" : "# ", trimmed(header), python);
    }
    std::string continued = blanks + std::string(header);
    body = body.substr(0, body.find_last_not_of(" \t\n") + 1);
    for (const std::string_view line : body.empty() ? Lines() : split(body, '\n'))
        continued += fmt::format(" \\\n{}", line);
    return continued + " \n";
}

/// Those that stand for a line of the cell.
Lines cellLinesOf(std::string_view code) {
    Lines lines = split(code.substr(0, code.size() - code.ends_with('\n')), '\n');
    std::erase_if(lines, [](std::string_view line) {
        return trimmed(line) == timedFunctionHead || trimmed(line) == timedFunctionUse;
    });
    return lines;
}

} // namespace

std::string cellCode(std::string_view cell) {
    return codeOfCell(cell, 0);
}

std::optional<std::string> cellWithCode(std::string_view cell, std::string_view code) {
    const std::string earlier = cellCode(cell);
    if (earlier == code)
        return std::string(cell);
    const Lines before = cellLinesOf(earlier), after = cellLinesOf(code);
    Lines written = split(cell, '\n');
    for (std::string_view& line : written)
        line.remove_suffix(line.ends_with('\r'));
    // The body of a cell magic has an indentation of its own.
    const bool hasHeader = trimmed(cell).starts_with("%%");
    const std::size_t body = hasHeader ? std::min(cell.find('\n', cell.find("%%")), cell.size()) : 0;
    const std::string indentation(cellIndentation(cell.substr(body)));
    const std::vector<LineOrigin> origins = lineOrigins(before, after);
    std::vector<std::string> lines;
    for (const std::string_view line : after) {
        const auto [old, isKept] = origins[lines.size()];
        const bool hasOld = old >= 0 && old < std::ssize(written) && !trimmed(before[old]).empty();
        const std::string_view own = hasOld ? written[old] : "", was = hasOld ? trimmed(before[old]) : "";
        // A changed statement stays behind its `%time`.
        if (!isKept && trimmed(own).starts_with('%') && own.ends_with(was) && trimmed(own) != was &&
            !trimmed(line).empty() && !trimmed(line).starts_with('#'))
            lines.push_back(std::string(own.substr(0, own.size() - was.size())).append(trimmed(line)));
        else if (isKept && old < std::ssize(written))
            lines.emplace_back(written[old]);
        else
            lines.push_back(line.empty() ? "" : indentation + std::string(line));
    }
    const std::string source = joined(lines, lineEndAt(cell, 0));
    const bool isPlain = earlier == unindented(cell);
    const auto isSameLine = [](std::string_view a, std::string_view b) {
        return a == b || (trimmed(a) == trimmed(b) && indentationOf(a) == indentationOf(b));
    };
    const std::string again = cellCode(source);
    const bool holdsIt =
        isPlain || std::ranges::equal(split(trimmed(again), '\n'), split(trimmed(code), '\n'), isSameLine);
    return holdsIt ? std::optional(source) : std::nullopt;
}

} // namespace shapescope
