#include "core/checks/fixes/remedies.h"
#include "core/checks/steps.h"

#include <algorithm>

// Labels and predictions that disagree on the axes before their last.

namespace shapescope::checks {
namespace {

/// Beyond this many features, pooling is likelier to be meant than Flatten.
constexpr Index mostFlattened = 20'000;

/// The last layers of a model, which work along the last axis alone.
struct Head {
    /// The first and the last Dense among them; null if there is none.
    StepPtr firstDense;
    StepPtr lastDense;
    /// What gives them their input.
    StepPtr body;

    explicit Head(const TensorType& predictions) : body(predictions.maker) {
        using enum OpKind;
        while (calls(body, {Dense, Activation, Softmax, Sigmoid, Dropout, Normalisation, Cast}) && body->stage == 0 &&
               dataOperand(*body)) {
            firstDense = calls(body, Dense) ? body : firstDense;
            lastDense = lastDense ? lastDense : firstDense;
            body = dataOperand(*body)->type->maker;
        }
    }
};

void offerReshapes(Remedies& remedies) {
    const StaticShape given = remedies.labels.shape.slice(1);
    const StaticShape wanted = keras::labelShapeFor(remedies.call.pairing, remedies.predictions.shape).slice(1);
    if (!given.count() || given.count() != wanted.count())
        return;
    const StaticShape batch = wanted.inserted(0, Dim());
    const Shape open = batch.sizes();
    const std::string sizes = codeOf(std::vector(open.begin(), open.end()), "-1");
    remedies.offerForLabels("Reshape the labels to " + batch.text(), fmt::format("tf.reshape($, {})", sizes),
                            fmt::format("np.reshape($, {})", sizes));
    if (!keras::takesClassNumbers(remedies.call.pairing) && given.rank() > 0)
        remedies.offer("Reshape the predictions to " + given.inserted(0, Dim()).text(),
                       layerAfter(remedies.predictions.maker, fmt::format("Reshape({})", tupleOf(given))));
}

/// There is a prediction for each step or pixel, and a label for each example.
void tooManyAxes(Remedies& remedies) {
    const StaticShape& shape = remedies.predictions.shape;
    const Head head(remedies.predictions);
    if (const StepPtr recurrent = recurrentLayerOf(head.body)) {
        remedies.blame(recurrent, "gives an output for every step");
        remedies.offer("Give only the last step's output", argumentEdit(recurrent, "return_sequences", "False"));
    }
    // The layer that states the model's input stays the first.
    const StepPtr first = constructionOf(head.firstDense);
    const bool statesInput = first && first->span.text().find("input_") != std::string_view::npos;
    const StepPtr dense = statesInput ? head.lastDense : head.firstDense;
    remedies.blame(dense ? head.firstDense : remedies.predictions.maker,
                   fmt::format("keeps the axes {} of its input", shape.slice(1, shape.rank() - 1).text()));
    const StaticShape features = dense ? dataOperand(*dense)->type->shape.slice(1) : shape.slice(1);
    const auto inserting = [&](const std::string& layer) {
        remedies.offer(fmt::format("Add {}", layer),
                       dense ? layerBefore(dense, layer + "()") : layerAfter(remedies.predictions.maker, layer + "()"));
    };
    const bool prefersFlatten =
        features.count().value_or(mostFlattened) < mostFlattened && !calls(head.body, OpKind::Embedding);
    if (prefersFlatten)
        inserting("Flatten");
    if (shape.rank() <= 5)
        inserting(fmt::format("GlobalAveragePooling{}D", shape.rank() - 2));
    if (!prefersFlatten && features.count())
        inserting("Flatten");
    offerReshapes(remedies);
}

/// The labels have axes that the predictions lack.
void tooFewAxes(Remedies& remedies) {
    const StaticShape& shape = remedies.labels.shape;
    const StepPtr encoding = madeBy(shape[-1].origin);
    const auto encodes = [](const StepPtr& step) { return calls(step, OpKind::OneHot) && dataOperand(*step); };
    if (encodes(encoding) && shape.rank() > 2 && encodes(madeBy(shape[-2].origin))) {
        remedies.blame(encoding, "encodes labels that are one-hot already");
        std::vector<StepPtr> steps;
        for (const TensorType& labels : labelsLike(remedies.flow, remedies.call))
            if (const StepPtr step = madeBy(labels.shape[-1].origin); encodes(step))
                steps.push_back(step);
        return remedies.offer("Encode the labels only once", [steps](Rewrite& edit) {
            for (const StepPtr& step : steps)
                edit.replace(step->span, std::string(dataOperand(*step)->span.text()));
        });
    }
    for (int axis = 1; axis < shape.rank(); ++axis) {
        if (!shape[axis].is(1) || !shape.removed(axis).slice(1).compatibleWith(
                                      keras::labelShapeFor(remedies.call.pairing, remedies.predictions.shape).slice(1)))
            continue;
        remedies.blame(encodes(encoding) ? encoding : madeBy(shape[axis].origin),
                       "leaves the labels an axis of size 1");
        remedies.offerForLabels("Drop that axis", fmt::format("tf.squeeze($, {})", axis),
                                fmt::format("np.squeeze($, {})", axis));
    }
    const StepPtr reducer = madeBy(remedies.predictions.shape.rankOrigin);
    if (const StepPtr recurrent = recurrentLayerOf(reducer)) {
        remedies.blame(recurrent, "gives only the last step's output");
        remedies.offer("Give an output for every step", argumentEdit(recurrent, "return_sequences", "True"));
    }
    const StepPtr last = lastLayerOf(remedies.predictions);
    const bool hasSameCount = shape.slice(1).count() == remedies.predictions.shape.slice(1).count();
    remedies.blame(constructionOf(reducer) && !hasSameCount ? reducer : last,
                   "leads to predictions of " + remedies.predictions.shape.text());
    offerReshapes(remedies);
    if (const std::optional<Index> count = shape.slice(1).count();
        count && !hasSameCount && remedies.predictions.rank() == 2 && remedies.call.pairing == keras::Pairing::Distance)
        remedies.offer(
            "Predict all of " + shape.slice(1).text(),
            inTurn({unitsEdit(remedies.predictions, *count),
                    layerAfter(remedies.predictions.maker, fmt::format("Reshape({})", tupleOf(shape.slice(1))))}));
}

/// Both have that axis, with different sizes.
void otherSize(Remedies& remedies, int axis) {
    const StaticShape &given = remedies.labels.shape, &made = remedies.predictions.shape;
    const std::optional<FedComponent> fed = fedComponentOf(remedies.flow, remedies.labels);
    const StaticShape features = fed ? FedComponent{fed->feed, 0}.type().shape : StaticShape();
    const StepPtr resize = madeBy(given[axis].origin);
    if (features.rank() > axis && features[axis].is(made[axis].size) && !constructionOf(madeBy(made[axis].origin)))
        remedies.blame(resize, "gives labels of " + given.text());
    if (calls(resize, OpKind::Resize) && made.rank() == 4 && features.rank() == 4 &&
        features[axis].is(made[axis].size)) {
        remedies.blame(resize, "gives labels of " + given.text());
        remedies.offer("Give the labels the size of the images",
                       argumentEdit(resize, "size", tupleOf(made.slice(1, 3))));
    }
    std::vector<StepPtr> padded, unpadded;
    for (const StepPtr& step : historyOf(remedies.predictions))
        if (const StepPtr layer = calls(step, {OpKind::Convolution, OpKind::Pooling}) ? constructionOf(step) : nullptr;
            layer && layer->operand("padding") && dataOperand(*step)) {
            const Dim size = dataOperand(*step)->type->shape[axis];
            const bool trims = calls(step, OpKind::Convolution) || size.size % 2 == 1;
            if (trims)
                (layer->operand("padding")->text == "'valid'" ? unpadded : padded).push_back(layer);
        }
    if (made[axis].size < given[axis].size && !unpadded.empty()) {
        if (unpadded.size() <= padded.size() && made[axis].size * 2 > given[axis].size)
            remedies.blame(unpadded.front(), "has no padding, and so loses the edges");
        std::vector<Edit> edits;
        for (const StepPtr& layer : unpadded)
            edits.push_back(argumentEdit(layer, "padding", "\"same\""));
        remedies.offer("Pad the layers that lose the edges", inTurn(std::move(edits)));
    }
    remedies.blame(madeBy(made[axis].origin), "leads to predictions of " + made.text());
    if (made.rank() != 4 || !given.slice(1, 3).isFull() || !made.slice(1, 3).isFull())
        return offerReshapes(remedies);
    const Index rows = made[1].size - given[1].size, columns = made[2].size - given[2].size;
    if (rows >= 0 && columns >= 0 && rows * 2 < given[1].size)
        remedies.offer(
            "Crop the predictions to the labels' size",
            layerAfter(remedies.predictions.maker, fmt::format("Cropping2D((({}, {}), ({}, {})))", rows / 2,
                                                               rows - rows / 2, columns / 2, columns - columns / 2)));
    remedies.offer("Resize the predictions to the labels' size",
                   layerAfter(remedies.predictions.maker, "Resizing" + tupleOf(given.slice(1, 3))));
}

} // namespace

bool remedyAxes(Remedies& remedies) {
    const StaticShape labels = keras::shapeIn(keras::WhichBatch::First, remedies.labels.shape);
    const StaticShape predictions = keras::shapeIn(keras::WhichBatch::First, remedies.predictions.shape);
    if (!labels[0].compatibleWith(predictions[0])) {
        const bool isOfModel = madeBy(predictions[0].origin) && madeBy(predictions[0].origin)->stage == 0;
        remedies.blame(madeBy((isOfModel ? predictions : labels)[0].origin), "changes the number of examples");
        return true;
    }
    // Labels of [batch, steps] may be class numbers for each step.
    const bool isPerStep = labels.rank() + 1 == predictions.rank() && labels.rank() > 1 &&
                           !calls(madeBy(labels[-1].origin), OpKind::OneHot) &&
                           (labels.rank() > 2 || (labels[1].size > 1 && labels[1].is(predictions[1].size)));
    if (labels.rank() < predictions.rank() && predictions.rank() > 2 && !isPerStep) {
        tooManyAxes(remedies);
        return true;
    }
    // Or for the steps that the model has dropped.
    const bool lacksSteps = keras::takesClassNumbers(remedies.call.pairing) && labels.rank() == 2 &&
                            predictions.rank() == 2 && !labels[1].is(predictions[1].size) &&
                            !calls(madeBy(labels[-1].origin), OpKind::OneHot) &&
                            recurrentLayerOf(madeBy(predictions.rankOrigin));
    if (labels.rank() > predictions.rank() || lacksSteps) {
        tooFewAxes(remedies);
        return true;
    }
    for (int axis = 1; axis + 1 < predictions.rank(); ++axis) {
        if (!labels[axis].compatibleWith(predictions[axis])) {
            otherSize(remedies, axis);
            return true;
        }
    }
    return false;
}

} // namespace shapescope::checks
