#include "core/trace/interpreter.h"

#include "core/trace/python/state.h"

namespace shapescope {

using namespace python;

Interpreter::Interpreter(Tracer& tracer) : m_state(std::make_unique<State>(*this, tracer)) {
    tracer.setInterpreter(this);
}

Interpreter::~Interpreter() = default;

Tracer& Interpreter::tracer() const {
    return m_state->tracer();
}

void Interpreter::run(const SourcePtr& module) {
    m_state->run(module);
}

Value Interpreter::evaluate(const SourcePtr& expression, const Bindings& bindings) {
    return m_state->evaluate(expression, bindings);
}

void Interpreter::setGlobal(const std::string& name, Value value) {
    m_state->globals()[name] = std::move(value);
}

void Interpreter::pinGlobal(const std::string& name, Value value) {
    setGlobal(name, value);
    m_state->pinned[name] = std::move(value);
}

std::optional<Value> Interpreter::global(std::string_view name) const {
    const auto found = m_state->globals().find(name);
    return found == m_state->globals().end() ? std::nullopt : std::optional(found->second);
}

const std::vector<Assignment>& Interpreter::assignments() const {
    return m_state->assignments;
}

Value Interpreter::call(const Value& callee, const Arguments& arguments, const CallSite& site) {
    // TensorFlow converts the functions that it traces.
    return m_state->call(callee, arguments, site, tracer().inFunction() ? State::AutoGraph::On : State::AutoGraph::Off);
}

bool Interpreter::isCallable(const Value& value) const {
    return m_state->isCallable(value);
}

Value Interpreter::attribute(const Value& object, std::string_view name, const CallSite& site) {
    return m_state->attribute(object, name, site);
}

Values Interpreter::iterate(const Value& iterable, const Span& span) {
    return m_state->iterate(iterable, span);
}

std::optional<FunctionInfo> Interpreter::describeFunction(const Value& function) const {
    if (const auto bound = function.as<BoundFunction>())
        return describeFunction(bound->function);
    if (const auto native = function.as<NativeFunction>())
        return describeFunction(native->wrapped);
    const auto user = function.as<UserFunction>();
    if (!user)
        return std::nullopt;
    FunctionInfo info{user->definition, user->name == "<lambda>" ? "" : user->name};
    for (const syntax::Parameter& parameter : user->code->parameters)
        info.parameters.push_back(parameter.name);
    for (const std::string& name : syntax::freeNames(*user->code)) {
        for (const Namespace* names = user->closure.get(); names; names = names->parent.get()) {
            const auto found = names->variables.find(name);
            if (found == names->variables.end())
                continue;
            (names->parent ? info.closure : info.globals).emplace_back(name, found->second);
            break;
        }
    }
    return info;
}

} // namespace shapescope
