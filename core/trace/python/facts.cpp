#include "core/trace/python/facts.h"

#include "core/syntax/walk.h"

#include <algorithm>

namespace shapescope::python {
namespace {

using syntax::Expression;
using syntax::Statement;

void addAll(NameSet& names, const auto& more) {
    names.insert(more.begin(), more.end());
}

void removeAll(NameSet& names, const syntax::Names& gone) {
    for (const std::string& name : gone)
        names.erase(name);
}

bool breaksOrContinues(const syntax::Block& body) {
    bool found = false;
    syntax::forEachStatement(body, [&](const Statement& statement) {
        const auto* jump = statement.as<syntax::Jump>();
        found |= jump && jump->word != syntax::Jump::Word::Pass;
    });
    return found;
}

class ChangeFinder {
public:
    explicit ChangeFinder(const Statements& statements) {
        for (const Statement* statement : statements)
            for (const std::string& name : syntax::nameUse(*statement).bound)
                if (!syntax::contains(changes.names, name))
                    changes.names.push_back(name);
        for (const Statement* statement : statements)
            visit(*statement);
    }

    Changes changes;

private:
    /// It means the same before the statements as within them.
    bool isFixed(const Expression& place) const {
        if (const auto* name = place.as<syntax::Name>())
            return !syntax::contains(changes.names, name->name);
        if (const auto* attribute = place.as<syntax::Attribute>())
            return isFixed(*attribute->object);
        if (const auto* subscript = place.as<syntax::Subscript>())
            return isFixed(*subscript->object) && isFixed(*subscript->index);
        return place.as<syntax::String>() || place.as<syntax::Number>();
    }

    static void addOnce(std::vector<const Expression*>& places, const Expression& place) {
        if (std::ranges::none_of(places,
                                 [&](const Expression* known) { return known->span.text() == place.span.text(); }))
            places.push_back(&place);
    }

    void addTarget(const Expression& target) {
        if (const auto* items = target.as<syntax::Collection>()) {
            for (const auto& item : items->items)
                addTarget(*item);
        } else if (!target.as<syntax::Name>() && isFixed(target)) {
            addOnce(changes.members, target);
        } else if (const auto* subscript = target.as<syntax::Subscript>()) {
            addContainer(*subscript->object);
        }
    }

    void addContainer(const Expression& container) {
        if (isFixed(container) || container.as<syntax::Name>())
            addOnce(changes.containers, container);
        else if (const auto* subscript = container.as<syntax::Subscript>())
            addContainer(*subscript->object);
    }

    void visit(const Expression& expression) {
        static const NameSet mutators = {"add",  "append",  "clear",  "extend",  "insert",     "pop",
                                         "sort", "popitem", "remove", "reverse", "setdefault", "update"};
        changes.mayYield |= expression.as<syntax::Yield>() != nullptr;
        const auto* call = expression.as<syntax::Call>();
        const auto* method = call ? call->function->as<syntax::Attribute>() : nullptr;
        if (method && mutators.contains(method->name))
            addContainer(*method->object);
    }

    void visit(const Statement& statement) {
        if (statement.as<syntax::FunctionDefinition>() || statement.as<syntax::ClassDefinition>())
            return;
        changes.mayReturn |= statement.as<syntax::Return>() != nullptr;
        if (const auto* assignment = statement.as<syntax::Assignment>())
            for (const auto& target : assignment->targets)
                addTarget(*target);
        if (const auto* update = statement.as<syntax::AugmentedAssignment>())
            addTarget(*update->target);
        syntax::forEachChild(
            statement,
            [this](const Expression& child) {
                syntax::forEachExpression(child, [this](const Expression& part) { visit(part); });
            },
            [this](const Statement& child) { visit(child); });
    }
};

} // namespace

FunctionFacts::FunctionFacts(const syntax::Function& function) {
    addAll(locals, syntax::localNames(function));
    addAll(declared, syntax::nameUse(function.body).declared);
}

Liveness::Liveness(const syntax::Function& function) {
    NameSet always;
    addAll(always, syntax::nameUse(function.body).declared);
    before(function.body, always, always);
}

NameSet Liveness::before(const syntax::Block& block, NameSet live, const NameSet& always) {
    // A nested function may be called anywhere after its definition.
    std::vector<NameSet> kept{always};
    for (const auto& statement : block) {
        kept.push_back(kept.back());
        if (const auto* definition = statement->as<syntax::FunctionDefinition>())
            addAll(kept.back(), syntax::freeNames(definition->function));
    }
    for (std::size_t i = block.size(); i-- > 0;) {
        addAll(live, kept[i]);
        addAll(m_after[block[i].get()], live);
        live = before(*block[i], std::move(live), kept[i]);
    }
    return live;
}

NameSet Liveness::before(const Statement& statement, NameSet live, const NameSet& always) {
    if (const auto* branch = statement.as<syntax::If>()) {
        NameSet either = before(branch->body, live, always);
        addAll(either, before(branch->otherwise, live, always));
        addAll(either, syntax::nameUse(*branch->condition).read);
        return either;
    }
    const auto* repeat = statement.as<syntax::While>();
    if (const auto* each = statement.as<syntax::For>(); each || repeat) {
        const syntax::Block& body = each ? each->body : repeat->body;
        NameSet& atTurn = m_atTurn[&statement];
        addAll(atTurn, before(each ? each->otherwise : repeat->otherwise, live, always));
        if (repeat)
            addAll(atTurn, syntax::nameUse(*repeat->condition).read);
        std::size_t known = 0;
        do {
            known = atTurn.size();
            NameSet atStart = before(body, atTurn, breaksOrContinues(body) ? NameSet(atTurn) : always);
            if (each)
                removeAll(atStart, syntax::targetUse(*each->target).bound);
            addAll(atTurn, atStart);
        } while (atTurn.size() > known);
        live = atTurn;
        if (each)
            addAll(live, syntax::nameUse(*each->iterable).read);
        return live;
    }
    if (const auto* with = statement.as<syntax::With>()) {
        live = before(with->body, std::move(live), always);
        for (const auto& item : with->items)
            addAll(live, syntax::nameUse(*item.manager).read);
        return live;
    }
    const syntax::NameUse use = syntax::nameUse(statement);
    if (statement.as<syntax::Try>() || statement.as<syntax::Match>()) {
        addAll(live, use.read);
        const auto mark = [&](const Statement& child) {
            addAll(m_after[&child], live);
            before(child, live, live);
        };
        syntax::forEachChild(
            statement, [](const Expression&) {}, mark);
        return live;
    }
    if (statement.as<syntax::Return>())
        live = always;
    removeAll(live, use.bound);
    addAll(live, use.read);
    return live;
}

std::vector<Place> Changes::places() const {
    std::vector<Place> all;
    for (const std::string& name : names)
        all.push_back({name});
    for (const Expression* member : members)
        all.push_back({std::string(member->span.text()), member});
    return all;
}

Statements statementsOf(const syntax::Block& block, std::size_t from) {
    Statements statements;
    for (std::size_t i = from; i < block.size(); ++i)
        statements.push_back(block[i].get());
    return statements;
}

Changes changesIn(const Statements& statements) {
    return ChangeFinder(statements).changes;
}

} // namespace shapescope::python
