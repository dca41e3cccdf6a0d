#include "core/ops/version1/support.h"
#include "core/trace/control_flow.h"
#include "core/trace/plugins/keras.h"

// TensorFlow 1's optimizers, gradients, checkpoints and summaries.

namespace shapescope::version1 {
namespace {

Value valueOfModel(Call& call) {
    return Opaque{call.site().span, std::string(python::modelValues)};
}

void requireGraphMode(const Call& call) {
    if (call.isEager())
        throw unsupported(call.title() + " outside a graph");
}

Value minimize(Call& call) {
    requireGraphMode(call);
    GraphState::of(call).isTrained = true;
    return operationOn(Value::tuple({call["loss"], (*call[0].as<Fields>())["_settings"]}));
}

Value applyGradients(Call& call) {
    requireGraphMode(call);
    GraphState& state = GraphState::of(call);
    state.isTrained = true;
    const Value& pairs = call["grads_and_vars"];
    const Value settings = (*call[0].as<Fields>())["_settings"];
    const bool isListed = pairs.isSequence() && !pairs.findOpaque();
    if (!isListed && !state.differentiated.is(Kind::Tensor))
        return operationOn(pairs.findOpaque() ? *pairs.findOpaque()
                                              : Opaque{call.site().span, "These gradients are not followed"});
    const Value step = operationOn(Value::tuple({isListed ? pairs : Value(), settings}));
    step.as<Fields>()->set("_likely", isListed ? Value() : state.differentiated);
    return step;
}

/// One for each of the variables, with its shape.
Value gradientsOf(Call& call, const Value& loss, const Value& variables) {
    requireGraphMode(call);
    GraphState::of(call).differentiated = loss;
    if (const Value* opaque = loss.findOpaque())
        return *opaque;
    std::vector<Symbol> inputs;
    for (const Value& leaf : leavesOf(loss))
        inputs.push_back(call.convert(leaf, 1));
    Values gradients = leavesOf(variables);
    for (Value& gradient : gradients) {
        if (!gradient.is(Kind::Tensor))
            throw unsupported("Listing the gradients of variables that are not known");
        gradient = shaped(call, inputs, gradient.symbol().dtype(), gradient.symbol().shape());
    }
    return Value::list(std::move(gradients));
}

Value gradientPairs(Call& call) {
    const GraphState& state = GraphState::of(call);
    const Value variables =
        call.has("var_list") || state.hasOtherVariables ? call["var_list"] : Value::list(state.trainables);
    const Value pairs = gradientsOf(call, call["loss"], variables);
    if (!pairs.isSequence())
        return pairs;
    const Values each = leavesOf(variables);
    for (std::size_t i = 0; i < each.size(); ++i)
        pairs.items()[i] = Value::tuple({pairs.items()[i], each[i]});
    return pairs;
}

Value summaryOf(Call& call) {
    const Value summary = shaped(call, tensorsAmong(call), DType::String, {});
    if (!call["kwargs"].find("collections") && !call.tracer().inFunction())
        GraphState::of(call).summaries.push_back(summary);
    return summary;
}

Value mergedSummaries(Call& call) {
    std::vector<Symbol> parts;
    for (const Value& summary : call.has("key") || call.has("scope") ? Values() : GraphState::of(call).summaries)
        parts.push_back(summary.symbol());
    return shaped(call, parts, DType::String, {});
}

} // namespace

void defineTrainingOps(const Definer& define) {
    constexpr auto any = "*args, **kwargs";
    const auto inTrain = [](std::string_view names) { return namesUnder("tf.compat.v1.train.", names); };
    const auto scalarOf = [](DType dtype) -> TraceFunction {
        return [dtype](Call& call) { return shaped(call, tensorsAmong(call), dtype, {}); };
    };
    const auto objectOf = [](const char* type) -> TraceFunction {
        return [type](Call&) { return Fields::make(type, {}); };
    };
    define.tolerant(
        inTrain("GradientDescentOptimizer AdamOptimizer MomentumOptimizer RMSPropOptimizer AdagradOptimizer "
                "AdadeltaOptimizer FtrlOptimizer ProximalAdagradOptimizer ProximalGradientDescentOptimizer"),
        any, "An optimizer of a graph.", [](Call& call) {
            return Fields::make("GraphOptimizer", {{"_settings", Value::list(tensorsAmong(call))}});
        });
    define.tolerant("GraphOptimizer.minimize", "self, loss, *args, **kwargs", "An op that needs what the loss needs.",
                    minimize);
    define.tolerant("GraphOptimizer.compute_gradients", "self, loss, var_list=None, *args, **kwargs",
                    "Pairs of a gradient and its variable (shape only).", gradientPairs);
    define.tolerant("GraphOptimizer.apply_gradients", "self, grads_and_vars, *args, **kwargs",
                    "An op that needs what the gradients need.", applyGradients);
    define.tolerant("tf.gradients", "ys, xs, *args, **kwargs", "The gradients of a graph (shape only).",
                    [](Call& call) { return gradientsOf(call, call["ys"], call["xs"]); });
    define.tolerant(inTrain("exponential_decay polynomial_decay natural_exp_decay inverse_time_decay cosine_decay "
                            "piecewise_constant"),
                    any, "A learning rate that changes (shape only).", [](Call& call) {
                        requireGraphMode(call);
                        return shaped(call, tensorsAmong(call), DType::Float32, {});
                    });
    define.tolerant(inTrain("get_or_create_global_step create_global_step get_global_step"), any,
                    "The number of steps so far (shape only).", scalarOf(DType::Int64));

    define.tolerant(inTrain("Saver"), any, "Saves and restores variables.", objectOf("Saver"));
    define.tolerant("Saver.save", any, "Would write a checkpoint.", valueOfModel);
    define.tolerant("Saver.restore", any, "Would give the variables other values.", [](Call& call) {
        GraphState::of(call).isTrained = true;
        return Value();
    });

    const auto inSummary = [](std::string_view names) { return namesUnder("tf.compat.v1.summary.", names); };
    constexpr auto help = "A summary, which needs what its tensors need (shape only).";
    define.tolerant(inSummary("scalar histogram image audio text"), any, help, summaryOf);
    define.tolerant(inSummary("merge"), any, help, scalarOf(DType::String));
    define.function(inSummary("merge_all"), "key=None, scope=None, name=None", help, mergedSummaries);
    define.tolerant(inSummary("FileWriter"), any, "Would write summaries.", objectOf("SummaryWriter"));
    define.ignored(namesUnder("SummaryWriter.", "add_summary add_graph add_run_metadata flush close"),
                   "Writes nothing.");
}

} // namespace shapescope::version1
