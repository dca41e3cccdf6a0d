#pragma once

#include "core/trace/interpreter.h"
#include "core/trace/python/unfollowed/effects.h"

namespace shapescope::python {

struct Runtime;

/// How control has left the statements run so far. A flag is a bool, or a tensor where a tensor decided.
struct Exits {
    Value returned = false;
    Value broke = false;
    Value continued = false;
    std::optional<Value> result;

    bool interrupts() const;
};

/// One running function, class body or module.
struct Activation {
    NamespacePtr names;
    const UserFunction* function = nullptr;
    const Activation* caller = nullptr;
    /// Tensors may decide its control flow.
    bool isConverted = false;
    Exits exits;
    /// What it may have returned already, each with the unknown condition that decides.
    std::vector<std::pair<Value, Value>> possibleResults;
    /// What the code after the first of those may change.
    Effects effectsAfterReturn;
    /// An unknown condition that may have ended the current turn of a loop.
    std::optional<Value> possibleJump;
    Iterator::Contents* yielded = nullptr;
    /// Takes what it yields, if it is not null.
    const Iterator::Sink* sink = nullptr;
    /// Faults::doubts when it started.
    int outerDoubts = 0;
};

/// The variables, and the code that is running among them.
class Scopes {
public:
    explicit Scopes(Runtime& runtime);
    ~Scopes();

    const NamespacePtr& main() const { return m_main; }
    /// Lets the destructor break the cycles that the namespace takes part in.
    NamespacePtr tracked(NamespacePtr names);
    std::size_t trackedCount() const { return m_tracked.size(); }
    /// Empties the functions' namespaces that were tracked after that many, which nothing may need any more.
    void release(std::size_t kept);

    Value load(const std::string& name, const Span& span);
    /// Where the running code's assignments to that name go.
    NamespacePtr homeOf(std::string_view name) const;
    void store(const std::string& name, Value value) { set(homeOf(name), name, std::move(value)); }
    /// A variable of any namespace, or an attribute.
    void set(const NamespacePtr& home, const std::string& name, Value value);

    /// Makes every assignment to this variable of the main module give `value`.
    void pin(const std::string& name, const Value& value);
    const Variables& pinned() const { return m_pinned; }
    /// To the variables of the main module, in order.
    const std::vector<Assignment>& assignments() const { return m_assignments; }
    /// Puts another value in place of that assignment's, and changes no variable.
    void amend(std::size_t assignment, Value value) { m_assignments[assignment].value = std::move(value); }

    /// Some function declares it global, and so may define it.
    void declareGlobal(const std::string& name) { m_declaredGlobal.insert(name); }
    const NameSet& declaredGlobal() const { return m_declaredGlobal; }

    Activation* active = &m_outermost;
    /// The running code is one of two alternatives, and must leave the other's values as they were.
    bool isTrial = false;
    /// A generator that is stopped would not go on in Python either, so it taints nothing.
    bool abandonsGenerators = false;

private:
    Runtime& m_runtime;
    NamespacePtr m_main = std::make_shared<Namespace>();
    Activation m_outermost;
    Variables m_pinned;
    std::vector<Assignment> m_assignments;
    NameSet m_declaredGlobal;
    std::vector<std::weak_ptr<Namespace>> m_tracked;
};

} // namespace shapescope::python
