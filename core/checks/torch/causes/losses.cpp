#include "core/checks/codes.h"
#include "core/checks/loss_call.h"
#include "core/checks/torch/causes/origins.h"
#include "core/checks/torch/torch_checks.h"

#include <algorithm>

// Labels and predictions that a loss refuses.

namespace shapescope::checks {
namespace {

using keras::Pairing;

class TorchLossBlame {
public:
    TorchLossBlame(Inquiry& inquiry, const FlowValue& op, const LossCall& call)
        : m_inquiry(inquiry), m_recorded(inquiry.recorded), m_op(op), m_call(call), m_labels(call.labelsOf(op)),
          m_predictions(call.predictionsOf(op)),
          m_isOfClasses(call.pairing == Pairing::Sparse || call.pairing == Pairing::OneHot) {}

    bool dtypes() {
        // Rows of probabilities are floats, and class numbers are integers.
        const bool takesNumbers =
            m_isOfClasses && (m_labels.type.shape != m_predictions.type.shape || m_call.takesLogarithms);
        const DType wanted = takesNumbers ? DType::Int64 : m_predictions.type.dtype;
        if (!isFloating(m_predictions.type.dtype)) {
            m_inquiry.blame(m_predictions, fmt::format("makes the predictions {}", nameOf(m_predictions.type.dtype)));
            if (const FlowValue& best = unwrapped(m_predictions); best.is(OpKind::ArgMax))
                m_inquiry.offer("Give the loss the scores themselves", inPlaceOf(m_recorded, best));
            if (isFloating(m_labels.type.dtype) && m_call.labels->span && m_call.predictions->span &&
                comesFromModel(m_labels.type))
                m_inquiry.offer("Pass the predictions first",
                                allOf({wrapped(m_call.labels->span, std::string(m_call.predictions->span.text())),
                                       wrapped(m_call.predictions->span, std::string(m_call.labels->span.text()))}));
            return m_inquiry.state(code::DTypeMismatch,
                                   fmt::format("{} takes the predictions first, as floats, but gets {}", m_call.title(),
                                               m_predictions.type.text()));
        }
        if (m_labels.type.dtype == wanted)
            return weightDType();
        traceDType(m_inquiry, m_labels, wanted);
        return m_inquiry.state(code::DTypeMismatch, fmt::format("{} takes {} as {}, but gets {}", m_call.title(),
                                                                takesNumbers ? "class numbers" : "labels",
                                                                nameOf(wanted), nameOf(m_labels.type.dtype)));
    }

    bool labelValues() {
        const ValueRange& own = m_labels.range;
        // All labels that were seen, and not only those of this batch.
        ValueRange range = own;
        for (const FlowValue* form = &m_labels; form;
             form = &unwrapped(*form) != form || form->is(OpKind::Subscript) ? form->data : nullptr)
            if (form->range.count > 0 && (form->type.rank() <= m_labels.type.rank() || form->is(OpKind::Component)))
                std::tie(range.least, range.most) =
                    std::pair(std::min(range.least, form->range.least), std::max(range.most, form->range.most));
        const Lane* lane = m_recorded.laneOf(m_labels);
        const live::RecordedObject* dataset = lane ? lane->dataset : nullptr;
        if (dataset && !dataset->defined && dataset->classes.size() > 1 && m_labels.type.rank() == 1)
            range.most = std::max(range.most, static_cast<double>(dataset->classes.size() - 1));
        const Index classes = m_isOfClasses ? sizeAt(m_predictions, 1) : 2;
        const FlowValue* maker = conversionOf(m_recorded, m_labels);
        const auto change = [&](std::string title, const std::string& pattern) {
            if (maker)
                m_inquiry.blame(*maker, "gives labels from " + range.text());
            m_inquiry.offer(title, maker ? computedFrom(m_inquiry, expressionOf(m_recorded, *maker), pattern) : Edit());
            m_inquiry.offer(title, wrapped(m_call.labels->span, pattern));
        };
        if (spoiltLabels(classes)) {
        } else if (range.most == 255 && m_labels.type.rank() > 2) {
            if (own.mostClass == 0)
                change("Turn 255 into class 1", "$ // 255");
            else if (m_inquiry.blame(m_op, "has no ignore_index for 255"); m_isOfClasses)
                m_inquiry.offer("Ignore the pixels that are 255", withArgument(m_op, "ignore_index", "255"));
        } else if (range.least == -1 && range.most == 1 && classes == 2) {
            change("Turn -1 into class 0", "($ + 1) // 2");
        } else if (range.least != 0 && range.most - range.least == static_cast<double>(classes - 1) && range.isWhole) {
            change("Count classes from 0",
                   fmt::format("$ {} {:.0f}", range.least > 0 ? '-' : '+', std::abs(range.least)));
        } else if (range.least < 0 || !m_isOfClasses) {
            m_inquiry.blame(maker ? *maker : m_labels, "gives labels from " + range.text());
        } else {
            offerOutputs(static_cast<Index>(std::min(range.most, 1e6)) + 1);
        }
        return m_inquiry.state(
            code::LabelOutOfRange,
            m_isOfClasses
                ? fmt::format("The model has the classes 0 to {}, but the labels span {}", classes - 1, range.text())
                : fmt::format("{} takes labels from 0 to 1, but they span {}", m_call.title(), range.text()));
    }

    bool rawPredictions() {
        m_inquiry.blame(m_op, "takes probabilities");
        const StepPtr made = constructionOf(m_op.step);
        m_inquiry.offer("Use the loss for logits", made ? wrapped(made->name, "BCEWithLogitsLoss")
                                                        : wrapped(m_op.step->name, "binary_cross_entropy_with_logits"));
        m_inquiry.offer("Add a sigmoid", wrapped(m_call.predictions->span, "$.sigmoid()"));
        return m_inquiry.state(code::LogitsMismatch, fmt::format("{} takes probabilities, but the predictions span {}",
                                                                 m_call.title(), m_predictions.range.text()));
    }

    bool shapes() {
        const StaticShape &labels = m_labels.type.shape, &predictions = m_predictions.type.shape;
        if (m_inquiry.says("weight tensor should be defined")) {
            m_inquiry.blame(m_op, "has another number of weights than there are classes");
            return true;
        }
        if (m_inquiry.found.code != code::ModelLabels &&
            (labels == predictions || (m_isOfClasses && predictions.rank() > 1 && labels == predictions.removed(1))))
            return false;
        m_inquiry.state(code::ModelLabels, fmt::format("{} cannot compare predictions of {} with labels of {}",
                                                       m_call.title(), predictions.text(), labels.text()));
        if (const FlowValue* padding = nearestForm(m_predictions, OpKind::Pad);
            padding && spellingOf(*padding->step) == "pad_sequence" && !passed(*padding->step, "batch_first") &&
            sizeAt(*padding, 0) == sizeAt(m_predictions, 0) && sizeAt(*padding, 1) == sizeAt(m_labels, 0)) {
            m_inquiry.blame(*padding, "puts the steps first, since it lacks batch_first");
            m_inquiry.offer("Set batch_first", withArgument(*padding, "batch_first", "True"));
            return true;
        }
        if (isBatched(m_labels.type) != isBatched(m_predictions.type) &&
            (traceBatchAxis(m_inquiry, m_predictions) || traceBatchAxis(m_inquiry, m_labels)))
            return true;
        if (causeInShortBatch(m_inquiry) || labels.rank() < 1 || predictions.rank() < 1)
            return true;
        if (const FlowValue* layer = nearestForm(m_predictions, OpKind::Recurrent);
            layer && labels[0].size != predictions[0].size && layer->number(Attr::BatchDims) == 0.0) {
            m_inquiry.blame(*layer, "takes the first axis for the steps, since it lacks batch_first");
            m_inquiry.offer("Set batch_first", withArgument(*layer, "batch_first", "True"));
        } else if (otherSides()) {
        } else if (m_isOfClasses) {
            classShapes();
        } else if (labels.count() == predictions.count()) {
            offerSameShapes(m_inquiry, m_predictions, m_labels);
        } else if (predictions.rank() == 2 && labels.rank() <= 2) {
            offerOutputs(labels.rank() == 1 ? 1 : labels[1].size);
        } else if (predictions.rank() == 3 && labels.rank() <= 2) {
            lastStep();
        } else if (predictions.rank() == 4) {
            offerOutputs(labels.rank() == 3 ? 1 : labels[1].size);
        }
        return true;
    }

private:
    bool weightDType() {
        const StepPtr made = constructionOf(m_op.step);
        const Operand* weights = passed(made ? *made : *m_op.step, "weight");
        const DType wanted = m_predictions.type.dtype;
        if (!weights || !weights->type || weights->type->dtype == wanted)
            return false;
        m_inquiry.blame(weights->type->maker, fmt::format("makes the weights {}", nameOf(weights->type->dtype)));
        m_inquiry.offer("Make them float32", wanted == DType::Float32 ? wrapped(weights->span, "$.float()") : Edit());
        return m_inquiry.state(code::DTypeMismatch, fmt::format("{} takes weights as {}, but gets {}", m_call.title(),
                                                                nameOf(wanted), nameOf(weights->type->dtype)));
    }

    /// The labels were class numbers of this model until a resize, a scaling or a sum changed them.
    bool spoiltLabels(Index classes) {
        const auto fits = [&](const FlowValue& form) {
            return form.range.count > 0 && form.range.isWhole && form.range.least >= 0 &&
                   form.range.most < static_cast<double>(classes);
        };
        for (const FlowValue* form : formsBehind(m_labels)) {
            if (!form->data || fits(*form) || !fits(*form->data) || form->range.count == 0)
                continue;
            if (form->is(Trait::Interpolates)) {
                adviseOnBlendedMask(m_inquiry, *form);
                return true;
            }
            if (form->is({OpKind::Add, OpKind::Subtract, OpKind::Multiply}) && constantOf(*form)) {
                m_inquiry.blame(*form, "changes labels that span " + form->data->range.text());
                m_inquiry.offer("Leave the labels as they are", inPlaceOf(m_recorded, *form));
            }
        }
        return false;
    }

    void offerOutputs(Index count) {
        const FlowValue* layer = nearestForm(m_predictions, {OpKind::Dense, OpKind::Convolution});
        if (!layer)
            return;
        m_inquiry.blame(*layer,
                        fmt::format("has {}", counted(sizeAt(*layer, layer->is(OpKind::Dense) ? -1 : 1), "output")));
        m_inquiry.offer(
            fmt::format("Give the last layer {}", counted(count, "output")),
            withArgument(*layer, layer->is(OpKind::Dense) ? "out_features" : "out_channels", std::to_string(count)));
    }

    void lastStep() {
        const FlowValue* layer = nearestForm(m_predictions, OpKind::Dense);
        const FlowValue* steps = nearestForm(m_predictions, {OpKind::Recurrent, OpKind::Embedding, OpKind::Layer});
        if (layer)
            m_inquiry.blame(m_recorded.sightingOf(*layer).step->at ? layer->step : constructionOf(layer->step),
                            "is applied to every step, and not once for each example");
        if (layer && layer->data && steps)
            m_inquiry.offer(steps->is(OpKind::Recurrent) ? "Use only the last step" : "Average over the steps",
                            wrapped(argumentOf(m_recorded, *layer, *layer->data),
                                    steps->is(OpKind::Recurrent) ? "$[:, -1]" : "$.mean(dim=1)"));
    }

    /// A mask that has not the size of the predictions.
    bool otherSides() {
        if (m_predictions.type.rank() != 4 || m_labels.type.rank() < 3 ||
            (sizeAt(m_labels, -1) == sizeAt(m_predictions, -1) && sizeAt(m_labels, -2) == sizeAt(m_predictions, -2)) ||
            sizeAt(m_labels, -1) <= 4)
            return false;
        const FlowValue* shrinker = nullptr;
        for (const FlowValue* form : formsBehind(m_predictions))
            if (form->is({OpKind::Convolution, OpKind::Pooling}) && form->data &&
                sizeAt(*form->data, -1) == sizeAt(m_labels, -1) && sizeAt(*form, -1) != sizeAt(m_labels, -1))
                shrinker = form;
        if (shrinker) {
            m_inquiry.blame(*shrinker, "makes the predictions smaller than the masks");
            m_inquiry.offer("Keep the size", shrinker->is(OpKind::Convolution)
                                                 ? withArgument(*shrinker, "padding", "\"same\"")
                                                 : Edit());
            m_inquiry.offer(
                "Enlarge the predictions",
                wrapped(m_call.predictions->span, fmt::format("torch.nn.functional.interpolate($, size={})",
                                                              filledIn("$.shape[-2:]", m_call.labels->span.text()))));
            return true;
        }
        if (const FlowValue* sizer = nearestForm(m_labels, {OpKind::Resize, OpKind::Crop}))
            m_inquiry.blame(*sizer, "gives the masks another size than the images");
        blameLack(m_inquiry, m_labels, "leaves the masks at another size than the images");
        m_inquiry.offer("Resize the masks too",
                        resizedTo(m_inquiry, m_labels, sizeAt(m_predictions, -2), sizeAt(m_predictions, -1)));
        return true;
    }

    void classShapes() {
        const StaticShape &labels = m_labels.type.shape, &predictions = m_predictions.type.shape;
        if (labels.rank() == predictions.rank() && labels[1].is(1)) {
            const FlowValue* maker = m_inquiry.facts.makerOf(labels[1].origin);
            if (maker && (maker->is({OpKind::ExpandDims, OpKind::Reshape, OpKind::ConvertRange, OpKind::Subscript}) ||
                          maker->inFunction))
                m_inquiry.blame(*maker, "gives the labels an axis of size 1");
            if (maker && maker->is(OpKind::ExpandDims))
                m_inquiry.offer("Leave that axis out", inPlaceOf(m_recorded, *maker));
            m_inquiry.offer(
                "Drop that axis",
                wrapped(m_call.labels->span, isInteger(m_labels.type.dtype) ? "$.squeeze(1)" : "$.squeeze(1).long()"));
        } else if (labels == predictions) {
            if (const FlowValue* maker = nearestForm(m_labels, OpKind::OneHot))
                m_inquiry.blame(*maker, "makes rows of integers");
            m_inquiry.offer("Turn the rows into class numbers", wrapped(m_call.labels->span, "$.argmax(dim=1)"));
        } else if (predictions.rank() == 3 && labels == predictions.slice(0, 2)) {
            m_inquiry.found.help = "The classes go on the second axis";
            m_inquiry.offer("Move the classes second", wrapped(m_call.predictions->span, "$.transpose(1, 2)"));
        } else if (predictions.rank() == 3 && labels.rank() == 1) {
            lastStep();
        } else if (predictions.rank() == 4 && labels.rank() == 1 && predictions[2].is(1)) {
            m_inquiry.offer("Flatten the predictions", wrapped(m_call.predictions->span, "$.flatten(1)"));
        } else if (predictions.rank() == 2 && labels.rank() == 2 && labels[0].size == predictions[0].size &&
                   m_labels.range.most <= 1) {
            offerOutputs(labels[1].size);
        } else if (const FlowValue* reader =
                       labels.rank() == 4 ? nearestForm(m_labels, {OpKind::ToRgb, OpKind::DecodeImage}) : nullptr) {
            m_inquiry.blame(*reader, "gives masks with colour channels");
        }
    }

    Inquiry& m_inquiry;
    const RecordedFlow& m_recorded;
    const FlowValue& m_op;
    const LossCall& m_call;
    const FlowValue& m_labels;
    const FlowValue& m_predictions;
    bool m_isOfClasses;
};

} // namespace

void offerSameShapes(Inquiry& inquiry, const FlowValue& predictions, const FlowValue& labels) {
    const bool isWider = predictions.type.rank() > labels.type.rank();
    const FlowValue &wide = isWider ? predictions : labels, &flat = isWider ? labels : predictions;
    const Span given = argumentOf(inquiry.recorded, *inquiry.op, labels),
               made = argumentOf(inquiry.recorded, *inquiry.op, predictions);
    // A call that has parted two shapes which were equal.
    for (const FlowValue* side : {&flat, &wide})
        if (const FlowValue* last = nearestForm(*side, {OpKind::Squeeze, OpKind::ExpandDims});
            last && last->stage == 0 && last->data &&
            last->data->type.shape == (side == &flat ? wide : flat).type.shape) {
            inquiry.blame(*last,
                          fmt::format("turns {} into {}", last->data->type.shape.text(), last->type.shape.text()));
            inquiry.offer("Leave the axes as they are", inPlaceOf(inquiry.recorded, *last));
        }
    for (int axis = 1; axis < wide.type.rank(); ++axis)
        if (sizeAt(wide, axis) == 1 && wide.type.shape.removed(axis) == flat.type.shape) {
            inquiry.offer(isWider ? "Give the labels that axis too" : "Drop that axis of the labels",
                          wrapped(given, fmt::format("$.{}squeeze({})", isWider ? "un" : "", axis)));
            inquiry.offer(isWider ? "Drop that axis of the predictions" : "Give the predictions that axis too",
                          wrapped(made, fmt::format("$.{}squeeze({})", isWider ? "" : "un", axis)));
            return;
        }
    if (made && predictions.type.shape.count() == labels.type.shape.count() && predictions.type.rank() < 4)
        inquiry.offer("Give the labels the shape of the predictions",
                      wrapped(given, fmt::format("$.reshape({})", filledIn("$.shape", made.text()))));
}

bool causeInTorchLosses(Inquiry& inquiry) {
    const FlowValue* op = inquiry.op;
    // Some losses take any dtype, and only their gradient does not.
    if (op && spellingOf(*op->step) == "backward" && inquiry.found.code == code::DTypeMismatch)
        for (const FlowValue* earlier : inquiry.facts.historyOf(*op))
            if (earlier->is(OpKind::Loss) && earlier->operands.size() > 1 &&
                earlier->operands[0]->type.dtype != earlier->operands[1]->type.dtype)
                op = earlier;
    const std::optional<LossCall> call = op && op->operands.size() > 1 ? LossCall::of(op->step) : std::nullopt;
    if (!call)
        return false;
    inquiry.op = op;
    TorchLossBlame blame(inquiry, *op, *call);
    const Code code = inquiry.found.code;
    if (inquiry.says("elements of input should be between"))
        return blame.rawPredictions();
    if (code == code::LabelOutOfRange)
        return blame.labelValues();
    if ((code == code::DTypeMismatch || !isFloating(call->predictions->type->dtype)) && blame.dtypes())
        return true;
    return code != code::KindMismatch && blame.shapes();
}

} // namespace shapescope::checks
