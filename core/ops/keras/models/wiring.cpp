#include "core/ops/keras/models/wiring.h"

#include <algorithm>
#include <set>

namespace shapescope::keras {
namespace {

/// A node of a functional model, or a step.
using Vertex = const void*;
using Vertices = std::vector<Vertex>;

class WiringFinder {
public:
    explicit WiringFinder(std::function<Vertices(Vertex)> before) : m_before(std::move(before)) {}

    /// Calls come in the order in which they were made.
    void addCall(int layer, Vertex call, const Vertices& results) {
        const std::vector<int> sources = sourcesOf(call);
        if (m_wiring.contains(layer) && leadsTo(layer, sources))
            return;
        std::vector<int>& read = m_wiring[layer];
        for (const int source : sources)
            if (std::ranges::count(read, source) == 0)
                read.push_back(source);
        for (const Vertex result : results)
            m_givers[result] = layer;
    }

    Wiring wiring() && { return std::move(m_wiring); }

private:
    /// The layers that give what the call reads, be it through functions of tensors.
    std::vector<int> sourcesOf(Vertex call) const {
        std::vector<int> sources;
        std::set<Vertex> seen;
        Vertices open = m_before(call);
        for (std::size_t i = 0; i < open.size(); ++i) {
            if (!seen.insert(open[i]).second)
                continue;
            if (const auto giver = m_givers.find(open[i]); giver != m_givers.end())
                sources.push_back(giver->second);
            else
                std::ranges::copy(m_before(open[i]), std::back_inserter(open));
        }
        return sources;
    }

    bool leadsTo(int layer, std::vector<int> open) const {
        // What it reads already cannot also come after it.
        std::erase_if(open, [&](int source) { return std::ranges::count(m_wiring.at(layer), source) > 0; });
        std::set<int> seen;
        for (std::size_t i = 0; i < open.size(); ++i)
            if (seen.insert(open[i]).second)
                std::ranges::copy(m_wiring.at(open[i]), std::back_inserter(open));
        return seen.contains(layer);
    }

    std::function<Vertices(Vertex)> m_before;
    std::map<Vertex, int> m_givers;
    Wiring m_wiring;
};

Wiring wiringOfNodes(const Session& session, const std::set<const Layer*>& layers) {
    WiringFinder finder([&](Vertex node) {
        Vertices producers;
        for (const Symbol& input : static_cast<const KerasNode*>(node)->inputs)
            producers.push_back(&session.nodes()[*session.producerOf(input)]);
        return producers;
    });
    for (const KerasNode& node : session.nodes())
        if (layers.contains(node.layer.get()))
            finder.addCall(node.layer->number, &node, {&node});
    return std::move(finder).wiring();
}

void collectMakers(const std::vector<Operand>& operands, Vertices& makers) {
    for (const Operand& operand : operands) {
        if (operand.type && operand.type->maker && !operand.type->dataset)
            makers.push_back(operand.type->maker.get());
        if (!operand.isObject)
            collectMakers(operand.items, makers);
    }
}

/// Only the calls within the first call of `whole` count, since a later one may be given what an earlier one gave.
Wiring wiringOfCalls(const Session& session, const Layer& whole, const std::set<const Layer*>& layers) {
    WiringFinder finder([](Vertex step) {
        Vertices makers;
        collectMakers(static_cast<const Step*>(step)->operands, makers);
        return makers;
    });
    for (const EndedCall& call : session.calls) {
        if (call.layer.get() == &whole)
            break;
        if (!layers.contains(call.layer.get()))
            continue;
        Vertices results;
        for (const StepPtr& maker : call.makers)
            results.push_back(maker.get());
        finder.addCall(call.layer->number, call.step.get(), results);
    }
    return std::move(finder).wiring();
}

} // namespace

Wiring wiringOf(const Session& session, const Layer& whole, const Values& parts) {
    if (parts.empty() || whole.className == "Sequential")
        return {};
    std::set<const Layer*> layers;
    bool hasNodes = false;
    for (const Value& part : parts) {
        if (const LayerPtr layer = layerOf(part)) {
            layers.insert(layer.get());
            hasNodes |= !layer->nodes.empty();
        }
    }
    return hasNodes ? wiringOfNodes(session, layers) : wiringOfCalls(session, whole, layers);
}

} // namespace shapescope::keras
