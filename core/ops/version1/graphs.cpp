#include "core/ops/version1/support.h"

// Graph mode, placeholders, and ops that have no result.

namespace shapescope::version1 {
namespace {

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
    dialectOf(call).activate();
}

Value placeholder(Call& call, TensorKind kind) {
    enterGraphMode(call);
    // Until TensorFlow 1.2, an empty shape was the same as none.
    const bool isOpen = !call.has("shape") || (dialectOf(call).isBefore1() && call.shape("shape").rank() == 0);
    StaticShape shape = isOpen ? StaticShape::unknownRank("The placeholder has no shape") : call.shape("shape");
    for (Dim& dim : shape.dims())
        if (!dim.known())
            dim = Dim::unknown("The placeholder's shape leaves it open");
    const Symbol tensor = call.emitMany({}, {{call.dtype("dtype"), shape, kind}}, PlaceholderKernel(),
                                        {.effect = Effect::Deferred, .keepsHalves = true})[0];
    if (!call.tracer().inFunction())
        GraphState::of(call).placeholders[tensor.data().slot] = {tensor,
                                                                 call["name"].isText() ? call.text("name") : ""};
    return tensor;
}

/// Another graph has variables of its own, but which one a later call adds to is not kept track of.
Value changeGraph(Call& call, const char* type) {
    GraphState& state = GraphState::of(call);
    state.hasOtherVariables |= !state.variables.empty() || !state.trainables.empty();
    state.variables.clear();
    state.trainables = state.summaries = state.losses = {};
    return type ? Fields::make(type, {}) : Value();
}

} // namespace

void defineGraphs(const Definer& define) {
    define.function(inVersion1("disable_eager_execution disable_v2_behavior"), "", "From here on, ops build a graph.",
                    [](Call& call) {
                        enterGraphMode(call);
                        return Value();
                    });
    define.function("tf.executing_eagerly", "", "Whether ops are computed at once.",
                    [](Call& call) { return call.isEager(); });
    define.function("tf.Graph " + inVersion1("get_default_graph"), "", "A graph.",
                    [](Call&) { return Fields::make("Graph", {}); });
    define.property("Session.graph", "The graph that it runs.", [](Call&) { return Fields::make("Graph", {}); });
    define.function("Graph.as_default", "self", "Within this, ops build a graph.",
                    [](Call& call) { return changeGraph(call, "DefaultGraph"); });
    define.function(inVersion1("reset_default_graph") + " tf.python.framework.ops.reset_default_graph", "",
                    "Starts another graph.", [](Call& call) { return changeGraph(call, nullptr); });
    define.as(OpKind::Load)
        .function(inVersion1("placeholder"), "dtype, shape=None, name=None",
                  "An input, of which only the type is known.",
                  [](Call& call) { return placeholder(call, TensorKind::Dense); });
    define.function(inVersion1("sparse_placeholder sparse.placeholder"), "dtype, shape=None, name=None",
                    "A sparse input, of which only the type is known.",
                    [](Call& call) { return placeholder(call, TensorKind::Sparse); });
    define.tolerant(inVersion1("Session InteractiveSession train.MonitoredSession "
                               "train.MonitoredTrainingSession"),
                    "*args, **kwargs", "Runs parts of the graph.", [](Call& call) {
                        enterGraphMode(call);
                        GraphState::of(call).isTrained |= call.site().name.text().starts_with("Monitored");
                        return GraphState::of(call).session = Fields::make("Session", {});
                    });
    define.function("Session.as_default", "self", "Makes it the default session.",
                    [](Call& call) { return GraphState::of(call).session = call[0]; });
    define.function(inVersion1("get_default_session"), "", "The session that was last made, or made the default.",
                    [](Call& call) {
                        if (GraphState::of(call).session.isNone())
                            throw unsupported("A default session that is made elsewhere");
                        return GraphState::of(call).session;
                    });
    define.ignored("tf.name_scope tf.device tf.control_dependencies tf.init_scope",
                   "Scopes change no value, and are passed over.");
    define.ignored("Session.close Graph.finalize " + inVersion1("enable_eager_execution"),
                   "Changes nothing that a pipeline can see.");
    define.tolerant("tf.no_op " + inVersion1("global_variables_initializer local_variables_initializer "
                                             "tables_initializer variables_initializer initialize_all_variables "
                                             "initialize_local_variables initialize_variables initialize_all_tables "
                                             "initializers.global_variables initializers.local_variables"),
                    "*args, **kwargs", "An op that changes no shape.", [](Call&) { return operationOn(); });
    define.property("Tensor.initializer", "An op that changes no shape.", [](Call&) { return operationOn(); });
    define.tolerant("tf.group", "*inputs, name=None", "An op that runs others.",
                    [](Call& call) { return call.isEager() ? Value() : operationOn(call["inputs"]); });
    define.tolerant(inVersion1("ConfigProto GPUOptions RunOptions RunMetadata"), "**kwargs",
                    "Settings, which change no value.",
                    [](Call&) { return Value::object(std::make_shared<SessionSettings>()); });
    define.function(inVersion1("Print"), "input_, data, message=None, first_n=None, summarize=None, name=None",
                    "The tensor itself; nothing is printed.",
                    [](Call& call) { return call.use("tf.identity", {call[0]}); });
}

} // namespace shapescope::version1
