#include "core/base/cells.h"
#include "core/graph/function.h"
#include "core/ops/keras/models/session.h"
#include "core/ops/version1/replay.h"
#include "core/ops/version1/support.h"
#include "core/trace/control_flow.h"
#include "core/trace/mutable.h"

#include <algorithm>

// Running a part of a graph: its feeds are checked, and then its shapes. Values are computed only if no model is in it.

namespace shapescope::version1 {
namespace {

/// A graph with more parameters is a model, even if nothing trains it.
constexpr Index mostComputedParameters = 1'000;
constexpr Index mostFedValues = Index{1} << 26;

/// The function without the nodes that the feeds make needless.
FunctionPtr withFeeds(Function function, const std::map<int, Tensor>& feeds) {
    std::vector<bool> needed(function.slotCount);
    const auto need = [&](const std::vector<int>& slots) {
        for (const int slot : slots)
            needed[slot] = !feeds.contains(slot);
    };
    need(function.results);
    for (std::size_t i = function.nodes.size(); i-- > 0;) {
        const Node& node = function.nodes[i];
        if (std::count(needed.begin() + node.firstOutput, needed.begin() + node.firstOutput + node.outputCount, true) ==
            0)
            function.nodes.erase(function.nodes.begin() + static_cast<Index>(i));
        else
            need(node.inputs);
    }
    for (const auto& [slot, value] : feeds)
        function.constants.emplace_back(value, slot);
    return std::make_shared<Function>(std::move(function));
}

/// An op draws anew each time that it is run, and ops with one seed agree if they have been run as often.
std::uint64_t keyOfRun(const Call& call, const Function& function) {
    std::vector<std::string> kernels;
    for (const Node& node : function.nodes)
        if (node.effect >= Effect::Random)
            kernels.push_back(fmt::format("slot {}", node.firstOutput));
    return kernels.empty() ? call.tracer().nextRandomIdentity() : call.tracer().seeds.nextTurn(kernels);
}

class Run {
public:
    explicit Run(Call& call) : m_call(call), m_tracer(call.tracer()), m_state(GraphState::of(call)) {
        if (m_tracer.inFunction())
            throw unsupported("Running a session inside a traced function");
    }

    Value of(const Value& fetches) {
        Values leaves = leavesOf(fetches);
        for (const Value& leaf : leaves) {
            addFetch(leaf);
            if (leaf.is(Kind::Tensor))
                m_results.push_back(leaf.symbol());
        }
        // The tensors that are only needed come after those that are given back.
        m_needed.insert(m_needed.begin(), m_results.begin(), m_results.end());
        m_feeds = feedsOf(m_call);
        m_state.hasRun |= !m_needed.empty() || !m_likely.empty();
        m_state.isFed |= !m_feeds.entries.empty();
        if (const std::vector<int> unfed = demandOf(m_tracer, m_needed, m_feeds).unfed;
            m_feeds.areAll && !unfed.empty())
            failToFeed(unfed.front());
        m_needed.insert(m_needed.end(), m_likely.begin(), m_likely.end());
        const Demand demand = demandOf(m_tracer, m_needed, m_feeds);
        if (m_needed.empty())
            keepFeeds();
        const std::optional<std::vector<TensorType>> types = checkedTypes(demand);
        if (!types)
            return Opaque{m_call.site().span, "An earlier run of this graph has failed", true};
        if (const Value* opaque = fetches.taint())
            return *opaque;
        const std::vector<Tensor> values = computed(demand);
        std::size_t next = 0;
        for (Value& leaf : leaves) {
            if (leaf.is(Kind::Tensor)) {
                leaf = values.empty() ? absent((*types)[next]) : present(values[next], leaf.symbol());
                ++next;
            } else if (!leaf.is(Kind::Opaque)) {
                leaf = leaf.isText() ? Opaque{m_call.site().span, "Fetching by name is not supported"} : Value();
            }
        }
        return withLeaves(fetches, leaves);
    }

private:
    void addFetch(const Value& leaf) {
        if (leaf.is(Kind::Opaque)) {
            m_state.doubt(leaf.opaque());
        } else if (leaf.is(Kind::Array) || leaf.isNumber()) {
            throw Error(code::InvalidArgument, "A session runs tensors and ops, but is asked for {}",
                        leaf.description())
                .helping("A result of an earlier run may have been given the name of its tensor")
                .blaming(valueOf(m_call.op().name == "Session.run" ? "fetches" : "self"));
        } else if (leaf.typeName() == "Operation") {
            if (const Value loss = (*leaf.as<Fields>())["_likely"]; loss.is(Kind::Tensor))
                m_likely.push_back(loss.symbol());
            for (const Value& need : leavesOf((*leaf.as<Fields>())["_needs"])) {
                if (need.is(Kind::Tensor))
                    m_needed.push_back(need.symbol());
                else if (need.is(Kind::Opaque) || need.is(Kind::Object))
                    addFetch(need);
            }
        } else if (leaf.isText()) {
            m_state.doubt({{}, "Fetching by name is not supported"});
        }
    }

    void failToFeed(int slot) {
        const Placeholder& unfed = m_state.placeholders.at(slot);
        Value earlier;
        earlier.made = unfed.lastValue;
        const Arguments operands{{"target", unfed.tensor, unfed.lastKey},
                                 {"earlier", earlier},
                                 {"fetches", Value::list(m_needed)},
                                 m_call.argument("feed_dict")};
        static const Op lacking{.name = "feed_dict",
                                .parameters = "target, earlier, fetches, feed_dict",
                                .trace = [](Call& call) -> Value {
                                    throw Error(code::ModelInput,
                                                "This run needs the placeholder on {}, but does not feed it",
                                                placeWords(call[0].symbol().type().maker->span))
                                        .blaming(valueOf("feed_dict"));
                                },
                                .takesOpaque = true,
                                .semantics = OpKind::ModelInput};
        m_tracer.call(lacking, operands, m_call.site());
    }

    /// A run of initializers gives a dataset what it reads from then on.
    void keepFeeds() const {
        for (const Node& node : m_tracer.rootGraph()->nodes()) {
            const auto* kernel = node.kernel.target<PlaceholderKernel>();
            if (const auto fed = m_feeds.entries.find(node.firstOutput);
                kernel && !*kernel->lasting && fed != m_feeds.entries.end())
                *kernel->lasting = valuesOf(fed->second, mostFedValues);
        }
    }

    /// Two runs with the same key have the same shapes.
    std::string key() const {
        std::string text;
        for (const Symbol& tensor : m_needed)
            text += fmt::format("{}{} ", tensor.data().slot, tensor.type().text());
        for (const auto& [slot, feed] : m_feeds.entries) {
            const std::optional<Tensor> sizes =
                isInteger(feed.type.dtype) ? valuesOf(feed, Shape::maxRank) : std::nullopt;
            text += fmt::format("{}={}{}", slot, feed.type.shape.text(), sizes ? valuesText(*sizes) : "");
        }
        return text;
    }

    /// Nothing if it fails where another run has.
    std::optional<std::vector<TensorType>> checkedTypes(const Demand& demand) {
        const std::string name = key();
        if (const auto found = m_state.checkedRuns.find(name); found != m_state.checkedRuns.end())
            return found->second;
        try {
            return m_state.checkedRuns[name] = replayed(m_call, m_needed, m_feeds, demand);
        } catch (Fault& fault) {
            const auto known = std::ranges::find(m_state.failures, fault.span, &std::pair<Span, Span>::first);
            const auto isReported = [&](const Finding& finding) { return finding.fault.span == known->second; };
            if (known != m_state.failures.end() && std::ranges::any_of(m_tracer.trace().findings, isReported))
                return std::nullopt;
            m_state.failures.emplace(m_state.failures.begin(), fault.span, m_call.site().span);
            if (fault.span.line() != m_call.site().span.line())
                fault.message = fmt::format("With this feed, {} fails: {}", placeWords(fault.span), fault.message);
            fault.span = m_call.site().span;
            throw;
        }
    }

    /// Empty if they cannot be computed.
    std::vector<Tensor> computed(const Demand& demand) {
        const bool isModel = m_state.isTrained || m_state.parameters.value_or(mostFedValues) > mostComputedParameters;
        if (m_results.empty() || !m_feeds.areAll || (demand.readsVariables && isModel))
            return {};
        std::map<int, Tensor> fed;
        for (const auto& [slot, feed] : m_feeds.entries) {
            const std::optional<Tensor> values = valuesOf(feed, mostFedValues);
            if (!values)
                return {};
            fed[slot] = *values;
        }
        std::vector<Tensor> values;
        try {
            const FunctionPtr function = withFeeds(*m_tracer.graph()->compile(m_results).function, fed);
            Runner(function, {}).run(values, {&m_call.environment(), keyOfRun(m_call, *function)});
        } catch (Fault& fault) {
            const bool isOurs = fault.code == code::Unsupported || fault.code == code::NeedsInput;
            if (!isOurs)
                throw;
            return {};
        }
        return values;
    }

    Value present(const Tensor& value, const Symbol& tensor) {
        const auto scope = Tracer::Scope::eager(m_tracer);
        return tensor.type().isDense() ? m_call.use("Tensor.numpy", {m_call.constant(value)}) : Symbol::of(value);
    }

    Value absent(const TensorType& type) {
        const Opaque cause{m_call.site().span, std::string(python::modelValues)};
        if (!type.isDense() || type.rank() < 0 || type.dtype == DType::String)
            return cause;
        return Value::array(unknownTensor(m_tracer, type, cause));
    }

    Call& m_call;
    Tracer& m_tracer;
    GraphState& m_state;
    std::vector<Symbol> m_results;
    std::vector<Symbol> m_needed;
    /// Losses whose gradients an op applies, by a way that is not followed.
    std::vector<Symbol> m_likely;
    Feeds m_feeds;
};

TraceFunction running(const char* fetches) {
    return [fetches](Call& call) {
        try {
            return Run(call).of(call[fetches]);
        } catch (const Fault& fault) {
            // It follows from known types alone, whatever has been passed over before.
            if (fault.code == code::ModelInput)
                keras::Session::of(call).failures.push_back(fault.span);
            throw;
        }
    };
}

} // namespace

void defineSessions(const Definer& define) {
    constexpr auto help = "Checks the feeds and the shapes, and gives arrays. Those of a model have no values.";
    define.tolerant("Session.run", "self, fetches, feed_dict=None, options=None, run_metadata=None", help,
                    running("fetches"));
    define.tolerant("Tensor.eval", "self, feed_dict=None, session=None", help, running("self"));
    define.tolerant("Operation.run", "self, feed_dict=None, session=None", "Checks the feeds and the shapes.",
                    running("self"));
}

} // namespace shapescope::version1
