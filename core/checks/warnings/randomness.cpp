#include "core/base/text.h"
#include "core/checks/warnings/survey.h"

#include <algorithm>

// Random choices that are made once where they should be made for each example, or that leave nothing to choose.

namespace shapescope::checks {
namespace {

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

/// The call that drew this constant before the pipeline was built; null if there is none.
StepPtr earlierDraw(const Plan& plan, const Operand& operand) {
    for (const TracedCall& call : plan.trace().calls) {
        const StepPtr& step = call.step;
        const bool draws =
            step->op.starts_with("tf.random.") || step->op.starts_with("np.random.") || step->op.starts_with("random.");
        if (draws && step->stage == 0 && operand.constant &&
            (operand.type ? operand.type->maker == step : operand.made == step->span))
            return step;
    }
    return nullptr;
}

/// What was drawn before the pipeline was built is a constant inside it.
void drawnOutside(Survey& survey) {
    for (const TracedCall& call : survey.plan.trace().calls) {
        const bool isNoise =
            calls(call.step, "__add__ add") && call.results.size() == 1 && looksLikeImage(call.results[0].type());
        if (call.step->stage == 0 || !(call.step->op.starts_with("tf.image.") || isNoise) ||
            !isStage(survey.plan.stage(call.step->stage), "map"))
            continue;
        for (const Operand& operand : call.step->operands)
            if (const StepPtr draw =
                    operand.constant && (isNoise || operand.constant->rank() == 0) && operand.name != "seed"
                        ? earlierDraw(survey.plan, operand)
                        : nullptr)
                survey
                    .warn(code::RandomFrozen, call.step,
                          fmt::format("{} is the same for every element", labelOf(operand)))
                    .causedBy(draw, "it is drawn once, outside the function", "draws once");
    }
}

void drawsWithoutChoice(Survey& survey) {
    const auto spanOf = [](const Step& draw) {
        return numberOf(draw.operand("maxval")).value_or(1) - numberOf(draw.operand("minval")).value_or(0);
    };
    const auto isPlain = [](const Step& draw) {
        return std::ranges::none_of(
            draw.operands, [](const Operand& one) { return one.name.ends_with("val") && one.type && !one.constant; });
    };
    for (const TracedCall* call : survey.calls("uniform random_uniform"))
        if (isInteger(call->results[0].dtype()) && isPlain(*call->step) && spanOf(*call->step) == 1)
            survey
                .warn(code::RandomFrozen, call->step,
                      "maxval itself is never drawn, so there is only one number to draw")
                .fixedBy("Draw maxval too",
                         [step = call->step](Rewrite& edit) { edit.wrap(*step, *step->operand("maxval"), "$ + 1"); });
    for (const TracedCall* call : survey.calls(castingVerbs)) {
        const Operand* given = dataOperand(*call->step);
        const StepPtr draw = given ? given->type->maker : nullptr;
        if (calls(draw, "uniform random_uniform") && isFloating(given->type->dtype) &&
            isInteger(call->results[0].dtype()) && isPlain(*draw) && spanOf(*draw) <= 1 &&
            numberOf(draw->operand("minval")).value_or(0) == 0)
            survey.warn(code::RandomFrozen, call->step,
                        "The number that is drawn lies below 1, so the cast always gives 0");
    }
    for (const TracedCall* call : survey.calls("random_crop stateless_random_crop"))
        if (const Operand* image = dataOperand(*call->step);
            image && image->type->shape.isFull() && image->type->shape == call->results[0].shape())
            survey
                .warn(code::RandomFrozen, call->step,
                      "The crop is as large as the image, so it always gives the whole of it")
                .helping("Pad or enlarge the image first");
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
            .warn(
                code::RandomPerBatch, call->step,
                fmt::format("{} draws once for each call, so all images of a batch change alike", verbOf(*call->step)))
            .causedBy(batch->step, "the images are batched first", "comes before the augmentation")
            .fixedBy("Move Map before " + titleOf(*batch),
                     [batch, stage = call->step->stage](Rewrite& edit) { edit.moveBefore(stage, batch->number); });
    }
}

} // namespace

void checkRandomness(Survey& survey) {
    drawnWhileTracing(survey);
    constantSeeds(survey);
    drawnOutside(survey);
    drawnPerBatch(survey);
    drawsWithoutChoice(survey);
}

} // namespace shapescope::checks
