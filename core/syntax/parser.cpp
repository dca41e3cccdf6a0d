#include "core/syntax/parser.h"

#include "core/base/text.h"

#include <algorithm>
#include <utility>

namespace shapescope::syntax {
namespace {

Span whole(const SourcePtr& source) {
    return {source, 0, static_cast<std::uint32_t>(source->text().size())};
}

} // namespace

Parser::Nesting::Nesting(Parser& parser)
    : m_parser(parser), m_outerDepth(parser.m_depth), m_outerDeepest(std::exchange(parser.m_deepest, parser.m_depth)) {}

Parser::Nesting::~Nesting() {
    m_parser.m_depth = m_outerDepth;
    m_parser.m_deepest = std::max(m_parser.m_deepest, m_outerDeepest);
}

void Parser::Nesting::deepen() {
    reach(++m_parser.m_depth);
}

void Parser::Nesting::wrap() {
    reach(m_parser.m_deepest + 1);
}

void Parser::Nesting::reach(int depth) {
    m_parser.m_deepest = std::max(m_parser.m_deepest, depth);
    if (depth > maxNesting)
        m_parser.fail({m_parser.m_source, m_parser.here(), m_parser.peek().end},
                      "This is nested or chained more than " + std::to_string(maxNesting) + " levels deep.");
}

Parser::Parser(const Span& text, Layout layout, int depth) : m_source(text.source), m_depth(depth) {
    Tokens read = tokenize(text, layout);
    m_tokens = std::move(read.tokens);
    m_errors = std::move(read.errors);
    std::erase_if(m_tokens, [](const Token& token) { return token.kind == TokenKind::Comment; });
}

const Token& Parser::peek(std::size_t ahead) const {
    return m_tokens[std::min(m_next + ahead, m_tokens.size() - 1)];
}

std::string_view Parser::textOf(const Token& token) const {
    return {m_source->text().data() + token.begin, token.end - token.begin};
}

Span Parser::spanFrom(std::uint32_t begin) const {
    return {m_source, begin, std::max(begin, m_previousEnd)};
}

bool Parser::at(std::string_view text, std::size_t ahead) const {
    const Token& token = peek(ahead);
    return token.end - token.begin == text.size() && token.kind != TokenKind::Invalid && textOf(token) == text;
}

const Token& Parser::advance() {
    const Token& token = peek();
    if (token.end > token.begin)
        m_previousEnd = token.end;
    if (token.kind != TokenKind::End)
        ++m_next;
    return token;
}

bool Parser::accept(TokenKind kind) {
    if (!at(kind))
        return false;
    advance();
    return true;
}

bool Parser::accept(std::string_view text) {
    if (!at(text))
        return false;
    advance();
    return true;
}

void Parser::expect(std::string_view text) {
    if (!accept(text))
        failExpecting("`" + std::string(text) + "`");
}

std::string Parser::expectName() {
    if (!at(TokenKind::Name))
        failExpecting("a name");
    return std::string(textOf(advance()));
}

void Parser::fail(const Span& span, std::string message) {
    // The lexer's error in the same statement is the cause of this one.
    for (std::size_t ahead = 0; peek(ahead).kind != TokenKind::Newline && peek(ahead).kind != TokenKind::End; ++ahead)
        if (peek(ahead).kind == TokenKind::Invalid)
            throw Abandoned{};
    m_errors.push_back({span, std::move(message)});
    throw Abandoned{};
}

void Parser::failExpecting(std::string_view wanted) {
    const std::string start = "Expected " + std::string(wanted);
    if (peek().begin == peek().end) {
        const std::uint32_t last = m_next > 0 ? std::min(m_tokens[m_next - 1].begin, m_previousEnd) : m_previousEnd;
        fail(spanFrom(last), start + " before the end of the line.");
    }
    fail({m_source, here(), peek().end}, start + ", but found " + excerpt(textOf(peek()), 30) + ".");
}

std::vector<SyntaxError> Parser::takeErrors() {
    std::ranges::stable_sort(m_errors, {}, [](const SyntaxError& error) { return error.span.begin; });
    m_errors.resize(std::min(m_errors.size(), maxSyntaxErrors));
    return std::move(m_errors);
}

Module Parser::wholeModule() {
    Module module{m_source};
    const std::size_t lexerErrors = m_errors.size();
    while (!at(TokenKind::End) && m_errors.size() - lexerErrors < maxSyntaxErrors)
        if (!accept(TokenKind::Dedent))
            statementInto(module.body);
    module.errors = takeErrors();
    return module;
}

ParsedExpression Parser::wholeExpression() {
    try {
        ExpressionPtr result = yieldOrList();
        if (!at(TokenKind::End))
            failExpecting("the end of the expression");
        if (m_errors.empty())
            return {std::move(result)};
    } catch (const Abandoned&) {
    }
    return {nullptr, takeErrors()};
}

Module parseModule(const SourcePtr& source) {
    return Parser(whole(source), Layout::Statements).wholeModule();
}

ParsedExpression parseExpression(const SourcePtr& source) {
    return parseExpression(whole(source));
}

ParsedExpression parseExpression(const Span& text) {
    return Parser(text, Layout::Bracketed).wholeExpression();
}

ExpressionPtr expressionIn(std::string_view code) {
    return parseExpression(std::make_shared<Source>(std::string(code))).expression;
}

} // namespace shapescope::syntax
