#pragma once

#include <string>
#include <string_view>
#include <vector>

// Where a notebook's file has its code, so that it can change there and nowhere else. The JSON must be valid.

namespace shapescope {

struct CodeCell {
    /// The JSON of its source, within that of the notebook; empty if it has none.
    std::string_view written;
    std::string source;
};

/// Throws Error if there is no list of cells.
std::vector<CodeCell> codeCellsIn(std::string_view json);
/// What takes the place of `cell.written`: laid out and escaped alike, and with the same bytes for the lines that stay.
std::string sourceJson(std::string_view json, const CodeCell& cell, std::string_view source);

} // namespace shapescope
