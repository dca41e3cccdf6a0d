#include "core/graph/graph.h"

#include "core/base/error.h"
#include "core/graph/derivation.h"
#include "core/graph/function.h"
#include "core/graph/fusion.h"

#include <algorithm>

namespace shapescope {
namespace {

void markLastUses(Function& function) {
    // Constants and captures stay in their slots from one evaluation to the next.
    std::vector<bool> isKept(function.slotCount);
    for (const auto& constant : function.constants)
        isKept[constant.second] = true;
    for (const auto* slots : {&function.captures, &function.results})
        for (const int slot : *slots)
            isKept[slot] = true;
    for (auto node = function.nodes.rbegin(); node != function.nodes.rend(); ++node) {
        for (const int slot : node->inputs) {
            if (!isKept[slot])
                node->lastUses.push_back(slot);
            isKept[slot] = true;
        }
    }
}

void markResults(Function& function) {
    std::vector<int> resultIn(function.slotCount, -1);
    for (int i = 0; i < std::ssize(function.results); ++i)
        resultIn[function.results[i]] = i;
    for (Node& node : function.nodes)
        if (node.outputCount == 1)
            node.result = resultIn[node.firstOutput];
}

} // namespace

Symbol Graph::addParameter(TensorType type) {
    m_parameters.push_back(m_slotCount);
    return Symbol({.type = std::move(type), .graph = shared_from_this(), .slot = m_slotCount++});
}

int Graph::slotOf(const Symbol& symbol) {
    const Symbol::Data& data = symbol.data();
    if (const Tensor* value = symbol.computed()) {
        m_constants.emplace_back(*value, m_slotCount);
        return m_slotCount++;
    }
    if (symbol.isConstant() && !m_parent) {
        const auto compute = [source = data.derivation, output = data.output](Frame& frame) {
            frame.set(0, source->outputs()[output]);
        };
        return add({.kernel = compute, .step = data.derivation->node().step}, {}, {data.type})[0].data().slot;
    }
    if (data.graph.get() == this)
        return data.slot;
    for (const auto& [captured, slot] : m_captures)
        if (captured.data().graph == data.graph && captured.data().slot == data.slot &&
            captured.data().derivation == data.derivation && captured.data().output == data.output)
            return slot;
    // The root has nothing around it: this tensor has leaked out of the function that made it.
    if (!m_parent)
        throw Error(code::PythonError, "A tensor that was made inside a traced function is used outside it");
    m_captures.emplace_back(symbol, m_slotCount);
    return m_slotCount++;
}

std::vector<Symbol> Graph::add(Node node, std::span<const Symbol> inputs, std::vector<TensorType> outputs) {
    node.inputs.clear();
    std::shared_ptr<const Derivation> derivation;
    if (!m_parent && depthAfter(inputs) <= Derivation::maxDepth)
        derivation =
            std::make_shared<Derivation>(node, std::vector(inputs.begin(), inputs.end()), outputs, Environment());
    for (const Symbol& input : inputs)
        node.inputs.push_back(slotOf(input));
    node.firstOutput = m_slotCount;
    node.outputCount = static_cast<int>(outputs.size());
    m_nodes.push_back(std::move(node));

    std::vector<Symbol> results;
    for (TensorType& type : outputs)
        results.emplace_back(Symbol::Data{.type = std::move(type),
                                          .graph = shared_from_this(),
                                          .slot = m_slotCount++,
                                          .derivation = derivation,
                                          .output = static_cast<int>(results.size())});
    return results;
}

TracedFunction Graph::compile(std::span<const Symbol> results) {
    auto function = std::make_shared<Function>();
    for (const Symbol& result : results)
        function->results.push_back(slotOf(result));

    std::vector<bool> needed(m_slotCount);
    for (const int slot : function->results)
        needed[slot] = true;

    for (auto node = m_nodes.rbegin(); node != m_nodes.rend(); ++node) {
        const auto outputs = needed.begin() + node->firstOutput;
        // At the top of a script only what is asked for runs, as in a TensorFlow 1 session.
        const bool always = node->effect == Effect::Always && m_parent;
        if (!always && std::count(outputs, outputs + node->outputCount, true) == 0)
            continue;
        for (const int slot : function->nodes.emplace_back(*node).inputs)
            needed[slot] = true;
    }
    std::ranges::reverse(function->nodes);

    TracedFunction traced;
    for (const auto& constant : m_constants)
        if (needed[constant.second])
            function->constants.push_back(constant);
    for (const auto& [symbol, slot] : m_captures) {
        if (needed[slot]) {
            function->captures.push_back(slot);
            traced.captures.push_back(symbol);
        }
    }
    function->parameters = m_parameters;
    std::ranges::copy_if(m_parameters, std::back_inserter(function->unusedParameters),
                         [&](int slot) { return !needed[slot]; });
    function->slotCount = m_slotCount;
    // At the top of a script, a session may feed any slot.
    if (m_parent) {
        fuseElementwise(*function);
        fuseDecoding(*function);
        fuseSelectors(*function);
    }
    markResults(*function);
    markLastUses(*function);
    traced.function = std::move(function);
    return traced;
}

} // namespace shapescope
