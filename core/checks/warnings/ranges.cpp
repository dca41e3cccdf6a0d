#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/warnings/survey.h"
#include "core/tensor/composite.h"

#include <algorithm>
#include <cmath>

// Calls that assume another range of values than they get.

namespace shapescope::checks {
namespace {

/// The pixels that a call gets.
struct Pixels {
    const Operand* operand = nullptr;
    Spread spread;

    bool areUnit() const {
        return spread.count >= 16 && isFloating(operand->type->dtype) && spread.least >= -1.3 && spread.most <= 1.3 &&
               spread.most > spread.least;
    }
    bool areBytes() const { return spread.count >= 16 && spread.least >= -30 && spread.most > 30 && spread.most < 400; }
    std::string text() const { return fmt::format("{} spans {}", labelOf(*operand), spread.text()); }
};

Pixels pixelsOf(const Survey& survey, const Step& call) {
    const Operand* given = dataOperand(call);
    if (!given || given->constant || (!looksLikeImage(*given->type) && given->type->shape.count() < 256))
        return {given};
    return {given, Spread::of(survey.samplesOf(call, given))};
}

/// The call divides by a number near 255 or 127.5.
bool scalesDown(const Step& call) {
    const Spread by = constantOf(call);
    const bool divides = isAmong(verbOf(call), "__truediv__ divide truediv div");
    const double divisor = divides                                                    ? by.most
                           : isAmong(verbOf(call), "__mul__ multiply") && by.most > 0 ? 1 / by.most
                                                                                      : 0;
    return by.count == 1 && (std::abs(divisor - 255.5) <= 0.6 || std::abs(divisor - 127.75) <= 0.3);
}

/// The call that brought a value into the range 0 to 1.
StepPtr scalerOf(const TensorType& type) {
    for (const StepPtr& step : historyOf(type))
        if (scalesDown(*step) || calls(step, "convert_image_dtype Rescaling per_image_standardization"))
            return step;
    return nullptr;
}

void scaledTwice(Survey& survey) {
    for (const TracedCall* call :
         survey.calls("__truediv__ divide truediv div __mul__ multiply Rescaling preprocess_input")) {
        const StepPtr& step = call->step;
        const bool isLayer = calls(step, "Rescaling preprocess_input");
        if (!isLayer && !scalesDown(*step))
            continue;
        const Pixels given = pixelsOf(survey, *step);
        const StepPtr scaler = given.operand ? scalerOf(*given.operand->type) : nullptr;
        if (!given.areUnit() &&
            !(calls(scaler, "per_image_standardization") && given.spread.count > 0 && given.spread.most < 10))
            continue;
        const Spread result = Spread::of(survey.samplesOf(*call));
        if (isLayer && (result.most - result.least) * 20 > given.spread.most - given.spread.least &&
            !calls(step, "preprocess_input"))
            continue;
        if (calls(step, "preprocess_input") && result.least == given.spread.least)
            continue;
        Warning warning =
            survey.warn(code::ScaledTwice, step,
                        fmt::format("{} already{}, so scaling it as if it reached 255 leaves {}", given.text(),
                                    scaler ? ", after " + whereIs(survey.plan, scaler) : "", result.text()));
        // A division by 127.5 is a part of another formula.
        if (!isLayer && std::abs(result.most) * 200 < std::abs(given.spread.most))
            warning.fixedBy("Scale only once", [step, operand = given.operand](Rewrite& edit) {
                edit.replace(step->span, std::string(operand->span.text()));
            });
        warning.fixedBy("Undo the first scaling",
                        [step, operand = given.operand](Rewrite& edit) { edit.wrap(*step, *operand, "($ * 255.0)"); });
    }
}

void unscaledConversions(Survey& survey) {
    for (const TracedCall* call : survey.calls("convert_image_dtype")) {
        const Operand* image = dataOperand(*call->step);
        if (!image || image->type->dtype == DType::UInt8 || image->type->dtype == DType::UInt16)
            continue;
        const Pixels given = pixelsOf(survey, *call->step);
        if (!given.areBytes())
            continue;
        const StepPtr& step = call->step;
        const DType from = image->type->dtype;
        const DType to = call->results[0].dtype();
        // A division that follows does the scaling that this call does not.
        const auto scalesLater = [&](const TracedCall& later) {
            const Operand* operand = dataOperand(*later.step);
            return operand &&
                   (scalesDown(*later.step) ||
                    calls(later.step, "Rescaling preprocess_input per_image_standardization")) &&
                   std::ranges::count(historyOf(*operand->type), step) > 0;
        };
        if (from == to && !isFloating(to))
            continue;
        if (isFloating(from) && isFloating(to) && std::ranges::any_of(survey.plan.trace().calls, scalesLater))
            continue;
        const std::string outcome = !isFloating(from) ? fmt::format("scales by the range of {}", nameOf(from))
                                    : isFloating(to)  ? "takes floats to span 0 to 1 already, and scales nothing"
                                                      : "takes floats to span 0 to 1, and overflows";
        Warning warning = survey.warn(code::RangeMismatch, step,
                                      fmt::format("{}, but convert_image_dtype {}", given.text(), outcome));
        if (const StepPtr maker = madeBy(image->type->dtypeOrigin); maker && maker->stage != 0)
            warning.causedBy(maker,
                             fmt::format("{} made it {} without scaling it", whereIs(survey.plan, maker), nameOf(from)),
                             fmt::format("makes it {}", nameOf(from)));
        warning.fixedBy("Scale it first", [=](Rewrite& edit) {
            edit.wrap(*step, *image, isFloating(from) ? "$ / 255.0" : "tf.cast($, tf.uint8)");
        });
    }
}

/// Means, limits and deltas that are written for the other one of the two usual ranges.
void constantsOfOtherRange(Survey& survey) {
    for (const TracedCall* call : survey.calls(
             "__sub__ subtract clip_by_value random_brightness adjust_brightness stateless_random_brightness")) {
        const StepPtr& step = call->step;
        const bool clips = calls(step, "clip_by_value");
        const Operand* number = step->operand(clips ? 2 : 1);
        const Spread constant = number && number->constant ? Spread::of(std::span(&*number->constant, 1)) : Spread();
        if (constant.count == 0 || constant.count > 4 || !isFloating(call->results[0].dtype()) || !dataOperand(*step) ||
            !looksLikeImage(*dataOperand(*step)->type))
            continue;
        const double size = std::max(std::abs(constant.least), std::abs(constant.most));
        const Pixels given = pixelsOf(survey, *step);
        // Clipping a mask of 0 and 255 to 1 is a way to make it binary.
        const bool isForUnit =
            size > 0 && (clips ? size == 1 && !given.operand->type->shape[-1].is(1) : size < 1) && given.areBytes();
        const bool isForBytes = !clips && size > 5 && given.areUnit();
        if (isForUnit || isForBytes)
            survey
                .warn(code::RangeMismatch, step,
                      fmt::format("{}, but {} is meant for pixels from 0 to {}", given.text(),
                                  valuesText(*number->constant), isForUnit ? 1 : 255))
                .fixedBy(isForUnit ? "Scale the pixels to 0-1 first" : "Scale the constant to 0-1",
                         [=](Rewrite& edit) { edit.wrap(*step, isForUnit ? *given.operand : *number, "($ / 255.0)"); });
    }
}

/// `1 - x` and `x * 2 - 1`
void formulasForUnitPixels(Survey& survey) {
    for (const TracedCall* call : survey.calls("__sub__ __rsub__ subtract")) {
        const auto isOne = [](const Operand& operand) { return numberOf(&operand) == 1.0; };
        const Operand* other = dataOperand(*call->step);
        if (!other || !isFloating(other->type->dtype) || std::ranges::none_of(call->step->operands, isOne))
            continue;
        const StepPtr& doubling = other->type->maker;
        const bool inverts = call->step->span.end == other->span.end;
        const bool isDoubled =
            calls(doubling, "__mul__ __rmul__ multiply") && doubling->stage == call->step->stage &&
            std::ranges::any_of(doubling->operands, [](const Operand& factor) { return numberOf(&factor) == 2.0; });
        const StepPtr& step = inverts ? call->step : doubling;
        if (const Pixels given = inverts || isDoubled ? pixelsOf(survey, *step) : Pixels();
            given.areBytes() && looksLikeImage(*other->type))
            survey
                .warn(code::RangeMismatch, call->step,
                      fmt::format("{}, but this formula is meant for pixels from 0 to 1", given.text()))
                .fixedBy("Scale the pixels to 0-1 first",
                         [step, given](Rewrite& edit) { edit.wrap(*step, *given.operand, "($ / 255.0)"); });
    }
}

void clippedHalves(Survey& survey) {
    for (const TracedCall* call : survey.calls("clip_by_value")) {
        const StepPtr& step = call->step;
        const Pixels given = numberOf(step->operand(1)) == 0.0 ? pixelsOf(survey, *step) : Pixels();
        if (given.spread.count == 0 || given.spread.least * 3 > -given.spread.most ||
            findInHistory(*given.operand->type, "normal random_normal GaussianNoise"))
            continue;
        for (const StepPtr& centring : historyOf(*given.operand->type)) {
            if ((calls(centring, "__sub__ subtract") && constantOf(*centring).least > 0) ||
                calls(centring, "per_image_standardization")) {
                survey.warn(code::RangeMismatch, step,
                            fmt::format("{}, since {} centred it, so clipping at 0 wipes out the darker half",
                                        given.text(), whereIs(survey.plan, centring)));
                break;
            }
        }
    }
}

/// Functions of tf.image that work on the range 0 to 1, whatever they are given.
void unitsOfImageOps(Survey& survey) {
    for (const TracedCall* call : survey.calls("random_brightness adjust_brightness stateless_random_brightness"))
        if (const Operand* delta = call->step->operand(1);
            call->results[0].dtype() == DType::UInt8 && numberOf(delta) > 1.0)
            survey
                .warn(code::RangeMismatch, call->step,
                      fmt::format(
                          "For uint8 images 1 stands for 255 levels, so a change of {} leaves them all black or white",
                          *numberOf(delta)))
                .fixedBy("Scale the constant to 0-1",
                         [step = call->step, delta](Rewrite& edit) { edit.wrap(*step, *delta, "$ / 255.0"); });
    for (const TracedCall* call : survey.calls("adjust_jpeg_quality random_jpeg_quality stateless_random_jpeg_quality"))
        if (const Pixels given = pixelsOf(survey, *call->step);
            given.areBytes() && isFloating(given.operand->type->dtype))
            survey
                .warn(code::RangeMismatch, call->step,
                      fmt::format("{}, but {} takes floats to span 0 to 1, and gives a white image", given.text(),
                                  verbOf(*call->step)))
                .fixedBy("Scale the pixels to 0-1 first",
                         [step = call->step, given](Rewrite& edit) { edit.wrap(*step, *given.operand, "$ / 255.0"); });
    for (const TracedCall* call : survey.calls("convert_image_dtype")) {
        const bool wraps = isInteger(call->results[0].dtype()) && numberOf(call->step->operand("saturate")) != 1.0;
        const Pixels given = wraps ? pixelsOf(survey, *call->step) : Pixels();
        if (given.spread.count > 0 && isFloating(given.operand->type->dtype) && given.spread.most < 5 &&
            (given.spread.most > 1.01 || given.spread.least < -0.01))
            survey
                .warn(code::RangeMismatch, call->step,
                      fmt::format("{}, and what lies beyond 0 to 1 wraps around", given.text()))
                .fixedBy("Cut the values off at 0 and 1",
                         [step = call->step](Rewrite& edit) { edit.setArgument(*step, "saturate", "True"); });
    }
}

/// Class numbers, alone or as a mask, that are scaled together with the image beside them.
void scaledLabels(Survey& survey) {
    for (const TracedCall* call : survey.calls("__truediv__ divide __mul__ multiply convert_image_dtype")) {
        const StepPtr& step = call->step;
        const Operand* given = dataOperand(*step);
        const DatasetType* output = survey.plan.typeOf(step->stage);
        const bool scales =
            scalesDown(*step) || (calls(step, "convert_image_dtype") && given && given->type->dtype == DType::UInt8);
        if (!given || !scales || !output || output->element.components.size() < 2 ||
            !looksLikeImage(output->element.components[0]) ||
            std::ranges::count(historyOf(output->element.components[1]), step) == 0 ||
            std::ranges::count(historyOf(output->element.components[0]), step) > 0)
            continue;
        const Spread values = Spread::of(survey.samplesOf(*step, given));
        const bool isLone = given->type->rank() == isBatched(*given->type) && isInteger(uncast(*given).type->dtype);
        if (values.count > 0 &&
            (isLone || (values.isWhole && values.least >= 0 && values.most >= 1 && values.most <= 40 &&
                        given->type->rank() > 1 && !given->type->shape[-1].is(3))))
            survey
                .warn(code::LabelScaled, step,
                      fmt::format("{} holds class numbers, and is scaled as if they were pixels",
                                  labelOf(uncast(*given))))
                .fixedBy("Leave the class numbers as they are",
                         [step, given](Rewrite& edit) { edit.replace(step->span, std::string(given->span.text())); });
    }
}

} // namespace

void checkRanges(Survey& survey) {
    if (survey.evidence.observations.empty())
        return;
    scaledTwice(survey);
    unscaledConversions(survey);
    constantsOfOtherRange(survey);
    formulasForUnitPixels(survey);
    clippedHalves(survey);
    unitsOfImageOps(survey);
    scaledLabels(survey);
}

} // namespace shapescope::checks
