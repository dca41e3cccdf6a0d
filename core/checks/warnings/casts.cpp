#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/warnings/warnings.h"

// Numbers that their dtype cannot hold.

namespace shapescope::checks {
namespace {

/// Numbers that a script makes up may well be meant to wrap around.
bool isData(const Facts& facts, const FlowValue& op) {
    return op.data && !facts.isGuarded(op) && (op.inFunction ? !op.data->constant : op.origin->is(OpKind::Load));
}

void lossyCasts(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* cast : facts.values(OpKind::Cast)) {
        if (!cast->isWritten || !isData(facts, *cast) || !isReal(cast->data->type.dtype) || !isReal(cast->type.dtype))
            continue;
        const FlowValue& given = *cast->data;
        const DType from = given.type.dtype, to = cast->type.dtype;
        const bool mayRound = isInteger(from) && isFloating(to) && itemSize(from) > itemSize(to);
        if (!mayRound && lowestOf(to) <= lowestOf(from) && highestOf(to) >= highestOf(from))
            continue;
        ValueRange range = facts.rangeOf(given);
        if (const ComponentObservation* seen = facts.observationOf(given); seen && range.count > 0) {
            range.least = std::min(range.least, seen->least);
            range.most = std::max(range.most, seen->most);
        }
        const std::string lead = fmt::format("{} spans {}", labelOf(*cast), range.text());
        const auto isHash = [](const FlowValue* one) { return one->is(OpKind::Hash); };
        if (range.count > 0 && (range.least <= lowestOf(to) - 1 || range.most >= highestOf(to) + 1) &&
            std::ranges::none_of(facts.historyOf(given), isHash))
            warnings
                .add(code::ValuesLost, *cast,
                     fmt::format("{}, which {} cannot hold, so values wrap around", lead, nameOf(to)))
                .helping("Clip the values first, use tf.saturate_cast, or choose a wider dtype");
        else if (isInteger(to) && !range.isWhole && range.count >= 64 && range.least >= -1 && range.most <= 1.01 &&
                 facts.roleOf(given) == Role::Image)
            warnings
                .add(code::ValuesLost, *cast,
                     fmt::format("{}, so the cast to {} turns nearly all of it into 0", lead, nameOf(to)))
                .wrapping("Scale to 0-255 first", *cast, "$ * 255.0");
        else if (mayRound && to == DType::Float32 && range.most > 1 << 24 &&
                 range.most - range.least < range.most / 1e4)
            warnings.add(code::ValuesLost, *cast, fmt::format("{}, and float32 cannot tell such numbers apart", lead))
                .helping("Subtract an offset first, or keep the integers");
    }
}

bool leavesByte(const FlowValue& op, const Tensor& a, const Tensor& b) {
    const bool areNumbers = a.size() > 0 && b.size() > 0 && isReal(a.dtype()) && isReal(b.dtype());
    for (Index i = 0; areNumbers && i < std::min<Index>(std::max(a.size(), b.size()), 20'000); ++i) {
        const double x = a.realAt(i % a.size()), y = b.realAt(i % b.size());
        const double exact = op.is(OpKind::Add) ? x + y : op.is(OpKind::Subtract) ? x - y : x * y;
        if (exact < 0 || exact > 255)
            return true;
    }
    return false;
}

/// Sums, differences and products of bytes that leave the range of a byte.
void byteArithmetic(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op : facts.values({OpKind::Add, OpKind::Subtract, OpKind::Multiply})) {
        if (op->type.dtype != DType::UInt8 || op->operands.size() < 2 || !isData(facts, *op))
            continue;
        // `mask - 1` is how class 0 becomes the `ignore_index` 255.
        if (facts.flow.isOfPyTorch() && facts.roleOf(*op->data) == Role::Mask)
            continue;
        const std::vector<Tensor>&left = facts.samplesOf(*op->operands[0]), &right = facts.samplesOf(*op->operands[1]);
        bool wraps = false;
        for (std::size_t i = 0; !left.empty() && !right.empty() && i < std::max(left.size(), right.size()); ++i)
            wraps = wraps || leavesByte(*op, left[i % left.size()], right[i % right.size()]);
        if (wraps)
            warnings
                .add(code::ValuesLost, *op, "This is computed in uint8, so results below 0 or above 255 wrap around")
                .fixedBy("Compute in float32", [step = op->step](Rewrite& edit) {
                    for (const Operand* operand : tensorOperands(*step))
                        edit.wrap(*step, *operand, "tf.cast($, tf.float32)");
                });
    }
}

void flooredPixels(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op : facts.values({OpKind::FloorDivide, OpKind::Divide})) {
        const FlowValue* divisor = constantOf(*op);
        if (!divisor || divisor != op->operands[1] || (op->is(OpKind::Divide) && !isInteger(op->type.dtype)) ||
            !isData(facts, *op) || !facts.hasPixels(*op) || channelsOf(*op) != 3 || facts.rangeOf(*divisor).most < 255)
            continue;
        const Operand* written = op->placeOf(divisor);
        if (const ValueRange& pixels = facts.rangeOf(*op->data); pixels.most > 30 && pixels.most <= 255)
            warnings
                .add(code::ValuesLost, *op,
                     "Dividing pixels by 255 without a remainder turns nearly all of them into 0")
                .replacing("Divide in float32", *op,
                           fmt::format("tf.cast($, tf.float32) / {}", written ? written->span.text() : "255"));
    }
}

/// NaNs that a source gives, and that the last stage still has. Infinities in data are often meant.
void missingValues(const Facts& facts, Warnings& warnings, const FlowValue& component) {
    for (const FlowValue* earlier : facts.historyOf(component)) {
        const FlowStage* stage = earlier->stage > 0 ? &facts.flow.stage(earlier->stage) : nullptr;
        if (!stage || stage->input() || std::ranges::count(stage->components, earlier) == 0)
            continue;
        if (const ComponentObservation* seen = facts.observationOf(*earlier); seen && seen->nanCount > 0) {
            warnings
                .add(code::NotFinite, *stage,
                     fmt::format("The data has {} in {}, which the last stage still gives",
                                 counted(seen->nanCount, "NaN"), componentName(stage->type->element, earlier->output)))
                .helping("One NaN makes the loss NaN. Fill the gaps, or drop the records that have them");
            return;
        }
    }
}

void nonFiniteValues(const Facts& facts, Warnings& warnings) {
    const auto isBad = [](const ComponentObservation& seen) { return seen.nanCount + seen.infinityCount > 0; };
    if (facts.flow.run.stage == 0)
        return;
    const FlowStage& last = facts.flow.stage(facts.flow.run.stage);
    for (const FlowValue* component : last.components) {
        const ComponentObservation* seen = facts.observationOf(*component);
        const FlowValue* culprit = nullptr;
        // The last call that can make such values, in the earliest stage that gives some.
        for (const FlowValue* op : seen&& isBad(*seen) ? facts.historyOf(*component) : FlowValues()) {
            const StageObservation* stage = op->inFunction ? facts.observationOf(facts.flow.stage(op->stage)) : nullptr;
            const bool isByConstant = op->is(OpKind::Divide) && op->operands.size() > 1 && op->operands[1]->constant &&
                                      facts.rangeOf(*op->operands[1]).least > 0;
            if (op->is(Trait::Partial) && !isByConstant && stage && std::ranges::any_of(stage->components, isBad) &&
                (!culprit || op->stage < culprit->stage))
                culprit = op;
        }
        if (culprit)
            warnings
                .add(code::NotFinite, *culprit,
                     fmt::format("This gives numbers that are not finite: {} holds {}",
                                 componentName(last.type->element, component->output),
                                 seen->nanCount > 0 ? counted(seen->nanCount, "NaN")
                                                    : counted(seen->infinityCount, "infinity", "infinities")))
                .helping("Guard against zero and negative input, with tf.math.divide_no_nan or a small constant");
        else if (seen && seen->nanCount > 0)
            missingValues(facts, warnings, *component);
    }
}

} // namespace

void checkCasts(const Facts& facts, Warnings& warnings) {
    for (const auto check : {lossyCasts, byteArithmetic, flooredPixels, nonFiniteValues})
        if (facts.hasSamples())
            check(facts, warnings);
}

} // namespace shapescope::checks
