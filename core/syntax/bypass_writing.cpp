#include "core/base/line_diff.h"
#include "core/base/text.h"
#include "core/syntax/bypass.h"

#include <algorithm>

namespace shapescope::syntax {
namespace {

/// By the places of their names.
std::vector<const Expression*> markedCalls(const CodeIndex& code) {
    std::vector<const Expression*> calls = code.expressions();
    std::erase_if(calls, [](const Expression* part) { return !isMarked(*part); });
    std::ranges::sort(calls, {}, [](const Expression* call) { return methodOf(*call)->nameSpan.begin; });
    return calls;
}

bool isBypassedAsStatement(const CodeIndex& code, const Expression& call) {
    const Statement& statement = code.statementOf(call);
    return code.isOwnStatement(call) && endsLine(statement.span) &&
           (startsLine(statement.span) || code.blockOf(statement).size() == 1);
}

/// The code of the span, without the call's mark, as comments.
std::string commentedOut(const Span& span, const Expression& call, std::string_view words,
                         std::string_view indentation) {
    std::string code(span.text());
    code.erase(methodOf(call)->nameSpan.begin - span.begin, bypassMark.size());
    std::string text;
    for (const std::string_view line : linesWithEnds(code)) {
        const bool isBlank = line.find_first_of("\r\n") == 0;
        text +=
            text.empty() ? "# bypassed" + std::string(words) + ": " : std::string(indentation) + (isBlank ? "#" : "# ");
        text += line;
    }
    return text;
}

Span throughItsLine(Span span) {
    span.end = span.source->lineStart(span.end) + static_cast<std::uint32_t>(span.source->lineText(span.end).size());
    return span;
}

std::string withCommentFor(const CodeIndex& code, const Expression& call, bool asStatement) {
    std::string text = code.text();
    const Statement& statement = code.statementOf(call);
    const auto indentationAt = [](const Span& span) { return indentationOf(span.source->lineText(span.begin)); };
    if (asStatement) {
        const Span whole = throughItsLine(statement.span);
        return text.replace(whole.begin, whole.text().size(),
                            (code.blockOf(statement).size() == 1 ? "pass  " : "") +
                                commentedOut(whole, call, "", indentationAt(whole)));
    }
    const Span link = code.linkOf(call);
    const Expression& receiver = *methodOf(call)->object;
    if (startsLine(link) && code.comments().freeLineStart(link.begin) == link.source->lineStart(link.begin)) {
        const Span taken = endsLine(link) ? throughItsLine(link) : link;
        std::string comment = commentedOut(taken, call, "", leadOf(link));
        if (!endsLine(link))
            comment.append(" ...").append(lineEndAt(text, link.end)).append(leadOf(link));
        return text.replace(taken.begin, taken.text().size(), comment);
    }
    const Span taken = code.span(receiver.span.end, link.end), host = code.lineStatementOf(call).span;
    const std::string comment = std::string(indentationAt(host)) +
                                commentedOut(taken, call, " after " + labelOf(code, receiver), indentationAt(host)) +
                                std::string(lineEndAt(text, host.begin));
    return text.erase(taken.begin, taken.text().size()).insert(host.source->lineStart(host.begin), comment);
}

} // namespace

bool isMarked(const Expression& call) {
    return methodOf(call) && methodOf(call)->name.starts_with(bypassMark);
}

RestoredCode::RestoredCode(const SourcePtr& written)
    : m_written(written), m_index(std::make_unique<CodeIndex>(written)) {
    const std::vector<Bypass> bypasses = bypassesIn(*m_index);
    if (bypasses.empty())
        return;
    // One without a bypass only takes text out.
    std::vector<std::pair<Change, const Bypass*>> steps;
    for (const Bypass& bypass : bypasses) {
        const bool isInPlace = bypass.at == bypass.written.begin;
        steps.push_back({{bypass.written.begin, bypass.written.end}, isInPlace ? &bypass : nullptr});
        if (!isInPlace)
            steps.push_back({{bypass.at, bypass.at}, &bypass});
    }
    std::ranges::stable_sort(steps, {}, [](const auto& step) { return step.first.begin; });
    std::string text;
    std::uint32_t done = 0;
    for (auto [change, bypass] : steps) {
        text += m_index->span(done, std::max(done, change.begin)).text();
        change.newBegin = static_cast<std::uint32_t>(text.size());
        if (bypass) {
            m_names[bypass->call.begin] = static_cast<std::uint32_t>(text.size() + bypass->nameAt);
            text += std::string(bypass->code).insert(bypass->nameAt, bypassMark);
        }
        change.newEnd = static_cast<std::uint32_t>(text.size());
        m_changes.push_back(change);
        done = std::max(done, change.end);
    }
    m_index =
        std::make_unique<CodeIndex>(std::make_shared<Source>(text + written->text().substr(done), written->place()));
}

const Expression* RestoredCode::find(const Span& span) const {
    if (const auto name = m_names.find(span.begin); name != m_names.end()) {
        for (const Expression* call : markedCalls(*m_index))
            if (methodOf(*call)->nameSpan.begin == name->second)
                return call;
        return nullptr;
    }
    std::uint32_t begin = span.begin, end = span.end;
    for (const Change& change : m_changes) {
        if (change.end <= span.begin)
            begin = span.begin - change.end + change.newEnd;
        if (change.end < span.end)
            end = span.end - change.end + change.newEnd;
    }
    return m_index->expressionAt(begin, end);
}

Span RestoredCode::writtenSpan(const Span& restored) const {
    Span span{m_written, restored.begin, restored.end};
    for (const Change& change : m_changes) {
        if (change.newBegin <= restored.begin && restored.begin < change.newEnd)
            return {};
        if (change.newEnd <= restored.begin)
            span.begin = restored.begin - change.newEnd + change.end;
        if (change.newBegin < restored.end)
            span.end = std::max(restored.end, change.newEnd) - change.newEnd + change.end;
    }
    return span;
}

std::optional<std::string> withBypassComments(const std::string& restored) {
    if (restored.find(bypassMark) == std::string::npos)
        return restored;
    // For the last call first. Taking one out may leave a statement that only looks like that of the next.
    std::vector<bool> asStatement;
    for (std::string text = restored;;) {
        const auto source = std::make_shared<Source>(text);
        const CodeIndex code(source);
        const std::vector<const Expression*> calls = markedCalls(code);
        if (calls.empty())
            return RestoredCode(source).index().text() == restored ? std::optional(text) : std::nullopt;
        if (asStatement.empty())
            for (auto call = calls.rbegin(); call != calls.rend(); ++call)
                asStatement.push_back(isBypassedAsStatement(code, **call));
        text = withCommentFor(code, *calls[0], asStatement.at(calls.size() - 1));
    }
}

} // namespace shapescope::syntax
