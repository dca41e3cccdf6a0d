#pragma once

#include "core/tensor/shape.h"

#include <optional>
#include <string_view>
#include <vector>

// Python as editors and forms read it, without evaluating anything.

namespace shapescope {

struct PythonToken {
    enum class Kind { Name, Keyword, Number, String, UnclosedString, Comment, Other };

    Kind kind = Kind::Other;
    /// The bytes [begin, end).
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
};

/// Takes any text, such as one line or half an expression.
std::vector<PythonToken> pythonTokens(std::string text);

/// The value of code that is a plain literal. At most one is set.
struct PythonLiteral {
    std::optional<Index> integer;
    std::optional<bool> flag;
    std::optional<std::string> text;
};

PythonLiteral literalIn(std::string_view code);
/// It can name a variable.
bool isPythonName(std::string_view word);

} // namespace shapescope
