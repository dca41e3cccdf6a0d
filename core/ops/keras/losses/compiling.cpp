#include "core/ops/keras/losses/objective.h"
#include "core/ops/keras/losses/objectives.h"
#include "core/trace/control_flow.h"

#include <algorithm>

// `compile`, and the methods through which the author's own train_step reaches what it was given.

namespace shapescope::keras {
namespace {

bool namesMetrics(const Value& given) {
    return std::ranges::any_of(leavesOf(given), [](const Value& leaf) {
        return leaf.isText() || leaf.is(Value::Kind::Name) || leaf.is(Value::Kind::Object);
    });
}

Value compileModel(Call& call) {
    const ModelPtr model = modelOf(call[0]);
    if (!model)
        return {};
    // Under a condition that is not known, either loss may be the one that counts.
    if (model->compilation && !model->compilation->loss.value.equals(call["loss"]))
        call.tracer().beforeMutation(call[0]);
    Compilation& made =
        model->compilation.emplace(Compilation{call.step(), call.argument("loss"), call.argument("loss_weights"),
                                               call.argument("metrics"), call.argument("weighted_metrics")});
    // The metrics came first until Keras 3.
    if (namesMetrics(made.lossWeights.value))
        std::swap(made.lossWeights, made.metrics);
    model->set("loss", made.loss.value);
    return {};
}

Value objectivesOf(Call& call, const Value& owner, const char* labels, Objectives which) {
    const ModelPtr model = modelOf(owner);
    if (!model)
        throw unsupported(fmt::format("{} on {}", call.title(), owner.description()));
    const Value loss = traceObjectives(call, *model, {call[labels], call["y_pred"], call["sample_weight"]}, which);
    return which == Objectives::Losses || loss.findOpaque()
               ? loss
               : Opaque{call.site().span, std::string(python::modelValues)};
}

} // namespace

void defineLosses(const Definer& define) {
    defineObjectives(define);
    defineApplications(define);
    define.modelling(
        "Model.compile",
        "self, optimizer='rmsprop', loss=None, loss_weights=None, metrics=None, weighted_metrics=None, *args, **kwargs",
        "Chooses the losses and the metrics.", compileModel);
    constexpr const char* losses = "Applies the losses that the model was compiled with.";
    constexpr const char* metrics = "Applies the metrics that the model was compiled with.";
    define.modelling("Model.compute_loss", "self, x=None, y=None, y_pred=None, sample_weight=None, training=True",
                     losses, [](Call& call) { return objectivesOf(call, call[0], "y", Objectives::Losses); });
    define.modelling("Model.compiled_loss", "self, y_true, y_pred, sample_weight=None, regularization_losses=None",
                     losses, [](Call& call) { return objectivesOf(call, call[0], "y_true", Objectives::Losses); });
    define.modelling("Model.compute_metrics", "self, x, y, y_pred, sample_weight=None", metrics,
                     [](Call& call) { return objectivesOf(call, call[0], "y", Objectives::Metrics); });
    define.property("Model.compiled_metrics", "The metrics that the model was compiled with.", [](Call& call) {
        return Fields::make("CompiledMetrics", {{"model", call[0]}});
    });
    define.modelling(
        "CompiledMetrics.update_state", "self, y_true, y_pred, sample_weight=None", metrics, [](Call& call) {
            const auto self = call[0].as<Fields>();
            const Value result = objectivesOf(call, self ? (*self)["model"] : Value(), "y_true", Objectives::Metrics);
            return result.opaque().reason == python::modelValues ? Value() : result;
        });
}

} // namespace shapescope::keras
