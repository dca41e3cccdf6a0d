#include "core/pipeline/scripts/notebook.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/syntax/parse.h"

#include <nlohmann/json.hpp>

namespace shapescope {
namespace {

std::string sourceOf(const nlohmann::json& cell) {
    const nlohmann::json source = cell.value("source", cell.value("input", nlohmann::json()));
    std::string text;
    for (const nlohmann::json& piece : source)
        if (piece.is_string())
            text += piece.get<std::string>();
    return text;
}

/// A cell magic such as `%%bash` makes the whole cell another language, unless it only times, hides or saves Python.
bool isOtherLanguage(std::string_view code) {
    code = trimmed(code);
    const bool savesPython =
        code.starts_with("%%writefile") && trimmed(code.substr(0, code.find('\n'))).ends_with(".py");
    return code.starts_with("%%") && !savesPython &&
           !isAmong(code.substr(2, code.find_first_of(" \r\n") - 2), "time timeit capture prun");
}

/// IPython takes the first line's indentation off a cell.
std::string unindented(std::string_view code) {
    const std::size_t first = code.find_first_not_of(" \t\r\n");
    const std::size_t start = code.rfind('\n', first) + 1;
    const std::string_view indentation = first == std::string_view::npos ? "" : code.substr(start, first - start);
    std::string text;
    for (const std::string_view line : split(code, '\n'))
        text += std::string(line.starts_with(indentation) ? line.substr(indentation.size()) : line) + "\n";
    return text;
}

std::string commentedOut(std::string_view code) {
    std::string text;
    for (const std::string_view line : split(code, '\n'))
        text += fmt::format("# {}\n", line);
    return text;
}

/// Cells are run one by one, and a shell command needs no `!` there. So one that is not Python spoils no other,
/// and is left out unless it has a part in a pipeline.
std::string cellCode(const std::string& source) {
    const std::string code = unindented(source);
    const bool isStray =
        source.find("tf.") == std::string::npos && !syntax::parseModule(std::make_shared<Source>(code)).errors.empty();
    return isOtherLanguage(source) || isStray ? commentedOut(source) : code;
}

} // namespace

std::string notebookCode(std::string_view json) {
    const nlohmann::json notebook = nlohmann::json::parse(json, nullptr, false);
    if (notebook.is_discarded())
        throw Error(code::FileCorrupt, "This is no notebook: it is not valid JSON");
    // The third version of the format keeps its cells in a worksheet.
    const nlohmann::json::json_pointer old("/worksheets/0/cells"), current("/cells");
    const auto& place = notebook.contains(old) ? old : current;
    if (!notebook.contains(place) || !notebook[place].is_array())
        throw Error(code::FileCorrupt, "This is no notebook: it has no list of cells");
    std::string code;
    int number = 0;
    for (const nlohmann::json& cell : notebook[place])
        if (cell.is_object() && cell.value("cell_type", nlohmann::json()) == "code")
            code += fmt::format("# Cell {}\n{}\n", ++number, cellCode(sourceOf(cell)));
    return code;
}

} // namespace shapescope
