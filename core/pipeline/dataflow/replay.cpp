#include "core/pipeline/dataflow/replay.h"

#include "core/graph/function.h"
#include "core/types/step.h"

namespace shapescope {
namespace {

/// The nodes that one value needs, in its own graph and in those around it.
class Computation {
public:
    Computation(const Replay& replay, const Symbol& symbol, const Graph* function) {
        if (const Tensor* constant = symbol.computed()) {
            m_constant = *constant;
            return;
        }
        Graph* graph = symbol.data().graph.get();
        m_takesElement = graph == function;
        if (!graph || (!m_takesElement && !replay.openBranches.contains(graph)))
            return;
        // The symbol has its slot in this graph already, so compiling changes nothing that other threads read.
        const TracedFunction compiled = graph->compile(std::span(&symbol, 1));
        m_function = compiled.function;
        for (const Symbol& capture : compiled.captures)
            m_captures.emplace_back(replay, capture, function);
    }

    /// Empty if it cannot be computed. Throws Fault.
    std::optional<Tensor> of(const std::vector<Tensor>& element, const Execution& execution) const {
        std::vector<Tensor> values = m_takesElement ? element : std::vector<Tensor>();
        if (!m_function || values.size() != m_function->parameters.size())
            return m_constant;
        std::vector<Tensor> captures;
        for (const Computation& capture : m_captures) {
            std::optional<Tensor> value = capture.of(element, execution);
            if (!value)
                return std::nullopt;
            captures.push_back(std::move(*value));
        }
        Runner(m_function, captures).run(values, execution);
        return values[0];
    }

private:
    std::optional<Tensor> m_constant;
    FunctionPtr m_function;
    bool m_takesElement = false;
    std::vector<Computation> m_captures;
};

} // namespace

Dataflow::ValueReplay Replay::operator()(const FlowValue& value) const {
    const auto symbol = symbols.find(value.id);
    const bool isOfStage = value.inFunction && plan->stage(value.stage).functions.size() == 1;
    if (symbol == symbols.end() || (!isOfStage && !value.feed))
        return nullptr;
    const Graph* function = value.feed ? feeds.at(value.feed) : plan->stage(value.stage).functions[0].graph.get();
    return [this, &wanted = symbol->second, function, computation = std::optional<Computation>(),
            count = std::uint64_t{0}, hasEnded = false](const std::vector<Tensor>& element) mutable {
        cancel.check();
        std::optional<Tensor> sample;
        try {
            if (!hasEnded && !computation)
                computation.emplace(*this, wanted, function);
            if (!hasEnded)
                sample = computation->of(element, {&plan->environment(), count++});
        } catch (const Fault&) { // The elements before the one that fails are samples all the same.
        }
        hasEnded = !sample;
        return sample;
    };
}

} // namespace shapescope
