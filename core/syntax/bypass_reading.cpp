#include "core/base/line_diff.h"
#include "core/base/text.h"
#include "core/syntax/bypass.h"
#include "core/syntax/walk.h"

#include <algorithm>

namespace shapescope::syntax {
namespace {

constexpr std::string_view bypassWords = "# bypassed";
constexpr std::size_t mostBypassedLines = 500;

std::string_view lastNameOf(const Expression& expression) {
    if (const auto* call = expression.as<Call>())
        return lastNameOf(*call->function);
    if (const auto* item = expression.as<Subscript>())
        return lastNameOf(*item->object);
    const auto* attribute = expression.as<Attribute>();
    return attribute ? attribute->nameSpan.text() : expression.as<Name>() ? expression.span.text() : "";
}

/// The values in a statement that a method could be called on, in order, with their labels.
std::vector<std::pair<const Expression*, std::string>> labelsIn(const CodeIndex& code, const Statement& statement) {
    std::vector<std::pair<const Expression*, std::string>> found;
    forEachExpression(statement, [&](const Expression& part) {
        const Expression* parent = code.parentOf(part);
        const auto* assignment = code.statementOf(part).as<Assignment>();
        const bool isTarget = assignment && (!assignment->value || !assignment->value->span.contains(part.span));
        const bool isHead = parent && ((parent->as<Call>() && parent->to<Call>().function.get() == &part) ||
                                       (parent->as<Subscript>() && parent->to<Subscript>().object.get() == &part));
        if (!isTarget && !isHead && !lastNameOf(part).empty())
            found.emplace_back(&part, lastNameOf(part));
    });
    std::ranges::stable_sort(found, {}, [](const auto& one) { return one.first->span.end; });
    std::map<std::string, int> counts;
    for (auto& one : found)
        if (const int count = ++counts[one.second]; count > 1)
            one.second += " #" + std::to_string(count);
    return found;
}

class BypassReader {
public:
    explicit BypassReader(const CodeIndex& code) : m_code(code), m_comments(code.comments().all()) {}

    /// Leaves `position` at the last comment that belongs to it.
    std::optional<Bypass> read(std::size_t& position) const {
        const Span& first = m_comments[position];
        const std::size_t colon = first.text().find(": ");
        if (!first.text().starts_with(bypassWords) || colon == std::string_view::npos)
            return std::nullopt;
        const std::string_view words = first.text().substr(bypassWords.size(), colon - bypassWords.size());
        Bypass bypass{.written = first, .call = m_code.span(first.begin + colon + 2, first.end)};
        const bool isStatement = words.empty() && !bypass.call.text().starts_with('.');
        std::size_t last = position;
        for (bypass.code = bypass.call.text(); !isWhole(bypass, isStatement);) {
            if (++last == m_comments.size() || last - position > mostBypassedLines || !startsLine(m_comments[last]) ||
                m_comments[last].line() != m_comments[last - 1].line() + 1)
                return std::nullopt;
            const std::string_view line = m_comments[last].text();
            bypass.code += lineEndAt(m_code.text(), bypass.written.end);
            bypass.code += line.substr(line.starts_with("# ") ? 2 : 1);
            bypass.written.end = m_comments[last].end;
        }
        bypass.at = first.begin;
        const bool fits = isStatement     ? placeStatement(bypass)
                          : words.empty() ? placeLine(bypass)
                                          : words.starts_with(" after ") && placePart(bypass, words.substr(7));
        if (!fits)
            return std::nullopt;
        position = last;
        return bypass;
    }

private:
    /// Its code so far is one call. Then this notes the names in it.
    bool isWhole(Bypass& bypass, bool isStatement) const {
        const std::string before = isStatement ? "" : "(x";
        const std::string_view own = bypass.code;
        const std::string text = before + std::string(own.substr(0, own.size() - (own.ends_with(") ...") ? 4 : 0))) +
                                 (isStatement ? "" : "\n)");
        const CodeIndex parsed(std::make_shared<Source>(text));
        if (!parsed.module().errors.empty() || parsed.statements().size() != 1 || parsed.expressions().empty())
            return false;
        const Expression& call = *parsed.expressions()[0];
        if (!methodOf(call) || (isStatement ? !parsed.isOwnStatement(call) : !methodOf(call)->object->as<Name>()))
            return false;
        bypass.nameAt = methodOf(call)->nameSpan.begin - before.size();
        const std::vector<Argument>& arguments = call.to<Call>().arguments;
        const bool isApplied = methodOf(call)->name == "apply" && arguments.size() == 1;
        bypass.name = inComments(bypass, lastNameOf(isApplied ? *arguments[0].value : call), parsed, before.size());
        if (isStatement)
            bypass.target =
                parseExpression(inComments(bypass, parsed.targetOf(call)->span.text(), parsed, 0)).expression;
        return bypass.name && (!isStatement || bypass.target);
    }

    /// Where the comments have a piece of the parsed code; nowhere for an empty one.
    Span inComments(const Bypass& bypass, std::string_view piece, const CodeIndex& parsed, std::size_t added) const {
        if (piece.empty())
            return {};
        const std::size_t offset = piece.data() - parsed.text().data() - added;
        std::size_t end = bypass.call.end;
        for (std::size_t i = 0; i < offset; ++i)
            if (bypass.code[i] == '\n')
                end = m_code.comments().beside(static_cast<std::uint32_t>(m_code.text().find('\n', end) + 1)).end;
        const std::size_t rest = std::min(bypass.code.find_first_of("\r\n", offset), bypass.code.size()) - offset;
        return m_code.span(end - rest, end - rest + std::min(piece.size(), rest));
    }

    /// The first that starts after the comments, if no other code does.
    const Statement* statementAfter(const Span& comments) const {
        const auto next = std::ranges::find_if(m_code.statements(),
                                               [&](const Statement* one) { return one->span.begin >= comments.end; });
        const bool isNext =
            next != m_code.statements().end() && m_code.comments().codeEndBefore((*next)->span.begin) <= comments.begin;
        return isNext ? *next : nullptr;
    }

    bool placeStatement(Bypass& bypass) const {
        const bool isAlone = startsLine(bypass.written);
        const Statement* next = statementAfter(bypass.written);
        if (isAlone && next && leadOf(next->span) == leadOf(bypass.written))
            return (bypass.next = next) != nullptr;
        const std::uint32_t end = m_code.comments().codeEndBefore(bypass.written.begin);
        for (const Statement* statement : m_code.statements()) {
            if (statement->span.end != end)
                continue;
            if (isAlone && leadOf(statement->span) == leadOf(bypass.written))
                return (bypass.previous = statement) != nullptr;
            if (!isAlone && statement->span.text() == "pass") {
                bypass.at = bypass.written.begin = statement->span.begin;
                return (bypass.next = statement) != nullptr;
            }
        }
        return false;
    }

    bool placeLine(Bypass& bypass) const {
        const std::uint32_t end = m_code.comments().codeEndBefore(bypass.written.begin);
        for (const Expression* part : m_code.expressions())
            if (part->span.end == end && isPrimary(*part) && m_code.statementOf(*part).span.end > bypass.written.end)
                bypass.receiver = part;
        if (bypass.receiver && bypass.code.ends_with(") ...")) {
            bypass.code.resize(bypass.code.size() - 4);
            bypass.written.end = static_cast<std::uint32_t>(
                m_code.text().find_first_not_of(" \t", m_code.text().find('\n', bypass.written.end) + 1));
        }
        return bypass.receiver != nullptr;
    }

    bool placePart(Bypass& bypass, std::string_view label) const {
        const Statement* statement = startsLine(bypass.written) ? statementAfter(bypass.written) : nullptr;
        if (!statement)
            return false;
        for (const auto& [part, its] : labelsIn(m_code, *statement))
            if (its == label)
                bypass.receiver = part;
        bypass.written = linesOf(bypass.written);
        bypass.at = bypass.receiver ? bypass.receiver->span.end : 0;
        return bypass.receiver != nullptr;
    }

    const CodeIndex& m_code;
    const std::vector<Span>& m_comments;
};

} // namespace

bool mayHaveBypasses(std::string_view text) {
    return text.find(bypassWords) != std::string_view::npos;
}

std::vector<Bypass> bypassesIn(const CodeIndex& code) {
    std::vector<Bypass> found;
    for (std::size_t i = 0; i < code.comments().all().size(); ++i)
        if (std::optional<Bypass> bypass = BypassReader(code).read(i))
            found.push_back(std::move(*bypass));
    return found;
}

std::string labelOf(const CodeIndex& code, const Expression& receiver) {
    for (auto& [part, label] : labelsIn(code, code.lineStatementOf(receiver)))
        if (part == &receiver)
            return std::move(label);
    return {};
}

} // namespace shapescope::syntax
