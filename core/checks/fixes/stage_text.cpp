#include "core/checks/fixes/stage_text.h"

#include "core/base/text.h"
#include "core/syntax/comments.h"

#include <algorithm>

namespace shapescope::checks {

Span spanIn(const Span& like, std::size_t begin, std::size_t end) {
    return {like.source, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)};
}

Span linesOf(const Span& span) {
    const std::string& text = span.source->text();
    return spanIn(span, span.source->lineStart(span.begin), std::min(text.find('\n', span.end), text.size() - 1) + 1);
}

bool endsLine(const Span& span) {
    const std::string_view rest = trimmed(spanIn(span, span.end, linesOf(span).end).text());
    return rest.empty() || rest.starts_with('#');
}

Span linkOf(const TracedStage& stage) {
    const Operand* self = stage.step ? stage.step->operand("self") : nullptr;
    const Span& name = stage.site.name;
    if (!self || !name || name.begin == 0 || name.source->text()[name.begin - 1] != '.' ||
        self->span.begin > name.begin)
        return {};
    return spanIn(name, name.begin - 1, stage.site.span.end);
}

std::string_view targetOf(const TracedStage& stage) {
    const std::string_view before = trimmed(syntax::leadOf(stage.site.span));
    if (!before.ends_with('=') || !endsLine(stage.site.span))
        return {};
    const std::string_view name = trimmed(before.substr(0, before.size() - 1));
    const std::string_view indent =
        syntax::leadOf(stage.site.span).substr(0, syntax::leadOf(stage.site.span).find(name));
    const bool isName =
        std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.'; });
    return isName && trimmed(indent).empty() ? name : "";
}

bool isOwnStatement(const TracedStage& stage) {
    const Span link = linkOf(stage);
    return link && !targetOf(stage).empty() &&
           spanIn(link, stage.site.span.begin, link.begin).text() == targetOf(stage);
}

Span commentBeside(const TracedStage& stage) {
    const Span link = linkOf(stage);
    if (!link || !(isOwnStatement(stage) || syntax::startsLine(link)))
        return {};
    const Span comment = syntax::CommentIndex(link.source).beside(link.end);
    const bool isNext =
        comment && spanIn(link, link.end, comment.begin).text().find_first_not_of(" \t),") == std::string_view::npos;
    return isNext ? comment : Span();
}

std::size_t startWithComments(const Span& span) {
    const std::vector<Span> above = syntax::CommentIndex(span.source).above(span.begin);
    return above.empty() ? span.begin : above.front().begin;
}

} // namespace shapescope::checks
