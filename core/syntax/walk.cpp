#include "core/syntax/walk.h"

namespace shapescope::syntax {
namespace {

/// Calls the visitors on whatever holds nodes, passing over those that are null.
struct Children {
    const ExpressionVisitor& visitExpression;
    const StatementVisitor* visitStatement = nullptr;

    void visit(const ExpressionPtr& child) const {
        if (child)
            visitExpression(*child);
    }
    void visit(const StatementPtr& child) const { (*visitStatement)(*child); }
    void visit(const Argument& child) const { visit(child.value); }
    void visit(const Parameter& child) const { visit(child.defaultValue); }
    void visit(const FormattedString::Part& child) const { (*this)(child.value, child.format); }
    void visit(const Dictionary::Entry& child) const { (*this)(child.key, child.value); }
    void visit(const Comprehension::Clause& child) const { (*this)(child.iterable, child.target, child.conditions); }
    void visit(const Try::Handler& child) const { (*this)(child.type, child.body); }
    void visit(const With::Item& child) const { (*this)(child.manager, child.target); }
    void visit(const Match::Case& child) const { (*this)(child.pattern, child.guard, child.body); }
    template <class T>
    void visit(const std::vector<T>& children) const {
        for (const T& child : children)
            visit(child);
    }

    void operator()(const auto&... children) const { (visit(children), ...); }

    template <class T, class... Members>
    void of(const auto& node, Members T::*... members) const {
        (visit(node.template to<T>().*members), ...);
    }
};

} // namespace

void forEachChild(const Expression& expression, const ExpressionVisitor& visit) {
    const Children children{visit};
    using Kind = ExpressionKind;
    switch (expression.kind) {
    case Kind::Name:
    case Kind::Constant:
    case Kind::Number:
    case Kind::String:
    case Kind::Magic: return;
    case Kind::FormattedString: return children.of(expression, &FormattedString::parts);
    case Kind::Collection: return children.of(expression, &Collection::items);
    case Kind::Dictionary: return children.of(expression, &Dictionary::entries);
    case Kind::Comprehension:
        return children.of(expression, &Comprehension::clauses, &Comprehension::key, &Comprehension::element);
    case Kind::Attribute: return children.of(expression, &Attribute::object);
    case Kind::Subscript: return children.of(expression, &Subscript::object, &Subscript::index);
    case Kind::Slice: return children.of(expression, &Slice::start, &Slice::stop, &Slice::step);
    case Kind::Call: return children.of(expression, &Call::function, &Call::arguments);
    case Kind::Starred: return children.of(expression, &Starred::value);
    case Kind::Unary: return children.of(expression, &Unary::operand);
    case Kind::Binary: return children.of(expression, &Binary::left, &Binary::right);
    case Kind::Comparison: return children.of(expression, &Comparison::operands);
    case Kind::Conditional:
        return children.of(expression, &Conditional::condition, &Conditional::whenTrue, &Conditional::whenFalse);
    case Kind::Lambda:
        children(expression.to<Lambda>().function.parameters);
        return visit(expression.to<Lambda>().body());
    case Kind::NamedExpression: return children.of(expression, &NamedExpression::value);
    case Kind::Yield: return children.of(expression, &Yield::value);
    }
}

void forEachChild(const Statement& statement, const ExpressionVisitor& visitExpression,
                  const StatementVisitor& visitStatement) {
    const Children children{visitExpression, &visitStatement};
    using Kind = StatementKind;
    switch (statement.kind) {
    case Kind::Jump:
    case Kind::Declaration:
    case Kind::Import:
    case Kind::Broken: return;
    case Kind::Expression: return children.of(statement, &ExpressionStatement::value);
    case Kind::Assignment: return children.of(statement, &Assignment::value, &Assignment::targets);
    case Kind::AugmentedAssignment:
        return children.of(statement, &AugmentedAssignment::target, &AugmentedAssignment::value);
    case Kind::Return: return children.of(statement, &Return::value);
    case Kind::Raise: return children.of(statement, &Raise::exception);
    case Kind::Assert: return children.of(statement, &Assert::condition, &Assert::message);
    case Kind::Delete: return children.of(statement, &Delete::target);
    case Kind::If: return children.of(statement, &If::condition, &If::body, &If::otherwise);
    case Kind::While: return children.of(statement, &While::condition, &While::body, &While::otherwise);
    case Kind::For: return children.of(statement, &For::iterable, &For::target, &For::body, &For::otherwise);
    case Kind::Try: return children.of(statement, &Try::body, &Try::handlers, &Try::otherwise, &Try::finally);
    case Kind::With: return children.of(statement, &With::items, &With::body);
    case Kind::Match: return children.of(statement, &Match::subject, &Match::cases);
    case Kind::FunctionDefinition: {
        const auto& definition = statement.to<FunctionDefinition>();
        return children(definition.decorators, definition.function.parameters, definition.function.body);
    }
    case Kind::ClassDefinition:
        return children.of(statement, &ClassDefinition::decorators, &ClassDefinition::bases, &ClassDefinition::body);
    }
}

void forEachExpression(const Expression& expression, const ExpressionVisitor& visit) {
    visit(expression);
    forEachChild(expression, [&](const Expression& child) { forEachExpression(child, visit); });
}

void forEachExpression(const Statement& statement, const ExpressionVisitor& visit) {
    const auto descend = [&](const auto& child) { forEachExpression(child, visit); };
    forEachChild(statement, descend, descend);
}

void forEachStatement(const Block& block, const StatementVisitor& visit) {
    const StatementVisitor descend = [&](const Statement& statement) {
        visit(statement);
        forEachChild(
            statement, [](const Expression&) {}, descend);
    };
    for (const StatementPtr& statement : block)
        descend(*statement);
}

std::string dottedName(const Expression& expression) {
    if (const auto* name = expression.as<Name>())
        return name->name;
    const auto* attribute = expression.as<Attribute>();
    const std::string owner = attribute ? dottedName(*attribute->object) : "";
    return owner.empty() ? owner : owner + "." + attribute->name;
}

} // namespace shapescope::syntax
