#include "core/syntax/walk.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/unfollowed/effect_finder.h"

#include <algorithm>

// The finder's entry points, and what statements assign.

namespace shapescope::python {

bool merge(Values& values, const Values& more) {
    // Looking for repeats among more than these costs more than it saves.
    constexpr std::size_t mostCompared = 64;
    const std::size_t before = values.size();
    for (const Value& value : more) {
        const auto isIt = [&](const Value& other) {
            const bool areUnknown = value.is(Kind::Opaque) && other.is(Kind::Opaque);
            return other.identical(value) || (areUnknown && !value.opaque().span && !other.opaque().span &&
                                              value.opaque().origin == other.opaque().origin);
        };
        if (values.size() > mostCompared || std::ranges::none_of(values, isIt))
            values.push_back(value);
    }
    return values.size() > before;
}

EffectFinder::EffectFinder(Runtime& runtime, OwnPlaces own)
    : m_runtime(runtime), m_own(std::move(own)), m_outermost{runtime.scopes.active->names} {}

Effects EffectFinder::of(const Statements& statements) && {
    return settled([&] {
        for (const syntax::Statement* statement : statements)
            read(*statement, m_outermost);
    });
}

Effects EffectFinder::of(const syntax::Expression& expression) && {
    return settled([&] { valuesOf(expression, m_outermost); });
}

Effects EffectFinder::ofCall(const Value& callee, const std::vector<Given>& arguments) && {
    return settled([&] { invoke(callee, "", arguments); });
}

Effects EffectFinder::ofCall(const UnfollowedCall& call, const Conduct& conduct) && {
    return settled([&] { add(call, conduct); });
}

Effects EffectFinder::ofCallbacks(const Values& callbacks) && {
    return settled([&] {
        for (const Value& callback : callbacks)
            callBack(callback, true);
    });
}

Effects EffectFinder::settled(const std::function<void()>& readOnce) {
    for (m_pass = 1; m_pass <= 2; ++m_pass) {
        m_calledBack.clear();
        readOnce();
    }
    if (isSpent())
        m_effects.handed.push_back(moduleOf(m_outermost.scope));
    m_runtime.budget.spend(m_steps / 8);
    return std::move(m_effects);
}

bool EffectFinder::isSpent() const {
    return m_steps > maxReadingSteps;
}

void EffectFinder::read(const syntax::Statement& statement, Frame& frame) {
    if (const auto* assignment = statement.as<syntax::Assignment>()) {
        if (!assignment->value)
            return;
        const Values values = valuesOf(*assignment->value, frame);
        for (const auto& target : assignment->targets)
            assign(*target, values, frame);
    } else if (const auto* update = statement.as<syntax::AugmentedAssignment>()) {
        readUpdate(*update, frame);
    } else if (const auto* exit = statement.as<syntax::Return>(); exit && exit->value) {
        merge(frame.results, valuesOf(*exit->value, frame));
    } else if (const auto* removal = statement.as<syntax::Delete>()) {
        const auto* subscript = removal->target->as<syntax::Subscript>();
        subscript ? void(merge(m_effects.changed, valuesOf(*subscript->object, frame)))
                  : assign(*removal->target, {}, frame);
    } else if (const auto* import = statement.as<syntax::Import>()) {
        for (const syntax::Import::Item& item : import->items)
            bind(item.boundName(),
                 {Value::name(import->isFrom       ? import->module + "." + item.name
                              : item.alias.empty() ? item.boundName()
                                                   : item.name)},
                 frame);
    } else if (const auto* definition = statement.as<syntax::FunctionDefinition>()) {
        bind(definition->function.name, {functionFor(definition->function, frame)}, frame);
    } else if (const auto* type = statement.as<syntax::ClassDefinition>()) {
        bind(type->name, {Opaque{}}, frame);
    } else {
        if (const auto* loop = statement.as<syntax::For>())
            assign(*loop->target, itemsOf(valuesOf(*loop->iterable, frame)), frame);
        if (const auto* with = statement.as<syntax::With>())
            for (const auto& [manager, target] : with->items)
                if (target)
                    assign(*target, valuesOf(*manager, frame), frame);
        if (statement.as<syntax::Match>() || statement.as<syntax::Try>() || statement.as<syntax::Broken>())
            for (const std::string& name : syntax::nameUse(statement).bound)
                bind(name, {}, frame);
        syntax::forEachChild(
            statement, [&](const syntax::Expression& child) { valuesOf(child, frame); },
            [&](const syntax::Statement& child) { read(child, frame); });
    }
}

void EffectFinder::readUpdate(const syntax::AugmentedAssignment& update, Frame& frame) {
    const Values added = itemsOf(valuesOf(*update.value, frame));
    for (const Value& old : valuesOf(*update.target, frame)) {
        if (m_fresh.contains(old.identity()))
            merge(old.items(), added);
        else if (old.is(Kind::List) || old.is(Kind::Dict) || old.is(Kind::Array) || old.as<Set>())
            merge(m_effects.changed, {old});
        else if (old.is(Kind::Opaque) || old.as<Instance>())
            merge(m_effects.handed, {old});
    }
    assign(*update.target, {}, frame);
}

void EffectFinder::bind(const std::string& name, const Values& values, Frame& frame) {
    Frame* owner = &frame;
    while (owner->facts && !owner->facts->locals.contains(name) && owner->enclosing)
        owner = owner->enclosing;
    merge(owner->names[name], values);
    if (owner->facts && owner->facts->locals.contains(name))
        return;
    NamespacePtr home = owner->scope;
    if (&frame == &m_outermost) {
        if (syntax::contains(m_own.names, name))
            return;
        home = m_runtime.scopes.homeOf(name);
    } else {
        while (home->parent && !(home->facts && home->facts->locals.contains(name)))
            home = home->parent;
    }
    if (m_pass == 1)
        m_effects.variables.push_back({home, name});
}

void EffectFinder::assign(const syntax::Expression& target, const Values& values, Frame& frame) {
    const auto isIt = [&](const syntax::Expression* member) { return member->span.text() == target.span.text(); };
    const bool isOwn = &frame == &m_outermost && std::ranges::any_of(m_own.members, isIt);
    if (const auto* name = target.as<syntax::Name>()) {
        bind(name->name, values, frame);
    } else if (const auto* attribute = target.as<syntax::Attribute>()) {
        merge(m_attributes[attribute->name], values);
        for (const Value& object : isOwn ? Values() : valuesOf(*attribute->object, frame))
            assignAttribute(object, attribute->name);
    } else if (const auto* subscript = target.as<syntax::Subscript>(); subscript && !isOwn) {
        const bool isLiteral = subscript->index->as<syntax::String>() || subscript->index->as<syntax::Number>();
        const Values keys = valuesOf(*subscript->index, frame);
        for (const Value& object : valuesOf(*subscript->object, frame))
            assignItem(object, isLiteral ? keys : Values(), values);
    } else if (const auto* targets = target.as<syntax::Collection>()) {
        // The values may stand for the tuples, or already for their members.
        Values parts = itemsOf(values);
        merge(parts, values);
        for (const auto& item : targets->items)
            assign(*item, parts, frame);
    } else if (const auto* starred = target.as<syntax::Starred>()) {
        assign(*starred->value, {freshList(values)}, frame);
    }
}

void EffectFinder::assignAttribute(const Value& object, const std::string& name) {
    if (const NamespacePtr members = membersOf(object))
        m_effects.variables.push_back({members, name});
    else if (object.is(Kind::Object))
        m_effects.entries.emplace_back(object, name);
    else if (object.is(Kind::Array))
        merge(m_effects.changed, {object});
}

/// `keys` is empty unless the key is known.
void EffectFinder::assignItem(const Value& object, const Values& keys, const Values& values) {
    if (m_fresh.contains(object.identity()))
        merge(object.items(), values);
    else if (object.is(Kind::Dict) && keys.size() == 1 && object.find(keys[0]))
        m_effects.entries.emplace_back(object, keys[0]);
    else
        merge(object.is(Kind::Opaque) || object.as<Instance>() ? m_effects.handed : m_effects.changed, {object});
}

} // namespace shapescope::python
