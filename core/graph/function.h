#pragma once

#include "core/base/lookahead.h"
#include "core/graph/graph.h"
#include "core/tensor/selection.h"

namespace shapescope {

/// A compiled graph: immutable, and shared by all threads.
class Function {
public:
    std::vector<Node> nodes;
    std::vector<int> parameters;
    /// Those of their slots that nothing reads.
    std::vector<int> unusedParameters;
    std::vector<int> captures;
    std::vector<std::pair<Tensor, int>> constants;
    std::vector<int> results;
    int slotCount = 0;
    int selectionCount = 0;

    /// The strongest effect among the nodes, for the node of an op that calls this function.
    Effect effect() const;
    bool isRandom() const;
};

/// Runs a function many times on one thread, reusing its slots.
class Runner {
public:
    Runner(FunctionPtr function, std::span<const Tensor> captures);

    /// Replaces the arguments in `values` by the results. Throws Fault, with the step that failed.
    /// `destinations` is empty, or has one for each result, which the op that makes the result may write it into.
    void run(std::vector<Tensor>& values, const Execution& execution, std::span<const Tensor> destinations = {},
             Lookahead* lookahead = nullptr);

private:
    FunctionPtr m_function;
    std::vector<Tensor> m_slots;
    std::vector<Selection> m_selections;
    /// For each result: this is the last time that its slot is read.
    std::vector<bool> m_movable;
};

/// Runs a node that is in no graph, and gives its outputs. Throws Fault.
std::vector<Tensor> evaluated(Node node, std::vector<Tensor> inputs, const Execution& execution);

} // namespace shapescope
