#include "core/trace/python/expressions.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/statements.h"
#include "core/trace/python/targets.h"
#include "core/trace/python/unfollowed/alternatives.h"

#include <algorithm>

// raise, assert, try and with.

namespace shapescope::python {
namespace {

using Handler = syntax::Try::Handler;

std::string exceptionName(const Value& exception) {
    if (const auto instance = exception.as<Instance>())
        return instance->type->name;
    return exception.is(Kind::Name) ? exception.text() : exception.typeName();
}

/// The handler that names the exception, or else the first: the classes of most faults are not known.
const Handler& handlerFor(const syntax::Try& statement, const Fault& fault) {
    if (const auto* raised = dynamic_cast<const Raised*>(&fault))
        for (const auto& handler : statement.handlers)
            if (!handler.type || syntax::contains(syntax::freeNames(*handler.type), exceptionName(raised->exception)))
                return handler;
    return statement.handlers.front();
}

/// A script that works may come this way, and go on.
bool swallows(const Handler& handler) {
    const bool isInterruption = handler.type && handler.type->span.text() == "KeyboardInterrupt";
    return !isInterruption && !handler.body.empty() && !handler.body.back()->as<syntax::Raise>();
}

/// Runs a block whose exceptions are caught, and notes from where on unknown code may have cut it short.
class GuardedBody {
public:
    GuardedBody(Runtime& runtime, const syntax::Block& body)
        : m_runtime(runtime), m_body(body), m_names(changesIn(statementsOf(body)).names) {}

    void run() {
        const Exits& exits = m_runtime.scopes.active->exits;
        for (std::size_t i = 0; i < m_body.size() && !exits.interrupts(); ++i) {
            if (!meetsUnknown()) {
                m_firstUnsure = i;
                m_boundBefore.clear();
                std::ranges::copy_if(m_names, std::back_inserter(m_boundBefore),
                                     [&](const std::string& name) { return read(m_runtime, {name}).has_value(); });
            }
            if (exits.returned.hasSymbol() || exits.broke.hasSymbol() || exits.continued.hasSymbol())
                return execute(m_runtime, m_body, i);
            execute(m_runtime, *m_body[i]);
        }
    }

    bool meetsUnknown() const { return m_runtime.faults.timesMet() > m_metBefore; }
    const syntax::Names& names() const { return m_names; }

    /// Taints what the statements that may not have run have changed.
    void doubt(const Value& opaque) const {
        const Statements unsure = statementsOf(m_body, m_firstUnsure);
        const Value cause = m_runtime.taint.causeHere(opaque);
        m_runtime.taint.apply(m_runtime.taint.effectsOf(unsure, {.names = m_names}), cause);
        for (const std::string& name : changesIn(unsure).names) {
            const auto binds = [&](const syntax::Statement* statement) {
                return syntax::contains(syntax::nameUse(*statement).bound, name);
            };
            // A variable that only one statement sets is read only if that one ran.
            const std::optional<Value> value = read(m_runtime, {name});
            if (value && (syntax::contains(m_boundBefore, name) || std::ranges::count_if(unsure, binds) > 1))
                write(m_runtime, {name}, m_runtime.taint.doubted(*value, cause));
        }
    }

private:
    Runtime& m_runtime;
    const syntax::Block& m_body;
    syntax::Names m_names;
    std::int64_t m_metBefore = m_runtime.faults.timesMet();
    std::size_t m_firstUnsure = 0;
    syntax::Names m_boundBefore;
};

/// After a body that has not failed here, but whose unknown parts may fail in Python.
void tryHandlers(Runtime& runtime, const syntax::Try& statement, const GuardedBody& body) {
    const Value opaque = runtime.faults.lastMet();
    const Handler& likeliest = *std::ranges::find_if(statement.handlers, swallows);
    const Exits pending = std::exchange(runtime.scopes.active->exits, {});
    const auto succeed = [&] {
        runtime.scopes.active->exits = pending;
        execute(runtime, statement.otherwise);
    };
    const auto handle = [&] {
        body.doubt(opaque);
        if (!likeliest.name.empty())
            runtime.scopes.store(likeliest.name, opaque);
        execute(runtime, likeliest.body);
        for (const Handler& other : statement.handlers)
            if (&other != &likeliest && swallows(other))
                runtime.taint.skip(statementsOf(other.body), opaque);
    };
    tryBoth(runtime, statement, {}, opaque, {succeed, statementsOf(statement.otherwise)},
            {handle, statementsOf(likeliest.body)});
}

void catchFault(Runtime& runtime, const Handler& handler, const Fault& fault, const GuardedBody& body) {
    const auto* raised = dynamic_cast<const Raised*>(&fault);
    const Value opaque = Opaque{fault.span, fault.message};
    if (body.meetsUnknown())
        body.doubt(runtime.faults.lastMet());
    // The fault may be Shapescope's, so what the body would have set is not known.
    if (!raised && !runtime.faults.isCertain())
        for (const std::string& name : body.names())
            if (!read(runtime, {name}))
                runtime.scopes.store(name, opaque);
    if (!handler.name.empty())
        runtime.scopes.store(handler.name, raised ? raised->exception : opaque);
}

} // namespace

void raise(Runtime& runtime, const syntax::Raise& statement) {
    Activation& active = *runtime.scopes.active;
    if (runtime.faults.doubts > active.outerDoubts && runtime.faults.handlers == 0) {
        // Code that works does not come this way.
        active.exits = {.returned = true};
        return;
    }
    const Value exception =
        statement.exception ? reference(runtime, *statement.exception) : Value::name("an exception");
    std::string message = "The code raises " + (exception.is(Kind::Opaque) ? "an exception" : exceptionName(exception));
    if (exception.as<Fields>())
        if (const Value text = runtime.operations.text(exception, statement.span);
            text.isText() && !text.text().empty())
            message += ": " + text.text().substr(0, 300);
    // An unknown condition may have returned before this line.
    const Code kind = active.possibleResults.empty() ? code::PythonError : code::Unsupported;
    throw Raised(runtime.tracer.faultAt(statement.span, Error(kind, message)), exception);
}

void check(Runtime& runtime, const syntax::Assert& statement) {
    Operations& operations = runtime.operations;
    if (!operations.truth(evaluate(runtime, *statement.condition), statement.condition->span).equals(false))
        return;
    const Value detail =
        statement.message ? operations.text(evaluate(runtime, *statement.message), statement.span) : Value();
    runtime.faults.fail(statement.span, Error(code::PythonError, "This assertion fails{}",
                                              detail.isText() ? ": " + detail.text().substr(0, 300) : ""));
}

void attempt(Runtime& runtime, const syntax::Try& statement) {
    Exits& exits = runtime.scopes.active->exits;
    const auto finish = [&] {
        Exits pending = std::exchange(exits, {});
        execute(runtime, statement.finally);
        if (!exits.interrupts())
            exits = std::move(pending);
    };
    const std::size_t firstFinding = runtime.tracer.trace().findings.size();
    const bool handles = !statement.handlers.empty();
    const Handler* handler = nullptr;
    GuardedBody body(runtime, statement.body);
    try {
        const Temporarily handlers(runtime.faults.handlers, runtime.faults.handlers + handles);
        body.run();
    } catch (const Fault& fault) {
        if (!handles) {
            finish();
            throw;
        }
        handler = &handlerFor(statement, fault);
        catchFault(runtime, *handler, fault, body);
    }
    if (handles)
        runtime.faults.soften(firstFinding);
    if (!handler && body.meetsUnknown() && std::ranges::any_of(statement.handlers, swallows))
        tryHandlers(runtime, statement, body);
    else
        execute(runtime, handler ? handler->body : statement.otherwise);
    finish();
}

void enter(Runtime& runtime, const syntax::With& statement, std::size_t item) {
    if (item == statement.items.size())
        return execute(runtime, statement.body);
    const auto& [expression, target] = statement.items[item];
    const CallSite site{expression->span, expression->span};
    const Argument manager{guarded(runtime, *expression), expression->span};
    const bool isGenerator = manager.value.as<Iterator>() != nullptr;
    const auto entered = manager.value.is(Kind::Object) && !isGenerator
                             ? runtime.operations.callMethod(manager, "__enter__", {}, site)
                             : std::nullopt;
    if (target)
        assign(runtime, *target,
               entered       ? *entered
               : isGenerator ? runtime.faults.unknown(site.span, "contextlib is not supported")
                             : manager.value);
    const auto nested = runtime.budget.nested();
    const std::int64_t metBefore = runtime.faults.timesMet();
    runtime.library().within(manager.value, [&] { enter(runtime, statement, item + 1); });
    const bool suppresses = manager.value.is(Kind::Opaque) && manager.value.opaque().origin == "contextlib.suppress";
    if (suppresses && runtime.faults.timesMet() > metBefore)
        runtime.taint.skip(statementsOf(statement.body), runtime.faults.lastMet());
    if (entered)
        runtime.operations.callMethod(manager, "__exit__", {Value(), Value(), Value()}, site);
}

} // namespace shapescope::python
