#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/warnings/survey.h"
#include "core/tensor/composite.h"

#include <algorithm>

// Numbers that their dtype cannot hold.

namespace shapescope::checks {
namespace {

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
                 looksLikeImage(*given->type))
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

/// Sums, differences and products of bytes that leave the range of a byte.
void byteArithmetic(Survey& survey) {
    for (const TracedCall* call : survey.calls("__add__ add __sub__ subtract __mul__ multiply")) {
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
                const double exact = operation == 'a' ? x + y : operation == 's' ? x - y : x * y;
                lost += exact < 0 || exact > 255;
            }
        }
        const Operand* given = dataOperand(*step);
        if (lost > 0 && given)
            survey
                .warn(code::ValuesLost, step, "This is computed in uint8, so results below 0 or above 255 wrap around")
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
                      fmt::format("This gives numbers that are not finite: {} holds {}",
                                  componentName(output->element, static_cast<int>(i)),
                                  last->components[i].nanCount > 0
                                      ? counted(last->components[i].nanCount, "NaN")
                                      : counted(last->components[i].infinityCount, "infinity", "infinities")))
                .helping("Guard against zero and negative input, with tf.math.divide_no_nan or a small constant");
    }
}

void flooredPixels(Survey& survey) {
    for (const TracedCall* call : survey.calls("__floordiv__ floordiv div")) {
        const Operand* given = dataOperand(*call->step);
        if (!given || !looksLikeImage(*given->type) || !given->type->shape[-1].is(3) ||
            constantOf(*call->step).most < 255 || (calls(call->step, "div") && !isInteger(given->type->dtype)))
            continue;
        if (const Spread pixels = Spread::of(survey.samplesOf(*call->step, given));
            pixels.most > 30 && pixels.most <= 255)
            survey
                .warn(code::ValuesLost, call->step,
                      "Dividing pixels by 255 without a remainder turns nearly all of them into 0")
                .fixedBy("Divide in float32", [step = call->step, given](Rewrite& edit) {
                    edit.replace(step->span, fmt::format("tf.cast({}, tf.float32) / {}", given->span.text(),
                                                         step->operand(1)->span.text()));
                });
    }
}

} // namespace

void checkCasts(Survey& survey) {
    if (survey.evidence.observations.empty())
        return;
    lossyCasts(survey);
    byteArithmetic(survey);
    flooredPixels(survey);
    nonFiniteValues(survey);
}

} // namespace shapescope::checks
