#include "core/trace/plugins/autograph/autograph.h"

#include "core/trace/python/expressions.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/statements.h"

#include <algorithm>

namespace shapescope::python {

bool AutoGraph::converts(const Value& condition) const {
    return m_runtime.tracer.isSymbolic(condition) && m_runtime.scopes.active->isConverted;
}

Value AutoGraph::negate(const Argument& operand, const CallSite& site) {
    return m_runtime.library().call("tf.logical_not", {operand}, site);
}

Value AutoGraph::logical(bool isAnd, const Argument& left, const Thunk& right, const Span& span) {
    const Thunk same = [&] { return left.value; };
    return chooseByTensor(left, isAnd ? right : same, isAnd ? same : right, span);
}

Value AutoGraph::choose(const Argument& condition, const Thunk& first, const Thunk& second, const Span& span) {
    return chooseByTensor({tensorCondition(condition.value, condition.span), condition.span}, first, second, span);
}

void AutoGraph::branch(const syntax::If& statement, const Argument& condition) {
    branchOnTensor(
        {tensorCondition(condition.value, condition.span), condition.span}, {&statement},
        [&] { execute(m_runtime, statement.body); }, [&] { execute(m_runtime, statement.otherwise); });
}

std::optional<Value> AutoGraph::tryCondition(const syntax::Expression& condition) {
    Tracer& tracer = m_runtime.tracer;
    if (!m_runtime.scopes.active->isConverted || tracer.isEager())
        return std::nullopt;
    // AutoGraph tries the condition in a graph that it then throws away.
    const auto scope = Tracer::Scope::branch(tracer, std::make_shared<Graph>(tracer.graph()));
    return guarded(m_runtime, condition);
}

Error AutoGraph::errorFor(Misuse misuse) const {
    // AutoGraph pairs a return only with the rest of its own block.
    if (misuse == Misuse::ReturnWithoutElse)
        return Error(code::BranchMismatch, "This returns a value only if a tensor says so, and otherwise goes on")
            .helping("Give the `if` an `else` that returns a value of the same structure");
    if (misuse == Misuse::ConditionBecomesTensor)
        return Error(code::TensorAsBool,
                     "This condition starts as a Python value, and becomes a tensor inside the loop")
            .helping("Make the variables that it reads tensors before the loop, with tf.constant")
            .blaming(valueOf("condition"));
    return Error(code::TensorAsBool, "A tensor decides whether to leave this loop, but the loop runs in Python")
        .helping("Loop over a tensor, such as tf.range(n), or give `while` a tensor as its condition")
        .blaming(valueOf("condition"));
}

const Liveness& AutoGraph::liveness() {
    const syntax::Function& code = *m_runtime.scopes.active->function->code;
    return m_liveness.try_emplace(&code, code).first->second;
}

Value AutoGraph::tensorCondition(const Value& condition, const Span& span) {
    const Symbol& symbol = condition.symbol();
    const Arguments operands{{"condition", condition, span}};
    if (symbol.dtype() != DType::Bool || symbol.kind() != TensorKind::Dense)
        m_runtime.faults.fail(
            span,
            Error(code::TensorAsBool, "A tensor that is a condition must be bool, but this is {}", symbol.type().text())
                .helping("Compare it with something, or write `is not None` to test whether it is given")
                .blaming(dtypeOf("condition")),
            operands);
    if (std::ranges::any_of(symbol.shape().dims(), [](const Dim& dim) { return dim.size > 1; }))
        m_runtime.faults.fail(
            span,
            Error(code::TensorAsBool, "A condition must be one true or false, but this one has the shape {}",
                  symbol.shape().text())
                .helping("Use tf.reduce_all or tf.reduce_any for one answer, or tf.where to choose item by item")
                .blaming(rankOf("condition")),
            operands);
    return condition;
}

} // namespace shapescope::python
