#include "core/checks/fixes/remedies.h"
#include "core/checks/steps.h"

#include <algorithm>

// Labels and predictions that disagree on their last axis: how classes are written, or how many there are.

namespace shapescope::checks {
namespace {

using keras::Pairing;

/// Another of the model's feeds has labels that fit, so these are the odd ones.
bool isOddFeed(const Remedies& remedies) {
    const std::optional<FedComponent> own = fedComponentOf(remedies.flow, remedies.labels);
    const StaticShape wanted = keras::labelShapeFor(remedies.call.pairing, remedies.predictions.shape).slice(1);
    return own && std::ranges::any_of(remedies.flow.feeds, [&](const FlowFeed& feed) {
               const FedComponent other{&feed, own->position};
               return feed.model == own->feed->model && feed.stage != own->feed->stage && feed.stage->type &&
                      own->position < std::ssize(feed.stage->type->element.components) && other.type().rank() > 0 &&
                      other.type().shape.slice(1) == wanted;
           });
}

void blameLabels(Remedies& remedies) {
    const StaticShape& shape = remedies.labels.shape;
    const std::optional<FedComponent> own = fedComponentOf(remedies.flow, remedies.labels);
    // An array that was not encoded is at fault where it is passed.
    remedies.blame(shape.rank() > 1 && shape[-1].size > 1 ? madeBy(shape[-1].origin)
                   : own                                  ? own->feed->stage->source().step
                                                          : nullptr,
                   "gives labels of " + shape.text());
}

void offerOneHot(Remedies& remedies, Index classes, const Edit& also = inTurn({}), std::string_view more = {}) {
    const std::string title = fmt::format("Make the labels one-hot{}", more);
    remedies.offer(title, inTurn({labelModeEdit(remedies.flow, remedies.call, "categorical"), also}));
    std::string numbers = remedies.labels.rank() == remedies.predictions.rank() ? "$[..., 0]" : "$";
    if (remedies.labels.dtype != DType::Int32 && remedies.labels.dtype != DType::Int64)
        numbers = fmt::format("tf.cast({}, tf.int32)", numbers);
    remedies.offer(title, inTurn({dataEdit(remedies.flow, remedies.call, *remedies.call.labels,
                                           fmt::format("tf.one_hot({}, {})", numbers, classes),
                                           fmt::format("tf.keras.utils.to_categorical($, {})", classes)),
                                  also}));
}

void offerClassNumbers(Remedies& remedies, std::string_view mode) {
    constexpr const char* title = "Turn the labels into class numbers";
    remedies.offer(title, labelModeEdit(remedies.flow, remedies.call, mode));
    remedies.offerForLabels(title, "tf.argmax($, -1)", "np.argmax($, -1)");
}

void offerFormula(Remedies& remedies, std::string_view name) {
    if (remedies.call.formula && keras::formulaNamed(name))
        remedies.offer(fmt::format("Use {}", name), formulaEdit(remedies.call, name));
}

std::string unitsTitle(Index units) {
    return fmt::format("Give the last layer {}", counted(units, "unit"));
}

void offerOneUnit(Remedies& remedies) {
    remedies.blame(lastLayerOf(remedies.predictions),
                   fmt::format("gives {} numbers for each label", remedies.predictions.shape[-1].size));
    const bool isSoftmax = activationNameOf(lastActivationOf(remedies.predictions)) == "softmax";
    remedies.offer(unitsTitle(1) + (isSoftmax ? " and a sigmoid" : ""),
                   inTurn({unitsEdit(remedies.predictions, 1),
                           isSoftmax ? activationEdit(remedies.predictions, "sigmoid") : inTurn({})}));
}

/// The labels are single numbers, and the predictions are rows.
void numbersAgainstRows(Remedies& remedies, Index classes) {
    const LossCall& call = remedies.call;
    const std::string name = call.formula ? std::string(call.formula->name()) : "";
    if (!call.isLoss()) {
        remedies.blameLoss("takes labels of the predictions' shape");
        offerFormula(remedies, "sparse_" + name);
        if (name == "iou")
            remedies.offer("Let the metric pick the likeliest class",
                           argumentEdit(call.construction, "sparse_y_pred", "False"));
        return offerOneHot(remedies, classes, compiledLossEdit(call, "categorical_crossentropy"),
                           ", and use categorical_crossentropy");
    }
    const bool isSoftmax = activationNameOf(lastActivationOf(remedies.predictions)) == "softmax";
    const bool wantsOneUnit =
        call.pairing == Pairing::Binary ? classes == 2 || !isSoftmax : call.pairing != Pairing::OneHot && !isSoftmax;
    if (wantsOneUnit)
        offerOneUnit(remedies);
    remedies.blameLoss("takes one-hot labels");
    if (call.pairing == Pairing::OneHot || call.pairing == Pairing::Binary || isSoftmax)
        offerFormula(remedies, "sparse_categorical_crossentropy");
    if (call.pairing != Pairing::Distance || isSoftmax)
        offerOneHot(remedies, classes);
    if (!wantsOneUnit && call.pairing == Pairing::Binary)
        offerOneUnit(remedies);
}

/// Both are rows, of different lengths.
void rowsAgainstRows(Remedies& remedies, Index given, Index units, bool isOdd) {
    const StepPtr encoding = madeBy(remedies.labels.shape[-1].origin);
    const auto offerDepth = [&] {
        std::vector<Edit> edits;
        for (const TensorType& labels : labelsLike(remedies.flow, remedies.call)) {
            const StepPtr own = madeBy(labels.shape[-1].origin);
            edits.push_back(argumentEdit(calls(own, OpKind::OneHot) ? own : nullptr,
                                         own && own->operand("depth") ? "depth" : "num_classes",
                                         std::to_string(units)));
        }
        // Fewer places would lose classes, and the check of one_hot says so.
        if (units > 1 && calls(encoding, OpKind::OneHot))
            remedies.offer(fmt::format("Encode the labels with {} classes", units), inTurn(std::move(edits)));
    };
    if (isOdd)
        offerDepth();
    remedies.blame(lastLayerOf(remedies.predictions) ? lastLayerOf(remedies.predictions)
                                                     : madeBy(remedies.predictions.shape[-1].origin),
                   fmt::format("gives {} where the labels have {}", counted(units, "number"), given));
    if (units == 1 && given == 2 && remedies.call.pairing == Pairing::Binary)
        offerClassNumbers(remedies, "binary");
    remedies.offer(unitsTitle(given), unitsEdit(remedies.predictions, given));
    if (!isOdd)
        offerDepth();
    if (!lastLayerOf(remedies.predictions) && remedies.call.pairing == Pairing::OneHot)
        remedies.offer(fmt::format("End the model with a Dense of {}", given),
                       layerAfter(remedies.predictions.maker, fmt::format("Dense({}, activation=\"softmax\")", given)));
}

} // namespace

bool remedyClasses(Remedies& remedies) {
    const LossCall& call = remedies.call;
    const StaticShape &labels = remedies.labels.shape, &predictions = remedies.predictions.shape;
    const bool hasRows = labels.rank() == predictions.rank() && labels.rank() > 1 && !labels[-1].is(1);
    const Index given = hasRows ? labels[-1].size : 1, units = predictions.rank() > 1 ? predictions[-1].size : 1;
    if (given < 0 || units < 0)
        return false;
    const bool isOdd = isOddFeed(remedies);
    if (isOdd)
        blameLabels(remedies);
    if (keras::takesClassNumbers(call.pairing) && hasRows) {
        const std::string twin = call.formula ? std::string(call.formula->name().substr(7)) : "";
        remedies.blameLoss("takes class numbers");
        if (given == units && !isOdd)
            offerFormula(remedies, twin);
        offerClassNumbers(remedies, "int");
        if (given != units && call.formula)
            remedies.offer(fmt::format("{}, and use {}", unitsTitle(given), twin),
                           inTurn({unitsEdit(remedies.predictions, given), formulaEdit(call, twin)}));
    } else if (!hasRows && units > 1 && isOdd) {
        offerOneHot(remedies, units);
    } else if (!hasRows && units > 1) {
        numbersAgainstRows(remedies, units);
    } else if (given != units) {
        rowsAgainstRows(remedies, given, units, isOdd);
    } else if (labels.rank() + 1 == predictions.rank()) {
        remedies.blameLoss("takes labels with a last axis, as the predictions have");
        remedies.offerForLabels("Give the labels a last axis", "tf.expand_dims($, -1)", "np.expand_dims($, -1)");
    } else {
        return false;
    }
    return true;
}

} // namespace shapescope::checks
