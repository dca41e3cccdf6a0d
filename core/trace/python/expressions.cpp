#include "core/trace/python/expressions.h"

#include "core/base/text.h"
#include "core/trace/python/displays.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/unfollowed/alternatives.h"

namespace shapescope::python {
namespace {

/// The operator that stands between two operands.
Span between(const syntax::Expression& left, const syntax::Expression& right, std::string_view symbol) {
    const Span gap{left.span.source, left.span.end, right.span.begin};
    const std::size_t at = gap.text().find(symbol);
    if (at == std::string_view::npos)
        return gap;
    const auto begin = static_cast<std::uint32_t>(gap.begin + at);
    return {gap.source, begin, static_cast<std::uint32_t>(begin + symbol.size())};
}

void keep(Runtime& runtime, const Span& span, const Value& value) {
    if (Tracer& tracer = runtime.tracer; tracer.keepsExpressions && tracer.trace().expressions.size() < maxItems)
        tracer.trace().expressions.emplace_back(span, value);
}

/// `rest` is the expression that `right` evaluates.
Value logical(Runtime& runtime, bool isAnd, const Argument& left, const Thunk& right, const syntax::Expression& rest,
              const Span& span) {
    if (runtime.controlFlow().converts(left.value))
        return runtime.controlFlow().logical(isAnd, left, right, span);
    Value holds = runtime.operations.truth(left.value, left.span);
    if (!holds.is(Kind::Opaque))
        return holds.equals(isAnd) ? right() : left.value;
    runtime.taint.skip(rest, holds);
    return holds;
}

Value comparison(Runtime& runtime, const syntax::Comparison& chain, std::size_t index, const Argument& left) {
    const auto operation = chain.operations[index];
    const syntax::Expression& next = *chain.operands[index + 1];
    const Argument right = operand(runtime, next);
    const CallSite site{chain.span, between(*chain.operands[index], next, symbolOf(operation))};
    Value result = runtime.taint.detached(runtime.operations.compare(operation, left, right, site));
    if (index + 1 == chain.operations.size())
        return result;
    const auto nested = runtime.budget.nested();
    return logical(
        runtime, true, {result, chain.span}, [&] { return comparison(runtime, chain, index + 1, right); },
        *chain.operands[index + 2], chain.span);
}

Value conditional(Runtime& runtime, const syntax::Conditional& choice) {
    const Argument condition = operand(runtime, *choice.condition);
    if (runtime.controlFlow().converts(condition.value))
        return runtime.controlFlow().choose(
            condition, [&] { return evaluate(runtime, *choice.whenTrue); },
            [&] { return evaluate(runtime, *choice.whenFalse); }, choice.span);
    const Value holds = decide(runtime, condition);
    if (holds.is(Kind::Opaque))
        return evaluateBoth(runtime, choice, holds);
    return evaluate(runtime, holds.equals(true) ? *choice.whenTrue : *choice.whenFalse);
}

Value named(Runtime& runtime, const syntax::NamedExpression& expression) {
    Value value = evaluate(runtime, *expression.value);
    NamespacePtr home = runtime.scopes.active->names;
    while (home->kind == Namespace::Kind::Comprehension)
        home = home->parent;
    const Temporarily names(runtime.scopes.active->names, home);
    runtime.scopes.store(expression.name, value);
    return value;
}

Value yield(Runtime& runtime, const syntax::Yield& yield) {
    Iterator::Contents* yielded = runtime.scopes.active->yielded;
    if (!yielded)
        return runtime.faults.unknown(yield.span, "A yield cannot stand outside a function");
    const Value value = yield.value ? evaluate(runtime, *yield.value) : Value();
    const Iterator::Sink* sink = runtime.scopes.active->sink;
    if (runtime.faults.doubts > runtime.scopes.active->outerDoubts) {
        if (sink && !yield.isFrom)
            (*sink)({value, yield.value ? yield.value->span : yield.span, false});
        yielded->rest =
            runtime.faults.unknown(yield.span, "What this generator yields depends on values that are not known");
        throw GeneratorStopped{};
    }
    if (sink) {
        if (!yield.isFrom && !(*sink)({value, yield.value ? yield.value->span : yield.span}))
            yielded->rest = Opaque{yield.span, std::string(notPoured)};
        if (yield.isFrom)
            yielded->rest =
                (value.as<Iterator>() ? value : Iterator::make(runtime.operations.contents(value, yield.span)))
                    .as<Iterator>()
                    ->pour(*sink);
        if (yielded->rest)
            throw GeneratorStopped{};
        return {};
    }
    const auto [items, rest] =
        yield.isFrom ? runtime.operations.contents(value, yield.span) : Iterator::Contents{{value}};
    yielded->items.insert(yielded->items.end(), items.begin(), items.end());
    yielded->rest = rest;
    if (yielded->items.size() > maxYields)
        yielded->rest =
            runtime.faults.unknown(yield.span, "This generator yields more than " + counted(maxYields, "item"));
    if (yielded->rest)
        throw GeneratorStopped{};
    return {};
}

/// An argument that is not followed leaves the call standing, so that a chain of stages is not cut short.
Value argumentValue(Runtime& runtime, const syntax::Argument& argument) {
    try {
        return given(runtime, *argument.value, argument.name);
    } catch (const Fault& fault) {
        if (fault.code != code::Unsupported && (runtime.faults.handlers > 0 || !runtime.answers().excuses(fault)))
            throw;
        Value opaque = runtime.faults.recover(fault);
        runtime.taint.skip(*argument.value, opaque);
        return opaque;
    }
}

Value callOf(Runtime& runtime, const syntax::Call& call) {
    const Value callee = reference(runtime, *call.function);
    Arguments arguments;
    std::optional<Value> unknownPart;
    for (const syntax::Argument& argument : call.arguments) {
        const Span& span = argument.value->span;
        Value value = argumentValue(runtime, argument);
        if (argument.kind == syntax::Argument::Kind::ExtraPositional) {
            const auto [items, rest] = runtime.operations.contents(value, span);
            for (const Value& item : items)
                arguments.emplace_back(item, argument.span);
            unknownPart = rest ? rest : unknownPart;
        } else if (argument.kind != syntax::Argument::Kind::ExtraKeywords) {
            arguments.emplace_back(argument.name, std::move(value), span);
        } else if (value.is(Kind::Dict)) {
            for (const auto& [key, item] : value.entries())
                arguments.emplace_back(key.isText() ? key.text() : key.repr(), item, argument.span);
        } else {
            unknownPart =
                value.is(Kind::Opaque) ? value : runtime.faults.unknown(span, "Only a dict can be spread with **");
        }
    }
    const auto* member = call.function->as<syntax::Attribute>();
    const CallSite site{call.span, member ? member->nameSpan : call.function->span};
    if (unknownPart) {
        arguments.emplace_back(*unknownPart);
        return runtime.taint.callWithUnknownArguments(callee, arguments, site, *unknownPart);
    }
    for (Observer* observer : runtime.plugins.observers)
        observer->calling(site.name.text(), arguments);
    return runtime.calls.call(callee, arguments, site);
}

Value memberOf(Runtime& runtime, const syntax::Attribute& member) {
    Value object = reference(runtime, *member.object);
    if (!object.made)
        object.made = member.object->span;
    if (object.hasSymbol())
        keep(runtime, member.object->span, object);
    return runtime.operations.attribute({std::move(object), member.object->span}, member.name,
                                        {member.span, member.nameSpan});
}

/// A notebook's `!` line is a call of the shell.
Value magic(Runtime& runtime, const Span& span) {
    Value opaque = runtime.faults.unknown(span, "A notebook's commands are not run", "IPython");
    if (!span.text().starts_with('!'))
        return opaque;
    return runtime.taint.callLibrary("os.system", {std::string(span.text().substr(1))}, {span, span}, opaque);
}

Value compute(Runtime& runtime, const syntax::Expression& expression) {
    using Form = syntax::ExpressionKind;
    Operations& operations = runtime.operations;
    const Span& span = expression.span;
    switch (expression.kind) {
    case Form::Name: return runtime.scopes.load(expression.to<syntax::Name>().name, span);
    case Form::Attribute: return memberOf(runtime, expression.to<syntax::Attribute>());
    case Form::Call: return callOf(runtime, expression.to<syntax::Call>());
    case Form::FormattedString: return evaluateFormattedString(runtime, expression.to<syntax::FormattedString>());
    case Form::Collection: return evaluateCollection(runtime, expression.to<syntax::Collection>());
    case Form::Dictionary: return evaluateDictionary(runtime, expression.to<syntax::Dictionary>());
    case Form::Comprehension: return evaluateComprehension(runtime, expression.to<syntax::Comprehension>());
    case Form::Conditional: return conditional(runtime, expression.to<syntax::Conditional>());
    case Form::Lambda: return runtime.calls.makeFunction(expression.to<syntax::Lambda>().function, span);
    case Form::NamedExpression: return named(runtime, expression.to<syntax::NamedExpression>());
    case Form::Yield: return yield(runtime, expression.to<syntax::Yield>());
    case Form::Magic: return magic(runtime, span);
    case Form::Subscript: {
        const auto& subscript = expression.to<syntax::Subscript>();
        const Argument object = operand(runtime, *subscript.object);
        return operations.item(object, operand(runtime, *subscript.index),
                               {span, {span.source, subscript.object->span.end, span.end}});
    }
    case Form::Unary: {
        const auto& node = expression.to<syntax::Unary>();
        return operations.unary(node.operation, operand(runtime, *node.operand),
                                {span, {span.source, span.begin, span.begin + 1}});
    }
    case Form::Binary: {
        const auto& node = expression.to<syntax::Binary>();
        const Argument left = operand(runtime, *node.left);
        const bool isAnd = node.operation == syntax::BinaryOperator::And;
        if (isAnd || node.operation == syntax::BinaryOperator::Or)
            return logical(
                runtime, isAnd, left, [&] { return evaluate(runtime, *node.right); }, *node.right, span);
        return operations.binary(node.operation, left, operand(runtime, *node.right),
                                 {span, between(*node.left, *node.right, symbolOf(node.operation))});
    }
    case Form::Comparison: {
        const auto& node = expression.to<syntax::Comparison>();
        return comparison(runtime, node, 0, operand(runtime, *node.operands[0]));
    }
    default: return evaluateLiteral(runtime, expression);
    }
}

} // namespace

Value reference(Runtime& runtime, const syntax::Expression& expression) {
    runtime.budget.spend(1);
    if (runtime.budget.isTooDeep()) {
        runtime.budget.spend(maxSteps / 50);
        return runtime.faults.unknown(expression.span,
                                      "Calls and expressions are nested more than " + grouped(maxDepth) + " deep here");
    }
    const auto nested = runtime.budget.nested();
    Value value = compute(runtime, expression);
    if (runtime.plugins.amend)
        runtime.plugins.amend(expression, value);
    return value.taint() ? *value.taint() : value;
}

Value resolved(Runtime& runtime, Value value, const Span& span) {
    if (value.is(Kind::Name) && !runtime.library().knows(value.text()))
        return runtime.faults.unknown(span, value.text() + " is not supported", value.text());
    return value;
}

Value evaluate(Runtime& runtime, const syntax::Expression& expression) {
    Faults& faults = runtime.faults;
    const std::int64_t metBefore = faults.timesMet();
    Value value = resolved(runtime, reference(runtime, expression), expression.span);
    value = runtime.answers().review(expression, std::move(value), faults.timesMet() > metBefore);
    if (value.is(Kind::Opaque))
        faults.meet(value);
    if (!value.made)
        value.made = expression.span;
    keep(runtime, expression.span, value);
    return value;
}

Argument operand(Runtime& runtime, const syntax::Expression& expression) {
    return {evaluate(runtime, expression), expression.span};
}

Value guarded(Runtime& runtime, const syntax::Expression& expression) {
    try {
        return evaluate(runtime, expression);
    } catch (const Fault& fault) {
        if (!runtime.faults.recovers(fault))
            throw;
        Value opaque = runtime.faults.recover(fault);
        runtime.taint.skip(expression, opaque);
        return opaque;
    }
}

Value given(Runtime& runtime, const syntax::Expression& expression, std::string_view name) {
    const auto* constant = expression.as<syntax::Constant>();
    if (!constant || constant->word != syntax::Constant::Word::Ellipsis)
        return evaluate(runtime, expression);
    return runtime.faults.unknown(expression.span,
                                  fmt::format("No value is given for {}", name.empty() ? "this argument" : name));
}

Value decide(Runtime& runtime, const Argument& condition) {
    Value holds = runtime.operations.truth(condition.value, condition.span);
    const Value* answer = holds.is(Kind::Opaque) ? runtime.answers().answerFor(condition.span) : nullptr;
    const bool isPlain = holds.is(Kind::Opaque) || holds.is(Kind::Bool);
    if (const auto outcome =
            isPlain && !answer ? runtime.answers().outcomeOf(condition.span, holds.is(Kind::Bool)) : std::nullopt)
        return *outcome;
    return answer ? runtime.operations.truth(*answer, condition.span) : holds;
}

} // namespace shapescope::python
