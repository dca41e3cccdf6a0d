#pragma once

#include "core/graph/graph.h"

#include <mutex>

namespace shapescope {

/// How a tensor outside any function follows from others. A large eager tensor has only this until its values are read.
class Derivation {
public:
    /// Chains are no longer than this, so that neither computing nor destroying one recurses without bound.
    static constexpr int maxDepth = 200;

    /// `key` is that of the Execution in which the node runs.
    Derivation(Node node, std::vector<Symbol> inputs, std::vector<TensorType> types, const Environment& environment,
               std::uint64_t key = 0);

    const Node& node() const { return m_node; }
    const std::vector<Symbol>& inputs() const { return m_inputs; }
    const std::vector<TensorType>& types() const { return m_types; }
    /// The length of the longest chain of derivations that ends in this one.
    int depth() const { return m_depth; }

    /// Runs the node on these values of its inputs. Throws Fault.
    std::vector<Tensor> run(std::vector<Tensor> inputs, const Environment& environment) const;
    /// Computed at the first call, on whichever thread. All inputs are constants. Throws Fault.
    const std::vector<Tensor>& outputs() const;
    bool isComputed() const { return m_isComputed; }

private:
    Node m_node;
    std::vector<Symbol> m_inputs;
    std::vector<TensorType> m_types;
    Environment m_environment;
    std::uint64_t m_key;
    int m_depth;

    mutable std::mutex m_computing;
    mutable std::atomic<bool> m_isComputed = false;
    mutable std::vector<Tensor> m_outputs;
};

/// The depth that a Derivation from these inputs has.
int depthAfter(std::span<const Symbol> inputs);
/// Eager tensors that are computed when they are first read.
std::vector<Symbol> lazyOutputs(const std::shared_ptr<const Derivation>& derivation);

} // namespace shapescope
