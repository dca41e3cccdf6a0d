#pragma once

#include "core/trace/python/facts.h"
#include "core/trace/python/objects.h"

namespace shapescope::python {

struct Runtime;

/// Thrown to stop a generator whose further items are not known.
struct GeneratorStopped {};

/// Makes functions, and calls whatever can be called.
class Calls {
public:
    /// Whether tensors may decide the control flow of the functions that are called.
    enum class Conversion { Off, On };

    explicit Calls(Runtime& runtime) : m_runtime(runtime) {}

    Value call(const Value& callee, const Arguments& arguments, const CallSite& site, Conversion conversion);
    /// As the running code would call it.
    Value call(const Value& callee, const Arguments& arguments, const CallSite& site);
    bool isCallable(const Value& value) const;
    /// Gives the function's parameters their values in `variables`.
    void bind(const UserFunction& function, const Arguments& arguments, const Span& site, Variables& variables) const;

    Value makeFunction(const syntax::Function& code, const Span& definition);
    Value decorated(Value value, const syntax::Expressions& decorators);
    const FunctionFacts& factsOf(const syntax::Function& code);

private:
    Value callFunction(const std::shared_ptr<UserFunction>& function, const Arguments& arguments, const CallSite& site,
                       Conversion conversion);
    Value runFunction(const UserFunction& function, NamespacePtr names, bool isConverted, const Span& site,
                      Iterator::Contents* yielded, const Iterator::Sink* sink = nullptr);

    Runtime& m_runtime;
    std::map<const syntax::Function*, FunctionFacts> m_facts;
};

} // namespace shapescope::python
