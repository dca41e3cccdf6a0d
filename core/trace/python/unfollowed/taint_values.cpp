#include "core/trace/arrays/array.h"
#include "core/trace/python/classes.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/unfollowed/effect_finder.h"

#include <algorithm>

// From Effects to values that are uncertain.

namespace shapescope::python {
namespace {

/// Code, which stays what it is whatever becomes of the module or the object that it belongs to.
bool isDefinition(const Value& value) {
    return value.is(Kind::Name) || functionIn(value) || value.as<BoundFunction>() || value.as<NativeFunction>() ||
           value.as<UserClass>() || value.as<UserModule>();
}

} // namespace

Taint::Taint(Runtime& runtime) : m_runtime(runtime) {
    runtime.tracer.beforeMutation = [this](const Value& object) {
        if (mutations && (mutations->empty() || !mutations->back().identical(object)))
            mutations->push_back(object);
    };
}

void Taint::apply(const Effects& effects, const Value& cause) {
    assignUnknown(effects, cause);
    applyToObjects(effects, cause);
}

void Taint::assignUnknown(const Effects& effects, const Value& opaque) {
    for (const auto& [home, name] : effects.variables) {
        const auto old = home->variables.find(name);
        if (old == home->variables.end())
            m_runtime.scopes.set(home, name, opaque);
        else if (!old->second.is(Kind::Opaque) || m_runtime.tracer.stageOf(old->second) != 0)
            m_runtime.scopes.set(home, name, sharing(opaque, {old->second}));
    }
}

void Taint::applyToObjects(const Effects& effects, const Value& cause) {
    for (const auto& [object, key] : effects.entries) {
        if (isVouched(object))
            continue;
        if (object.is(Kind::Dict))
            object.set(key, cause);
        else
            object.as()->setAttribute(key.text(), cause);
    }
    for (const Value& value : effects.changed)
        change(value, cause);
    for (const Value& value : effects.handed)
        touch(value, cause);
    for (const std::string& pattern : effects.files)
        m_files->add(m_runtime.tracer.environment(), pattern, cause.opaque());
    merge(m_callbacks, effects.callbacks);
}

void Taint::change(const Value& value, const Value& cause) {
    if (value.is(Kind::Opaque)) {
        for (const Value& shared : sharedBy(value))
            membersOf(shared) ? touch(shared, cause) : change(shared, cause);
        return;
    }
    if (isVouched(value) || value.taint() || value.isRange())
        return;
    if (Mutable* object = value.asMutable())
        return object->invalidate(m_runtime.tracer, cause.opaque());
    const Library& library = m_runtime.library();
    const bool isObject = value.is(Kind::Object) && !membersOf(value) && !isDefinition(value);
    if (isObject && library.hasMember(value, "__call__")) {
        m_changedObjects.try_emplace(value.identity(), value, cause);
    } else if (value.is(Kind::List) || value.is(Kind::Dict) || (isObject && !library.isImmutable(value))) {
        const Value own = cause.opaque();
        m_shares[own.identity()] = {own, cause, {value}};
        value.setTaint(own);
    }
}

void Taint::touch(const Value& value, const Value& cause) {
    std::set<const void*> seen;
    Values waiting{value};
    while (!waiting.empty()) {
        const Value next = std::move(waiting.back());
        waiting.pop_back();
        if (next.isText() || !next.identity() || !seen.insert(next.identity()).second || isVouched(next))
            continue;
        const Values parts = next.is(Kind::Opaque) ? sharedBy(next) : partsOf(next);
        m_runtime.budget.spend(1 + std::ssize(parts) / 64);
        waiting.insert(waiting.end(), parts.begin(), parts.end());
        const NamespacePtr members = membersOf(next);
        if (!members) {
            if (!next.is(Kind::Opaque))
                change(next, cause);
            continue;
        }
        for (const auto& [name, member] : Variables(members->variables)) {
            if (isDefinition(member) || name.starts_with("__"))
                continue;
            waiting.push_back(member);
            if (!member.asMutable() && !member.is(Kind::Opaque) && !membersOf(member))
                m_runtime.scopes.set(members, name, doubted(member, cause));
        }
        members->isOpenEnded = true;
        if (const auto instance = next.as<Instance>())
            instance->missing = cause;
    }
}

Value Taint::doubted(const Value& value, const Value& cause) {
    if (value.is(Kind::Opaque) || value.is(Kind::Name))
        return value;
    return value.hasSymbol() ? m_runtime.tensors().either(value, value, cause) : sharing(cause, {value});
}

const Value* Taint::causeOf(const Value& object) const {
    const auto found = m_changedObjects.find(object.identity());
    return found == m_changedObjects.end() ? nullptr : &found->second.second;
}

void Taint::vouch(const Value& value) {
    if (value.isText())
        m_files->vouch(m_runtime.tracer.environment(), value.text());
    else
        m_vouched.push_back(value);
    for (const Value& part : partsOf(value))
        if (!part.isNumber())
            vouch(part);
}

bool Taint::isVouched(const Value& value) const {
    return std::ranges::any_of(m_vouched, [&](const Value& given) {
        const bool areArrays = given.is(Kind::Array) && value.is(Kind::Array);
        return areArrays ? &given.array().storage() == &value.array().storage() : given.identical(value);
    });
}

Value Taint::sharing(const Value& opaque, const Values& values) {
    // The identity of such an Opaque ties it to its stage, or to its question.
    if (opaque.opaque().reported || m_runtime.tracer.stage() != 0)
        return opaque;
    Values shared = sharedBy(opaque);
    const std::size_t before = shared.size();
    for (const Value& value : values) {
        if (value.is(Kind::Opaque))
            merge(shared, sharedBy(value));
        else if (value.asMutable() || value.isSequence() || value.is(Kind::Dict) || value.is(Kind::Object) ||
                 value.isDataset())
            shared.push_back(value);
    }
    if (shared.size() == before)
        return opaque;
    Value own = opaque.opaque();
    m_runtime.budget.spend(std::ssize(shared) / 16);
    m_shares[own.identity()] = {own, detached(opaque), std::move(shared)};
    return own;
}

Value Taint::detached(const Value& value) const {
    const auto found = value.is(Kind::Opaque) ? m_shares.find(value.identity()) : m_shares.end();
    return found == m_shares.end() ? value : found->second.base;
}

Values Taint::sharedBy(const Value& opaque) const {
    const auto found = m_shares.find(opaque.identity());
    Values shared = found == m_shares.end() ? Values() : found->second.values;
    std::erase_if(shared, [](const Value& value) { return value.is(Kind::Opaque); });
    return shared;
}

} // namespace shapescope::python
