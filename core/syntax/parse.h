#pragma once

#include "core/base/source.h"
#include "core/syntax/lexer.h"
#include "core/syntax/tree.h"

#include <vector>

namespace shapescope::syntax {

/// A tree deeper than this is a syntax error. Each link of a chain such as `a + b + c` or `a.b().c()` counts.
constexpr int maxNesting = 300;

struct Module {
    SourcePtr source;
    Block body; ///< A statement with an error is Broken; the rest is whole.
    std::vector<SyntaxError> errors;
};

struct ParsedExpression {
    ExpressionPtr expression; ///< Null if there are errors.
    std::vector<SyntaxError> errors;
};

Module parseModule(const SourcePtr& source);
/// The text may span lines without brackets. `a, b` is a tuple.
ParsedExpression parseExpression(const SourcePtr& source);
ParsedExpression parseExpression(const Span& text);
/// Null unless the code is one expression.
ExpressionPtr expressionIn(std::string_view code);

} // namespace shapescope::syntax
