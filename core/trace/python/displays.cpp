#include "core/trace/python/displays.h"

#include "core/base/text.h"
#include "core/trace/python/expressions.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/targets.h"

namespace shapescope::python {

Value evaluateLiteral(Runtime& runtime, const syntax::Expression& expression) {
    if (const auto* string = expression.as<syntax::String>())
        return string->isBytes ? Value::bytes(string->value) : Value(string->value);
    if (const auto* number = expression.as<syntax::Number>()) {
        using enum syntax::Number::Form;
        if (number->form == Imaginary || number->form == HugeInteger)
            return runtime.faults.unknown(expression.span,
                                          "Complex numbers and integers of more than 64 bits are not supported");
        return number->form == Integer ? Value(number->integer) : Value(number->real);
    }
    if (const auto* constant = expression.as<syntax::Constant>()) {
        using enum syntax::Constant::Word;
        return constant->word == None       ? Value()
               : constant->word == Ellipsis ? Value::ellipsis()
                                            : constant->word == True;
    }
    if (const auto* slice = expression.as<syntax::Slice>()) {
        Values parts;
        for (const auto* part : {&slice->start, &slice->stop, &slice->step})
            if (parts.emplace_back(*part ? evaluate(runtime, **part) : Value()).is(Kind::Opaque))
                return parts.back();
        return Value::slice(parts[0], parts[1], parts[2]);
    }
    return runtime.faults.unknown(expression.span, "A starred value cannot stand here");
}

Value evaluateFormattedString(Runtime& runtime, const syntax::FormattedString& string) {
    std::string result;
    std::optional<Value> unknownPart;
    for (const auto& part : string.parts) {
        result += part.text;
        if (!part.value)
            continue;
        const Value value = evaluate(runtime, *part.value);
        const Value specification = part.format ? evaluate(runtime, *part.format) : Value("");
        const Value piece =
            specification.isText()
                ? runtime.operations.formatted(value, part.conversion, specification.text(), part.value->span)
                : specification;
        if (piece.isText())
            result += piece.text();
        else if (!unknownPart)
            unknownPart = piece;
    }
    return unknownPart ? *unknownPart : runtime.budget.bounded(std::move(result), string.span);
}

Value evaluateCollection(Runtime& runtime, const syntax::Collection& collection) {
    Values items;
    for (const auto& item : collection.items) {
        const auto* starred = item->as<syntax::Starred>();
        if (!starred) {
            items.push_back(evaluate(runtime, *item));
            continue;
        }
        const auto spread = runtime.operations.contents(evaluate(runtime, *starred->value), starred->value->span);
        if (spread.rest)
            return *spread.rest;
        items.insert(items.end(), spread.items.begin(), spread.items.end());
    }
    using enum syntax::Collection::Form;
    if (collection.form == Set)
        return python::Set::make(items);
    return runtime.budget.bounded(
        collection.form == List ? Value::list(std::move(items)) : Value::tuple(std::move(items)), collection.span);
}

Value evaluateDictionary(Runtime& runtime, const syntax::Dictionary& dictionary) {
    const Value result = Value::dict();
    for (const auto& entry : dictionary.entries) {
        if (entry.key) {
            Value key = runtime.operations.hashable(operand(runtime, *entry.key));
            if (key.is(Kind::Opaque))
                return key;
            result.set(std::move(key), evaluate(runtime, *entry.value));
            continue;
        }
        const Value more = evaluate(runtime, *entry.value);
        if (!more.is(Kind::Dict))
            return more.is(Kind::Opaque)
                       ? more
                       : runtime.faults.unknown(entry.value->span, "Only a dict can be spread with **");
        for (const auto& [key, value] : more.entries())
            result.set(key, value);
    }
    return runtime.budget.bounded(result, dictionary.span);
}

Value evaluateComprehension(Runtime& runtime, const syntax::Comprehension& comprehension) {
    using Form = syntax::Comprehension::Form;
    const Value outermost = evaluate(runtime, *comprehension.clauses[0].iterable);
    const Temporarily names(
        runtime.scopes.active->names,
        std::make_shared<Namespace>(Namespace{Namespace::Kind::Comprehension, runtime.scopes.active->names}));
    const std::int64_t start = runtime.budget.steps();
    const std::int64_t firstWork = runtime.budget.work();
    Iterator::Contents made;
    const Value table = Value::dict();
    const std::function<void(std::size_t)> descend = [&](std::size_t level) {
        if (level == comprehension.clauses.size()) {
            const Value key =
                comprehension.key ? runtime.operations.hashable(operand(runtime, *comprehension.key)) : Value();
            Value element = evaluate(runtime, *comprehension.element);
            if (key.is(Kind::Opaque))
                made.rest = key;
            else if (comprehension.key)
                runtime.operations.setItem(table, key, element, {comprehension.span});
            else
                made.items.push_back(std::move(element));
            return;
        }
        const auto& clause = comprehension.clauses[level];
        const auto source = runtime.operations.contents(level == 0 ? outermost : evaluate(runtime, *clause.iterable),
                                                        clause.iterable->span);
        for (auto item = source.items.begin(); item != source.items.end() && !made.rest; ++item) {
            runtime.budget.spend(1);
            assign(runtime, *clause.target, *item);
            Value passes = true;
            for (const auto& condition : clause.conditions)
                if (passes.equals(true))
                    passes = runtime.operations.truth(evaluate(runtime, *condition), condition->span);
            if (passes.is(Kind::Opaque))
                made.rest = passes;
            else if (runtime.budget.isExhausted() || runtime.budget.steps() - start > maxLoopSteps)
                made.rest =
                    runtime.faults.unknown(comprehension.span, "This takes more than " + counted(maxLoopSteps, "step"));
            else if (runtime.budget.work() - firstWork > maxLoopWork && source.items.size() > maxTurnsWithUnknownCalls)
                made.rest = runtime.faults.unknown(comprehension.span,
                                                   "This is passed over, as it computes too much to wait for");
            else if (passes.equals(true))
                descend(level + 1);
        }
        if (!made.rest)
            made.rest = source.rest;
    };
    descend(0);
    if (made.rest) {
        const Temporarily outside(runtime.scopes.active->names, runtime.scopes.active->names->parent);
        runtime.taint.skip(comprehension, *made.rest);
    }
    if (comprehension.form == Form::Generator)
        return Iterator::make(std::move(made));
    if (made.rest)
        return *made.rest;
    if (comprehension.form == Form::Set) {
        runtime.budget.spend(std::ssize(made.items));
        return Set::make(made.items);
    }
    return runtime.budget.bounded(comprehension.key ? table : Value::list(std::move(made.items)), comprehension.span);
}

} // namespace shapescope::python
