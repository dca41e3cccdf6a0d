#include "core/syntax/meetings.h"

#include "core/base/text.h"
#include "core/syntax/walk.h"

#include <map>

namespace shapescope::syntax {
namespace {

class MeetingFinder {
public:
    MeetingFinder(const ExpressionTest& isFirst, const ExpressionTest& isSecond)
        : m_isFirst(isFirst), m_isSecond(isSecond) {}

    Span found;

    void run(const Statement& statement) {
        const auto* assignment = statement.as<Assignment>();
        if (assignment && assignment->value) {
            for (const ExpressionPtr& target : assignment->targets)
                assign(*target, *assignment->value);
        } else if (const auto* change = statement.as<AugmentedAssignment>()) {
            m_names[dottedName(*change->target)] |= sortsOf(*change->value);
        } else if (const auto* loop = statement.as<For>()) {
            bind(*loop->target, sortsOf(*loop->iterable));
            for (const StatementPtr& inner : loop->body)
                run(*inner);
        } else {
            const auto outer = m_names;
            const auto* definition = statement.as<FunctionDefinition>();
            for (std::size_t i = 0; definition && i < definition->function.parameters.size(); ++i)
                m_names.erase(definition->function.parameters[i].name);
            forEachChild(
                statement, [&](const Expression& part) { sortsOf(part); }, [&](const Statement& inner) { run(inner); });
            if (definition)
                m_names = outer;
        }
    }

private:
    /// A bit for each of the two sorts.
    using Sorts = unsigned;

    void assign(const Expression& target, const Expression& value) {
        const auto *targets = target.as<Collection>(), *values = value.as<Collection>();
        if (!targets || !values || targets->items.size() != values->items.size())
            return bind(target, sortsOf(value));
        for (std::size_t i = 0; i < targets->items.size(); ++i)
            assign(*targets->items[i], *values->items[i]);
    }

    void bind(const Expression& target, Sorts sorts) {
        if (const auto* item = target.as<Subscript>())
            m_names[dottedName(*item->object)] |= sorts;
        else if (const std::string name = dottedName(target); !name.empty())
            m_names[name] = sorts;
        else
            forEachChild(target, [&](const Expression& part) { bind(part, sorts); });
    }

    Sorts sortsOf(const Expression& expression) {
        if (m_isFirst(expression))
            return 1;
        if (m_isSecond(expression))
            return 2;
        if (const auto known = m_names.find(dottedName(expression)); known != m_names.end() && !known->first.empty())
            return known->second;
        if (const auto* member = expression.as<Attribute>(); member && isAmong(member->name, "shape size ndim dtype"))
            return 0;
        if (const auto* comprehension = expression.as<Comprehension>()) {
            const auto outer = m_names;
            for (const Comprehension::Clause& clause : comprehension->clauses)
                bind(*clause.target, sortsOf(*clause.iterable));
            const Sorts sorts = sortsOf(*comprehension->element);
            m_names = outer;
            return sorts;
        }
        Sorts all = 0;
        forEachChild(expression, [&](const Expression& part) { all |= sortsOf(part); });
        const auto* call = expression.as<Call>();
        if (call && isAmong(dottedName(*call->function), "len print type range"))
            return 0;
        if (const auto* method = call ? call->function->as<Attribute>() : nullptr;
            method && isAmong(method->name, "append extend") && m_names.contains(dottedName(*method->object)))
            m_names[dottedName(*method->object)] |= all;
        if (all == 3 && !found && (call || expression.as<Comparison>() || expression.as<Binary>()))
            found = expression.span;
        return all;
    }

    const ExpressionTest& m_isFirst;
    const ExpressionTest& m_isSecond;
    std::map<std::string, Sorts> m_names;
};

} // namespace

Span meetingOf(const Block& block, const ExpressionTest& isFirst, const ExpressionTest& isSecond) {
    MeetingFinder finder(isFirst, isSecond);
    for (const StatementPtr& statement : block)
        finder.run(*statement);
    return finder.found;
}

} // namespace shapescope::syntax
