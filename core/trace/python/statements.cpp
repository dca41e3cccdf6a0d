#include "core/syntax/walk.h"
#include "core/trace/python/state.h"

#include <algorithm>

namespace shapescope {

using namespace python;

namespace {

std::string exceptionName(const Value& exception) {
    if (const auto instance = exception.as<Instance>())
        return instance->type->name;
    return exception.is(Kind::Name) ? exception.text() : exception.typeName();
}

/// The handler that names the exception, or else the first: the classes of most faults are not known.
const syntax::Try::Handler& handlerFor(const syntax::Try& statement, const Fault& fault) {
    if (const auto* raised = dynamic_cast<const Raised*>(&fault))
        for (const auto& handler : statement.handlers)
            if (!handler.type || syntax::contains(syntax::freeNames(*handler.type), exceptionName(raised->exception)))
                return handler;
    return statement.handlers.front();
}

} // namespace

void Interpreter::State::execute(const syntax::Block& block, std::size_t from) {
    const Exits& exits = m_active->exits;
    for (std::size_t i = from; i < block.size() && !exits.interrupts(); ++i) {
        if (exits.returned.hasSymbol() || exits.broke.hasSymbol() || exits.continued.hasSymbol())
            return guardRest(block, i);
        execute(*block[i]);
    }
    // AutoGraph pairs a return only with the rest of its own block.
    if (exits.returned.hasSymbol() && exits.result && !exits.result->isNone())
        fail(block.back()->span,
             Error(code::BranchMismatch, "This returns a value only if a tensor says so, and otherwise goes on")
                 .helping("Give the `if` an `else` that returns a value of the same structure"));
}

void Interpreter::State::execute(const Statement& statement) {
    spend(1);
    const Temporarily current(m_tracer.statement, statement.span);
    const Temporarily depth(m_depth, m_depth + 1);
    const Progress before = progress();
    try {
        perform(statement);
    } catch (const Fault& fault) {
        if (!recovers(fault))
            throw;
        const Value opaque = recover(fault);
        const Changes changes = changesIn({&statement});
        forget(changes, opaque);
        if (changes.mayYield && m_active->yielded) {
            m_active->yielded->rest = opaque;
            throw GeneratorStopped{};
        }
        if (statement.as<syntax::Return>() || (statement.as<syntax::Raise>() && m_active->function))
            m_active->exits = {.returned = true, .result = opaque};
        else if (changes.mayReturn)
            m_active->possibleResults.emplace_back(opaque, opaque);
    }
    if (isJournaling())
        noteStatement(statement, before);
}

void Interpreter::State::perform(const Statement& statement) {
    using enum syntax::StatementKind;
    Exits& exits = m_active->exits;
    switch (statement.kind) {
    case Expression:
        // A method such as `extend` that cannot be followed leaves its container unknown.
        if (const Value value = evaluate(*statement.to<syntax::ExpressionStatement>().value); value.is(Kind::Opaque))
            forgetContainers(changesIn({&statement}), value);
        return;
    case Assignment: {
        const auto& assignment = statement.to<syntax::Assignment>();
        if (!assignment.value)
            return;
        // An alias of an unknown module stays a name, so that later messages can spell out what is called.
        const bool isAlias = m_tracer.stage() == 0 && assignment.targets[0]->as<syntax::Name>() &&
                             assignment.value->as<syntax::Attribute>();
        Value value =
            isAlias ? reference(*assignment.value) : given(*assignment.value, assignment.targets[0]->span.text());
        if (!value.made)
            value.made = assignment.value->span;
        for (const auto& target : assignment.targets)
            assign(*target, value);
        return;
    }
    case AugmentedAssignment: return update(statement.to<syntax::AugmentedAssignment>());
    case Return: {
        const auto& value = statement.to<syntax::Return>().value;
        exits.result = value ? evaluate(*value) : Value();
        exits.returned = true;
        return;
    }
    case Jump:
        if (const auto word = statement.to<syntax::Jump>().word; word != syntax::Jump::Word::Pass)
            (word == syntax::Jump::Word::Break ? exits.broke : exits.continued) = true;
        return;
    case Raise: return raise(statement.to<syntax::Raise>());
    case Assert: return check(statement.to<syntax::Assert>());
    case Delete: return remove(*statement.to<syntax::Delete>().target);
    case Declaration: return;
    case Import: return import(statement.to<syntax::Import>());
    case If: return branch(statement.to<syntax::If>());
    case While: return repeat(statement.to<syntax::While>());
    case For: return repeat(statement.to<syntax::For>());
    case Try: return attempt(statement.to<syntax::Try>());
    case With: return enter(statement.to<syntax::With>(), 0);
    case Match: return match(statement.to<syntax::Match>());
    case FunctionDefinition: {
        const auto& definition = statement.to<syntax::FunctionDefinition>();
        return store(definition.function.name,
                     decorated(makeFunction(definition.function, statement.span), definition.decorators));
    }
    case ClassDefinition: return defineClass(statement.to<syntax::ClassDefinition>());
    case Broken: {
        const Value opaque = Opaque{statement.span, "This statement has a syntax error", true};
        for (const std::string& name : statement.to<syntax::Broken>().names)
            store(name, opaque);
        if (m_active->function)
            exits = {.returned = true, .result = opaque};
        return;
    }
    }
}

void Interpreter::State::raise(const syntax::Raise& statement) {
    if (m_doubts > m_active->outerDoubts && m_handlers == 0) {
        // Code that works does not come this way.
        m_active->exits = {.returned = true};
        return;
    }
    const Value exception = statement.exception ? reference(*statement.exception) : Value::name("an exception");
    std::string message = "The code raises " + (exception.is(Kind::Opaque) ? "an exception" : exceptionName(exception));
    if (const auto fields = exception.as<Fields>())
        if (const Value text = this->text(exception, statement.span); text.isText() && !text.text().empty())
            message += ": " + text.text().substr(0, 300);
    // An unknown condition may have returned before this line.
    const Code kind = m_active->possibleResults.empty() ? code::PythonError : code::Unsupported;
    throw Raised(m_tracer.faultAt(statement.span, Error(kind, message)), exception);
}

void Interpreter::State::check(const syntax::Assert& statement) {
    if (!truth(evaluate(*statement.condition), statement.condition->span).equals(false))
        return;
    const Value detail = statement.message ? text(evaluate(*statement.message), statement.span) : Value();
    fail(statement.span, Error(code::PythonError, "This assertion fails{}",
                               detail.isText() ? ": " + detail.text().substr(0, 300) : ""));
}

void Interpreter::State::attempt(const syntax::Try& statement) {
    const auto finish = [&] {
        Exits pending = std::exchange(m_active->exits, {});
        execute(statement.finally);
        if (!m_active->exits.interrupts())
            m_active->exits = std::move(pending);
    };
    const std::size_t firstFinding = m_tracer.trace().findings.size();
    const bool handles = !statement.handlers.empty();
    const syntax::Try::Handler* handler = nullptr;
    try {
        const Temporarily handlers(m_handlers, m_handlers + handles);
        execute(statement.body);
    } catch (const Fault& fault) {
        if (!handles) {
            finish();
            throw;
        }
        handler = &handlerFor(statement, fault);
        const auto* raised = dynamic_cast<const Raised*>(&fault);
        if (!raised && !m_isCertain) {
            // The fault may be Shapescope's, so what the body would have set is not known.
            const Value opaque = Opaque{fault.span, fault.message};
            for (const std::string& name : changesIn(statementsOf(statement.body)).names)
                if (!read({name}))
                    store(name, opaque);
        }
        if (!handler->name.empty())
            store(handler->name, raised ? raised->exception : Value(Opaque{fault.span, fault.message}));
    }
    if (handles)
        softenFindings(firstFinding);
    execute(handler ? handler->body : statement.otherwise);
    finish();
}

void Interpreter::State::enter(const syntax::With& statement, std::size_t item) {
    if (item == statement.items.size())
        return execute(statement.body);
    const auto& [expression, target] = statement.items[item];
    const CallSite site{expression->span, expression->span};
    const Argument manager{guarded(*expression), expression->span};
    const bool isObject = manager.value.is(Kind::Object) && !manager.value.as<Iterator>();
    const auto entered = isObject ? callMethod(manager, "__enter__", {}, site) : std::nullopt;
    if (target)
        assign(*target, entered                        ? *entered
                        : manager.value.as<Iterator>() ? unknown(site.span, "contextlib is not supported")
                                                       : manager.value);
    const auto proceed = [&] {
        if (manager.value.typeName() != "DefaultGraph")
            return enter(statement, item + 1);
        const auto scope = Tracer::Scope::graphMode(m_tracer);
        enter(statement, item + 1);
    };
    const Temporarily depth(m_depth, m_depth + 1);
    proceed();
    if (entered)
        callMethod(manager, "__exit__", {Value(), Value(), Value()}, site);
}

void Interpreter::State::branch(const syntax::If& statement) {
    Argument condition{guarded(*statement.condition), statement.condition->span};
    if (const Value* answer = condition.value.is(Kind::Opaque) ? answerFor(condition.span) : nullptr)
        condition.value = *answer;
    const Action first = [&] { execute(statement.body); };
    const Action second = [&] { execute(statement.otherwise); };
    if (isConverted(condition.value) && !condition.value.isDataset())
        return branchOnTensor({tensorCondition(condition.value, condition.span), condition.span}, {&statement}, first,
                              second);
    const Value holds = truth(condition.value, condition.span);
    if (!holds.is(Kind::Opaque))
        return holds.equals(true) ? first() : second();
    const int nextStage = static_cast<int>(m_tracer.trace().stages.size()) + 1;
    tryBoth(holds, changesIn({&statement}), first, second);
    if (std::ssize(m_tracer.trace().stages) >= nextStage && !holds.opaque().reported)
        questions.push_back({condition.span, holds, nextStage, true});
}

} // namespace shapescope
