#include "core/pipeline/scripts/cells.h"

#include "core/base/text.h"
#include "core/syntax/magic.h"
#include "core/syntax/parse.h"

#include <fmt/core.h>

namespace shapescope {
namespace {

/// IPython takes off the blank lines that start a cell, and the indentation of its first line.
std::string unindented(std::string_view code) {
    const std::size_t first = code.find_first_not_of(" \t\r\n");
    if (first == std::string_view::npos)
        return "\n";
    const std::size_t start = code.rfind('\n', first) + 1;
    const std::string_view indentation = code.substr(start, first - start);
    std::string text;
    for (std::string_view line : split(code.substr(start), '\n')) {
        line.remove_suffix(line.ends_with('\r'));
        text += std::string(line.starts_with(indentation) ? line.substr(indentation.size()) : line) + "\n";
    }
    return text;
}

/// `%timeit` runs its code in a function, an unknown number of times: what it assigns is lost, and what it changes
/// stays changed. This defines that function, and `timing` passes it on.
std::string timedFunction(std::string_view code, std::string_view indentation) {
    std::string text = fmt::format("{0}def _timed():\n{0}    pass\n", indentation);
    for (const std::string_view line : split(code, '\n'))
        if (!trimmed(line).empty())
            text += fmt::format("{}    {}\n", indentation, line);
    return text;
}
constexpr std::string_view timing = "get_ipython().timeit(_timed)";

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
        } else if (magic.name == "timeit") {
            const std::size_t line = code.rfind('\n', token->begin) + 1;
            code.replace(token->begin, text.size(), timing);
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
    const std::string code = unindented(cell);
    if (!code.starts_with("%%"))
        return withTimedLines(isAutomagic(code) ? "%" + code : code);
    const std::string_view header = std::string_view(code).substr(0, code.find('\n'));
    const std::string_view body = std::string_view(code).substr(header.size() + 1);
    const syntax::MagicCall magic(header);
    if (depth < mostStackedMagics && isAmong(magic.name, "time prun capture timeit")) {
        const std::string python = codeOfCell(body, depth + 1);
        if (magic.name == "timeit")
            return fmt::format("# {}\n{}{}\n", header,
                               timedFunction(fmt::format("{}\n{}", magic.statement(), python), ""), timing);
        // `%%capture NAME` assigns what it has caught.
        return fmt::format("{}{}\n{}", magic.name == "capture" ? "" : "# ", trimmed(header), python);
    }
    std::string continued(header);
    for (const std::string_view line : split(body, '\n'))
        if (!trimmed(line).empty())
            continued += fmt::format(" \\\n{}", line);
    return continued + " \n";
}

} // namespace

std::string cellCode(std::string_view cell) {
    return codeOfCell(cell, 0);
}

} // namespace shapescope
