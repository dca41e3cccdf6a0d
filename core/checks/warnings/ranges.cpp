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
    if (!given || given->constant || (!looksLikePicture(*given->type) && given->type->shape.count() < 256))
        return {given};
    return {given, Spread::of(survey.samplesOf(call, given))};
}

/// The other operand of a call on two, if it is a constant.
Spread constantOf(const Step& call) {
    const Operand* second = call.operand(1);
    return second && second->constant ? Spread::of(std::span(&*second->constant, 1)) : Spread();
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
        if (!isLayer)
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
            !looksLikePicture(*dataOperand(*step)->type))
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

void lossyCasts(Survey& survey) {
    for (const TracedCall* call : survey.calls(castingVerbs)) {
        const Operand* given = dataOperand(*call->step);
        const DType to = call->results[0].dtype();
        if (!given || given->constant || !isReal(given->type->dtype) || !isReal(to))
            continue;
        const DType from = given->type->dtype;
        const bool mayRound = isInteger(from) && isFloating(to) && itemSize(from) > itemSize(to);
        if (!mayRound && lowestOf(to) <= lowestOf(from) && highestOf(to) >= highestOf(from))
            continue;
        Spread spread = Spread::of(survey.samplesOf(*call->step, given));
        if (const ComponentObservation* seen = survey.observationOf(call->step->stage, *given->type);
            seen && spread.count > 0) {
            spread.least = std::min(spread.least, seen->least);
            spread.most = std::max(spread.most, seen->most);
        }
        const std::string lead = fmt::format("{} spans {}", labelOf(*given), spread.text());
        if (spread.count > 0 && (spread.least <= lowestOf(to) - 1 || spread.most >= highestOf(to) + 1) &&
            !findInHistory(*given->type, "to_hash_bucket_fast fingerprint"))
            survey
                .warn(code::ValuesLost, call->step,
                      fmt::format("{}, which {} cannot hold, so values wrap around", lead, nameOf(to)))
                .helping("Clip the values first, use tf.saturate_cast, or choose a wider dtype");
        else if (isInteger(to) && !spread.isWhole && spread.count >= 64 && spread.least >= -1 && spread.most <= 1.01 &&
                 looksLikePicture(*given->type))
            survey
                .warn(code::ValuesLost, call->step,
                      fmt::format("{}, so the cast to {} turns nearly all of it into 0", lead, nameOf(to)))
                .fixedBy("Scale to 0-255 first",
                         [step = call->step, given](Rewrite& edit) { edit.wrap(*step, *given, "$ * 255.0"); });
        else if (mayRound && to == DType::Float32 && spread.most > 1 << 24 &&
                 spread.most - spread.least < spread.most / 1e4)
            survey
                .warn(code::ValuesLost, call->step, fmt::format("{}, and float32 cannot tell such numbers apart", lead))
                .helping("Subtract an offset first, or keep the integers");
    }
}

/// Sums, differences and products of bytes that leave the range of a byte, and quotients that keep nothing.
void byteArithmetic(Survey& survey) {
    for (const TracedCall* call : survey.calls("__add__ add __sub__ subtract __mul__ multiply __floordiv__")) {
        const StepPtr& step = call->step;
        if (call->results[0].dtype() != DType::UInt8 || !step->operand(1))
            continue;
        const std::vector<Tensor> left = survey.samplesOf(*step, step->operand(0));
        const std::vector<Tensor> right = survey.samplesOf(*step, step->operand(1));
        if (left.empty() || right.empty() || left[0].dtype() == DType::Variant || right[0].dtype() == DType::Variant)
            continue;
        const char operation = verbOf(*step)[verbOf(*step).starts_with('_') ? 2 : 0];
        Index lost = 0;
        for (std::size_t sample = 0; sample < std::max(left.size(), right.size()); ++sample) {
            const Tensor& a = left[std::min(sample, left.size() - 1)];
            const Tensor& b = right[std::min(sample, right.size() - 1)];
            const Index count =
                a.size() > 0 && b.size() > 0 ? std::min<Index>(std::max(a.size(), b.size()), 20'000) : 0;
            for (Index i = 0; i < count; ++i) {
                const double x = a.realAt(i % a.size());
                const double y = b.realAt(i % b.size());
                const double exact = operation == 'a' ? x + y : operation == 's' ? x - y : operation == 'm' ? x * y : 0;
                lost +=
                    exact < 0 || exact > 255 ||
                    (operation == 'f' && y == 255 && x > 0 && x < 255 && a.shape().rank() > 2 && a.shape().back() == 3);
            }
        }
        const Operand* given = dataOperand(*step);
        if (lost > 0 && given)
            survey
                .warn(code::ValuesLost, step,
                      operation == 'f' ? "Dividing bytes by 255 without a remainder turns nearly all of them into 0"
                                       : "This is computed in uint8, so results below 0 or above 255 wrap around")
                .fixedBy("Compute in float32", [=](Rewrite& edit) {
                    for (const Operand* operand : tensorOperands(*step))
                        edit.wrap(*step, *operand, "tf.cast($, tf.float32)");
                });
    }
}

void nonFiniteValues(Survey& survey) {
    constexpr std::string_view risky =
        "__truediv__ divide truediv log log1p sqrt rsqrt pow __pow__ exp reciprocal reduce_mean acos asin";
    const DatasetType* output = survey.plan.typeOf(survey.evidence.stage);
    const StageObservation* last = survey.seen(survey.evidence.stage);
    const auto isBad = [](const ComponentObservation& seen) { return seen.nanCount + seen.infinityCount > 0; };
    for (std::size_t i = 0; output && last && i < last->components.size(); ++i) {
        if (!isBad(last->components[i]))
            continue;
        // The earliest call that can make such values, in a stage that gives some.
        const std::vector<StepPtr> history = historyOf(output->element.components[i]);
        StepPtr culprit;
        for (const StepPtr& step : history) {
            const StageObservation* seen = survey.seen(step->stage);
            const bool isByConstant = calls(step, "__truediv__ divide truediv") && constantOf(*step).least > 0;
            if (calls(step, risky) && !isByConstant && seen && std::ranges::any_of(seen->components, isBad) &&
                (!culprit || step->stage < culprit->stage))
                culprit = step;
        }
        if (culprit)
            survey
                .warn(code::NotFinite, culprit,
                      fmt::format("{} holds {} and {}",
                                  output->element.names()[i].empty() ? "The element"
                                                                     : "Component " + output->element.names()[i],
                                  counted(last->components[i].nanCount, "NaN"),
                                  counted(last->components[i].infinityCount, "infinity", "infinities")))
                .helping("Guard against zero and negative input, with tf.math.divide_no_nan or a small constant");
    }
}

} // namespace

void checkRanges(Survey& survey) {
    if (survey.evidence.observations.empty())
        return;
    scaledTwice(survey);
    unscaledConversions(survey);
    constantsOfOtherRange(survey);
    lossyCasts(survey);
    byteArithmetic(survey);
    nonFiniteValues(survey);
}

} // namespace shapescope::checks
