#include "core/graph/function.h"
#include "core/ops/array/support.h"
#include "core/ops/control/control_ops.h"
#include "core/ops/python/support.h"
#include "core/trace/control_flow.h"
#include "core/trace/plugins/version1.h"

#include <algorithm>
#include <map>

// TensorFlow 1's graphs: placeholders, variables, and sessions that run them.

namespace shapescope::control {
namespace {

using Kind = Value::Kind;

/// The kernel of a placeholder. A dataset that is built on one reads what its iterator was initialised with.
struct Placeholder {
    std::shared_ptr<std::optional<Tensor>> lasting = std::make_shared<std::optional<Tensor>>();

    void operator()(Frame& in) const {
        if (!*lasting)
            throw Error(code::NeedsInput, "This placeholder has been given no value")
                .helping("Feed it, or put data in its place");
        in.set(0, **lasting);
    }
};

/// It has every attribute, and takes every value.
struct SessionSettings : PythonObject {
    std::string typeName() const override { return "Settings"; }
    std::optional<Value> attribute(std::string_view /*name*/) const override {
        return Value::object(std::make_shared<SessionSettings>());
    }
    bool setAttribute(std::string_view /*name*/, const Value& /*value*/) override { return true; }
};

void enterGraphMode(Call& call) {
    call.tracer().disableEager();
    python::interpreterOf(call).version1().activate();
}

Value placeholder(Call& call, TensorKind kind) {
    enterGraphMode(call);
    StaticShape shape =
        call.has("shape") ? call.shape("shape") : StaticShape::unknownRank("The placeholder has no shape");
    for (Dim& dim : shape.dims())
        if (!dim.known())
            dim = Dim::unknown("The placeholder's shape leaves it open");
    return call.emitMany({}, {{call.dtype("dtype"), shape, kind}}, Placeholder(),
                         {.effect = Effect::Deferred, .keepsHalves = true})[0];
}

/// The values of a feed_dict, by the slot of the tensor that each replaces.
std::map<int, Tensor> feedsOf(Call& call) {
    std::map<int, Tensor> feeds;
    for (const auto& [key, value] : call["feed_dict"].is(Kind::Dict) ? call["feed_dict"].entries() : DictEntries()) {
        if (!key.is(Kind::Tensor) || key.symbol().isConstant() || !key.symbol().type().isDense())
            throw unsupported("Feeding " + key.description());
        const Symbol& target = key.symbol();
        if (value.is(Kind::Tensor))
            throw Error(code::InvalidArgument, "A feed is a Python value or an array, not a tensor")
                .blaming(valueOf("feed_dict"));
        const Symbol given = toSymbol(call, value, {target.dtype(), true});
        if (!target.shape().compatibleWith(given.shape())) {
            Error error =
                array::shapesDiffer("", target.shape(), valueOf("feed_dict"), given.shape(), valueOf("feed_dict"));
            error.message = fmt::format("A value of shape {} cannot be fed to a tensor of shape {}",
                                        given.shape().text(), target.shape().text());
            throw error;
        }
        if (!given.constant())
            throw unsupported("Feeding data that is not at hand");
        if ((given.dtype() == DType::String) != (target.dtype() == DType::String))
            throw Error(code::DTypeMismatch, "{} cannot be fed to {}", given.type().text(), target.type().text())
                .blaming(dtypeOf("feed_dict"));
        feeds[target.data().slot] = castTo(*given.constant(), target.dtype());
    }
    return feeds;
}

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
        else if (const auto* unfed = node.kernel.target<Placeholder>(); unfed && !*unfed->lasting)
            throw Error(code::InvalidArgument, "The placeholder on line {} needs a value in feed_dict",
                        node.step->span.line())
                .blaming(valueOf("feed_dict"));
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

Value run(Call& call, const Value& fetches) {
    if (call.tracer().inFunction())
        throw unsupported("Running a session inside a traced function");
    const std::map<int, Tensor> feeds = feedsOf(call);
    Graph& graph = *call.tracer().graph();
    Values leaves = leavesOf(fetches);
    std::vector<Symbol> wanted;
    for (const Value& leaf : leaves)
        if (leaf.is(Kind::Tensor))
            wanted.push_back(leaf.symbol());
    if (wanted.empty())
        for (const Node& node : graph.nodes())
            if (const auto* fed = node.kernel.target<Placeholder>();
                fed && feeds.contains(node.firstOutput) && !*fed->lasting)
                *fed->lasting = feeds.at(node.firstOutput);
    std::vector<Tensor> values;
    const FunctionPtr function = withFeeds(*graph.compile(wanted).function, feeds);
    Runner(function, {}).run(values, {&call.environment(), keyOfRun(call, *function)});
    const auto scope = Tracer::Scope::eager(call.tracer());
    auto next = values.begin();
    for (Value& leaf : leaves) {
        if (!leaf.is(Kind::Tensor))
            leaf = {};
        else if (leaf.symbol().type().isDense())
            leaf = call.use("Tensor.numpy", {call.constant(*next++)});
        else
            leaf = Symbol::of(*next++);
    }
    return withLeaves(fetches, leaves);
}

Value namedVariable(Call& call) {
    const TensorType type{call.has("dtype") ? call.dtype("dtype") : DType::Float32, call.shape("shape")};
    if (call["initializer"].hasSymbol())
        return call.use("tf.Variable", {call["initializer"]});
    return call.emit({}, type,
                     [](Frame&) -> Tensor { throw unsupported("The first values of a variable from get_variable"); },
                     {Effect::Deferred});
}

} // namespace

void defineSessions(const Definer& define) {
    const auto version1 = [](std::string_view names) { return namesUnder("tf.compat.v1.", names); };
    const auto objectNamed = [](const char* type) { return [type](Call&) { return Fields::make(type, {}); }; };
    define.function(version1("disable_eager_execution disable_v2_behavior"), "", "From here on, ops build a graph.",
                    [](Call& call) {
                        enterGraphMode(call);
                        return Value();
                    });
    define.function("tf.executing_eagerly", "", "Whether ops are computed at once.",
                    [](Call& call) { return call.isEager(); });
    define.function("tf.Graph " + version1("get_default_graph"), "", "A graph.", objectNamed("Graph"));
    define.function("Graph.as_default", "self", "Within this, ops build a graph.", objectNamed("DefaultGraph"));
    define.as(OpKind::Load)
        .function(version1("placeholder"), "dtype, shape=None, name=None", "An input, of which only the type is known.",
                  [](Call& call) { return placeholder(call, TensorKind::Dense); });
    define.function(version1("sparse_placeholder sparse.placeholder"), "dtype, shape=None, name=None",
                    "A sparse input, of which only the type is known.",
                    [](Call& call) { return placeholder(call, TensorKind::Sparse); });
    define.tolerant(version1("Session InteractiveSession"), "*args, **kwargs", "Runs parts of the graph.",
                    [](Call& call) {
                        enterGraphMode(call);
                        return Fields::make("Session", {});
                    });
    define.function("Session.run", "self, fetches, feed_dict=None, options=None, run_metadata=None",
                    "The values of tensors, as arrays.", [](Call& call) { return run(call, call["fetches"]); });
    define.function("Tensor.eval", "self, feed_dict=None, session=None", "The value, as an array.",
                    [](Call& call) { return run(call, call["self"]); });
    define.tolerant(version1("get_variable"), "name, shape=None, dtype=None, initializer=None, **kwargs",
                    "A variable of that shape.", namedVariable);
    define.ignored("tf.name_scope tf.device tf.control_dependencies tf.init_scope " + version1("variable_scope"),
                   "Scopes change no value, and are passed over.");
    define.ignored(
        "tf.no_op tf.group Session.close Session.as_default " +
            version1(
                "global_variables_initializer local_variables_initializer tables_initializer initialize_all_variables "
                "reset_default_graph enable_eager_execution"),
        "Changes nothing that a pipeline can see.");
    define.tolerant(version1("ConfigProto GPUOptions RunOptions"), "**kwargs", "Settings, which change no value.",
                    [](Call&) { return Value::object(std::make_shared<SessionSettings>()); });
    define.function(version1("Print"), "input_, data, message=None, first_n=None, summarize=None, name=None",
                    "The tensor itself; nothing is printed.",
                    [](Call& call) { return call.use("tf.identity", {call[0]}); });
}

} // namespace shapescope::control
