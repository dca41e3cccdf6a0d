#include "core/syntax/names.h"

#include "core/syntax/walk.h"

#include <algorithm>
#include <unordered_set>

namespace shapescope::syntax {
namespace {

Names without(const Names& names, const Names& excluded) {
    std::unordered_set<std::string_view> seen(excluded.begin(), excluded.end());
    Names result;
    for (const std::string& name : names)
        if (seen.insert(name).second)
            result.push_back(name);
    return result;
}

void append(Names& names, const Names& more) {
    names.insert(names.end(), more.begin(), more.end());
}

Names localsOf(const Function& function, const NameUse& body) {
    Names locals;
    for (const Parameter& parameter : function.parameters)
        locals.push_back(parameter.name);
    append(locals, body.bound);
    return without(locals, body.declared);
}

class Collector {
public:
    NameUse result() const { return {without(m_use.read, {}), without(m_use.bound, {}), without(m_use.declared, {})}; }

    void add(const Expression& expression) {
        if (const auto* name = expression.as<Name>())
            return m_use.read.push_back(name->name);
        if (const auto* lambda = expression.as<Lambda>())
            return append(m_use.read, freeNames(lambda->function));
        if (const auto* comprehension = expression.as<Comprehension>())
            return addComprehension(*comprehension);
        forEachChild(expression, [this](const Expression& child) { add(child); });
        if (const auto* named = expression.as<NamedExpression>())
            m_use.bound.push_back(named->name);
    }

    void addTarget(const Expression& target) {
        if (const auto* name = target.as<Name>())
            m_use.bound.push_back(name->name);
        else if (target.as<Collection>() || target.as<Starred>())
            forEachChild(target, [this](const Expression& item) { addTarget(item); });
        else
            add(target);
    }

    void add(const Statement& statement) {
        if (const auto* definition = statement.as<FunctionDefinition>()) {
            addAll(definition->decorators);
            append(m_use.read, freeNames(definition->function));
            return m_use.bound.push_back(definition->function.name);
        }
        if (const auto* definition = statement.as<ClassDefinition>()) {
            addAll(definition->decorators);
            for (const Argument& base : definition->bases)
                add(*base.value);
            append(m_use.read, nameUse(definition->body).read);
            return m_use.bound.push_back(definition->name);
        }
        addNamedIn(statement);
        forEachChild(
            statement, [&](const Expression& child) { addPart(statement, child); },
            [this](const Statement& child) { add(child); });
    }

    void addAll(const auto& nodes) {
        for (const auto& node : nodes)
            add(*node);
    }

private:
    void addComprehension(const Comprehension& comprehension) {
        add(*comprehension.clauses.front().iterable);
        Collector inner;
        Collector targets;
        for (const Comprehension::Clause& clause : comprehension.clauses) {
            if (&clause != &comprehension.clauses.front())
                inner.add(*clause.iterable);
            targets.addTarget(*clause.target);
            inner.addAll(clause.conditions);
        }
        if (comprehension.key)
            inner.add(*comprehension.key);
        inner.add(*comprehension.element);
        append(m_use.read, without(inner.m_use.read, targets.m_use.bound));
        append(m_use.bound, inner.m_use.bound);
    }

    void addPattern(const Expression& pattern) {
        if (const auto* name = pattern.as<Name>())
            return m_use.bound.push_back(name->name);
        if (pattern.as<Attribute>())
            return add(pattern);
        if (const auto* named = pattern.as<NamedExpression>())
            m_use.bound.push_back(named->name);
        const auto* call = pattern.as<Call>();
        forEachChild(pattern, [&](const Expression& child) {
            const bool isCallee = call != nullptr && call->function.get() == &child;
            isCallee ? add(child) : addPattern(child);
        });
    }

    /// The names that a statement holds as text, not as expressions.
    void addNamedIn(const Statement& statement) {
        if (const auto* declaration = statement.as<Declaration>())
            append(m_use.declared, declaration->names);
        if (const auto* broken = statement.as<Broken>())
            append(m_use.bound, broken->names);
        if (const auto* import = statement.as<Import>())
            for (const Import::Item& item : import->items)
                m_use.bound.push_back(item.boundName());
        if (const auto* attempt = statement.as<Try>())
            for (const Try::Handler& handler : attempt->handlers)
                if (!handler.name.empty())
                    m_use.bound.push_back(handler.name);
    }

    void addPart(const Statement& statement, const Expression& part) {
        const auto isPart = [&](const ExpressionPtr& candidate) { return candidate.get() == &part; };
        if (const auto* match = statement.as<Match>();
            match && std::ranges::any_of(match->cases, isPart, &Match::Case::pattern))
            return addPattern(part);
        if (const auto* update = statement.as<AugmentedAssignment>(); update && isPart(update->target)) {
            add(part);
            return addTarget(part);
        }
        const auto* assignment = statement.as<Assignment>();
        const auto* loop = statement.as<For>();
        const auto* with = statement.as<With>();
        const bool isTarget = statement.as<Delete>() || (assignment && !isPart(assignment->value)) ||
                              (loop && isPart(loop->target)) ||
                              (with && std::ranges::any_of(with->items, isPart, &With::Item::target));
        isTarget ? addTarget(part) : add(part);
    }

    NameUse m_use;
};

} // namespace

NameUse nameUse(const Expression& expression) {
    Collector collector;
    collector.add(expression);
    return collector.result();
}

NameUse nameUse(const Statement& statement) {
    Collector collector;
    collector.add(statement);
    return collector.result();
}

NameUse nameUse(const Block& block) {
    Collector collector;
    collector.addAll(block);
    return collector.result();
}

NameUse targetUse(const Expression& target) {
    Collector collector;
    collector.addTarget(target);
    return collector.result();
}

Names freeNames(const Expression& expression) {
    const NameUse use = nameUse(expression);
    return without(use.read, use.bound);
}

Names freeNames(const Function& function) {
    Names names;
    for (const Parameter& parameter : function.parameters)
        if (parameter.defaultValue)
            append(names, freeNames(*parameter.defaultValue));
    const NameUse body = nameUse(function.body);
    append(names, without(body.read, localsOf(function, body)));
    return without(names, {});
}

Names localNames(const Function& function) {
    return localsOf(function, nameUse(function.body));
}

std::vector<std::string> resultNames(const Function& function) {
    const Return* last = function.body.empty() ? nullptr : function.body.back()->as<Return>();
    if (!last || !last->value)
        return {};
    const Names locals = localNames(function);
    const auto nameOf = [&](const ExpressionPtr& item) {
        Names read = freeNames(*item);
        std::erase_if(read, [&](const std::string& name) { return !contains(locals, name); });
        return read.size() == 1 ? read[0] : std::string();
    };
    const auto* items = last->value->as<Collection>();
    if (!items)
        return {nameOf(last->value)};
    std::vector<std::string> names;
    std::ranges::transform(items->items, std::back_inserter(names), nameOf);
    return names;
}

bool contains(const Names& names, std::string_view name) {
    return std::ranges::find(names, name) != names.end();
}

} // namespace shapescope::syntax
