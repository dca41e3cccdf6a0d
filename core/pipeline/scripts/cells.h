#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shapescope {

/// A notebook's cell as a part of a script. The Python that a magic runs becomes plain Python. Any other magic stays
/// one statement, with the body of its cell in continued lines, for the interpreter to pass over. Each line
/// gives one line, as `cellLines` counts them.
std::string cellCode(std::string_view cell);
/// What the cell becomes when its `cellCode` is changed to `code`. Nothing if its magics cannot hold that.
std::optional<std::string> cellWithCode(std::string_view cell, std::string_view code);

} // namespace shapescope
