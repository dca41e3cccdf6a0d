#include "core/graph/frame.h"

#include "core/graph/graph.h"

#include <algorithm>

namespace shapescope {

std::string Environment::resolve(std::string_view path) const {
    std::string located = locate(path);
    noteReading(located);
    return located;
}

void Environment::noteReading(const std::string& path) const {
    if (reading)
        reading(path);
}

std::string Environment::locate(std::string_view path) const {
    if (base.empty() || path.empty() || path.starts_with('/'))
        return std::string(path);
    return base + (base.ends_with('/') ? "" : "/") + std::string(path);
}

Frame::Frame(const Node& node, Tensor* slots, const Execution& execution, const Tensor* destination)
    : m_node(node), m_inputs(node.inputs), m_slots(slots), m_outputs(slots + node.firstOutput), m_execution(execution),
      m_destination(destination) {}

std::vector<Tensor> Frame::rest(int from) const {
    std::vector<Tensor> inputs;
    inputs.reserve(m_inputs.size());
    for (int input = from; input < size(); ++input)
        inputs.push_back((*this)[input]);
    return inputs;
}

Tensor Frame::take(int input) {
    const int slot = m_inputs[input];
    if (std::ranges::count(m_node.lastUses, slot) == 0 || std::ranges::count(m_inputs, slot) > 1)
        return m_slots[slot];
    return std::move(m_slots[slot]);
}

Random Frame::random() const {
    return Random(mixed(mixed(environment().seed, m_node.randomIdentity), m_execution.key));
}

} // namespace shapescope
