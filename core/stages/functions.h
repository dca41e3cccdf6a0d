#pragma once

#include "core/engine/chain.h"
#include "core/trace/call.h"

// Tracing the functions that stages take, and the elements that go in and out of them.

namespace shapescope {

/// Python values as the components of an element.
struct Components {
    Structure structure;
    std::vector<Symbol> symbols;

    ElementType type() const;
};
/// As tf.data reads a nest: a list becomes one tensor. Errors blame `parameter`.
Components componentsOf(Call& call, const Value& nest, const ParameterRef& parameter);
/// The type that a component has once it is a tensor in the user's hands.
TensorType asTensorType(TensorType component);

/// Traces the function that is the argument `parameter`, into a graph of its own.
class FunctionTrace {
public:
    /// `arguments` is one element. A plain tuple is spread over the function's parameters.
    FunctionTrace(Call& call, std::string parameter, const ElementType& arguments);

    /// The result as an element. A list counts as a tuple.
    Components components();
    /// The result, which must be one scalar of this dtype. `wanted` completes "must return ...".
    Symbol scalar(DType dtype, Code code, std::string_view wanted);
    Symbol predicate();
    /// The result, which must be one dataset.
    Symbol dataset();
    /// Whatever it draws has a seed, so that each copy of the function draws the same.
    bool isRepeatable() const { return m_isRepeatable; }
    /// The error's suspects may name "result".
    Fault faultOf(Error error) const;

    /// Adds what the function captures to the inputs of the stage's node. The result gives the function back while the
    /// dataset is being built.
    using Binder = std::function<BoundFunction(const Frame&)>;
    Binder compile(const std::vector<Symbol>& results, std::vector<Symbol>& inputs);

private:
    Call& m_call;
    std::string m_parameter;
    std::shared_ptr<Graph> m_graph;
    Value m_result;
    bool m_isRepeatable = false;
};

/// Calls a stage's function for one element after another, on the thread that pulls.
class Caller {
public:
    Caller(Run& run, const BoundFunction& function, const StepPtr& stage);

    std::vector<Tensor> operator()(std::vector<Tensor> arguments);

private:
    Runner m_runner;
    Execution m_pass;
    std::uint64_t m_calls = 0;
};

} // namespace shapescope
