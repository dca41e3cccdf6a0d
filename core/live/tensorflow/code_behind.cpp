#include "core/live/tensorflow/code_behind.h"

#include "core/base/text.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace shapescope::live {
namespace {

/// A statement at the top of the script.
struct WordedStatement {
    std::vector<std::string_view> words;
    /// The one name that it gives a function or a constant, if that is all that it does.
    std::string_view defines;
    bool isLater = false;
    bool counts = false;
};

std::string_view plainDefinitionIn(const syntax::Statement& statement) {
    if (const auto* function = statement.as<syntax::FunctionDefinition>())
        return function->decorators.empty() ? function->function.name : std::string_view();
    const auto* assignment = statement.as<syntax::Assignment>();
    if (!assignment || assignment->targets.size() != 1 || !assignment->targets[0]->as<syntax::Name>())
        return {};
    bool calls = false;
    syntax::forEachExpression(statement, [&](const syntax::Expression& part) { calls |= !!part.as<syntax::Call>(); });
    return calls ? "" : assignment->targets[0]->span.text();
}

void addWord(std::vector<std::string_view>& words, std::string_view word) {
    words.push_back(word);
    // What is left of `ds = ds.batch(32)`.
    const std::size_t size = words.size();
    if (word == "\n" && size >= 4 && words[size - 3] == "=" && words[size - 2] == words[size - 4] &&
        (size == 4 || isAmong(words[size - 5], "\n INDENT DEDENT")))
        words.resize(size - 4);
}

std::vector<WordedStatement> wordedStatements(const syntax::Module& module, const Span& anchor,
                                              const std::vector<Span>& unrelated) {
    std::vector<WordedStatement> statements;
    for (const syntax::StatementPtr& statement : module.body)
        statements.push_back(
            {.defines = plainDefinitionIn(*statement), .isLater = anchor && statement->span.begin > anchor.begin});
    std::vector<bool> isUnrelated(module.source->text().size() + 1);
    for (const Span& span : unrelated)
        std::fill(isUnrelated.begin() + span.begin, isUnrelated.begin() + span.end, true);
    std::size_t current = 0;
    using enum syntax::TokenKind;
    for (const syntax::Token& token : syntax::tokenize(module.source).tokens) {
        while (token.kind != Dedent && current + 1 < statements.size() &&
               token.begin >= module.body[current + 1]->span.begin)
            ++current;
        const std::string_view text = Span{module.source, token.begin, token.end}.text();
        if (!statements.empty() && token.kind != Comment && token.kind != End && !isUnrelated[token.begin])
            addWord(statements[current].words, token.kind == Newline  ? "\n"
                                               : token.kind == Indent ? "INDENT"
                                               : token.kind == Dedent ? "DEDENT"
                                                                      : text);
    }
    return statements;
}

} // namespace

std::string codeBehind(const SourcePtr& script, const Span& anchor, const std::vector<Span>& unrelated,
                       bool runsLater) {
    const syntax::Module module = syntax::parseModule(script);
    std::vector<WordedStatement> statements = wordedStatements(module, anchor, unrelated);
    std::set<std::string_view> mentioned;
    // A name may stand inside an f-string.
    std::vector<std::string_view> texts;
    const auto isMentioned = [&](std::string_view name) {
        return mentioned.contains(name) ||
               std::ranges::any_of(texts, [&](std::string_view text) { return text.find(name) != text.npos; });
    };
    for (bool grows = true; std::exchange(grows, false);) {
        for (WordedStatement& statement : statements) {
            if (statement.counts || statement.words.empty() || (statement.isLater && !runsLater))
                continue;
            const std::string_view name = statement.defines.empty() ? statement.words[0] : statement.defines;
            if ((statement.isLater || !statement.defines.empty()) &&
                (!syntax::isIdentifier(name) || !isMentioned(name)))
                continue;
            grows = statement.counts = true;
            for (const std::string_view word : statement.words)
                word.find('{') != word.npos ? texts.push_back(word) : void(mentioned.insert(word));
        }
    }
    std::string code;
    for (const WordedStatement& statement : statements)
        if (statement.counts)
            code += fmt::format("{} ", fmt::join(statement.words, " "));
    return code;
}

} // namespace shapescope::live
