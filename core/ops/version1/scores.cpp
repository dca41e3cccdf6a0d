#include "core/ops/version1/entropies.h"
#include "core/ops/version1/support.h"

#include <algorithm>

// TensorFlow 1's tf.losses and tf.metrics. They have shapes only.

namespace shapescope::version1 {
namespace {

Symbol withoutLastAxis(const Symbol& tensor) {
    return tensor.withType(tensor.type().withShape(tensor.shape().slice(0, tensor.rank() - 1)));
}

/// Either side loses a last axis of size 1, if that brings the predictions to `extra` axes more than the labels.
void squeezeToFit(Symbol& labels, Symbol& predictions, int extra) {
    if (labels.rank() < 0 || predictions.rank() < 0)
        return;
    const int surplus = predictions.rank() - labels.rank() - extra;
    if (surplus == 1 && predictions.shape()[-1].compatibleWith(1))
        predictions = withoutLastAxis(predictions);
    else if (surplus == -1 && labels.rank() > 0 && labels.shape()[-1].compatibleWith(1))
        labels = withoutLastAxis(labels);
}

enum class Pairing { Items, Rows, Classes };

Value graphLoss(Call& call, Pairing pairing) {
    Symbol labels = call.tensor(0), predictions = call.tensor(1);
    if (pairing == Pairing::Classes)
        squeezeToFit(labels, predictions, 1);
    else if (pairing == Pairing::Rows && !GraphState::of(call).isReplaying)
        pairedItems(call, labels, predictions);
    const StaticShape each = pairing == Pairing::Items  ? pairedItems(call, labels, predictions)
                             : pairing == Pairing::Rows ? pairedRows(call, labels, predictions)
                                                        : pairedClasses(call, labels, predictions);
    std::vector<Symbol> inputs = tensorsAmong(call);
    const bool keepsAll = settingOf(call, "reduction").equals("none");
    const Symbol loss = shaped(call, inputs, pairing == Pairing::Items ? DType::Float32 : predictions.dtype(),
                               keepsAll ? each : StaticShape());
    if (!call.tracer().inFunction() && !call["kwargs"].find("loss_collection"))
        GraphState::of(call).losses.emplace_back(loss);
    return loss;
}

/// The value so far, which reads only variables, and the op that updates it.
Value runningMetric(Call& call) {
    return Value::tuple({shaped(call, {}, DType::Float32, {}), shaped(call, tensorsAmong(call), DType::Float32, {})});
}

Value graphMetric(Call& call) {
    Symbol labels = call.tensor(0), predictions = call.tensor(1);
    squeezeToFit(labels, predictions, 0);
    pairedItems(call, labels, predictions);
    return runningMetric(call);
}

} // namespace

void defineScores(const Definer& define) {
    const auto add = [&](std::string_view names, std::string_view operands, Pairing pairing) {
        define.as(OpKind::Loss)
            .function(namesUnder("tf.compat.v1.losses.", names),
                      fmt::format("{}, weights=1.0, *args, **kwargs", operands), "A loss of TensorFlow 1 (shape only).",
                      [pairing](Call& call) { return graphLoss(call, pairing); });
    };
    for (const char* name : {"mean_squared_error", "absolute_difference", "huber_loss", "log_loss"})
        add(name, "labels, predictions", Pairing::Items);
    add("hinge_loss", "labels, logits", Pairing::Items);
    add("sigmoid_cross_entropy", "multi_class_labels, logits", Pairing::Items);
    add("softmax_cross_entropy", "onehot_labels, logits", Pairing::Rows);
    add("sparse_softmax_cross_entropy", "labels, logits", Pairing::Classes);
    for (const std::string name : {"NONE", "SUM", "MEAN", "SUM_BY_NONZERO_WEIGHTS", "SUM_OVER_BATCH_SIZE"})
        define.constant("tf.compat.v1.losses.Reduction." + name, "How the losses of a batch are combined.",
                        [name](Call&) { return lowered(name); });
    define.function(inVersion1("losses.get_total_loss"), "*args, **kwargs", "The sum of the losses (shape only).",
                    [](Call& call) {
                        std::vector<Symbol> parts;
                        std::ranges::transform(GraphState::of(call).losses, std::back_inserter(parts), &Value::symbol);
                        if (parts.empty())
                            throw unsupported("A total of losses that are not followed");
                        return shaped(call, parts, DType::Float32, {});
                    });
    define.function(inVersion1("losses.get_regularization_loss"), "*args, **kwargs",
                    "The sum of the penalties on weights (shape only).",
                    [](Call& call) { return shaped(call, {}, DType::Float32, {}); });
    constexpr auto help = "A running metric, and the op that updates it (shape only).";
    for (const char* name : {"accuracy", "precision", "recall", "auc", "mean_squared_error", "mean_absolute_error",
                             "root_mean_squared_error"})
        define.as(OpKind::Metric)
            .function(namesUnder("tf.compat.v1.metrics.", name), "labels, predictions, *args, **kwargs", help,
                      graphMetric);
    define.function(inVersion1("metrics.mean"), "values, *args, **kwargs", help, runningMetric);
}

} // namespace shapescope::version1
