#pragma once

#include "core/base/source.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shapescope::syntax {

struct SyntaxError {
    Span span;
    std::string message;
};

/// Reading stops after this many errors in one text.
constexpr std::size_t maxSyntaxErrors = 100;

enum class TokenKind {
    Name,
    Keyword,
    Number,
    String, ///< With its prefix and quotes. An f-string is one token.
    Operator,
    Comment,
    Magic,   ///< A notebook's `!` or `%` command, to the end of its line.
    Invalid, ///< Text that an error has been reported for.
    Newline, ///< The end of a statement; line breaks inside brackets give none.
    Indent,
    Dedent,
    End
};

struct Token {
    TokenKind kind = TokenKind::End;
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
};

struct Tokens {
    std::vector<Token> tokens; ///< In order; the last is End.
    std::vector<SyntaxError> errors;
};

enum class Layout {
    Statements, ///< Line breaks and indentation matter.
    Bracketed   ///< As between brackets: they do not.
};

/// Accepts any bytes, so it also serves to highlight text that is being typed.
Tokens tokenize(const Span& text, Layout layout);
Tokens tokenize(const SourcePtr& source);

bool isKeyword(std::string_view word);
/// Whether `word` can name a variable.
bool isIdentifier(std::string_view word);

} // namespace shapescope::syntax
