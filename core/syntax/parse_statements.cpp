#include "core/syntax/parser.h"

#include <utility>

namespace shapescope::syntax {

void Parser::statementInto(Block& block) {
    const std::size_t firstToken = m_next;
    const std::size_t statementCount = block.size();
    try {
        Nesting nesting(*this);
        nesting.deepen();
        if (accept(TokenKind::Indent)) {
            m_errors.push_back(
                {{m_source, here(), peek().end}, "This line is indented, but no block starts above it."});
            while (!accept(TokenKind::Dedent) && !at(TokenKind::End))
                statementInto(block);
        } else if (StatementPtr compound = compoundStatement()) {
            block.push_back(std::move(compound));
        } else {
            simpleStatementsInto(block);
        }
    } catch (const Abandoned&) {
        block.resize(statementCount);
        block.push_back(recover(firstToken));
    }
}

/// Passes over the rest of the statement that starts at `firstToken`, with the blocks that belong to it.
StatementPtr Parser::recover(std::size_t firstToken) {
    m_inPattern = false;
    m_next = firstToken;
    const auto begin = here();
    auto node = std::make_unique<Broken>();
    bool continues = true;
    while (continues && !at(TokenKind::End)) {
        const bool isDecorator = at("@");
        if ((at("def") || at("class")) && peek(1).kind == TokenKind::Name)
            node->names.emplace_back(textOf(peek(1)));
        std::vector<std::string> leadingNames;
        while (at(TokenKind::Name) || at(",")) {
            if (const Token& token = advance(); token.kind == TokenKind::Name)
                leadingNames.emplace_back(textOf(token));
        }
        if (at("="))
            node->names.insert(node->names.end(), leadingNames.begin(), leadingNames.end());
        while (!at(TokenKind::Indent) && !accept(TokenKind::Newline) && !at(TokenKind::End))
            advance();
        for (int depth = 0; (depth > 0 || at(TokenKind::Indent)) && !at(TokenKind::End); advance())
            depth += at(TokenKind::Indent) ? 1 : at(TokenKind::Dedent) ? -1 : 0;
        continues =
            (isDecorator && !at(TokenKind::Dedent)) || at("elif") || at("else") || at("except") || at("finally");
    }
    return finished(std::move(node), begin);
}

void Parser::simpleStatementsInto(Block& block) {
    do {
        const auto begin = here();
        block.push_back(finished(simpleStatement(), begin));
    } while (accept(";") && !at(TokenKind::Newline));
    if (!accept(TokenKind::Newline))
        failExpecting("the end of the statement");
}

StatementPtr Parser::simpleStatement() {
    if (at(TokenKind::Keyword))
        if (StatementPtr statement = keywordStatement())
            return statement;
    const TokenKind second = peek(1).kind;
    const bool printsWithoutBrackets = second == TokenKind::Name || second == TokenKind::String ||
                                       second == TokenKind::Number || at("not", 1) || at("{", 1);
    if (printsWithoutBrackets && accept("print")) {
        auto node = std::make_unique<ExpressionStatement>();
        node->value = expressionList();
        return node;
    }
    if (second == TokenKind::Name && (at("=", 2) || at("[", 2)) && accept("type")) {
        advance();
        skipTypeParameters();
        expect("=");
        expression();
        return std::make_unique<Jump>();
    }
    return assignmentOrExpression();
}

/// Null if the keyword starts an expression.
StatementPtr Parser::keywordStatement() {
    if (at("import") || at("from"))
        return importStatement();
    if (at("pass") || at("break") || at("continue")) {
        auto node = std::make_unique<Jump>();
        node->word = at("pass") ? Jump::Word::Pass : at("break") ? Jump::Word::Break : Jump::Word::Continue;
        advance();
        return node;
    }
    if (accept("return")) {
        auto node = std::make_unique<Return>();
        if (atExpression())
            node->value = expressionList();
        return node;
    }
    if (accept("raise")) {
        auto node = std::make_unique<Raise>();
        if (atExpression())
            node->exception = expression();
        if (accept("from") || accept(","))
            expressionList();
        return node;
    }
    if (accept("assert")) {
        auto node = std::make_unique<Assert>();
        node->condition = namedExpression();
        if (accept(","))
            node->message = expression();
        return node;
    }
    if (accept("del")) {
        auto node = std::make_unique<Delete>();
        node->target = targetList();
        return node;
    }
    if (at("global") || at("nonlocal")) {
        auto node = std::make_unique<Declaration>();
        node->isGlobal = textOf(advance()) == "global";
        do
            node->names.push_back(expectName());
        while (accept(","));
        return node;
    }
    return nullptr;
}

StatementPtr Parser::assignmentOrExpression() {
    ExpressionPtr value = yieldOrList();
    if (at("=") || at(":")) {
        auto node = std::make_unique<Assignment>();
        node->isAnnotated = accept(":");
        if (node->isAnnotated)
            expression();
        do {
            checkTarget(*value);
            node->targets.push_back(std::move(value));
            value = accept("=") ? yieldOrList() : nullptr;
        } while (at("="));
        node->value = std::move(value);
        return node;
    }
    if (const std::string_view symbol = textOf(peek()); at(TokenKind::Operator) && symbol.ends_with('=')) {
        for (int index = 0; index <= static_cast<int>(BinaryOperator::BitXor); ++index) {
            const auto operation = static_cast<BinaryOperator>(index);
            if (symbolOf(operation) != symbol.substr(0, symbol.size() - 1))
                continue;
            checkTarget(*value);
            advance();
            auto node = std::make_unique<AugmentedAssignment>();
            node->operation = operation;
            node->target = std::move(value);
            node->value = yieldOrList();
            return node;
        }
    }
    auto node = std::make_unique<ExpressionStatement>();
    node->value = std::move(value);
    return node;
}

std::string Parser::dottedName() {
    std::string name = expectName();
    while (accept("."))
        name += "." + expectName();
    return name;
}

StatementPtr Parser::importStatement() {
    auto node = std::make_unique<Import>();
    node->isFrom = accept("from");
    if (node->isFrom) {
        while (at(".") || at("..."))
            node->level += static_cast<int>(textOf(advance()).size());
        if (node->level == 0 || !at("import"))
            node->module = dottedName();
    }
    expect("import");
    const bool isBracketed = node->isFrom && accept("(");
    do {
        const auto begin = here();
        Import::Item& item = node->items.emplace_back();
        item.name = node->isFrom && accept("*") ? "*" : dottedName();
        if (accept("as"))
            item.alias = expectName();
        item.span = spanFrom(begin);
    } while (accept(",") && !(isBracketed && at(")")));
    if (isBracketed)
        expect(")");
    return node;
}

} // namespace shapescope::syntax
