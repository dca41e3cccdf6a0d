#include "core/pipeline/scripts/notebook.h"

#include "core/base/cells.h"
#include "core/base/error.h"
#include "core/base/line_diff.h"
#include "core/pipeline/scripts/cells.h"
#include "core/pipeline/scripts/notebook_json.h"

#include <nlohmann/json.hpp>

namespace shapescope {
namespace {

/// What stands under each heading, without the blank line that ends it. What stands above the first one joins it.
std::vector<std::string> codeByCell(std::string_view code, std::size_t count) {
    std::vector<std::string> cells(1);
    std::size_t headings = 0;
    const auto lost = [&] {
        return Error(code::InvalidArgument,
                     "The line `# Cell {}` marks where a cell of the notebook starts, and must stay", headings + 1)
            .helping("Add, delete and move cells in Jupyter");
    };
    for (const std::string_view line : linesWithEnds(code)) {
        const std::size_t cell = cellHeadedBy(line.substr(0, line.find('\n')));
        if (cell == 0)
            cells.back() += line;
        else if (cell <= headings || cell > count)
            throw Error(code::InvalidArgument, "A line `# Cell {}` would start another cell of the notebook", cell)
                .helping("Add, delete and move cells in Jupyter");
        else if (cell != headings + 1)
            throw lost();
        else
            cells.resize(++headings);
    }
    if (headings < count)
        throw lost();
    if (count == 0 && !code.empty())
        throw Error(code::InvalidArgument, "The notebook has no code cell to hold this");
    for (std::string& cell : cells)
        cell.resize(cell.size() - cell.ends_with("\n\n"));
    cells.resize(count);
    return cells;
}

std::vector<std::string> sourcesFor(const std::vector<CodeCell>& cells, std::string_view code) {
    std::vector<std::string> sources = codeByCell(code, cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
        std::optional<std::string> source = cellWithCode(cells[i].source, sources[i]);
        if (!source || (cells[i].written.empty() && !source->empty()))
            throw Error(code::InvalidArgument, "Cell {} cannot hold this change, because of the magic that runs it",
                        i + 1)
                .helping("Change that cell in Jupyter");
        sources[i] = std::move(*source);
    }
    return sources;
}

} // namespace

std::string notebookCode(std::string_view json) {
    if (!nlohmann::json::accept(json))
        throw Error(code::FileCorrupt, "This is no notebook: it is not valid JSON");
    std::string code;
    int number = 0;
    for (const CodeCell& cell : codeCellsIn(json))
        code += fmt::format("# Cell {}\n{}\n", ++number, cellCode(cell.source));
    return code;
}

std::vector<std::string> cellSources(std::string_view json, std::string_view code) {
    return sourcesFor(codeCellsIn(json), code);
}

std::string notebookWith(std::string_view json, std::string_view code) {
    const std::vector<CodeCell> cells = codeCellsIn(json);
    const std::vector<std::string> sources = sourcesFor(cells, code);
    std::string result(json);
    for (std::size_t i = cells.size(); i-- > 0;)
        if (const CodeCell& cell = cells[i]; sources[i] != cell.source)
            result.replace(cell.written.data() - json.data(), cell.written.size(), sourceJson(json, cell, sources[i]));
    return result;
}

} // namespace shapescope
