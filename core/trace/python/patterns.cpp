#include "core/trace/python/expressions.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/statements.h"

#include <algorithm>

namespace shapescope::python {
namespace {

/// A bool or an Opaque. Sets the names that the pattern captures.
Value matches(Runtime& runtime, const syntax::Expression& pattern, const Value& subject) {
    const CallSite site{pattern.span, pattern.span};
    Value fits = true;
    const auto require = [&](const syntax::Expression& part, const std::optional<Value>& value) {
        if (fits.equals(true))
            fits = value ? matches(runtime, part, *value) : false;
    };
    if (const auto* capture = pattern.as<syntax::Name>()) {
        if (capture->name != "_")
            runtime.scopes.store(capture->name, subject);
    } else if (subject.is(Kind::Opaque)) {
        return subject;
    } else if (const auto* named = pattern.as<syntax::NamedExpression>()) {
        require(*named->value, subject);
        if (fits.equals(true))
            runtime.scopes.store(named->name, subject);
    } else if (const auto* either = pattern.as<syntax::Binary>()) {
        fits = matches(runtime, *either->left, subject);
        return fits.equals(false) ? matches(runtime, *either->right, subject) : fits;
    } else if (const auto* sequence = pattern.as<syntax::Collection>()) {
        const bool hasStar = std::ranges::any_of(
            sequence->items, [](const auto& item) { return item->kind == syntax::ExpressionKind::Starred; });
        const Index spare =
            subject.isSequence() ? std::ssize(subject.items()) - std::ssize(sequence->items) + hasStar : -1;
        if (spare < 0 || (spare > 0 && !hasStar))
            return false;
        const Values items = subject.items();
        auto next = items.begin();
        for (const auto& item : sequence->items) {
            const auto* starred = item->as<syntax::Starred>();
            const auto first = std::exchange(next, next + (starred ? spare : 1));
            require(starred ? *starred->value : *item, starred ? Value::list(Values(first, next)) : *first);
        }
    } else if (const auto* mapping = pattern.as<syntax::Dictionary>()) {
        if (!subject.is(Kind::Dict))
            return false;
        const Value remaining = Value::dict(subject.entries());
        for (const auto& entry : mapping->entries) {
            const Value key = entry.key ? evaluate(runtime, *entry.key) : Value();
            const Value* found = entry.key ? subject.find(key) : &remaining;
            require(*entry.value, found ? std::optional(*found) : std::nullopt);
            if (entry.key)
                std::erase_if(remaining.entries(), [&](const auto& kept) { return kept.first.equals(key); });
        }
    } else if (const auto* object = pattern.as<syntax::Call>()) {
        fits = runtime.library().call("isinstance", {subject, evaluate(runtime, *object->function)}, site);
        const auto instance = subject.as<Instance>();
        for (std::size_t i = 0; i < object->arguments.size() && fits.equals(true); ++i) {
            const syntax::Argument& part = object->arguments[i];
            const bool isField = part.name.empty() && instance && i < instance->type->fields.size();
            const std::string& name = isField ? instance->type->fields[i] : part.name;
            require(*part.value, name.empty() ? subject : runtime.operations.findAttribute(subject, name, site));
        }
    } else {
        return runtime.operations.truth(
            runtime.operations.compare(syntax::ComparisonOperator::Equal, subject, operand(runtime, pattern), site),
            pattern.span);
    }
    return fits;
}

} // namespace

void match(Runtime& runtime, const syntax::Match& statement) {
    const Value subject = evaluate(runtime, *statement.subject);
    for (const syntax::Match::Case& candidate : statement.cases) {
        Value fits = matches(runtime, *candidate.pattern, subject);
        if (fits.equals(true) && candidate.guard)
            fits = runtime.operations.truth(evaluate(runtime, *candidate.guard), candidate.guard->span);
        if (fits.is(Kind::Opaque))
            runtime.faults.giveUp(fits);
        if (fits.equals(true))
            return execute(runtime, candidate.body);
    }
}

} // namespace shapescope::python
