#pragma once

#include "core/trace/value.h"

namespace shapescope {

class Tracer;

using Bindings = std::vector<std::pair<std::string, Value>>;

/// A name that the top level of a module assigned.
struct Assignment {
    std::string name;
    Value value;
    Span span; ///< The statement.
};

/// What lifting a script into a pipeline needs to know of a function or lambda of the user's.
struct FunctionInfo {
    Span definition;  ///< The whole `def`, with its decorators, or the lambda.
    std::string name; ///< Empty for a lambda.
    std::vector<std::string> parameters;
    /// The variables of enclosing functions that it reads, with their values now.
    Bindings closure;
    /// The module's variables that it reads, with their values now.
    Bindings globals;
};

/// Evaluates Python as TensorFlow's tracing does: Python values at once, tensors through the Tracer.
/// Everything but `run` throws Fault.
class Interpreter {
public:
    explicit Interpreter(Tracer& tracer);
    ~Interpreter();
    Interpreter(const Interpreter&) = delete;
    Interpreter& operator=(const Interpreter&) = delete;

    Tracer& tracer() const;

    /// Runs a module's statements in the global scope. Syntax errors and faults are reported, and it goes on past them.
    void run(const SourcePtr& module);
    /// One expression, in the global scope with `bindings` over it.
    Value evaluate(const SourcePtr& expression, const Bindings& bindings = {});
    void setGlobal(const std::string& name, Value value);
    /// Makes every top-level assignment to `name` give `value`, for `--set`.
    void pinGlobal(const std::string& name, Value value);
    std::optional<Value> global(std::string_view name) const;
    /// In the order in which they happened.
    const std::vector<Assignment>& assignments() const;

    Value call(const Value& callee, const Arguments& arguments, const CallSite& site);
    bool isCallable(const Value& value) const;
    Value attribute(const Value& object, std::string_view name, const CallSite& site);
    /// The items of anything that Python can iterate while tracing.
    Values iterate(const Value& iterable, const Span& span);
    /// Of a function, a lambda or a bound method of the user's.
    std::optional<FunctionInfo> describeFunction(const Value& function) const;

    class State;
    State& state() const { return *m_state; }

private:
    std::unique_ptr<State> m_state;
};

} // namespace shapescope
