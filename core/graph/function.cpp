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

void select(const Node& node, Frame& frame, Selection& selection, Tensor& input) {
    try {
        node.selector(selection, frame);
    } catch (const Error&) {
        // A fault shows the operands that the op got.
        input = selection.take();
        throw;
    }
    if (node.closesSelection)
        frame.set(0, selection.take(frame.destination()));
}

void execute(const Node& node, Tensor* slots, const Execution& execution, Selection* selections,
             const Tensor* destination) {
    Frame frame(node, slots, execution, destination);
    try {
        if (node.kernel) {
            node.kernel(frame);
        } else if (node.selection < 0) {
            Selection selection(frame.take(0));
            select(node, frame, selection, slots[node.inputs[0]]);
        } else {
            if (node.opensSelection)
                selections[node.selection].start(frame.take(0));
            select(node, frame, selections[node.selection], slots[node.inputs[0]]);
        }
    } catch (const Fault&) {
        throw;
    } catch (const Error& error) {
        throw faultOf(error, node, slots);
    } catch (const std::bad_alloc&) {
        throw faultOf(Error(code::LimitExceeded, "There is not enough memory for the result"), node, slots);
    }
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

std::vector<Tensor> evaluated(Node node, std::vector<Tensor> inputs, const Execution& execution) {
    node.firstOutput = static_cast<int>(inputs.size());
    for (int slot = 0; slot < node.firstOutput; ++slot)
        node.inputs.push_back(slot);
    std::vector<Tensor> slots = std::move(inputs);
    slots.resize(slots.size() + node.outputCount);
    execute(node, slots.data(), execution, nullptr, nullptr);
    return {slots.begin() + node.firstOutput, slots.end()};
}

Runner::Runner(FunctionPtr function, std::span<const Tensor> captures)
    : m_function(std::move(function)), m_slots(m_function->slotCount), m_selections(m_function->selectionCount) {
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

void Runner::run(std::vector<Tensor>& values, const Execution& execution, std::span<const Tensor> destinations,
                 Lookahead* lookahead) {
    const Function& function = *m_function;
    for (std::size_t i = 0; i < function.parameters.size(); ++i)
        m_slots[function.parameters[i]] = std::move(values[i]);
    for (const int slot : function.unusedParameters)
        m_slots[slot].release();
    for (const Node& node : function.nodes) {
        if (lookahead)
            lookahead->step();
        execute(node, m_slots.data(), execution, m_selections.data(),
                node.result >= 0 && !destinations.empty() ? &destinations[node.result] : nullptr);
        // So that a later op finds itself the only owner of a view, and may write in place.
        for (const int slot : node.lastUses)
            m_slots[slot].release();
    }
    values.resize(function.results.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        Tensor& result = m_slots[function.results[i]];
        values[i] = m_movable[i] ? std::move(result) : result;
    }
}

} // namespace shapescope
