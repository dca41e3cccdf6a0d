#pragma once

#include "core/syntax/parse.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shapescope::syntax {

struct Quoting;

/// Recursive descent over the tokens of one text. Callers outside this folder use parse.h.
class Parser {
public:
    Parser(const Span& text, Layout layout, int depth = 0);

    Module wholeModule();
    ParsedExpression wholeExpression();

private:
    /// Thrown to give up the current statement, once its error has been recorded.
    struct Abandoned {};

    /// Counts levels of the tree for as long as it lives.
    class Nesting {
    public:
        explicit Nesting(Parser& parser);
        Nesting(const Nesting&) = delete;
        ~Nesting();
        /// What is parsed next lies one level deeper.
        void deepen();
        /// What has been parsed lies one level deeper, since it became the first operand of a link in a chain.
        void wrap();
        void reach(int depth);

    private:
        Parser& m_parser;
        int m_outerDepth;
        int m_outerDeepest;
    };

    const Token& peek(std::size_t ahead = 0) const;
    std::string_view textOf(const Token& token) const;
    std::uint32_t here() const { return peek().begin; }
    Span spanFrom(std::uint32_t begin) const;
    bool at(TokenKind kind) const { return peek().kind == kind; }
    bool at(std::string_view text, std::size_t ahead = 0) const;
    const Token& advance();
    bool accept(TokenKind kind);
    bool accept(std::string_view text);
    void expect(std::string_view text);
    std::string expectName();
    [[noreturn]] void fail(const Span& span, std::string message);
    [[noreturn]] void failExpecting(std::string_view wanted);
    std::vector<SyntaxError> takeErrors();

    template <class T>
    std::unique_ptr<T> finished(std::unique_ptr<T> node, std::uint32_t begin) const {
        node->span = spanFrom(begin);
        return node;
    }

    bool atExpression() const;
    ExpressionPtr commaList(ExpressionPtr (Parser::*item)());
    ExpressionPtr expressionList();
    ExpressionPtr yieldOrList();
    ExpressionPtr targetList();
    ExpressionPtr target();
    ExpressionPtr listItem();
    ExpressionPtr namedExpression();
    ExpressionPtr expression();
    ExpressionPtr lambda();
    ExpressionPtr operation(int loosest);
    ExpressionPtr prefixed(int loosest);
    ExpressionPtr comparison(ExpressionPtr left, std::uint32_t begin);
    std::optional<ComparisonOperator> acceptComparison();
    ExpressionPtr primary();
    ExpressionPtr sliceItem();
    std::vector<Argument> arguments();
    std::vector<Parameter> parameters(std::string_view closer);
    void checkTarget(const Expression& target);

    ExpressionPtr atom();
    ExpressionPtr number();
    ExpressionPtr strings();
    std::size_t formattedParts(FormattedString& into, const Span& body, std::size_t position, const Quoting& quoting,
                               bool isFormat);
    ExpressionPtr parenthesised();
    ExpressionPtr braced();
    ExpressionPtr collection(Collection::Form form, ExpressionPtr first, std::uint32_t begin);
    bool atComprehension() const;
    std::unique_ptr<Comprehension> comprehension(Comprehension::Form form, ExpressionPtr element);

    void statementInto(Block& block);
    StatementPtr recover(std::size_t firstToken);
    void simpleStatementsInto(Block& block);
    StatementPtr simpleStatement();
    StatementPtr keywordStatement();
    StatementPtr assignmentOrExpression();
    StatementPtr importStatement();
    std::string dottedName();

    Block suite();
    Block elseSuite();
    StatementPtr compoundStatement();
    StatementPtr ifStatement();
    StatementPtr tryStatement();
    StatementPtr withStatement();
    bool atBlockHeader(std::string_view softKeyword) const;
    StatementPtr matchStatement();
    StatementPtr definition();
    void skipTypeParameters();

    SourcePtr m_source;
    std::vector<Token> m_tokens;
    std::vector<SyntaxError> m_errors;
    std::size_t m_next = 0;
    std::uint32_t m_previousEnd = 0;
    int m_depth = 0;
    /// Of all that the innermost Nesting has seen.
    int m_deepest = 0;
    bool m_sawYield = false;
    bool m_inPattern = false;
};

} // namespace shapescope::syntax
