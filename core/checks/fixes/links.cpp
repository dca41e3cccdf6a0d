#include "core/checks/fixes/links.h"

#include "core/base/line_diff.h"
#include "core/base/text.h"
#include "core/syntax/walk.h"

#include <fmt/core.h>

namespace shapescope::checks {
namespace {

using syntax::CodeIndex;
using syntax::leadOf;

bool hasOwnLines(const Span& span) {
    return syntax::startsLine(span) && syntax::endsLine(span);
}

/// It is all that a statement assigns, which has its lines to itself and no brackets around the value.
bool isPlainlyAssigned(const CodeIndex& code, const syntax::Expression& value) {
    const Span& statement = code.statementOf(value).span;
    return code.targetOf(value) && hasOwnLines(statement) && statement.end == value.span.end;
}

bool standsAsStatement(const CodeIndex& code, const syntax::Expression& call) {
    return code.isOwnStatement(call) && isPlainlyAssigned(code, call) && !syntax::startsLine(code.linkOf(call));
}

/// Where the span starts, or else the comments that stand just above its line.
std::size_t startWithComments(const CodeIndex& code, const Span& span) {
    const std::vector<Span> above = code.comments().above(span.begin);
    return above.empty() ? span.begin : above.front().begin;
}

/// The comment that ends the link's last line, if that line is the link's own; else nowhere.
Span commentBeside(const CodeIndex& code, const syntax::Expression& call) {
    const Span link = code.linkOf(call);
    if (!link || !(standsAsStatement(code, call) || syntax::startsLine(link)))
        return {};
    const Span comment = code.comments().beside(link.end);
    const bool isNext = comment && comment.begin >= link.end &&
                        code.span(link.end, comment.begin).text().find_first_not_of(" \t),") == std::string_view::npos;
    return isNext ? comment : Span();
}

bool followsBackslash(const CodeIndex& code, const Span& link) {
    return code.comments().freeLineStart(link.begin) != link.source->lineStart(link.begin);
}

/// In a chain with one link to a line: what parts a new one from this one. Else empty.
std::string gapBeside(const CodeIndex& code, const Span& link) {
    if (!link || !syntax::startsLine(link))
        return {};
    return fmt::format("{}\n{}", followsBackslash(code, link) ? " \\" : "", leadOf(link));
}

std::string linkStatement(const syntax::Expression& target, const std::string& link) {
    return fmt::format("{0} = {0}{1}", target.span.text(), link);
}

} // namespace

Patches linkAfter(const CodeIndex& code, const syntax::Expression& value, const std::string& link,
                  const std::vector<Span>& comments) {
    if (isPlainlyAssigned(code, value) && (code.isOwnStatement(value) || !dottedName(*code.targetOf(value)).empty()))
        return {statementAfter(code.statementOf(value), linkStatement(*code.targetOf(value), link), comments)};
    const Span end = code.span(value.span.end, value.span.end);
    if (!syntax::isPrimary(value))
        return {{code.span(value.span.begin, value.span.begin), "("}, {end, ")" + link, comments}};
    const std::string gap = gapBeside(code, code.linkOf(value));
    Patches patches;
    // The new line must not take the comment of this one.
    if (const Span comment = gap.empty() ? Span() : commentBeside(code, value))
        patches.push_back({end, "", {comment}});
    patches.push_back({end, gap + link, comments});
    return patches;
}

Patches linkBefore(const CodeIndex& code, const syntax::Expression& call, const std::string& link,
                   const std::vector<Span>& comments) {
    if (standsAsStatement(code, call))
        return {statementBefore(code, code.statementOf(call), linkStatement(*code.targetOf(call), link), comments)};
    const Span own = code.linkOf(call);
    const std::string gap = gapBeside(code, own);
    const std::size_t at = gap.empty() ? own.begin : startWithComments(code, own);
    return {{code.span(at, at), link + gap, comments}};
}

Patch linkRemoval(const CodeIndex& code, const syntax::Expression& call) {
    if (code.isOwnStatement(call))
        return statementRemoval(code, code.statementOf(call));
    const Span link = code.linkOf(call);
    if (hasOwnLines(link) && !followsBackslash(code, link))
        return {syntax::linesOf(link)};
    if (syntax::startsLine(link) && code.text()[link.end] == '.')
        return {link};
    return {code.span(code.comments().codeEndBefore(link.begin), link.end)};
}

std::vector<Span> commentsOfLink(const CodeIndex& code, const syntax::Expression& call) {
    const Span link = code.linkOf(call);
    std::vector<Span> comments;
    if (standsAsStatement(code, call) || syntax::startsLine(link))
        comments = code.comments().above(link.begin);
    if (const Span comment = commentBeside(code, call))
        comments.push_back(comment);
    return comments;
}

Patch statementBefore(const CodeIndex& code, const syntax::Statement& next, std::string_view text,
                      const std::vector<Span>& comments) {
    const Source& source = *next.span.source;
    const std::uint32_t at = source.lineStart(static_cast<std::uint32_t>(startWithComments(code, next.span)));
    // What heads a file, such as a coding line, stays there.
    const std::uint32_t start = at > 0                  ? at
                                : next.span.line() == 1 ? next.span.begin
                                                        : source.lineStart(next.span.begin);
    return {code.span(start, start), fmt::format("{}{}\n", indentationOf(leadOf(next.span)), text), comments};
}

Patch statementAfter(const syntax::Statement& previous, std::string_view text, const std::vector<Span>& comments) {
    const Span lines = syntax::linesOf(previous.span);
    return {spanIn(lines, lines.end, lines.end),
            fmt::format("{}{}{}\n", lines.text().ends_with('\n') ? "" : "\n", indentationOf(lines.text()), text),
            comments};
}

Patch statementRemoval(const CodeIndex& code, const syntax::Statement& statement) {
    const bool isNeeded = code.parentOf(statement) && code.blockOf(statement).size() == 1;
    return isNeeded || !hasOwnLines(statement.span) ? Patch{statement.span, "pass"}
                                                    : Patch{syntax::linesOf(statement.span)};
}

Span spanIn(const Span& like, std::size_t begin, std::size_t end) {
    return {like.source, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)};
}

} // namespace shapescope::checks
