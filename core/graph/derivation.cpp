#include "core/graph/derivation.h"

#include "core/graph/function.h"

namespace shapescope {

Derivation::Derivation(Node node, std::vector<Symbol> inputs, std::vector<TensorType> types,
                       const Environment& environment, std::uint64_t key)
    : m_node(std::move(node)), m_inputs(std::move(inputs)), m_types(std::move(types)), m_environment(environment),
      m_key(key), m_depth(depthAfter(m_inputs)) {
    // The values may be read long after the job that traced them has been called off.
    m_environment.cancel = {};
    m_node.outputCount = static_cast<int>(m_types.size());
}

std::vector<Tensor> Derivation::run(std::vector<Tensor> inputs, const Environment& environment) const {
    return evaluated(m_node, std::move(inputs), {&environment, m_key});
}

const std::vector<Tensor>& Derivation::outputs() const {
    const std::lock_guard lock(m_computing);
    if (!m_isComputed) {
        std::vector<Tensor> values;
        for (const Symbol& input : m_inputs)
            values.push_back(*input.constant());
        m_outputs = run(std::move(values), m_environment);
        m_isComputed = true;
    }
    return m_outputs;
}

int depthAfter(std::span<const Symbol> inputs) {
    int depth = 0;
    for (const Symbol& input : inputs)
        if (const auto& derivation = input.data().derivation)
            depth = std::max(depth, derivation->depth());
    return depth + 1;
}

std::vector<Symbol> lazyOutputs(const std::shared_ptr<const Derivation>& derivation) {
    std::vector<Symbol> outputs;
    for (const TensorType& type : derivation->types())
        outputs.emplace_back(Symbol::Data{
            .type = type, .isStatic = true, .derivation = derivation, .output = static_cast<int>(outputs.size())});
    return outputs;
}

} // namespace shapescope
