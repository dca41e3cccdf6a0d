#include "core/trace/python/statements.h"

#include "core/trace/python/classes.h"
#include "core/trace/python/expressions.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/targets.h"
#include "core/trace/python/unfollowed/alternatives.h"

namespace shapescope::python {
namespace {

void define(Runtime& runtime, const syntax::Assignment& assignment) {
    if (!assignment.value)
        return;
    // An alias of an unknown module stays a name, so that later messages can spell out what is called.
    const bool isAlias = runtime.tracer.stage() == 0 && assignment.targets[0]->as<syntax::Name>() &&
                         assignment.value->as<syntax::Attribute>();
    Value value = isAlias ? reference(runtime, *assignment.value)
                          : given(runtime, *assignment.value, assignment.targets[0]->span.text());
    if (!value.made || (value.is(Kind::Opaque) && !assignment.value->as<syntax::Name>()))
        value.made = assignment.value->span;
    for (const auto& target : assignment.targets)
        assign(runtime, *target, value);
}

void update(Runtime& runtime, const syntax::AugmentedAssignment& statement) {
    Operations& operations = runtime.operations;
    const syntax::Expression& target = *statement.target;
    const CallSite access{target.span, target.span};
    const auto updated = [&](Value old) {
        old.made = old.made ? old.made : target.span;
        const Argument right = operand(runtime, *statement.value);
        const CallSite site{statement.span, {statement.span.source, target.span.end, right.span.begin}};
        Value result =
            operations.inPlace(statement.operation, {old.taint() ? *old.taint() : old, target.span}, right, site);
        result.made = statement.span;
        return result;
    };
    // The parts of the target are evaluated once.
    if (const auto* subscript = target.as<syntax::Subscript>()) {
        const Argument object = operand(runtime, *subscript->object), key = operand(runtime, *subscript->index);
        operations.setItem(object, key, updated(operations.item(object, key, access)), access);
    } else if (const auto* member = target.as<syntax::Attribute>()) {
        const Argument object = operand(runtime, *member->object);
        const Value old = operations.attribute(object, member->name, {target.span, member->nameSpan});
        operations.setAttribute(object.value, member->name, updated(resolved(runtime, old, target.span)), access);
    } else {
        assign(runtime, target, updated(evaluate(runtime, target)));
    }
}

void branch(Runtime& runtime, const syntax::If& statement) {
    const Argument condition{guarded(runtime, *statement.condition), statement.condition->span};
    if (runtime.controlFlow().converts(condition.value) && !condition.value.isDataset())
        return runtime.controlFlow().branch(statement, condition);
    const Value holds = decide(runtime, condition);
    if (!holds.is(Kind::Opaque))
        return execute(runtime, holds.equals(true) ? statement.body : statement.otherwise);
    tryBoth(runtime, statement, condition.span, holds,
            {[&] { execute(runtime, statement.body); }, statementsOf(statement.body)},
            {[&] { execute(runtime, statement.otherwise); }, statementsOf(statement.otherwise)});
}

void perform(Runtime& runtime, const syntax::Statement& statement) {
    using Form = syntax::StatementKind;
    Exits& exits = runtime.scopes.active->exits;
    switch (statement.kind) {
    case Form::Expression: evaluate(runtime, *statement.to<syntax::ExpressionStatement>().value); return;
    case Form::Assignment: return define(runtime, statement.to<syntax::Assignment>());
    case Form::AugmentedAssignment: return update(runtime, statement.to<syntax::AugmentedAssignment>());
    case Form::Return: {
        const auto& value = statement.to<syntax::Return>().value;
        exits.result = value ? evaluate(runtime, *value) : Value();
        exits.returned = true;
        return;
    }
    case Form::Jump:
        if (const auto word = statement.to<syntax::Jump>().word; word != syntax::Jump::Word::Pass)
            (word == syntax::Jump::Word::Break ? exits.broke : exits.continued) = true;
        return;
    case Form::Raise: return raise(runtime, statement.to<syntax::Raise>());
    case Form::Assert: return check(runtime, statement.to<syntax::Assert>());
    case Form::Delete: return remove(runtime, *statement.to<syntax::Delete>().target);
    case Form::Declaration: return;
    case Form::Import: return runtime.modules.import(statement.to<syntax::Import>());
    case Form::If: return branch(runtime, statement.to<syntax::If>());
    case Form::While: return repeat(runtime, statement.to<syntax::While>());
    case Form::For: return repeat(runtime, statement.to<syntax::For>());
    case Form::Try: return attempt(runtime, statement.to<syntax::Try>());
    case Form::With: return enter(runtime, statement.to<syntax::With>());
    case Form::Match: return match(runtime, statement.to<syntax::Match>());
    case Form::FunctionDefinition: {
        const auto& definition = statement.to<syntax::FunctionDefinition>();
        const Value function = runtime.calls.makeFunction(definition.function, statement.span);
        return runtime.scopes.store(definition.function.name, runtime.calls.decorated(function, definition.decorators));
    }
    case Form::ClassDefinition: return defineClass(runtime, statement.to<syntax::ClassDefinition>());
    case Form::Broken: {
        const Value opaque = Opaque{statement.span, "This statement has a syntax error", true};
        for (const std::string& name : statement.to<syntax::Broken>().names)
            runtime.scopes.store(name, opaque);
        if (runtime.scopes.active->function)
            exits = {.returned = true, .result = opaque};
        return;
    }
    }
}

/// The statement has been left at a fault, for which `opaque` stands.
void abandon(Runtime& runtime, const syntax::Statement& statement, const Value& opaque) {
    Activation& active = *runtime.scopes.active;
    runtime.faults.meet(opaque);
    runtime.taint.skip({&statement}, opaque);
    const Changes changes = changesIn({&statement});
    if (changes.mayYield && active.yielded) {
        active.yielded->rest = opaque;
        throw GeneratorStopped{};
    }
    if (statement.as<syntax::Return>() || (statement.as<syntax::Raise>() && active.function))
        active.exits = {.returned = true, .result = opaque};
    else if (changes.mayReturn)
        active.possibleResults.emplace_back(opaque, opaque);
}

/// The running function may have returned in this statement, so that the rest of it may not run.
void doubtRest(Runtime& runtime, const syntax::Statement& statement) {
    Activation& active = *runtime.scopes.active;
    if (!active.function)
        return;
    const syntax::Function& code = *active.function->code;
    Statements rest = statementsOf(code.body);
    std::erase_if(rest, [&](const syntax::Statement* other) {
        return other == &statement || other->span.end < statement.span.end;
    });
    active.effectsAfterReturn = runtime.taint.effectsOf(rest, {.names = syntax::localNames(code)});
}

} // namespace

void execute(Runtime& runtime, const syntax::Block& block, std::size_t from) {
    const Exits& exits = runtime.scopes.active->exits;
    for (std::size_t i = from; i < block.size() && !exits.interrupts(); ++i) {
        if (exits.returned.hasSymbol() || exits.broke.hasSymbol() || exits.continued.hasSymbol())
            return runtime.controlFlow().guardRest(block, i);
        execute(runtime, *block[i]);
    }
    if (exits.returned.hasSymbol() && exits.result && !exits.result->isNone())
        runtime.faults.fail(block.back()->span, runtime.controlFlow().errorFor(ControlFlow::Misuse::ReturnWithoutElse));
}

void execute(Runtime& runtime, const syntax::Statement& statement) {
    runtime.budget.spend(1);
    const Temporarily current(runtime.tracer.statement, statement.span);
    const auto nested = runtime.budget.nested();
    const bool mayHaveReturned = !runtime.scopes.active->possibleResults.empty();
    for (Observer* observer : runtime.plugins.observers)
        observer->starting(statement);
    try {
        perform(runtime, statement);
    } catch (const Fault& fault) {
        if (!runtime.faults.recovers(fault))
            throw;
        abandon(runtime, statement, runtime.faults.recover(fault));
    }
    if (!mayHaveReturned && !runtime.scopes.active->possibleResults.empty())
        doubtRest(runtime, statement);
    for (Observer* observer : runtime.plugins.observers)
        observer->finished(statement);
}

} // namespace shapescope::python
