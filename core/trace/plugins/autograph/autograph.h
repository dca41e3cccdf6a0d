#pragma once

#include "core/trace/python/facts.h"
#include "core/trace/python/plugins.h"

namespace shapescope::python {

struct Runtime;

/// TensorFlow's conversion of Python's control flow on tensors into branches and loops in the graph.
class AutoGraph : public ControlFlow {
public:
    explicit AutoGraph(Runtime& runtime) : m_runtime(runtime) {}

    bool converts(const Value& condition) const override;
    Value negate(const Argument& operand, const CallSite& site) override;
    Value logical(bool isAnd, const Argument& left, const Thunk& right, const Span& span) override;
    Value choose(const Argument& condition, const Thunk& first, const Thunk& second, const Span& span) override;
    void branch(const syntax::If& statement, const Argument& condition) override;
    std::optional<Value> tryCondition(const syntax::Expression& condition) override;
    void loop(const syntax::Statement& statement, const syntax::Block& body,
              const std::optional<Argument>& sequence) override;
    void guardRest(const syntax::Block& block, std::size_t from) override;
    Error errorFor(Misuse misuse) const override;

private:
    Value tensorCondition(const Value& condition, const Span& span);
    Value chooseByTensor(const Argument& condition, const Thunk& first, const Thunk& second, const Span& span);
    void branchOnTensor(const Argument& condition, const Statements& statements, const Action& first,
                        const Action& second);
    /// Of the running function.
    const Liveness& liveness();

    Runtime& m_runtime;
    std::map<const syntax::Function*, Liveness> m_liveness;
};

} // namespace shapescope::python
