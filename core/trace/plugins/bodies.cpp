#include "core/trace/plugins/bodies.h"

#include "core/trace/plugins/journal.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/unfollowed/effect_finder.h"

namespace shapescope::python {

Bindings variablesReachedBy(const Interpreter& interpreter, const Value& function) {
    constexpr std::size_t mostParts = 100;
    Bindings found;
    std::set<const void*> seen;
    Values waiting{function};
    while (!waiting.empty()) {
        const Value next = std::move(waiting.back());
        waiting.pop_back();
        if (next.isText() || !next.identity() || !seen.insert(next.identity()).second)
            continue;
        const auto add = [&](const auto& variables, bool areNamed) {
            for (const auto& [name, value] : variables) {
                waiting.push_back(value);
                if (areNamed || value.template as<Iterator>())
                    found.emplace_back(name, value);
            }
        };
        if (const std::optional<FunctionInfo> info = interpreter.describeFunction(next)) {
            add(info->closure, true);
            add(info->globals, true);
        }
        if (const NamespacePtr members = membersOf(next))
            add(members->variables, false);
        if (const auto instance = next.as<Instance>())
            waiting.push_back(Value::object(instance->type));
        if (const auto native = next.as<NativeFunction>())
            waiting.push_back(native->wrapped);
        if (next.as<Iterator>() || (next.isSequence() && next.items().size() > mostParts))
            continue;
        for (const Value& part : partsOf(next))
            add(Bindings{{"", part}}, false);
    }
    return found;
}

Influence Bodies::influenceOf(const Value& function) const {
    const auto native = function.as<NativeFunction>();
    const Effects effects = EffectFinder(m_runtime).ofCall(native ? native->wrapped : function, {{"*", {Opaque{}}}});
    Influence influence{.changesState = !effects.variables.empty() || !effects.entries.empty(),
                        .writesFiles = !effects.files.empty()};
    for (const Values* values : {&effects.changed, &effects.handed}) {
        for (const Value& value : *values) {
            if (value.is(Kind::Object) && value.asMutable())
                influence.generators.push_back(value);
            else if (value.is(Kind::List) || value.is(Kind::Dict) || value.is(Kind::Object) || value.asMutable())
                influence.changesState = true;
        }
    }
    // Reading an iterator moves it on.
    for (const auto& [name, value] : variablesReachedBy(m_runtime.interpreter, function))
        influence.changesState |= value.as<Iterator>() || value.typeName() == "file";
    return influence;
}

std::int64_t Bodies::effort() const {
    return m_runtime.budget.steps() + m_runtime.budget.work() / 100;
}

void Bodies::follow(const std::function<void()>& action) {
    Tracer& tracer = m_runtime.tracer;
    Faults& faults = m_runtime.faults;
    m_journal.isKept = tracer.recordsStages = false;
    m_runtime.scopes.abandonsGenerators = true;
    m_namespaces = m_runtime.scopes.trackedCount();
    m_timesMet = faults.timesMet();
    m_randomIdentity = tracer.nextRandomIdentity();
    m_hasDrawnElsewhere = false;
    tracer.trace().calls.clear();
    m_runtime.budget.reset();
    const auto scope = Tracer::Scope::initialising(tracer);
    const Temporarily handled(faults.handlers, 1);
    try {
        action();
    } catch (Fault& fault) {
        confirm();
        // Code that was passed over may have defined what is missing.
        if (!faults.isCertain() &&
            (fault.code == code::PythonError || fault.code == code::UnknownName || fault.code == code::WrongArguments))
            fault.code = code::Unsupported;
        throw;
    }
    confirm();
}

void Bodies::confirm() {
    Tracer& tracer = m_runtime.tracer;
    if (m_runtime.faults.timesMet() != m_timesMet) {
        const Opaque& cause = m_runtime.faults.lastMet().opaque();
        throw Fault(Error(code::Unsupported, cause.reason), cause.span, 0);
    }
    const std::uint64_t identity = tracer.nextRandomIdentity();
    m_hasDrawnElsewhere |= identity != std::exchange(m_randomIdentity, identity) + 1;
    for (const TracedCall& call : tracer.trace().calls)
        m_hasDrawnElsewhere |= call.step->is(Trait::Random) && !call.step->is({Trait::Stateless, Trait::Eager}) &&
                               !call.step->op.starts_with("np.") && !call.step->op.starts_with("random.");
    tracer.trace().calls.clear();
    tracer.trace().definitions.clear();
    m_runtime.budget.reset();
}

void Bodies::sweep() {
    m_runtime.scopes.release(m_namespaces);
}

} // namespace shapescope::python
