#include "core/checks/faults.h"
#include "core/checks/warnings/losses.h"
#include "core/facts/extent.h"

// Labels that name a class which the model lacks.

namespace shapescope::checks {
namespace {

using keras::Pairing;

/// No last layer is given more units than this for its labels' sake.
constexpr double mostClasses = 100'000;
constexpr Index mostLabelsRead = 20'000'000;

/// What is certain of the labels that reach a loss. There may be others.
class LabelSpan {
public:
    /// Those within the limits are in order, and so is `ignored`.
    LabelSpan(double low, double high, std::optional<double> ignored) : m_low(low), m_high(high), m_ignored(ignored) {}

    void add(const Facts& facts, const FlowValue& labels) {
        if (labels.range.count > 0) {
            addOne(labels.range.least);
            addOne(labels.range.most);
        }
        if (facts.flow.isOfPyTorch() || addWhole(facts, labels))
            return;
        if (const std::optional<Extent> extent = extentOf(facts, labels)) {
            addOne(extent->least);
            addOne(extent->most);
        }
        const FlowValues components = facts.componentsOf(labels);
        const FlowValue* component = components.empty() || components[0]->id > labels.id ? nullptr : components[0];
        const StageObservation* seen = component ? facts.observationOf(facts.flow.stage(component->stage)) : nullptr;
        if (!seen || component->output >= std::ssize(seen->components))
            return;
        for (const Witness& element : seen->first)
            addAll(element.components[component->output],
                   [&](Index row) { return row < std::ssize(element.records) ? element.records[row].text() : ""; });
        if (const ComponentObservation& all = seen->components[component->output]; all.valuesSeen > 0) {
            addOne(all.least);
            addOne(all.most);
        }
    }

    bool isOutside() const { return range.count > 0 && (range.least < m_low || range.most > m_high); }

    ValueRange range;
    /// The first that is outside: "row 7 has 10". Empty if its record is not known.
    std::string witness;

private:
    /// True if the label is outside.
    bool addOne(double label) {
        if (!std::isfinite(label) || label == m_ignored)
            return false;
        range.least = range.count == 0 ? label : std::min(range.least, label);
        range.most = range.count++ == 0 ? label : std::max(range.most, label);
        range.isWhole = range.isWhole && label == std::floor(label);
        return label < m_low || label > m_high;
    }

    void addAll(const Tensor& labels, const std::function<std::string(Index)>& recordOf) {
        const Index count = isReal(labels.dtype()) ? std::min(labels.size(), mostLabelsRead) : 0;
        for (Index i = 0; i < count; ++i) {
            if (!addOne(labels.realAt(i)) || !witness.empty())
                continue;
            if (const std::string record = recordOf(labels.rank() > 0 ? i / (labels.size() / labels.shape()[0]) : 0);
                !record.empty())
                witness = fmt::format("{} has {:g}", record, labels.realAt(i));
        }
    }

    /// From an array or a list of classes, if all of its labels get there.
    bool addWhole(const Facts& facts, const FlowValue& labels) {
        using enum OpKind;
        for (const FlowValue* value = &labels; value; value = value->data) {
            const FlowStage* stage = value->is(Component) ? &facts.flow.stage(value->stage) : nullptr;
            const bool handsOn = !stage || stage->inputs.empty() ||
                                 stage->is({Map, Shuffle, Repeat, Cache, Batch, Prefetch, Zip, Concatenate, Unbatch}) ||
                                 (stage->is({Filter, Take, Skip}) && facts.keepsAll(*stage));
            if (!handsOn)
                return false;
            if (value->constant && value->stage == 0 && !value->feed) {
                addAll(*value->constant, [](Index row) { return fmt::format("row {}", grouped(row)); });
                return true;
            }
            const bool isSource = !value->data || (stage && stage->inputs.empty() && !stage->is({Feed, FromSlices}));
            if (const auto& meaning = value->type.meaning; isSource && meaning && meaning->classNames &&
                                                           meaning->classNames->size() > 1 && value->type.rank() <= 2 &&
                                                           (value->type.rank() < 2 || value->type.shape[-1].is(1))) {
                addOne(0);
                if (addOne(static_cast<double>(meaning->classNames->size() - 1)) && witness.empty())
                    witness = fmt::format("the data has {} classes", meaning->classNames->size());
                return true;
            }
            const bool isSlice = value->is({Subscript, Slice}) && value->step && value->stage == 0 &&
                                 tensorOperands(*value->step).size() == 1 && value->type.shape[0].size >= 1'000;
            if (!isSlice && (&unwrapped(*value) == value || value->type.dtype == DType::Bool))
                return false;
        }
        return false;
    }

    double m_low;
    double m_high;
    std::optional<double> m_ignored;
};

/// Training and validation meet in one loss.
bool isSameLoss(const AppliedLoss& first, const AppliedLoss& second) {
    return first.call.step->span == second.call.step->span &&
           constructionOf(lastLayerOf(*first.call.predictions->type)) ==
               constructionOf(lastLayerOf(*second.call.predictions->type));
}

void offerShifts(Remedies& remedies, const ValueRange& range, double classes) {
    const TensorType& labels = remedies.labels;
    const bool isShifted = range.least != 0 && range.most - range.least == classes - 1;
    const bool isMask = range.least == 0 && range.most == 255 && labels.rank() > 2 && classes == 2;
    const bool isSigned = range.least == -1 && range.most == 1 && classes == 2;
    const StepPtr maker =
        labels.maker && !remedies.flow.stageAt(labels.maker) ? labels.maker : madeBy(labels.dtypeOrigin);
    if (isMask || range.least < 0 || (isShifted && calls(maker, {OpKind::Add, OpKind::Subtract})))
        remedies.blame(maker, "gives labels from " + range.text());
    if (isShifted && range.isWhole)
        remedies.offerForLabels("Count classes from 0",
                                fmt::format("$ {} {:.0f}", range.least > 0 ? '-' : '+', std::abs(range.least)));
    if (isMask)
        remedies.offerForLabels("Turn 255 into class 1", "$ // 255");
    if (isSigned)
        remedies.offerForLabels("Turn -1 into class 0", "($ + 1) // 2");
}

void beyondClasses(const Facts& facts, Warnings& warnings, const AppliedLoss& loss, const LabelSpan& labels) {
    const LossCall& call = loss.call;
    const TensorType& predictions = *call.predictions->type;
    const Index classes = predictions.shape[-1].size;
    const ValueRange& range = labels.range;
    Remedies remedies(facts.flow, call);
    if (classes == 1 && range.least >= 0 && range.most == 1)
        remedies.offer("Use a sigmoid and binary_crossentropy",
                       inTurn({call.takesLogits == true ? inTurn({}) : activationEdit(predictions, "sigmoid"),
                               formulaEdit(call, "binary_crossentropy")}));
    offerShifts(remedies, range, static_cast<double>(classes));
    remedies.blame(madeBy(predictions.shape[-1].origin), fmt::format("has {}", counted(classes, "unit")));
    if (range.least >= 0 && range.most < mostClasses && range.isWhole)
        remedies.offer(fmt::format("Give the last layer {:.0f} units", range.most + 1),
                       unitsEdit(predictions, static_cast<Index>(range.most) + 1));
    Warning error = report(warnings, code::LabelOutOfRange, *loss.op,
                           fmt::format("The model has {}, but the labels span {}{}{}",
                                       classes == 1 ? "only class 0" : fmt::format("the classes 0 to {}", classes - 1),
                                       range.text(), labels.witness.empty() ? "" : ": ", labels.witness),
                           remedies);
    error.helping("On a CPU this raises an error, and on a GPU the loss becomes NaN");
    error->severity = Severity::Error;
    error->foreseen = true;
    if (call.feed)
        error->place = surfacePlace(facts.flow, 0, call.feed->span);
}

void beyondOne(const Facts& facts, Warnings& warnings, const AppliedLoss& loss, const LabelSpan& labels) {
    const LossCall& call = loss.call;
    const TensorType& predictions = *call.predictions->type;
    const ValueRange& range = labels.range;
    Remedies remedies(facts.flow, call);
    offerShifts(remedies, range, 2);
    remedies.blameLoss("takes labels from 0 to 1");
    if (predictions.rank() == 2 && predictions.shape[1].is(1) && range.isWhole && range.least >= 0 &&
        range.most < 1'000)
        remedies.offer(fmt::format("Tell {:.0f} classes apart with sparse_categorical_crossentropy", range.most + 1),
                       inTurn({unitsEdit(predictions, static_cast<Index>(range.most) + 1),
                               call.takesLogits == true ? inTurn({}) : activationEdit(predictions, "softmax"),
                               formulaEdit(call, "sparse_categorical_crossentropy")}));
    else if (range.isBytes())
        remedies.offerForLabels("Scale the labels to 0-1", "tf.cast($, tf.float32) / 255.0", "$ / 255.0");
    report(warnings, code::LabelOutOfRange, *loss.op,
           fmt::format("{} takes labels from 0 to 1, but they span {}, so the loss has no least value", call.title(),
                       range.text()),
           remedies);
}

} // namespace

void checkLabelValues(const Facts& facts, Warnings& warnings, const std::vector<AppliedLoss>& losses) {
    for (auto loss = losses.begin(); loss != losses.end(); ++loss) {
        const LossCall& call = loss->call;
        const auto isSame = [&](const AppliedLoss& other) { return isSameLoss(*loss, other); };
        const Dim classes = call.predictionShape().rank() > 0 ? call.predictionShape()[-1] : Dim();
        const Operand *ignored = call.option("ignore_class"), *axis = call.option("axis");
        // PyTorch refuses such class numbers itself.
        const bool isSparse = call.pairing == Pairing::Sparse && !call.isOfTorch() && classes.known() &&
                              (!axis || numberOf(axis) == -1.0) &&
                              (!ignored || ignored->text == "None" || numberOf(ignored));
        // Weights of 0 may mask labels that mean nothing.
        const bool isBinary = call.pairing == Pairing::Binary && !call.weights &&
                              (call.compilation || (call.isOfTorch() && loss->op->type.rank() == 0));
        if ((!isSparse && !isBinary) || std::any_of(losses.begin(), loss, isSame))
            continue;
        // Class numbers are cut to integers; probabilities may overshoot a little, as after a resize.
        LabelSpan labels(isSparse ? -0.999 : -0.5, isSparse ? static_cast<double>(classes.size) - 0.001 : 1.5,
                         numberOf(ignored));
        for (auto other = loss; other != losses.end(); ++other)
            if (isSame(*other))
                labels.add(facts, other->call.labelsOf(*other->op));
        if (labels.isOutside())
            (isSparse ? beyondClasses : beyondOne)(facts, warnings, *loss, labels);
    }
}

} // namespace shapescope::checks
