#pragma once

#include "core/graph/graph.h"

namespace shapescope {

/// A compiled graph: immutable, and shared by all threads.
class Function {
public:
    std::vector<Node> nodes;
    std::vector<int> parameters;
    std::vector<int> captures;
    std::vector<std::pair<Tensor, int>> constants;
    std::vector<int> results;
    int slotCount = 0;

    /// The strongest effect among the nodes, for the node of an op that calls this function.
    Effect effect() const;
    bool isRandom() const;
};

/// Runs a function many times on one thread, reusing its slots.
class Runner {
public:
    Runner(FunctionPtr function, std::span<const Tensor> captures);

    /// Replaces the arguments in `values` by the results. Throws Fault, with the step that failed.
    void run(std::vector<Tensor>& values, const Execution& execution);

private:
    FunctionPtr m_function;
    std::vector<Tensor> m_slots;
    /// For each result: this is the last time that its slot is read.
    std::vector<bool> m_movable;
};

/// Runs one node on the slots. Throws Fault.
void runNode(const Node& node, Tensor* slots, const Execution& execution);

} // namespace shapescope
