#include "core/trace/seeds.h"

#include "core/trace/tracer.h"

namespace shapescope {

std::shared_ptr<Graph> Seeds::currentGraph() const {
    return m_tracer.isEager() ? nullptr : m_tracer.graph();
}

void Seeds::setGlobal(std::optional<Index> seed) {
    Scope& current = scope();
    current.isSet = true;
    current.seed = seed;
    if (m_tracer.isEager()) {
        current.count = 0;
        m_turns.clear();
    }
}

std::optional<Index> Seeds::global() const {
    for (std::shared_ptr<Graph> graph = currentGraph();; graph = graph->parent()) {
        if (const auto found = m_scopes.find(graph); found != m_scopes.end() && found->second.isSet)
            return found->second.seed;
        if (!graph)
            return std::nullopt;
    }
}

Index Seeds::combined(std::optional<Index> global, Index own) {
    return global ? static_cast<Index>(mixed(mixed(*global, 0), own)) : own;
}

std::optional<Index> Seeds::nextStream(std::optional<Index> own) {
    const std::optional<Index> outer = global();
    if (!own && !outer) {
        ++m_unrepeatableDraws;
        return std::nullopt;
    }
    // In a graph the number is the op's seed as it stands, so the first op draws as one with `seed=0` does.
    if (!own)
        own = m_tracer.isEager() ? static_cast<Index>(mixed(*outer, scope().count++)) : scope().count++;
    const Index stream = combined(outer, *own);
    if (m_tracer.stage() != 0)
        m_stageStreams.push_back({m_tracer.stage(), stream});
    return stream;
}

std::uint64_t Seeds::nextTurn(const std::vector<std::string>& kernels) {
    std::uint64_t turn = 0;
    for (const std::string& kernel : kernels)
        turn = std::max(turn, m_turns[kernel]);
    for (const std::string& kernel : kernels)
        m_turns[kernel] = turn + 1;
    return turn;
}

} // namespace shapescope
