#pragma once

#include <string>
#include <string_view>

namespace shapescope {

/// The code cells of a Jupyter notebook as one script, each under a comment with its number. Throws Error if the text
/// is no notebook.
std::string notebookCode(std::string_view json);

} // namespace shapescope
