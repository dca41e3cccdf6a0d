#include "core/syntax/parser.h"

#include <algorithm>
#include <utility>

namespace shapescope::syntax {
namespace {

enum Precedence { Or, And, Not, Compare, BitOr, BitXor, BitAnd, Shift, Sum, Product, Sign, Power, Await };

constexpr std::pair<BinaryOperator, Precedence> binaryOperators[] = {{BinaryOperator::Add, Sum},
                                                                     {BinaryOperator::Subtract, Sum},
                                                                     {BinaryOperator::Multiply, Product},
                                                                     {BinaryOperator::Divide, Product},
                                                                     {BinaryOperator::FloorDivide, Product},
                                                                     {BinaryOperator::Modulo, Product},
                                                                     {BinaryOperator::Power, Power},
                                                                     {BinaryOperator::MatrixMultiply, Product},
                                                                     {BinaryOperator::ShiftLeft, Shift},
                                                                     {BinaryOperator::ShiftRight, Shift},
                                                                     {BinaryOperator::BitAnd, BitAnd},
                                                                     {BinaryOperator::BitOr, BitOr},
                                                                     {BinaryOperator::BitXor, BitXor},
                                                                     {BinaryOperator::And, And},
                                                                     {BinaryOperator::Or, Or}};

struct Prefix {
    std::string_view symbol;
    UnaryOperator operation;
    Precedence precedence;
};

constexpr Prefix prefixes[] = {{"-", UnaryOperator::Minus, Sign},
                               {"+", UnaryOperator::Plus, Sign},
                               {"~", UnaryOperator::Invert, Sign},
                               {"not", UnaryOperator::Not, Not},
                               {"await", UnaryOperator::Await, Await}};

} // namespace

bool Parser::atExpression() const {
    constexpr std::string_view starters[] = {"(",   "[",   "{",      "-",     "+",    "~",    "*",
                                             "...", "not", "lambda", "await", "None", "True", "False"};
    return at(TokenKind::Name) || at(TokenKind::Number) || at(TokenKind::String) ||
           std::ranges::any_of(starters, [&](std::string_view starter) { return at(starter); });
}

ExpressionPtr Parser::commaList(ExpressionPtr (Parser::*item)()) {
    const auto begin = here();
    ExpressionPtr first = (this->*item)();
    if (!at(","))
        return first;
    auto tuple = std::make_unique<Collection>();
    tuple->items.push_back(std::move(first));
    while (accept(",") && (atExpression() || (item == &Parser::sliceItem && at(":"))))
        tuple->items.push_back((this->*item)());
    return finished(std::move(tuple), begin);
}

ExpressionPtr Parser::expressionList() {
    return commaList(&Parser::listItem);
}

ExpressionPtr Parser::yieldOrList() {
    const auto begin = here();
    if (accept(TokenKind::Magic))
        return finished(std::make_unique<Magic>(), begin);
    if (!accept("yield"))
        return expressionList();
    m_sawYield = true;
    auto node = std::make_unique<Yield>();
    node->isFrom = accept("from");
    if (node->isFrom || atExpression())
        node->value = expressionList();
    return finished(std::move(node), begin);
}

ExpressionPtr Parser::targetList() {
    ExpressionPtr targets = commaList(&Parser::target);
    checkTarget(*targets);
    return targets;
}

ExpressionPtr Parser::target() {
    return at("*") ? listItem() : operation(BitOr);
}

void Parser::checkTarget(const Expression& target) {
    if (const auto* starred = target.as<Starred>())
        return checkTarget(*starred->value);
    if (const auto* items = target.as<Collection>(); items && items->form != Collection::Form::Set) {
        for (const ExpressionPtr& item : items->items)
            checkTarget(*item);
    } else if (!target.as<Name>() && !target.as<Attribute>() && !target.as<Subscript>()) {
        fail(target.span, "A value cannot be assigned to this.");
    }
}

ExpressionPtr Parser::listItem() {
    const auto begin = here();
    if (!accept("*"))
        return namedExpression();
    auto node = std::make_unique<Starred>();
    node->value = operation(BitOr);
    return finished(std::move(node), begin);
}

ExpressionPtr Parser::namedExpression() {
    if (!at(":=", 1) || !at(TokenKind::Name))
        return expression();
    const auto begin = here();
    auto node = std::make_unique<NamedExpression>();
    node->name = expectName();
    advance();
    node->value = expression();
    return finished(std::move(node), begin);
}

ExpressionPtr Parser::expression() {
    const auto begin = here();
    if (at("lambda"))
        return lambda();
    ExpressionPtr value = operation(Or);
    if (m_inPattern) {
        if (!accept("as"))
            return value;
        auto capture = std::make_unique<NamedExpression>();
        capture->value = std::move(value);
        capture->name = expectName();
        return finished(std::move(capture), begin);
    }
    if (!accept("if"))
        return value;
    Nesting nesting(*this);
    nesting.deepen();
    auto node = std::make_unique<Conditional>();
    node->whenTrue = std::move(value);
    node->condition = operation(Or);
    expect("else");
    node->whenFalse = expression();
    return finished(std::move(node), begin);
}

ExpressionPtr Parser::lambda() {
    Nesting nesting(*this);
    nesting.deepen();
    const auto begin = advance().begin;
    auto node = std::make_unique<Lambda>();
    node->function.name = "<lambda>";
    node->function.parameters = parameters(":");
    expect(":");
    const auto bodyBegin = here();
    const bool outerSawYield = std::exchange(m_sawYield, false);
    auto result = std::make_unique<Return>();
    result->value = expression();
    node->function.isGenerator = std::exchange(m_sawYield, outerSawYield);
    node->function.body.push_back(finished(std::move(result), bodyBegin));
    node->function.span = spanFrom(begin);
    return finished(std::move(node), begin);
}

ExpressionPtr Parser::operation(int loosest) {
    Nesting nesting(*this);
    nesting.deepen();
    const auto begin = here();
    ExpressionPtr left = prefixed(loosest);
    while (at(TokenKind::Operator) || at(TokenKind::Keyword)) {
        if (loosest <= Compare)
            left = comparison(std::move(left), begin);
        const auto* found =
            std::ranges::find_if(binaryOperators, [&](auto entry) { return at(symbolOf(entry.first)); });
        if (found == std::end(binaryOperators) || found->second < loosest)
            break;
        advance();
        nesting.wrap();
        auto node = std::make_unique<Binary>();
        node->operation = found->first;
        node->left = std::move(left);
        node->right = operation(found->second == Power ? Sign : found->second + 1);
        left = finished(std::move(node), begin);
    }
    return left;
}

ExpressionPtr Parser::prefixed(int loosest) {
    const auto begin = here();
    for (const Prefix& prefix : prefixes) {
        if (prefix.precedence < loosest || !accept(prefix.symbol))
            continue;
        auto node = std::make_unique<Unary>();
        node->operation = prefix.operation;
        node->operand = operation(prefix.precedence);
        return finished(std::move(node), begin);
    }
    return primary();
}

std::optional<ComparisonOperator> Parser::acceptComparison() {
    using enum ComparisonOperator;
    if (accept("is"))
        return accept("not") ? IsNot : Is;
    if (at("in", 1) && accept("not") && accept("in"))
        return NotIn;
    for (const ComparisonOperator candidate : {Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, In})
        if (accept(symbolOf(candidate)))
            return candidate;
    return std::nullopt;
}

ExpressionPtr Parser::comparison(ExpressionPtr left, std::uint32_t begin) {
    auto next = acceptComparison();
    if (!next)
        return left;
    auto node = std::make_unique<Comparison>();
    node->operands.push_back(std::move(left));
    for (; next; next = acceptComparison()) {
        node->operations.push_back(*next);
        node->operands.push_back(operation(BitOr));
    }
    return finished(std::move(node), begin);
}

ExpressionPtr Parser::primary() {
    Nesting nesting(*this);
    const auto begin = here();
    for (ExpressionPtr value = atom();; nesting.wrap()) {
        if (accept(".")) {
            auto node = std::make_unique<Attribute>();
            node->object = std::move(value);
            const auto nameBegin = here();
            node->name = expectName();
            node->nameSpan = spanFrom(nameBegin);
            value = finished(std::move(node), begin);
        } else if (at("(")) {
            auto node = std::make_unique<Call>();
            node->function = std::move(value);
            node->arguments = arguments();
            value = finished(std::move(node), begin);
        } else if (accept("[")) {
            auto node = std::make_unique<Subscript>();
            node->object = std::move(value);
            node->index = commaList(&Parser::sliceItem);
            expect("]");
            value = finished(std::move(node), begin);
        } else {
            return value;
        }
    }
}

ExpressionPtr Parser::sliceItem() {
    const auto begin = here();
    ExpressionPtr start = at(":") ? nullptr : listItem();
    if (!accept(":"))
        return start;
    auto node = std::make_unique<Slice>();
    node->start = std::move(start);
    if (atExpression())
        node->stop = expression();
    if (accept(":") && atExpression())
        node->step = expression();
    return finished(std::move(node), begin);
}

std::vector<Argument> Parser::arguments() {
    expect("(");
    std::vector<Argument> result;
    bool sawKeyword = false;
    while (!at(")")) {
        const auto begin = here();
        Argument argument;
        if (accept("*")) {
            argument.kind = Argument::Kind::ExtraPositional;
        } else if (accept("**")) {
            argument.kind = Argument::Kind::ExtraKeywords;
        } else if (at("=", 1) && at(TokenKind::Name)) {
            argument.kind = Argument::Kind::Keyword;
            argument.name = expectName();
            if (std::ranges::find(result, argument.name, &Argument::name) != result.end())
                fail(spanFrom(begin), "The argument " + argument.name + " is given twice.");
            advance();
            sawKeyword = true;
        }
        argument.value = namedExpression();
        if (atComprehension())
            argument.value = finished(comprehension(Comprehension::Form::Generator, std::move(argument.value)), begin);
        argument.span = spanFrom(begin);
        if (sawKeyword && argument.kind == Argument::Kind::Positional)
            fail(argument.span, "An argument without a name cannot follow a named one.");
        result.push_back(std::move(argument));
        if (!accept(",") && !at(")"))
            failExpecting("`,` or `)`");
    }
    advance();
    return result;
}

std::vector<Parameter> Parser::parameters(std::string_view closer) {
    using Kind = Parameter::Kind;
    std::vector<Parameter> result;
    Kind plainKind = Kind::Ordinary;
    while (!at(closer) && !at(TokenKind::End)) {
        if (accept("/")) {
            for (Parameter& earlier : result)
                earlier.kind = Kind::PositionalOnly;
        } else if (at(",", 1) && accept("*")) {
            plainKind = Kind::KeywordOnly;
        } else {
            Parameter parameter;
            parameter.kind = accept("**") ? Kind::ExtraKeywords : accept("*") ? Kind::ExtraPositional : plainKind;
            if (parameter.kind == Kind::ExtraPositional)
                plainKind = Kind::KeywordOnly;
            const auto begin = here();
            parameter.name = expectName();
            parameter.span = spanFrom(begin);
            if (std::ranges::find(result, parameter.name, &Parameter::name) != result.end())
                fail(parameter.span, "Two parameters are called " + parameter.name + ".");
            if (closer != ":" && accept(":"))
                listItem();
            if (accept("="))
                parameter.defaultValue = expression();
            result.push_back(std::move(parameter));
        }
        if (!accept(","))
            break;
    }
    return result;
}

} // namespace shapescope::syntax
