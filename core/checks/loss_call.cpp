#include "core/checks/loss_call.h"

#include "core/checks/fixes/model_edits.h"
#include "core/checks/steps.h"

#include <algorithm>

namespace shapescope::checks {
namespace {

const Operand* fieldOf(const Operand* object, std::string_view name) {
    if (!object || !object->isObject)
        return nullptr;
    const auto found = std::ranges::find(object->items, fmt::format("{}[{}]", object->name, name), &Operand::name);
    return found == object->items.end() ? nullptr : &*found;
}

const Operand* tensorNamed(const Step& step, std::string_view names) {
    const auto found = std::ranges::find_if(
        step.operands, [&](const Operand& operand) { return operand.type && isAmong(operand.name, names); });
    return found == step.operands.end() ? nullptr : &*found;
}

/// Null unless the operand is another that has been made a vector.
const Operand* beforeFlattening(const Operand& operand) {
    const TensorType& flat = *uncast(operand).type;
    const StepPtr reshape = flat.shape.rankOrigin ? flat.shape.rankOrigin->step : nullptr;
    const bool isFlattened =
        flat.rank() == 1 && reshape && reshape->is(OpKind::Reshape) && writtenStep(reshape) == flat.maker;
    return isFlattened && flat.maker->stage == 0 ? dataOperand(*flat.maker) : nullptr;
}

/// TensorFlow's own cross-entropies take logits, and say by their names which labels.
void readByName(LossCall& call) {
    const std::string_view name = spellingOf(*call.step);
    if (call.predictions->name != "logits" || name.find("cross_entropy") == std::string_view::npos)
        return;
    call.takesLogits = true;
    call.pairing = name.starts_with("sparse")    ? keras::Pairing::Sparse
                   : name.starts_with("softmax") ? keras::Pairing::OneHot
                                                 : keras::Pairing::Binary;
}

/// Each of PyTorch's is a module and a function, whose names differ only in case and underscores.
std::optional<LossCall> ofTorch(const StepPtr& step) {
    LossCall call{step, tensorNamed(*step, "target"), tensorNamed(*step, "input")};
    if (!call.labels || !call.predictions)
        return std::nullopt;
    call.construction = constructionOf(step);
    std::string name = lowered(spellingOf(*step));
    std::erase(name, '_');
    if (name.ends_with("loss"))
        name.resize(name.size() - 4);
    using enum keras::Pairing;
    call.takesLogarithms = isAmong(name, "nll kldiv");
    if (isAmong(name, "crossentropy bcewithlogits binarycrossentropywithlogits"))
        call.takesLogits = true;
    if (isAmong(name, "crossentropy nll"))
        call.pairing = call.labelShape().rank() == call.predictionShape().rank() ? OneHot : Sparse;
    else if (name.starts_with("bce") || name.starts_with("binarycrossentropy"))
        call.pairing = Binary;
    else if (isAmong(name, "mse l1 smoothl1 huber"))
        call.pairing = Distance;
    return call;
}

} // namespace

std::optional<LossCall> LossCall::of(const StepPtr& step) {
    if (!step || !step->is({OpKind::Loss, OpKind::Metric}))
        return std::nullopt;
    if (step->op.starts_with("torch."))
        return ofTorch(step);
    LossCall call{step, tensorNamed(*step, "y_true labels onehot_labels multi_class_labels targets"),
                  tensorNamed(*step, "y_pred logits predictions"), tensorNamed(*step, "sample_weight")};
    if (!call.labels || !call.predictions)
        return std::nullopt;
    const Operand* self = step->operand("self");
    const auto stepIn = [&](std::string_view name) {
        return fieldOf(self, name) ? fieldOf(self, name)->construction : nullptr;
    };
    call.construction = self ? self->construction : nullptr;
    call.compilation = stepIn("compilation");
    call.feed = stepIn("feed");
    if (const Operand* name = fieldOf(self, "formula"); name && name->constant)
        call.formula = keras::formulaNamed(name->constant->stringAt());
    else if (step->op.starts_with("tf.keras."))
        call.formula = keras::formulaNamed(spellingOf(*step));
    if (!call.formula) {
        readByName(call);
        return call;
    }
    call.pairing = call.formula->pairing;
    if (const Operand* stated = call.option("from_logits"); stated && numberOf(stated))
        call.takesLogits = numberOf(stated) != 0.0;
    else if (!stated && call.formula->takesProbabilities())
        call.takesLogits = false;
    return call;
}

std::optional<LossCall> LossCall::ofArithmetic(const StepPtr& step) {
    std::vector<const Operand*> pair = step && step->stage == 0 ? tensorOperands(*step) : std::vector<const Operand*>();
    if (pair.size() != 2 || comesFromModel(*pair[0]->type) == comesFromModel(*pair[1]->type))
        return std::nullopt;
    if (comesFromModel(*pair[0]->type))
        std::swap(pair[0], pair[1]);
    if (beforeFlattening(*pair[0]) && beforeFlattening(*pair[1]))
        pair = {beforeFlattening(*pair[0]), beforeFlattening(*pair[1])};
    if (pair[0]->type->rank() < 1 || !isBatchAxis(pair[0]->type->shape[0]))
        return std::nullopt;
    return LossCall{.step = step, .labels = pair[0], .predictions = pair[1], .pairing = keras::Pairing::Distance};
}

std::optional<LossCall> LossCall::behind(const Fault& fault) {
    return fault.code == code::BroadcastMismatch ? ofArithmetic(writtenStep(fault.step)) : of(writtenStep(fault.step));
}

const Operand* LossCall::option(std::string_view name) const {
    return step->operand("self") ? fieldOf(step->operand("self"), name) : step->operand(name);
}

Span LossCall::place() const {
    return construction && construction->span ? construction->span : step->span;
}

std::string LossCall::title() const {
    if (construction) {
        const std::string_view written = construction->name.text();
        return keras::formulaNamed(written) ? std::string(written) : titleOf(*construction);
    }
    return formula ? std::string(formula->name()) : step->operand("self") ? "the loss" : titleOf(*step);
}

const FlowFeed* feedLackingLabels(const Dataflow& flow, const Fault& fault) {
    const Operand* feed = fault.step && fault.step->operand("outputs") ? fault.step->operand("stage") : nullptr;
    const auto found = std::ranges::find_if(flow.feeds, [&](const FlowFeed& one) {
        return one.stage->type && one.step->span == fault.span && numberOf(feed) == one.stage->id;
    });
    return found == flow.feeds.end() ? nullptr : &*found;
}

bool comesFromModel(const TensorType& value) {
    using enum OpKind;
    return findInHistory(value, {Weight, Dense, Convolution, Recurrent, Embedding, Layer, Prediction}) != nullptr;
}

StepPtr lastLayerOf(const TensorType& predictions) {
    const StepPtr maker = predictions.rank() > 1 ? madeBy(predictions.shape[-1].origin) : nullptr;
    return calls(maker, {OpKind::Dense, OpKind::Convolution, OpKind::Recurrent}) && constructionOf(maker) ? maker
                                                                                                          : nullptr;
}

StepPtr lastActivationOf(const TensorType& predictions) {
    using enum OpKind;
    StepPtr step = predictions.maker;
    while (calls(step, {Reshape, Squeeze, ExpandDims, Cast, Identity, Dropout}) && dataOperand(*step))
        step = dataOperand(*step)->type->maker;
    // TimeDistributed leaves the activation to the layer in it.
    if (const Operand* inner =
            step && spellingOf(*step) == "TimeDistributed" ? fieldOf(step->operand("self"), "layer") : nullptr)
        step = inner->construction == constructionOf(lastLayerOf(predictions)) ? lastLayerOf(predictions) : nullptr;
    return calls(step, {Dense, Convolution, Activation, Softmax, Sigmoid}) ? step : nullptr;
}

std::string activationNameOf(const StepPtr& call) {
    if (calls(call, {OpKind::Softmax, OpKind::Sigmoid}))
        return calls(call, OpKind::Softmax) ? "softmax" : "sigmoid";
    const Operand* given = call ? fieldOf(call->operand("self"), "activation") : nullptr;
    if (!given)
        return "";
    if (given->text == "None")
        return "linear";
    std::string words = given->text;
    std::ranges::replace_if(
        words, [](char c) { return c == '.' || c == '\'' || c == '<' || c == '>'; }, ' ');
    for (const char* name : {"linear", "softmax", "sigmoid", "relu", "tanh"})
        if (isAmong(name, words) && (given->constant || isAmong("tf", words)))
            return name;
    return "";
}

} // namespace shapescope::checks
