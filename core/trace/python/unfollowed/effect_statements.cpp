#include "core/syntax/walk.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/unfollowed/effect_finder.h"

#include <algorithm>

// The finder's entry points, and what statements assign.

namespace shapescope::python {

namespace {

/// What the code being read makes of unknown calls has no place, and only its origin tells one from another.
bool isPlaceless(const Value& value) {
    return value.is(Kind::Opaque) && !value.opaque().span;
}

/// Of a method that has been given its object, and nothing else; null for any other value.
const BoundFunction* methodIn(const Value& value) {
    const auto bound = value.as<BoundFunction>();
    return bound && bound->arguments.size() == 1 ? bound.get() : nullptr;
}

bool areAlike(const Value& first, const Value& second) {
    if (const BoundFunction* one = methodIn(first), *other = one ? methodIn(second) : nullptr; other)
        return one->function.identical(other->function) && one->arguments[0].value.identical(other->arguments[0].value);
    return first.identical(second) ||
           (isPlaceless(first) && isPlaceless(second) && first.opaque().origin == second.opaque().origin);
}

/// Equal for values that are alike.
std::size_t hashOf(const Value& value) {
    if (const BoundFunction* method = methodIn(value))
        return hashOf(method->function);
    if (value.isText() || value.is(Kind::Name) || isPlaceless(value))
        return std::hash<std::string>()(value.is(Kind::Opaque) ? value.opaque().origin : value.text());
    if (value.is(Kind::Tensor) && !value.identity())
        return std::hash<const void*>()(&value.symbol().data());
    return value.isInteger() ? value.integer() : std::hash<const void*>()(value.identity());
}

} // namespace

bool merge(Values& values, const Values& more) {
    constexpr std::size_t mostComparedInTurn = 8;
    const std::size_t before = values.size();
    std::unordered_multimap<std::size_t, std::size_t> positions;
    for (const Value& value : more) {
        const auto isIt = [&](const Value& other) { return areAlike(value, other); };
        while (more.size() > mostComparedInTurn && positions.size() < values.size())
            positions.emplace(hashOf(values[positions.size()]), positions.size());
        const auto [first, last] = positions.equal_range(hashOf(value));
        if (positions.empty() ? std::ranges::none_of(values, isIt) : std::none_of(first, last, [&](const auto& entry) {
                return isIt(values[entry.second]);
            }))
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
    m_runtime.taint.readingSteps += m_steps;
    return std::move(m_effects);
}

bool EffectFinder::isSpent() const {
    return m_steps > (m_runtime.taint.readingSteps > maxReadingSteps ? spareReadingSteps : maxReadingSteps);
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
        m_steps += std::ssize(m_attributes[attribute->name]) * std::min<Index>(std::ssize(values), 8) / 8;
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
