#include "core/graph/function.h"

#include "core/types/step.h"

#include <algorithm>

namespace shapescope {
namespace {

Fault faultOf(const Error& error, const Node& node, const Tensor* slots) {
    Fault fault(error, node.step);
    for (std::size_t i = 0; i < node.inputNames.size(); ++i) {
        const Tensor& input = slots[node.inputs[i]];
        const bool wasTaken = input.size() > 0 && !input.bytes().owner().data();
        if (!node.inputNames[i].empty() && !wasTaken)
            fault.seen.emplace_back(node.inputNames[i], input);
    }
    return fault;
}

} // namespace

Effect Function::effect() const {
    Effect strongest = Effect::Pure;
    for (const Node& node : nodes)
        strongest = std::max(strongest, node.effect);
    return strongest;
}

bool Function::isRandom() const {
    return std::ranges::any_of(nodes, [](const Node& node) { return node.effect == Effect::Random; });
}

void runNode(const Node& node, Tensor* slots, const Execution& execution) {
    Frame frame(node, slots, execution);
    try {
        node.kernel(frame);
    } catch (const Fault&) {
        throw;
    } catch (const Error& error) {
        throw faultOf(error, node, slots);
    } catch (const std::bad_alloc&) {
        throw faultOf(Error(code::LimitExceeded, "There is not enough memory for the result"), node, slots);
    }
}

Runner::Runner(FunctionPtr function, std::span<const Tensor> captures)
    : m_function(std::move(function)), m_slots(m_function->slotCount) {
    std::vector<bool> keep(m_slots.size());
    for (const auto& [value, slot] : m_function->constants) {
        m_slots[slot] = value;
        keep[slot] = true;
    }
    for (std::size_t i = 0; i < m_function->captures.size(); ++i) {
        m_slots[m_function->captures[i]] = captures[i];
        keep[m_function->captures[i]] = true;
    }
    const std::vector<int>& results = m_function->results;
    m_movable.resize(results.size());
    for (std::size_t i = results.size(); i-- > 0;) {
        m_movable[i] = !keep[results[i]];
        keep[results[i]] = true;
    }
}

void Runner::run(std::vector<Tensor>& values, const Execution& execution) {
    const Function& function = *m_function;
    for (std::size_t i = 0; i < function.parameters.size(); ++i)
        m_slots[function.parameters[i]] = std::move(values[i]);
    for (const Node& node : function.nodes) {
        runNode(node, m_slots.data(), execution);
        // So that a later op finds itself the only owner of a view, and may write in place.
        for (const int slot : node.lastUses)
            m_slots[slot] = Tensor();
    }
    values.resize(function.results.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        Tensor& result = m_slots[function.results[i]];
        values[i] = m_movable[i] ? std::move(result) : result;
    }
}

} // namespace shapescope
