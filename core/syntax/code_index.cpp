#include "core/syntax/code_index.h"

#include "core/syntax/walk.h"

namespace shapescope::syntax {
namespace {

std::vector<const Block*> blocksIn(const Statement& statement) {
    std::vector<const Block*> blocks;
    switch (statement.kind) {
    case StatementKind::If: return {&statement.to<If>().body, &statement.to<If>().otherwise};
    case StatementKind::While: return {&statement.to<While>().body, &statement.to<While>().otherwise};
    case StatementKind::For: return {&statement.to<For>().body, &statement.to<For>().otherwise};
    case StatementKind::With: return {&statement.to<With>().body};
    case StatementKind::FunctionDefinition: return {&statement.to<FunctionDefinition>().function.body};
    case StatementKind::ClassDefinition: return {&statement.to<ClassDefinition>().body};
    case StatementKind::Try:
        blocks = {&statement.to<Try>().body};
        for (const Try::Handler& handler : statement.to<Try>().handlers)
            blocks.push_back(&handler.body);
        blocks.insert(blocks.end(), {&statement.to<Try>().otherwise, &statement.to<Try>().finally});
        return blocks;
    case StatementKind::Match:
        for (const Match::Case& each : statement.to<Match>().cases)
            blocks.push_back(&each.body);
        return blocks;
    default: return blocks;
    }
}

} // namespace

CodeIndex::CodeIndex(const SourcePtr& source) : m_own(parseModule(source)), m_module(m_own), m_comments(source) {
    add(m_module.body, nullptr);
}

CodeIndex::CodeIndex(const Module& module) : m_module(module), m_comments(module.source) {
    add(m_module.body, nullptr);
}

void CodeIndex::add(const Block& block, const Statement* parent) {
    for (const StatementPtr& statement : block) {
        m_statements.push_back(statement.get());
        m_blocks[statement.get()] = {parent, &block};
        forEachChild(
            *statement, [&](const Expression& child) { add(child, nullptr, *statement); }, [](const Statement&) {});
        for (const Block* inner : blocksIn(*statement))
            add(*inner, statement.get());
    }
}

void CodeIndex::add(const Expression& expression, const Expression* parent, const Statement& statement) {
    m_expressions.push_back(&expression);
    m_byPlace.try_emplace({expression.span.begin, expression.span.end}, &expression);
    m_holders[&expression] = {parent, &statement};
    forEachChild(expression, [&](const Expression& child) { add(child, &expression, statement); });
}

Span CodeIndex::span(std::size_t begin, std::size_t end) const {
    return {m_module.source, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)};
}

const Expression* CodeIndex::expressionAt(std::uint32_t begin, std::uint32_t end) const {
    const auto found = m_byPlace.find({begin, end});
    return found == m_byPlace.end() ? nullptr : found->second;
}

const Statement& CodeIndex::lineStatementOf(const Expression& expression) const {
    const Statement* statement = &statementOf(expression);
    while (!startsLine(statement->span) && parentOf(*statement))
        statement = parentOf(*statement);
    return *statement;
}

Span CodeIndex::linkOf(const Expression& call) const {
    const Attribute* method = methodOf(call);
    return method ? span(m_comments.codeEndBefore(method->nameSpan.begin) - 1, call.span.end) : Span();
}

const Call* CodeIndex::nextLinkOf(const Expression& receiver) const {
    const Expression* method = parentOf(receiver);
    const Expression* call = method ? parentOf(*method) : nullptr;
    return call && methodOf(*call) == method ? &call->to<Call>() : nullptr;
}

const Expression* CodeIndex::targetOf(const Expression& value) const {
    const auto* assignment = statementOf(value).as<Assignment>();
    const bool isIt = assignment && assignment->value.get() == &value && assignment->targets.size() == 1;
    return isIt && isPrimary(*assignment->targets[0]) ? assignment->targets[0].get() : nullptr;
}

bool CodeIndex::isOwnStatement(const Expression& call) const {
    const Expression* target = targetOf(call);
    return target && methodOf(call) && methodOf(call)->object->span.text() == target->span.text();
}

const Attribute* methodOf(const Expression& call) {
    return call.as<Call>() ? call.to<Call>().function->as<Attribute>() : nullptr;
}

bool isPrimary(const Expression& expression) {
    return expression.as<Name>() || expression.as<Call>() || expression.as<Attribute>() || expression.as<Subscript>();
}

} // namespace shapescope::syntax
