#include "core/syntax/parser.h"

#include <utility>

namespace shapescope::syntax {

Block Parser::suite() {
    expect(":");
    const Span colon = spanFrom(m_previousEnd - 1);
    Block block;
    if (!accept(TokenKind::Newline)) {
        simpleStatementsInto(block);
    } else if (!accept(TokenKind::Indent)) {
        m_errors.push_back({colon, "An indented block must follow this line."});
        block.push_back(finished(std::make_unique<Broken>(), colon.end));
    } else {
        while (!accept(TokenKind::Dedent) && !at(TokenKind::End))
            statementInto(block);
    }
    return block;
}

Block Parser::elseSuite() {
    return accept("else") ? suite() : Block();
}

/// Null if a simple statement starts here.
StatementPtr Parser::compoundStatement() {
    const auto begin = here();
    if (at("@") || at("def") || at("class") || (at("async") && at("def", 1)))
        return finished(definition(), begin);
    if (at("for", 1) || at("with", 1))
        accept("async");
    if (at("if"))
        return ifStatement();
    if (accept("try"))
        return finished(tryStatement(), begin);
    if (accept("with"))
        return finished(withStatement(), begin);
    if (atBlockHeader("match"))
        return finished(matchStatement(), begin);
    if (accept("while")) {
        auto node = std::make_unique<While>();
        node->condition = namedExpression();
        node->body = suite();
        node->otherwise = elseSuite();
        return finished(std::move(node), begin);
    }
    if (accept("for")) {
        auto node = std::make_unique<For>();
        node->target = targetList();
        expect("in");
        node->iterable = expressionList();
        node->body = suite();
        node->otherwise = elseSuite();
        return finished(std::move(node), begin);
    }
    return nullptr;
}

StatementPtr Parser::ifStatement() {
    Nesting nesting(*this);
    nesting.deepen();
    const auto begin = advance().begin;
    auto node = std::make_unique<If>();
    node->condition = namedExpression();
    node->body = suite();
    if (at("elif"))
        node->otherwise.push_back(ifStatement());
    else
        node->otherwise = elseSuite();
    return finished(std::move(node), begin);
}

StatementPtr Parser::tryStatement() {
    auto node = std::make_unique<Try>();
    node->body = suite();
    if (!at("except") && !at("finally"))
        failExpecting("`except` or `finally`");
    while (accept("except")) {
        accept("*");
        Try::Handler& handler = node->handlers.emplace_back();
        if (!at(":"))
            handler.type = expression();
        if (accept("as") || accept(","))
            handler.name = expectName();
        handler.body = suite();
    }
    node->otherwise = elseSuite();
    if (accept("finally"))
        node->finally = suite();
    return node;
}

StatementPtr Parser::withStatement() {
    // Brackets hold the items, and are not part of the first one, if the colon follows them.
    std::size_t ahead = 0;
    for (int depth = 0; (depth > 0 || (ahead == 0 && at("("))) && peek(ahead).kind != TokenKind::End; ++ahead)
        depth += at("(", ahead) ? 1 : at(")", ahead) ? -1 : 0;
    const bool isBracketed = ahead > 2 && at(":", ahead) && !at("yield", 1) && accept("(");
    auto node = std::make_unique<With>();
    do {
        With::Item& item = node->items.emplace_back();
        item.manager = namedExpression();
        if (accept("as")) {
            item.target = target();
            checkTarget(*item.target);
        }
    } while (accept(",") && !at(")"));
    if (isBracketed)
        expect(")");
    node->body = suite();
    return node;
}

bool Parser::atBlockHeader(std::string_view softKeyword) const {
    if (!at(softKeyword))
        return false;
    std::size_t ahead = 1;
    while (peek(ahead).kind != TokenKind::Newline && peek(ahead).kind != TokenKind::End)
        ++ahead;
    return ahead > 2 && at(":", ahead - 1);
}

StatementPtr Parser::matchStatement() {
    advance();
    auto node = std::make_unique<Match>();
    node->subject = expressionList();
    expect(":");
    if (!accept(TokenKind::Newline) || !accept(TokenKind::Indent))
        failExpecting("an indented `case`");
    while (!accept(TokenKind::Dedent)) {
        expect("case");
        Match::Case& branch = node->cases.emplace_back();
        m_inPattern = true;
        branch.pattern = expressionList();
        m_inPattern = false;
        if (accept("if"))
            branch.guard = namedExpression();
        branch.body = suite();
    }
    return node;
}

void Parser::skipTypeParameters() {
    if (!accept("["))
        return;
    parameters("]");
    expect("]");
}

StatementPtr Parser::definition() {
    Expressions decorators;
    while (accept("@")) {
        decorators.push_back(namedExpression());
        if (!accept(TokenKind::Newline))
            failExpecting("the end of the line");
    }
    if (accept("class")) {
        auto node = std::make_unique<ClassDefinition>();
        node->decorators = std::move(decorators);
        node->name = expectName();
        skipTypeParameters();
        if (at("("))
            node->bases = arguments();
        node->body = suite();
        return node;
    }
    const auto begin = here();
    auto node = std::make_unique<FunctionDefinition>();
    node->decorators = std::move(decorators);
    Function& function = node->function;
    function.isAsync = accept("async");
    expect("def");
    const auto nameBegin = here();
    function.name = expectName();
    node->nameSpan = spanFrom(nameBegin);
    skipTypeParameters();
    expect("(");
    function.parameters = parameters(")");
    expect(")");
    if (accept("->"))
        expression();
    const bool outerSawYield = std::exchange(m_sawYield, false);
    function.body = suite();
    function.isGenerator = std::exchange(m_sawYield, outerSawYield);
    function.span = spanFrom(begin);
    return node;
}

} // namespace shapescope::syntax
