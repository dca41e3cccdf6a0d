#pragma once

#include "core/syntax/lexer.h"

namespace shapescope::syntax {

/// Where a text has comments, and where it could have more. Offsets are into that text.
class CommentIndex {
public:
    explicit CommentIndex(SourcePtr source);

    /// In order, each from its `#` to the end of its line.
    const std::vector<Span>& all() const { return m_comments; }
    /// The comments that have the lines just above this one to themselves. One that starts a notebook's cell belongs to
    /// no line, and nor do those that hold a bypassed line.
    std::vector<Span> above(std::uint32_t offset) const;
    /// The comment that ends this line; nowhere if there is none.
    Span beside(std::uint32_t offset) const;
    /// Where the last code before `offset` ends.
    std::uint32_t codeEndBefore(std::uint32_t offset) const;

    // A string or a backslash joins lines so that no comment fits between them. These pass over such lines.
    std::uint32_t freeLineStart(std::uint32_t offset) const;
    std::uint32_t freeLineEnd(std::uint32_t offset) const;

private:
    bool isJoining(std::uint32_t lineBreak) const;

    SourcePtr m_source;
    std::vector<Span> m_comments;
    /// Without comments and the tokens of layout.
    std::vector<Token> m_code;
};

/// What stands on the line before the span.
std::string_view leadOf(const Span& span);
/// Only blanks stand on the line before the span.
bool startsLine(const Span& span);
/// Nothing but a comment follows on its line.
bool endsLine(const Span& span);
/// The whole lines that the span touches, with the last line break.
Span linesOf(const Span& span);

} // namespace shapescope::syntax
