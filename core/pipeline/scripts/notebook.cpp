#include "core/pipeline/scripts/notebook.h"

#include "core/base/error.h"
#include "core/pipeline/scripts/cells.h"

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
