#include "core/ops/version1/replay.h"

#include "core/base/temporarily.h"
#include "core/ops/version1/support.h"
#include "core/trace/control_flow.h"
#include "core/trace/model_values.h"

#include <algorithm>

namespace shapescope::version1 {
namespace {

/// Fed integers keep their values, for they may be sizes, labels or ids.
constexpr Index mostFedIntegers = 100'000;

/// Its slot in the graph at the top of the script; -1 if it has none there.
int rootSlotOf(const Value& leaf) {
    if (!leaf.is(Kind::Tensor) || leaf.asMutable())
        return -1;
    const Symbol::Data& data = leaf.symbol().data();
    return data.graph && !data.graph->parent() ? data.slot : -1;
}

class Replay {
public:
    Replay(Call& call, const Feeds& feeds) : m_tracer(call.tracer()), m_feeds(feeds) {
        for (const auto& [slot, feed] : feeds.entries) {
            if (!feed.type.isDense())
                continue;
            const std::optional<Tensor> values =
                isInteger(feed.type.dtype) ? valuesOf(feed, mostFedIntegers) : std::nullopt;
            m_refined[slot] = values ? Symbol({.type = feed.type, .graph = m_tracer.graph(), .constant = values})
                                     : m_tracer.graph()->addParameter(feed.type);
        }
    }

    void again(const python::GraphCall& recorded) {
        Arguments arguments = recorded.arguments;
        bool differs = false;
        for (Argument& argument : arguments) {
            Values leaves = leavesOf(argument.value);
            for (Value& leaf : leaves) {
                // The script's own functions do not run twice. A layer does without its activation.
                if (leaf.is(Kind::Object) && !leaf.as<Fields>() && !isOfModel(recorded.op->semantics))
                    return;
                if (const auto found = m_refined.find(rootSlotOf(leaf)); found != m_refined.end()) {
                    const Span made = leaf.made;
                    leaf = found->second;
                    leaf.made = made;
                    differs = true;
                }
            }
            const Span made = argument.value.made;
            argument.value = withLeaves(argument.value, leaves);
            argument.value.made = made;
        }
        if (differs)
            keep(recorded.results, leavesOf(m_tracer.call(*recorded.op, arguments, recorded.site)));
    }

    TensorType typeOf(const Symbol& tensor) const {
        const auto found = m_refined.find(rootSlotOf(tensor));
        return (found == m_refined.end() ? tensor : found->second).type();
    }

private:
    void keep(const Values& seen, const Values& refined) {
        for (std::size_t i = 0; i < seen.size() && seen.size() == refined.size(); ++i) {
            const int slot = rootSlotOf(seen[i]);
            if (slot < 0 || m_feeds.entries.contains(slot) || !refined[i].is(Kind::Tensor))
                continue;
            const Symbol before = seen[i].symbol(), now = refined[i].symbol();
            if (before.dtype() == now.dtype() && before.shape().compatibleWith(now.shape()))
                m_refined[slot] = now.withType(now.type().withShape(now.shape().merged(before.shape())));
        }
    }

    Tracer& m_tracer;
    const Feeds& m_feeds;
    /// By the slot that each stands for.
    std::map<int, Symbol> m_refined;
};

} // namespace

Demand demandOf(Tracer& tracer, const std::vector<Symbol>& fetches, const Feeds& feeds) {
    Demand demand;
    const auto need = [&](int slot) {
        if (slot >= 0 && !feeds.entries.contains(slot))
            demand.slots.insert(slot);
    };
    for (const Symbol& tensor : fetches)
        need(rootSlotOf(tensor));
    const std::vector<Node>& nodes = tracer.rootGraph()->nodes();
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
        const auto first = demand.slots.lower_bound(node->firstOutput);
        if (first == demand.slots.end() || *first >= node->firstOutput + node->outputCount)
            continue;
        if (node->kernel.target<PlaceholderKernel>())
            demand.unfed.insert(demand.unfed.begin(), node->firstOutput);
        demand.readsVariables |= node->kind == OpKind::Weight;
        // A variable and an iterator have been given what they need when they were initialised.
        const bool isOfDataset = node->step && (node->step->stage != 0 || node->step->op.starts_with("Iterator."));
        if (node->kind != OpKind::Weight && !isOfDataset)
            std::ranges::for_each(node->inputs, need);
    }
    return demand;
}

std::vector<TensorType> replayed(Call& call, const std::vector<Symbol>& fetches, const Feeds& feeds,
                                 const Demand& demand) {
    Tracer& tracer = call.tracer();
    const Temporarily replaying(GraphState::of(call).isReplaying, true);
    // The script has not made these calls.
    const Temporarily unlisted(tracer.trace().calls, {});
    const auto scope = Tracer::Scope::branch(tracer, std::make_shared<Graph>(tracer.graph()));
    Replay replay(call, feeds);
    const auto isNeeded = [&](const Value& result) { return demand.slots.contains(rootSlotOf(result)); };
    for (const python::GraphCall& recorded : dialectOf(call).graphs.calls())
        if (!feeds.entries.empty() && std::ranges::any_of(recorded.results, isNeeded))
            replay.again(recorded);
    std::vector<TensorType> types;
    for (const Symbol& tensor : fetches)
        types.push_back(replay.typeOf(tensor));
    return types;
}

} // namespace shapescope::version1
