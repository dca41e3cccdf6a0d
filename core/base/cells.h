#pragma once

#include "core/base/source.h"

#include <optional>

// Places in a notebook, whose code is one text with a line `# Cell N` above each code cell.

namespace shapescope {

/// Both count from 1, and only code cells are counted. The line of a cell's heading is its line 0.
struct CellLine {
    int cell = 0;
    int line = 0;

    bool operator==(const CellLine&) const = default;
};

/// The number of the cell that this line heads; 0 if it heads none.
int cellHeadedBy(std::string_view line);
/// For each line of a notebook's code, from the first.
std::vector<CellLine> cellLines(std::string_view code);
/// Nothing unless the source is a notebook's code, and has that line.
std::optional<CellLine> cellLineOf(const Source& source, int line);
std::optional<CellLine> cellLineOf(const Span& span);

/// "line 10", "cell 3, line 2", or in a module "data.py, line 7". Empty for nowhere.
std::string placeWords(const Span& span);
std::string placeWords(const Source& source, int line);
/// The same at the start of a sentence.
std::string openingPlaceWords(const Span& span);

/// What stands in a notebook's code for `%timeit`: the head of a function with the timed code, and its use.
inline constexpr std::string_view timedFunctionHead = "def _timed():";
inline constexpr std::string_view timedFunctionUse = "get_ipython().timeit(_timed)";

} // namespace shapescope
