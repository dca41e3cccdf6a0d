#include "core/ops/version1/entropies.h"

#include "core/ops/array/support.h"
#include "core/ops/math/broadcast.h"
#include "core/ops/version1/support.h"

// The losses of tf.nn, in both versions. They have shapes only.

namespace shapescope::version1 {
namespace {

Error labelsDiffer(const Call& call, std::string_view need, const StaticShape& labels, const StaticShape& predictions) {
    Error error = array::shapesDiffer("", labels, valueOf(0), predictions, valueOf(1));
    error.message = fmt::format("{} needs {}, but gets labels {} and {} {}", call.title(), need, labels.text(),
                                call.argument(1).keyword, predictions.text());
    return error;
}

/// With all axes but the last as one.
StaticShape asRows(const StaticShape& shape) {
    return {shape.rank() == 2 ? shape[0] : Dim(shape.slice(0, shape.rank() - 1).count().value_or(-1)), shape[-1]};
}

Value softmaxEntropy(Call& call, const char* axis) {
    const Symbol logits = dtypes::floats.tensor(call, "logits"), labels = call.tensorLike("labels", logits.dtype());
    if (const Index given = call.optionalInteger(axis).value_or(-1); given != -1 && given != logits.rank() - 1)
        throw unsupported("A cross entropy along another axis than the last");
    return shaped(call, {labels, logits}, logits.dtype(), pairedRows(call, labels, logits));
}

Value sigmoidEntropy(Call& call) {
    const auto [logits, labels] = call.matchedTensors("logits", "labels");
    dtypes::floats.require(call, "logits", logits);
    return shaped(call, {labels, logits}, logits.dtype(), pairedItems(call, labels, logits));
}

Value sampledLoss(Call& call) {
    const Symbol weights = call.tensor("weights"), biases = call.tensor("biases"), labels = call.tensor("labels"),
                 inputs = call.tensor("inputs");
    if (call["weights"].isSequence() || !isFloating(inputs.dtype()))
        throw unsupported(call.title() + " of these arguments");
    call.requireRank("labels", labels, 2);
    call.requireRank("inputs", inputs, 2);
    call.requireRank("weights", weights, 2);
    commonSize(call, "{} columns meet {} columns", axisOf("inputs", 1), inputs, axisOf("weights", 1), weights);
    if (const Index count = call.integer("num_true"); !labels.shape()[1].compatibleWith(count))
        throw Error(code::ShapeMismatch, "Each example has {} labels, but num_true is {}", labels.shape()[1].size,
                    count)
            .blaming(axisOf("labels", 1));
    const bool broadcasts = labels.shape()[0].is(1) || inputs.shape()[0].is(1);
    const Dim rows = broadcasts ? Dim()
                                : commonSize(call, "{} labels meet {} inputs", axisOf("labels", 0), labels,
                                             axisOf("inputs", 0), inputs);
    return shaped(call, {labels, inputs, weights, biases}, inputs.dtype(), {rows});
}

Value sequenceLoss(Call& call) {
    const Symbol logits = dtypes::floats.tensor(call, "logits"), targets = call.indexTensor("targets"),
                 weights = call.tensor("weights");
    if (!call["args"].items().empty() || call["kwargs"].entries().size() > (call["kwargs"].find("name") ? 1U : 0U))
        throw unsupported("sequence_loss with these arguments");
    call.requireRank("logits", logits, 3);
    call.requireRank("targets", targets, 2);
    call.requireRank("weights", weights, 2);
    const std::optional<Index> steps = logits.shape().slice(0, 2).count(), labels = targets.shape().count();
    if (steps && labels && steps != labels)
        throw Error(code::ShapeMismatch,
                    "sequence_loss needs a target for each step, but gets targets {} and logits {}",
                    targets.shape().text(), logits.shape().text())
            .blaming(axisOf("targets", -1));
    return shaped(call, {targets, logits, weights}, logits.dtype(), {});
}

Value ctcLoss(Call& call) {
    const Symbol labels = call.anyTensor("labels"), lengths = call.tensor("sequence_length");
    const char* scores = call.has("inputs") ? "inputs" : "logits";
    const Symbol logits = dtypes::floats.tensor(call, scores);
    if (labels.kind() != TensorKind::Sparse)
        throw Error(code::KindMismatch, "ctc_loss needs sparse labels, but gets {}", labels.type().text())
            .blaming(structureOf("labels"));
    call.requireRank(scores, logits, 3);
    call.requireRank("sequence_length", lengths, 1);
    const Dim rows = commonSize(call, "{} examples meet {} lengths", axisOf(scores, call.flag("time_major") ? 1 : 0),
                                logits, axisOf("sequence_length", 0), lengths);
    return shaped(call, {labels, logits, lengths}, logits.dtype(), {rows});
}

} // namespace

StaticShape pairedItems(Call& call, const Symbol& labels, const Symbol& predictions) {
    const StaticShape &first = labels.shape(), &second = predictions.shape();
    if (first.compatibleWith(second))
        return first.hasRank() && second.hasRank() ? second.merged(first) : StaticShape::unknownRank();
    if (!GraphState::of(call).isReplaying || clashingAxis(first.sizes(), second.sizes()) != 0)
        throw labelsDiffer(call, "one shape on both sides", first, second);
    return Broadcasting{call.title()}.shape(first, second);
}

StaticShape pairedRows(Call& call, const Symbol& labels, const Symbol& logits) {
    call.requireRank(1, logits, 1, -1);
    call.requireRank(0, labels, 1, -1);
    if (labels.rank() > 0 && logits.rank() > 0) {
        const StaticShape given = asRows(labels.shape()), scores = asRows(logits.shape());
        if (clashingAxis(given.sizes(), scores.sizes()) != 0 || (scores[0].is(1) && given[0].size > 1))
            throw labelsDiffer(call, "a row of labels for each row of logits", labels.shape(), logits.shape());
    }
    return logits.shape().slice(0, logits.rank() - 1);
}

StaticShape pairedClasses(Call& call, const Symbol& labels, const Symbol& logits) {
    call.requireDType(0, labels, dtypes::indices.has(labels.dtype()), dtypes::indices.words);
    call.requireRank(1, logits, 1, -1);
    const StaticShape rows = logits.shape().slice(0, logits.rank() - 1);
    if (!rows.compatibleWith(labels.shape())) {
        Error error = labelsDiffer(call, "one class number for each row of logits", labels.shape(), rows);
        error.message =
            labelsDiffer(call, "one class number for each row of logits", labels.shape(), logits.shape()).message;
        if (error.code == code::RankMismatch)
            std::swap(error.suspects[0], error.suspects[1]);
        throw error;
    }
    requireIdsBelow("labels", labels, axisOf(1, logits.rank() - 1), logits.shape()[-1]);
    return rows.merged(labels.shape());
}

void defineEntropies(const Definer& define) {
    const Definer losing = define.as(OpKind::Loss);
    constexpr auto ofRows = "The cross entropy of one-hot labels and logits (shape only).";
    losing.function("tf.nn.softmax_cross_entropy_with_logits", "labels, logits, axis=-1, name=None", ofRows,
                    [](Call& call) { return softmaxEntropy(call, "axis"); });
    losing.function(inVersion1("nn.softmax_cross_entropy_with_logits"), "labels, logits, dim=-1, name=None, axis=None",
                    ofRows, [](Call& call) { return softmaxEntropy(call, call.has("axis") ? "axis" : "dim"); });
    losing.function(inVersion1("nn.softmax_cross_entropy_with_logits_v2"),
                    "labels, logits, axis=None, name=None, dim=None", ofRows,
                    [](Call& call) { return softmaxEntropy(call, call.has("axis") ? "axis" : "dim"); });
    losing.function("tf.nn.sparse_softmax_cross_entropy_with_logits", "labels, logits, name=None",
                    "The cross entropy of class numbers and logits (shape only).", [](Call& call) {
                        const Symbol labels = call.tensor("labels"), logits = dtypes::floats.tensor(call, "logits");
                        return shaped(call, {labels, logits}, logits.dtype(), pairedClasses(call, labels, logits));
                    });
    losing.function("tf.nn.sigmoid_cross_entropy_with_logits", "labels, logits, name=None",
                    "The binary cross entropy of each item (shape only).", sigmoidEntropy);
    losing.function("tf.nn.weighted_cross_entropy_with_logits", "labels, logits, pos_weight, name=None",
                    "The binary cross entropy, with a weight on the positive items (shape only).", sigmoidEntropy);
    define.as(OpKind::Layer)
        .function("tf.nn.nce_loss tf.nn.sampled_softmax_loss",
                  "weights, biases, labels, inputs, num_sampled, num_classes, num_true=1, *args, **kwargs",
                  "A loss over a sample of the classes (shape only).", sampledLoss);
    define.as(OpKind::Layer)
        .function("tf.contrib.seq2seq.sequence_loss", "logits, targets, weights, *args, **kwargs",
                  "The mean cross entropy of the steps of sequences (shape only).", sequenceLoss);
    losing.function(inVersion1("nn.ctc_loss"),
                    "labels, inputs=None, sequence_length=None, preprocess_collapse_repeated=False, "
                    "ctc_merge_repeated=True, ignore_longer_outputs_than_inputs=False, time_major=True, logits=None",
                    "The loss of connectionist temporal classification (shape only).", [](Call& call) {
                        if (call[1].is(Kind::Tensor) && !call[1].symbol().type().isDense())
                            throw unsupported("ctc_loss with its labels second");
                        return ctcLoss(call);
                    });
    losing.function("tf.nn.ctc_loss",
                    "labels, logits, label_length, logit_length, logits_time_major=True, *args, **kwargs",
                    "The loss of connectionist temporal classification (shape only).", [](Call& call) {
                        const Symbol logits = dtypes::floats.tensor(call, "logits");
                        call.requireRank("logits", logits, 3);
                        return shaped(call, tensorsAmong(call), logits.dtype(),
                                      {logits.shape()[call.flag("logits_time_major") ? 1 : 0]});
                    });
}

} // namespace shapescope::version1
