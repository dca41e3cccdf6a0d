#include "core/checks/fixes/remedies.h"

#include "core/base/cells.h"
#include "core/checks/blame.h"
#include "core/checks/steps.h"

namespace shapescope::checks {
namespace {

/// The model has taken the first axis of one example for a batch. False if the matter is another.
bool remedyBatching(Remedies& remedies) {
    const std::optional<FedComponent> fed = fedComponentOf(remedies.flow, remedies.labels);
    if (!fed || fed->feed->stage->type->batchAxes > 0 || fed->feed->stage->is(OpKind::Feed) ||
        remedies.predictions.rank() < 1 ||
        (remedies.labels.rank() > 0 && remedies.labels.shape[0].compatibleWith(remedies.predictions.shape[0])))
        return false;
    remedies.blame(fed->feed->stage->step, "ends the pipeline without a batch");
    std::vector<int> stages;
    for (const FedComponent& one : withItsLikes(remedies.flow, *fed))
        if (one.feed->stage->type->batchAxes == 0)
            stages.push_back(one.feed->stage->id);
    remedies.offer("Add Batch", [stages](Rewrite& edit) {
        for (const int stage : stages)
            edit.insertAfter(stage, "batch", {{"batch_size", "32"}});
    });
    if (remedies.labels.rank() == 0 && remedies.predictions.shape[0].is(1))
        remedies.offerForLabels("Give the labels a batch axis, as the features have", "tf.expand_dims($, 0)");
    return true;
}

void remedyWeights(Remedies& remedies) {
    const Operand& weights = *remedies.call.weights;
    const StaticShape& shape = weights.type->shape;
    if (remedies.call.feed && weights.type->maker == remedies.call.feed)
        return;
    const bool isOwn = weights.type->maker && !remedies.flow.stageAt(weights.type->maker);
    remedies.blame(isOwn ? weights.type->maker : madeBy(shape.rankOrigin), "gives weights of " + shape.text());
    const int wanted = remedies.predictions.rank() - 1;
    if (shape.rank() > wanted)
        remedies.offer("Sum the weights over the classes",
                       dataEdit(remedies.flow, remedies.call, weights, "tf.reduce_sum($, -1)", "np.sum($, -1)"));
    std::string pattern = "$[:";
    for (int axis = shape.rank(); axis < wanted; ++axis)
        pattern += ", None";
    if (shape.rank() == 1 && wanted > 1)
        remedies.offer("Let each weight stand for its whole example",
                       dataEdit(remedies.flow, remedies.call, weights, pattern + "]"));
}

} // namespace

void Remedies::blame(const StepPtr& step, std::string deed) {
    const StepPtr written =
        constructionOf(step) && constructionOf(step)->span ? constructionOf(step) : writtenStep(step);
    if (cause || !written || !written->span)
        return;
    std::string message = fmt::format("{} {}", whereIs(flow, written), deed);
    cause = causeAt(flow, written, std::move(message), std::move(deed));
}

void Remedies::blameLoss(std::string deed) {
    const Span place = call.place();
    if (!cause && place)
        cause = Cause{{0, place.line(), place},
                      fmt::format("{} on {} {}", call.title(), placeWords(place), deed),
                      deed,
                      call.construction ? call.construction : call.step};
}

void Remedies::offer(std::string title, Edit edit, std::string cost) {
    proposals.push_back({std::move(title), std::move(edit), std::move(cost)});
}

void Remedies::offerForLabels(std::string title, const std::string& pattern, const std::string& arrayPattern) {
    offer(std::move(title), dataEdit(flow, call, *call.labels, pattern, arrayPattern));
}

void remedyShapes(Remedies& remedies) {
    if (remedyBatching(remedies))
        return;
    if (remedies.labels.rank() > 0 && remedies.predictions.rank() > 0 &&
        (remedyAxes(remedies) || remedyClasses(remedies)))
        return;
    remedies.blame(madeBy(remedies.labels.shape.rankOrigin), "gives labels of " + remedies.labels.shape.text());
}

void remedyFault(Remedies& remedies, const Fault& fault) {
    if (remedies.labels.dtype == DType::String)
        remedies.blame(madeBy(remedies.labels.dtypeOrigin), "gives labels that are text");
    else if (remedies.call.weights && !fault.suspects.empty() && fault.suspects[0].parameter.name == "sample_weight")
        remedyWeights(remedies);
    else
        remedyShapes(remedies);
}

} // namespace shapescope::checks
