#include "core/base/text.h"
#include "core/checks/warnings/survey.h"

#include <algorithm>

// Random choices that are made once where they should be made for each example, or twice where they should be shared.

namespace shapescope::checks {
namespace {

constexpr std::string_view movingVerbs =
    "random_flip_left_right random_flip_up_down random_crop RandomFlip RandomRotation "
    "RandomZoom RandomTranslation RandomCrop";

/// The tf.random call that draws as this call of NumPy's or Python's does; empty if there is no plain one.
std::string inTensorFlow(const Step& step) {
    std::vector<std::string_view> given;
    for (const Operand& operand : step.operands)
        if (operand.span)
            given.push_back(operand.span.text());
    if (isAmong(verbOf(step), "random rand") && given.empty())
        return "tf.random.uniform([])";
    if (given.size() == 1 && isAmong(verbOf(step), "randint randrange"))
        return fmt::format("tf.random.uniform([], 0, {}, tf.int32)", given[0]);
    if (given.size() != 2 || passed(step, "size"))
        return {};
    if (isAmong(verbOf(step), "randint randrange"))
        return fmt::format("tf.random.uniform([], {}, {}{}, tf.int32)", given[0], given[1],
                           step.op == "random.randint" ? " + 1" : "");
    if (isAmong(verbOf(step), "uniform normal gauss"))
        return fmt::format("tf.random.{}([], {}, {})", verbOf(step) == "uniform" ? "uniform" : "normal", given[0],
                           given[1]);
    return {};
}

void drawnWhileTracing(Survey& survey) {
    for (const TracedCall& call : survey.plan.trace().calls) {
        const StepPtr& step = call.step;
        const bool isPython = step->op.starts_with("np.random.") || step->op.starts_with("random.");
        if (!isPython || step->stage == 0 || !call.inFunction ||
            isAmong(verbOf(*step), "seed default_rng RandomState Random"))
            continue;
        Warning warning = survey.warn(
            code::RandomFrozen, step,
            fmt::format("{} draws once, while the function is traced, so every element gets the same value", step->op));
        warning.helping("The functions of tf.random draw anew for each element");
        if (const std::string code = inTensorFlow(*step); !code.empty())
            warning.fixedBy("Draw with tf.random", [=](Rewrite& edit) { edit.replace(step->span, code); });
    }
}

void constantSeeds(Survey& survey) {
    for (const TracedCall& call : survey.plan.trace().calls) {
        const Operand* seed = call.step->operand("seed");
        if (call.step->stage != 0 && verbOf(*call.step).starts_with("stateless_") && seed && seed->constant)
            survey
                .warn(code::RandomFrozen, call.step,
                      fmt::format("{} has a constant seed, so it makes the same choice for every element",
                                  verbOf(*call.step)))
                .helping("Give each element a seed of its own, for example by zipping with tf.data.Dataset.random");
    }
}

/// A number that tf.random drew before the pipeline was built is a constant inside it.
void drawnOutside(Survey& survey) {
    for (const TracedCall& call : survey.plan.trace().calls) {
        if (call.step->stage == 0 || !call.step->op.starts_with("tf.image.") ||
            !isStage(survey.plan.stage(call.step->stage), "map"))
            continue;
        for (const Operand* operand : tensorOperands(*call.step))
            if (const StepPtr& maker = operand->type->maker; maker && maker->stage == 0 && operand->constant &&
                                                             operand->type->rank() == 0 &&
                                                             maker->op.starts_with("tf.random."))
                survey
                    .warn(code::RandomFrozen, call.step,
                          fmt::format("{} is the same for every element", labelOf(*operand)))
                    .causedBy(maker, "it is drawn once, outside the function", "draws once");
    }
}

void drawnPerBatch(Survey& survey) {
    for (const TracedCall* call :
         survey.calls("random_brightness random_contrast random_saturation random_hue random_crop")) {
        const Operand* image = dataOperand(*call->step);
        const TracedStage* batch =
            image && isBatched(*image->type) ? stageAt(survey.plan, madeBy(image->type->shape[0].origin)) : nullptr;
        if (!batch || batch->inputs.empty() || !call->step->op.starts_with("tf.image."))
            continue;
        // The frames of a clip are meant to change alike.
        const auto batchesAgain = [](const TracedStage* stage) { return isStage(*stage, batchingVerbs); };
        if (std::ranges::any_of(stagesAfter(survey.plan, *batch), batchesAgain))
            continue;
        survey
            .warn(code::RandomPerBatch, call->step,
                  fmt::format("{} draws once for each call, so all pictures of a batch change alike",
                              verbOf(*call->step)))
            .causedBy(batch->step, "the pictures are batched first", "comes before the augmentation")
            .fixedBy("Move Map before " + titleOf(*batch),
                     [batch, stage = call->step->stage](Rewrite& edit) { edit.moveBefore(stage, batch->number); });
    }
}

/// They stem from different components or decoders.
bool areDifferentPictures(const TensorType& first, const TensorType& second) {
    const auto root = [](const TensorType& type) {
        const TensorType* earliest = &type;
        while (earliest->maker && !calls(earliest->maker, decodingVerbs) && !calls(earliest->maker, "__getitem__") &&
               dataOperand(*earliest->maker) && !dataOperand(*earliest->maker)->type->dataset)
            earliest = &*dataOperand(*earliest->maker)->type;
        return std::pair(earliest->maker, earliest->dtypeOrigin);
    };
    return root(first) != root(second) || first.shape[-1].size != second.shape[-1].size;
}

void drawnSeparately(Survey& survey) {
    const std::vector<const TracedCall*> moves = survey.calls(movingVerbs);
    for (auto first = moves.begin(); first != moves.end(); ++first) {
        for (auto second = first + 1; second != moves.end(); ++second) {
            const Step& a = *(*first)->step;
            const Step& b = *(*second)->step;
            const std::optional<double> seed = numberOf(a.operand("seed"));
            if (a.stage != b.stage || a.op != b.op || !a.op.starts_with("tf.image.") || !dataOperand(a) ||
                !dataOperand(b) || (seed && seed == numberOf(b.operand("seed"))))
                continue;
            // Two views of one picture are meant to differ, and so are two pictures of the same kind.
            const TensorType& picture = *dataOperand(a)->type;
            const TensorType& mask = *dataOperand(b)->type;
            const bool areAlike = picture.dtype == mask.dtype && picture.shape == mask.shape;
            if (!areDifferentPictures(picture, mask) || (areAlike && a.span == b.span))
                continue;
            survey
                .warn(code::RandomPairDiffers, (*second)->step,
                      fmt::format("{} draws separately for {} and {}, so they no longer line up", verbOf(a),
                                  labelOf(*dataOperand(a)), labelOf(*dataOperand(b))))
                .helping("Draw once and apply the choice to both, or join them along the channels first");
        }
    }
}

} // namespace

void checkRandomness(Survey& survey) {
    drawnWhileTracing(survey);
    constantSeeds(survey);
    drawnOutside(survey);
    drawnPerBatch(survey);
    drawnSeparately(survey);
}

} // namespace shapescope::checks
