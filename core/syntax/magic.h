#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shapescope::syntax {

/// The parts of a Magic's text, as views into it.
struct MagicCall {
    explicit MagicCall(std::string_view text);

    /// Of `%time` and its like: the arguments after the options.
    std::string_view statement() const;
    /// The arguments as a shell splits them, without their quotes.
    std::vector<std::string> words() const;

    /// "system" for `!`, and "pinfo" for `?`.
    std::string_view name;
    bool isCell = false;
    /// Of a cell magic: only those on its first line.
    std::string_view arguments;
    /// The further lines of a cell magic, each continued with a backslash.
    std::string_view body;
};

/// IPython has a line magic of this name.
bool isBuiltInMagic(std::string_view name);

} // namespace shapescope::syntax
