#pragma once

#include <string>
#include <string_view>

namespace shapescope {

/// A notebook's cell as a part of a script. The Python that a magic runs becomes plain Python. Any other magic stays
/// one statement, with the body of its cell in continued lines, for the interpreter to pass over.
std::string cellCode(std::string_view cell);

} // namespace shapescope
