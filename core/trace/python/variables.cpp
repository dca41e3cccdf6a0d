#include "core/base/text.h"
#include "core/trace/python/library_names.h"
#include "core/trace/python/state.h"

#include <algorithm>

namespace shapescope {

using namespace python;

Value Interpreter::State::load(const std::string& name, const Span& span) {
    const Namespace* names = m_active->names.get();
    for (;; names = names->parent.get()) {
        if (const auto found = names->variables.find(name); found != names->variables.end())
            return found->second;
        if (names->facts && names->facts->locals.contains(name))
            return undefined(span, Error(code::UnknownName, "{} is read before it is given a value", name));
        if (!names->parent)
            break;
    }
    // Pasted code often leaves out its imports.
    if (name == "tf" || name == "np" || m_tracer.registry().find(name) || isBuiltinName(name))
        return Value::name(name);
    if (names->isOpenEnded || m_declaredGlobal.contains(name))
        return unknown(span, "The value of " + name + " is not known");

    std::vector<std::string> candidates;
    for (names = m_active->names.get(); names; names = names->parent.get())
        for (const auto& variable : names->variables)
            candidates.push_back(variable.first);
    Error error(code::UnknownName, "{} is not defined", name);
    if (const auto meant = closestSpelling(name, candidates))
        error.help = "Did you mean " + *meant + "?";
    return undefined(span, std::move(error));
}

Namespace& Interpreter::State::homeOf(std::string_view name) const {
    Namespace* names = m_active->names.get();
    if (!names->facts || !names->facts->declared.contains(name))
        return *names;
    while (names->parent && !(names->facts && names->facts->locals.contains(name)))
        names = names->parent.get();
    return *names;
}

void Interpreter::State::store(const std::string& name, Value value) {
    Namespace& home = homeOf(name);
    if (&home == m_main.get()) {
        if (const auto found = pinned.find(name); found != pinned.end())
            value = found->second;
        assignments.push_back({name, value, m_tracer.statement});
    }
    home.variables.insert_or_assign(name, std::move(value));
}

void Interpreter::State::assign(const Expression& target, const Value& value) {
    const CallSite site{target.span, target.span};
    if (const auto* name = target.as<syntax::Name>()) {
        store(name->name, value);
    } else if (const auto* attribute = target.as<syntax::Attribute>()) {
        setAttribute(evaluate(*attribute->object), attribute->name, value, site);
    } else if (const auto* subscript = target.as<syntax::Subscript>()) {
        const Argument object = operand(*subscript->object);
        if (const auto replacement = setItem(object, operand(*subscript->index), value, site))
            assign(*subscript->object, *replacement);
    } else if (const auto* targets = target.as<syntax::Collection>()) {
        unpack(*targets, value);
    } else if (const auto* starred = target.as<syntax::Starred>()) {
        assign(*starred->value, value);
    }
}

void Interpreter::State::unpack(const syntax::Collection& targets, const Value& value) {
    auto [items, rest] = contents(value, targets.span);
    for (Value& item : items)
        if (!item.made && item.sizeOrigin)
            item.made = value.made;
    if (rest) {
        for (const auto& target : targets.items)
            assign(*target, *rest);
        return;
    }
    const auto isStarred = [](const auto& target) { return target->kind == syntax::ExpressionKind::Starred; };
    const bool hasStar = std::ranges::any_of(targets.items, isStarred);
    const Index needed = std::ssize(targets.items) - hasStar;
    if (hasStar ? std::ssize(items) < needed : std::ssize(items) != needed) {
        const bool isShape = value.is(Kind::Shape);
        fail(targets.span,
             Error(isShape ? code::RankMismatch : code::PythonError, "{} cannot be unpacked into {}",
                   isShape ? "The shape " + value.shape().text() : counted(std::ssize(items), "value"),
                   counted(needed, "name"))
                 .blaming(isShape ? rankOf("value") : structureOf("value")),
             {{"value", value, value.made}});
    }
    auto next = items.begin();
    for (const auto& target : targets.items) {
        const auto first = next;
        next += isStarred(target) ? std::ssize(items) - needed : 1;
        assign(*target, isStarred(target) ? Value::list(Values(first, next)) : *first);
    }
}

void Interpreter::State::remove(const Expression& target) {
    if (const auto* name = target.as<syntax::Name>()) {
        homeOf(name->name).variables.erase(name->name);
    } else if (const auto* attribute = target.as<syntax::Attribute>()) {
        if (const auto instance = evaluate(*attribute->object).as<Instance>())
            instance->members->variables.erase(attribute->name);
    } else if (const auto* subscript = target.as<syntax::Subscript>()) {
        const Argument object = operand(*subscript->object);
        deleteItem(object, operand(*subscript->index), {target.span, target.span});
    } else if (const auto* targets = target.as<syntax::Collection>()) {
        for (const auto& item : targets->items)
            remove(*item);
    }
}

std::optional<Value> Interpreter::State::read(const Place& place) {
    if (!place.member) {
        const Variables& variables = homeOf(place.name).variables;
        const auto found = variables.find(place.name);
        return found == variables.end() ? std::nullopt : std::optional(found->second);
    }
    try {
        const Temporarily handlers(m_handlers, m_handlers + 1);
        return evaluate(*place.member);
    } catch (const Fault&) {
        return std::nullopt;
    }
}

void Interpreter::State::write(const Place& place, const std::optional<Value>& value) {
    const std::optional<Value> now = read(place);
    if (now && value ? now->identical(*value) : !now && !value)
        return;
    try {
        if (place.member)
            value ? assign(*place.member, *value) : remove(*place.member);
        else if (value)
            store(place.name, *value);
        else
            homeOf(place.name).variables.erase(place.name);
    } catch (const Fault&) {
        // The code that set it would have failed in the same way, and has had its say.
    }
}

void Interpreter::State::forgetContainers(const Changes& changes, const Value& opaque) {
    for (const Expression* container : changes.containers) {
        const Place place{std::string(container->span.text()), container};
        const std::optional<Value> value = read(place);
        if (!value || !(value->is(Kind::List) || value->is(Kind::Dict) || value->is(Kind::Array) || value->as<Set>()))
            continue;
        const auto* name = container->as<syntax::Name>();
        if (!name) {
            write(place, opaque);
            continue;
        }
        Namespace* names = m_active->names.get();
        while (names->parent && !names->variables.contains(name->name))
            names = names->parent.get();
        names->variables[name->name] = opaque;
    }
}

void Interpreter::State::forget(const Changes& changes, const Value& opaque) {
    forgetContainers(changes, opaque);
    for (const Expression* member : changes.members)
        write({"", member}, opaque);
    for (const std::string& name : changes.names)
        store(name, opaque);
}

} // namespace shapescope
