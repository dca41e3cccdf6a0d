#include "core/trace/python/targets.h"

#include "core/base/text.h"
#include "core/trace/python/expressions.h"
#include "core/trace/python/runtime.h"

#include <algorithm>

namespace shapescope::python {
namespace {

void unpack(Runtime& runtime, const syntax::Collection& targets, const Value& value) {
    auto [items, rest] = runtime.operations.contents(value, targets.span);
    for (Value& item : items)
        if (!item.made && item.sizeOrigin)
            item.made = value.made;
    if (rest) {
        for (const auto& target : targets.items)
            assign(runtime, *target, *rest);
        return;
    }
    const auto isStarred = [](const auto& target) { return target->kind == syntax::ExpressionKind::Starred; };
    const bool hasStar = std::ranges::any_of(targets.items, isStarred);
    const Index needed = std::ssize(targets.items) - hasStar;
    if (hasStar ? std::ssize(items) < needed : std::ssize(items) != needed) {
        const bool isShape = value.is(Kind::Shape);
        runtime.faults.fail(targets.span,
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
        assign(runtime, *target, isStarred(target) ? Value::list(Values(first, next)) : *first);
    }
}

} // namespace

void assign(Runtime& runtime, const syntax::Expression& target, const Value& value) {
    const CallSite site{target.span, target.span};
    if (const auto* name = target.as<syntax::Name>()) {
        runtime.scopes.store(name->name, value);
    } else if (const auto* attribute = target.as<syntax::Attribute>()) {
        runtime.operations.setAttribute(evaluate(runtime, *attribute->object), attribute->name, value, site);
    } else if (const auto* subscript = target.as<syntax::Subscript>()) {
        const Argument object = operand(runtime, *subscript->object);
        runtime.operations.setItem(object, operand(runtime, *subscript->index), value, site);
    } else if (const auto* targets = target.as<syntax::Collection>()) {
        unpack(runtime, *targets, value);
    } else if (const auto* starred = target.as<syntax::Starred>()) {
        assign(runtime, *starred->value, value);
    }
}

void remove(Runtime& runtime, const syntax::Expression& target) {
    if (const auto* name = target.as<syntax::Name>()) {
        runtime.scopes.homeOf(name->name)->variables.erase(name->name);
    } else if (const auto* attribute = target.as<syntax::Attribute>()) {
        if (const auto instance = evaluate(runtime, *attribute->object).as<Instance>())
            instance->members->variables.erase(attribute->name);
    } else if (const auto* subscript = target.as<syntax::Subscript>()) {
        const Argument object = operand(runtime, *subscript->object);
        runtime.operations.deleteItem(object, operand(runtime, *subscript->index), {target.span, target.span});
    } else if (const auto* targets = target.as<syntax::Collection>()) {
        for (const auto& item : targets->items)
            remove(runtime, *item);
    }
}

std::optional<Value> read(Runtime& runtime, const Place& place) {
    if (!place.member) {
        const Variables& variables = runtime.scopes.homeOf(place.name)->variables;
        const auto found = variables.find(place.name);
        return found == variables.end() ? std::nullopt : std::optional(found->second);
    }
    try {
        const Temporarily handlers(runtime.faults.handlers, runtime.faults.handlers + 1);
        return evaluate(runtime, *place.member);
    } catch (const Fault&) {
        return std::nullopt;
    }
}

void write(Runtime& runtime, const Place& place, const std::optional<Value>& value) {
    const std::optional<Value> now = read(runtime, place);
    if (now && value ? now->identical(*value) : !now && !value)
        return;
    try {
        if (place.member)
            value ? assign(runtime, *place.member, *value) : remove(runtime, *place.member);
        else if (value)
            runtime.scopes.store(place.name, *value);
        else
            runtime.scopes.homeOf(place.name)->variables.erase(place.name);
    } catch (const Fault&) {
        // The code that set it would have failed in the same way, and has had its say.
    }
}

} // namespace shapescope::python
