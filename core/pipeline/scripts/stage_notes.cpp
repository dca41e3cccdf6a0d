#include "core/pipeline/scripts/stage_notes.h"

#include "core/base/line_diff.h"
#include "core/base/text.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

namespace shapescope {
namespace {

/// Where a comment starts to speak to a tool; its size if it does not.
std::size_t directiveIn(std::string_view comment) {
    static const RE2 directive(R"((#\s*(?:shapescope:|noqa\b|type:|pylint:|pyright:|fmt:|pragma:|@param\b)))",
                               RE2::Latin1);
    re2::StringPiece found;
    return RE2::PartialMatch(re2::StringPiece(comment.data(), comment.size()), directive, &found)
               ? found.data() - comment.data()
               : comment.size();
}

bool endsItsLine(const ScriptCode& script, const WrittenStage& stage) {
    const Span& call = stage.expression->span;
    const Span comment = stage.code().comments().beside(call.end);
    const std::uint32_t end = comment ? comment.begin : stage.code().comments().freeLineEnd(call.end);
    const auto endsLater = [&](const WrittenStage& other) {
        return other.file == stage.file && other.expression->span.end > call.end && other.expression->span.end <= end;
    };
    return stage.code().span(call.end, end).text().find_first_not_of(" \t),") == std::string_view::npos &&
           std::ranges::none_of(script.stages(), endsLater);
}

NotePlace placeBeside(const WrittenStage& stage) {
    const syntax::CodeIndex& code = stage.code();
    const Span comment = code.comments().beside(stage.expression->span.end);
    if (!comment) {
        const std::uint32_t end = code.comments().freeLineEnd(stage.expression->span.end);
        return {code.span(end, end), "  # "};
    }
    const std::string_view text = comment.text();
    const std::size_t start = code.comments().codeEndBefore(comment.begin), directive = directiveIn(text);
    if (directive == 0)
        return {code.span(start, start), "  # "};
    // Two blanks part it from a directive. Any others are its own, and may be about to be followed by a word.
    const std::size_t end =
        directive == text.size() ? directive : directive - (text.substr(0, directive).ends_with("  ") ? 2 : 0);
    const std::size_t words = std::min<std::size_t>(text.starts_with("# ") ? 2 : 1, end);
    return {code.span(start, comment.begin + end), std::string(code.span(start, comment.begin).text()) + "# ", "",
            std::string(text.substr(words, end - words))};
}

/// "# map: ", or for the second in its statement "# map #2: ".
std::string noteHeading(const ScriptCode& script, const WrittenStage& stage) {
    const Span& statement = stage.code().lineStatementOf(*stage.expression).span;
    std::set<std::uint32_t> earlier;
    for (const WrittenStage& other : script.stages())
        if (other.op == stage.op && other.expression && statement.contains(other.expression->span) &&
            other.expression->span.end < stage.expression->span.end)
            earlier.insert(other.expression->span.end);
    return earlier.empty() ? fmt::format("# {}: ", stage.op->stage->op)
                           : fmt::format("# {} #{}: ", stage.op->stage->op, earlier.size() + 1);
}

} // namespace

NotePlace notePlaceOf(const ScriptCode& script, int number) {
    const WrittenStage& stage = script.stage(number);
    const Span& statement = stage.code().lineStatementOf(*stage.expression).span;
    const std::vector<Span> above = stage.code().comments().above(statement.begin);
    const bool isBeside = endsItsLine(script, stage);
    const std::string heading = isBeside && above.empty() ? "" : noteHeading(script, stage);
    const std::string before = std::string(indentationOf(syntax::leadOf(statement))) + heading;
    for (const Span& comment : above)
        if (comment.text().starts_with(heading))
            return {syntax::linesOf(comment), before, "\n", std::string(comment.text().substr(heading.size()))};
    const std::uint32_t start = statement.source->lineStart(statement.begin);
    return isBeside ? placeBeside(stage) : NotePlace{stage.code().span(start, start), before, "\n"};
}

std::uint32_t silencePlaceOf(const WrittenStage& stage) {
    const syntax::Attribute* method = syntax::methodOf(*stage.expression);
    return stage.code().comments().freeLineEnd(method ? method->nameSpan.begin : stage.expression->span.begin);
}

std::vector<std::string> silencedAt(const WrittenStage& stage) {
    const std::string_view comment = stage.code().comments().beside(silencePlaceOf(stage)).text();
    std::vector<std::string> codes;
    if (const std::size_t at = comment.find(silenceWords); at != std::string_view::npos)
        for (const std::string_view word : split(comment.substr(at + silenceWords.size()), ' '))
            if (!word.empty())
                codes.emplace_back(word);
    return codes;
}

} // namespace shapescope
