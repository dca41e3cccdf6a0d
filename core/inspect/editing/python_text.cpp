#include "core/inspect/python_text.h"

#include "core/pipeline/literal.h"
#include "core/syntax/lexer.h"

namespace shapescope {
namespace {

PythonToken::Kind tokenKindOf(syntax::TokenKind kind, std::string_view word) {
    using enum PythonToken::Kind;
    constexpr std::size_t longestPrefix = 2;
    switch (kind) {
    case syntax::TokenKind::Name: return Name;
    case syntax::TokenKind::Keyword: return Keyword;
    case syntax::TokenKind::Number: return Number;
    case syntax::TokenKind::String: return String;
    case syntax::TokenKind::Comment:
    case syntax::TokenKind::Magic: return Comment;
    case syntax::TokenKind::Invalid: return word.find_first_of("'\"") <= longestPrefix ? UnclosedString : Other;
    default: return Other;
    }
}

} // namespace

std::vector<PythonToken> pythonTokens(std::string text) {
    const auto source = std::make_shared<const Source>(std::move(text));
    const Span whole{source, 0, static_cast<std::uint32_t>(source->text().size())};
    std::vector<PythonToken> tokens;
    for (const syntax::Token& token : syntax::tokenize(whole, syntax::Layout::Bracketed).tokens)
        if (token.begin < token.end)
            tokens.push_back(
                {tokenKindOf(token.kind, Span{source, token.begin, token.end}.text()), token.begin, token.end});
    return tokens;
}

PythonLiteral literalIn(std::string_view code) {
    return {integerLiteral(code), flagLiteral(code), textLiteral(code)};
}

bool isPythonName(std::string_view word) {
    return syntax::isIdentifier(word);
}

} // namespace shapescope
