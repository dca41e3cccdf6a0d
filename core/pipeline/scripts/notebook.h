#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shapescope {

/// The code cells of a Jupyter notebook as one script, each under a comment with its number. Throws Error if the text
/// is no notebook.
std::string notebookCode(std::string_view json);

// These take a notebook that `notebookCode` has read, and its code after changes. They throw Error if that has lost the
// headings of its cells, or if a cell's magic cannot hold it.

/// The source of each code cell.
std::vector<std::string> cellSources(std::string_view json, std::string_view code);
/// Only the sources of the cells that have changed get other bytes.
std::string notebookWith(std::string_view json, std::string_view code);

} // namespace shapescope
