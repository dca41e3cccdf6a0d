#include "core/syntax/comments.h"

#include "core/base/text.h"

#include <algorithm>

namespace shapescope::syntax {
namespace {

/// As editors, Jupyter's export and our own reader of notebooks write it.
bool startsCell(std::string_view comment) {
    const std::string_view words = trimmed(comment.substr(1));
    return words.starts_with("%%") || words.starts_with("In[") ||
           (words.starts_with("Cell ") && words.find_first_not_of("0123456789", 5) == std::string_view::npos);
}

} // namespace

std::string_view leadOf(const Span& span) {
    const std::uint32_t start = span.source->lineStart(span.begin);
    return std::string_view(span.source->text()).substr(start, span.begin - start);
}

bool startsLine(const Span& span) {
    return trimmed(leadOf(span)).empty();
}

bool endsLine(const Span& span) {
    const std::string_view rest = trimmed(Span{span.source, span.end, linesOf(span).end}.text());
    return rest.empty() || rest.starts_with('#');
}

Span linesOf(const Span& span) {
    const std::string& text = span.source->text();
    return {span.source, span.source->lineStart(span.begin),
            static_cast<std::uint32_t>(std::min(text.find('\n', span.end), text.size() - 1) + 1)};
}

CommentIndex::CommentIndex(SourcePtr source) : m_source(std::move(source)) {
    using enum TokenKind;
    for (const Token& token : tokenize(m_source).tokens) {
        if (token.kind == Comment)
            m_comments.push_back({m_source, token.begin, token.end - (m_source->text()[token.end - 1] == '\r')});
        else if (token.kind != Newline && token.kind != Indent && token.kind != Dedent && token.kind != End)
            m_code.push_back(token);
    }
}

std::vector<Span> CommentIndex::above(std::uint32_t offset) const {
    std::vector<Span> comments;
    for (std::uint32_t start = m_source->lineStart(offset); start > 0; start = m_source->lineStart(start - 1)) {
        const Span comment = beside(start - 1);
        if (!comment || !startsLine(comment) || startsCell(comment.text()))
            break;
        if (comment.text().starts_with("# bypassed: "))
            return {};
        comments.push_back(comment);
    }
    std::ranges::reverse(comments);
    return comments;
}

Span CommentIndex::beside(std::uint32_t offset) const {
    const std::uint32_t start = m_source->lineStart(offset);
    const auto next = std::ranges::lower_bound(m_comments, start, {}, &Span::begin);
    return next != m_comments.end() && m_source->lineStart(next->begin) == start ? *next : Span();
}

std::uint32_t CommentIndex::codeEndBefore(std::uint32_t offset) const {
    const auto next = std::ranges::upper_bound(m_code, offset, {}, &Token::end);
    return next == m_code.begin() ? 0 : std::prev(next)->end;
}

bool CommentIndex::isJoining(std::uint32_t lineBreak) const {
    const auto token = std::ranges::upper_bound(m_code, lineBreak, {}, &Token::end);
    return (token != m_code.end() && token->begin <= lineBreak) ||
           (trimmed(m_source->lineText(lineBreak)).ends_with('\\') && !beside(lineBreak));
}

std::uint32_t CommentIndex::freeLineStart(std::uint32_t offset) const {
    std::uint32_t start = m_source->lineStart(offset);
    while (start > 0 && isJoining(start - 1))
        start = m_source->lineStart(start - 1);
    return start;
}

std::uint32_t CommentIndex::freeLineEnd(std::uint32_t offset) const {
    const std::string& text = m_source->text();
    std::size_t end = text.find('\n', offset);
    while (end != std::string::npos && isJoining(static_cast<std::uint32_t>(end)))
        end = text.find('\n', end + 1);
    end = std::min(end, text.size());
    return static_cast<std::uint32_t>(end > 0 && text[end - 1] == '\r' ? end - 1 : end);
}

} // namespace shapescope::syntax
