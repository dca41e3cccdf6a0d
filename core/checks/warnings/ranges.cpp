#include "core/checks/blame.h"
#include "core/checks/fixes/scalings.h"
#include "core/checks/warnings/warnings.h"

// Calls that assume another range of values than they get.

namespace shapescope::checks {
namespace {

constexpr auto scaleFirst = "Scale the pixels to 0-1 first";

/// It is a part of a ready-made network, whose range has a check of its own.
bool isInBackbone(const Facts& facts, const FlowValue& op) {
    const auto statesRange = [&](const FlowValue* user) {
        return user->is(OpKind::ModelInput) && user->step && user->step->span == op.step->span;
    };
    for (const FlowValue* form = &op; form && form->step && form->step->span == op.step->span; form = form->data)
        if (form->data && std::ranges::any_of(facts.usersOf(*form->data), statesRange))
            return true;
    return false;
}

/// Of an op's data, if that is an image, flattened or not; else empty.
ValueRange pixelsOf(const Facts& facts, const FlowValue& op) {
    const FlowValue* data = op.data;
    const bool isImage = data && (facts.hasPixels(*data) || data->type.shape.slice(Axes(*data).batch).count() >= 256);
    const bool isNoise = isImage && data->origin->is(Trait::Generates) && data->origin->inFunction;
    if (!isImage || isNoise || facts.isGuarded(op) || (op.inFunction && data->constant) || isInBackbone(facts, op))
        return {};
    return facts.rangeOf(*data);
}

std::string spansText(const Facts& facts, const FlowValue& op) {
    return fmt::format("{} spans {}", labelOf(op), facts.rangeOf(*op.data).text());
}

/// Where the op that takes levels is a library's formula or a model's layer, the scaling before it is the one too many.
bool blameEarlierScaling(const Facts& facts, Warning& warning, const FlowValue& op) {
    const bool isFormula = !op.isWritten && !op.step->operands.empty() && !op.step->operands[0].isObject;
    const FlowValue* first = facts.scalingOf(*op.data).toUnit;
    if (!first || !(isFormula || op.feed) || first->step->span == op.step->span)
        return false;
    // The same text serves each dataset, and each of these may have a scaling of its own.
    std::vector<FlowValues> earlier;
    for (const FlowValue* like : facts.values(op.semantics.kind))
        if (like->data && like->step->op == op.step->op && (like->step->span == op.step->span || isFormula)) {
            FlowValues& scalings = earlier.emplace_back(preparationOf(facts, *like->data).scalings);
            std::erase_if(scalings, [&](const FlowValue* one) { return one->step == like->step; });
        }
    const StepPtr step = settingOf(*first);
    warning
        .causedBy(step, fmt::format("{} scales the pixels first", whereIs(facts.flow, step)), "scales the pixels first")
        .fixedBy(fmt::format("Leave the scaling to {}", spellingOf(*op.step)), withoutScalings(earlier));
    if (!isFormula)
        warning.fixedBy("Scale only before the model", withoutScalings({{&op}}));
    return true;
}

void scaledTwice(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op : facts.values({OpKind::Multiply, OpKind::Divide})) {
        const ValueRange given = scalesToUnit(*op) ? pixelsOf(facts, *op) : ValueRange();
        if (given.count == 0 || !isFloating(op->data->type.dtype) || facts.roleOf(*op->data) == Role::Mask)
            continue;
        const FlowValue* first = facts.scalingOf(*op->data).toUnit;
        if (!given.isUnit() && !(first && given.magnitude() < 10))
            continue;
        const double factor = *factorOf(*op);
        Warning warning =
            warnings.add(code::ScaledTwice, *op,
                         fmt::format("{} already{}, so scaling it as if it reached 255 leaves {:.3g} to {:.3g}",
                                     spansText(facts, *op), first ? ", after " + whereIs(facts.flow, first->step) : "",
                                     given.least * factor, given.most * factor));
        if (blameEarlierScaling(facts, warning, *op))
            continue;
        // A helper that is used twice is right in itself.
        if (first && first->step->span == op->step->span && first->stage != op->stage && op->inFunction)
            warning.blaming(facts.flow.stage(op->stage).step, "scales a second time");
        // A division by 127.5 is a part of another formula.
        if (isSetting(*op))
            warning.fixedBy("Scale only once", withoutScalings({{op}}));
        else if (op->isWritten && factor < 0.005)
            warning.replacing("Scale only once", *op);
        warning.wrapping("Undo the first scaling", *op, "($ * 255.0)");
    }
}

void conversions(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op : facts.values(OpKind::ConvertRange)) {
        const ValueRange given = pixelsOf(facts, *op);
        const DType from = op->data ? op->data->type.dtype : DType::UInt8, to = op->type.dtype;
        if (given.count > 0 && isFloating(from) && isInteger(to) && op->number(Attr::Saturate) != 1.0 &&
            given.most < 5 && (given.most > 1.01 || given.least < -0.01))
            warnings
                .add(code::RangeMismatch, *op,
                     fmt::format("{}, and what lies beyond 0 to 1 wraps around", spansText(facts, *op)))
                .setting("Cut the values off at 0 and 1", *op, "saturate", "True");
        if (!given.isBytes() || from == DType::UInt8 || from == DType::UInt16 || (from == to && !isFloating(to)))
            continue;
        // A later call may do the scaling that this one does not, or be written for levels.
        const auto takesLevels = [&](const FlowValue* later) {
            return facts.scalingOf(*later).toUnit == later || offsetOf(*later).magnitude() > 5;
        };
        if (isFloating(from) && isFloating(to) && std::ranges::any_of(facts.formsOf(*op), takesLevels))
            continue;
        const std::string outcome = !isFloating(from) ? fmt::format("scales by the range of {}", nameOf(from))
                                    : isFloating(to)  ? "takes floats to span 0 to 1 already, and scales nothing"
                                                      : "takes floats to span 0 to 1, and overflows";
        Warning warning =
            warnings.add(code::RangeMismatch, *op,
                         fmt::format("{}, but {} {}", spansText(facts, *op), spellingOf(*op->step), outcome));
        if (const StepPtr maker = madeBy(op->data->type.dtypeOrigin); maker && maker->stage != 0)
            warning.causedBy(maker,
                             fmt::format("{} made it {} without scaling it", whereIs(facts.flow, maker), nameOf(from)),
                             fmt::format("makes it {}", nameOf(from)));
        warning.wrapping("Scale it first", *op, isFloating(from) ? "$ / 255.0" : "tf.cast($, tf.uint8)");
    }
}

/// The mean, the upper limit or the change that an op has for pixels; null if it has none.
const FlowValue* levelOf(const FlowValue& op) {
    if (op.is(OpKind::Clip))
        return op.attribute(Attr::High);
    if (op.is({OpKind::Brightness, OpKind::Colour}))
        return op.is(OpKind::Brightness) && op.attribute(Attr::Delta) ? op.attribute(Attr::Delta)
                                                                      : op.attribute(Attr::ValueRange);
    return op.is(OpKind::Minimum) || offsetOf(op).least < 0 ? constantOf(op) : nullptr;
}

/// Means, limits and deltas that are written for the other one of the two usual ranges.
void constantsOfOtherRange(const Facts& facts, Warnings& warnings) {
    using enum OpKind;
    for (const FlowValue* op : facts.values({Add, Subtract, Clip, Minimum, Brightness, Colour})) {
        const FlowValue* level = levelOf(*op);
        if (!level || !level->constant || level->constant->size() > 4 || !op->data || !facts.hasPixels(*op->data))
            continue;
        const double size = ValueRange::of(*level->constant).magnitude();
        const Operand* written = op->attribute(Attr::Delta) ? op->step->attribute(Attr::Delta) : op->placeOf(level);
        if (level == op->attribute(Attr::Delta) && op->type.dtype == DType::UInt8 && size > 1)
            warnings
                .add(code::RangeMismatch, *op,
                     fmt::format("For uint8 images 1 stands for 255 levels, so a change of {} leaves them all black or "
                                 "white",
                                 size))
                .wrapping("Scale the constant to 0-1", *op, written, "$ / 255.0");
        const ValueRange given = isFloating(op->type.dtype) ? pixelsOf(facts, *op) : ValueRange();
        const bool limits = op->is({Clip, Minimum, Colour}) || level == op->attribute(Attr::ValueRange);
        // Clipping a mask of 0 and 255 to 1 is a way to make it binary.
        const bool isForUnit = size > 0 && (limits ? size == 1 && channelsOf(*op) != 1 : size < 1) && given.isBytes();
        const bool isForBytes = !op->is({Clip, Minimum, Colour}) && size > 5 && given.isUnit();
        if (!isForUnit && !isForBytes)
            continue;
        Warning warning = warnings.add(code::RangeMismatch, *op,
                                       fmt::format("{}, but {} is meant for pixels from 0 to {}", spansText(facts, *op),
                                                   valuesText(*level->constant), isForUnit ? 1 : 255));
        if (isForUnit || !blameEarlierScaling(facts, warning, *op))
            warning.wrapping(isForUnit ? scaleFirst : "Scale the constant to 0-1", *op,
                             isForUnit ? op->placeOf(op->data) : written, "($ / 255.0)");
    }
}

/// `1 - x` and `x * 2 - 1`
void formulasForUnitPixels(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op : facts.values({OpKind::Add, OpKind::Subtract})) {
        const FlowValue* constant = constantOf(*op);
        if (!constant || !facts.hasPixels(*op->data) || !isFloating(op->type.dtype) ||
            ValueRange::of(*constant->constant).magnitude() != 1 || constant->constant->size() != 1)
            continue;
        const FlowValue* scaling = facts.scalingOf(*op->data).last;
        const double factor = scaling ? *factorOf(*scaling) : 1, offset = offsetOf(*op).most;
        const FlowValue* reader = op->is(OpKind::Subtract) && constant == op->operands[0]          ? op
                                  : (factor == 2 && offset == -1) || (factor == -1 && offset == 1) ? scaling
                                                                                                   : nullptr;
        if (reader && pixelsOf(facts, *reader).isBytes())
            warnings
                .add(code::RangeMismatch, *op,
                     fmt::format("{}, but this formula is meant for pixels from 0 to 1", spansText(facts, *reader)))
                .wrapping(scaleFirst, *reader, "($ / 255.0)");
    }
}

void clippedHalves(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op : facts.values({OpKind::Clip, OpKind::Maximum})) {
        const FlowValue* low = op->is(OpKind::Clip) ? op->attribute(Attr::Low) : constantOf(*op);
        const FlowValue* centring = op->data ? facts.scalingOf(*op->data).centring : nullptr;
        const auto isNoise = [](const FlowValue* draw) { return draw->is(OpKind::Normal); };
        // A rectifier by itself is meant to do so.
        const auto limitsToo = [&](const FlowValue* form) {
            return form->is(OpKind::Minimum) && &unwrapped(*form->data) == op;
        };
        const bool clips = op->is(OpKind::Clip) || (op->data && unwrapped(*op->data).is(OpKind::Minimum)) ||
                           std::ranges::any_of(facts.formsOf(*op), limitsToo);
        if (!centring || !clips || !low || !low->constant || ValueRange::of(*low->constant).magnitude() != 0 ||
            std::ranges::any_of(facts.drawsOf(*op), isNoise))
            continue;
        if (const ValueRange given = pixelsOf(facts, *op); given.count > 0 && given.least * 3 <= -given.most)
            warnings.add(code::RangeMismatch, *op,
                         fmt::format("{}, since {} centred it, so clipping at 0 wipes out the darker half",
                                     spansText(facts, *op), whereIs(facts.flow, centring->step)));
    }
}

void jpegOfLevels(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op : facts.values(OpKind::JpegQuality))
        if (pixelsOf(facts, *op).isBytes() && isFloating(op->data->type.dtype))
            warnings
                .add(code::RangeMismatch, *op,
                     fmt::format("{}, but {} takes floats to span 0 to 1, and gives a white image",
                                 spansText(facts, *op), spellingOf(*op->step)))
                .wrapping(scaleFirst, *op, "$ / 255.0");
}

/// Class numbers, alone or as a mask, that are scaled like the image beside them.
void scaledLabels(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op : facts.values({OpKind::Multiply, OpKind::Divide, OpKind::ConvertRange})) {
        const Role role = scalesToUnit(*op) ? facts.roleOf(*op->data) : Role::Other;
        if (role != Role::Label && role != Role::Mask)
            continue;
        const auto isBesideImage = [&](const FlowValue* form) {
            return form->is(OpKind::Component) &&
                   std::ranges::any_of(facts.flow.stage(form->stage).components, [&](const FlowValue* other) {
                       return facts.hasPixels(*other) && std::ranges::count(facts.historyOf(*other), op) == 0;
                   });
        };
        // ToTensor scales whatever it gets, and a script may well undo that, or ask only what is above 0.
        const auto undoes = [&](const FlowValue* form) {
            return factorOf(*form) > 100.0 || (form->is({OpKind::Compare, OpKind::NotEqual}) && constantOf(*form) &&
                                               facts.rangeOf(*constantOf(*form)).most == 0);
        };
        if (facts.flow.isOfPyTorch() && std::ranges::any_of(facts.formsOf(*op), undoes))
            continue;
        const ValueRange& given = facts.rangeOf(*op->data);
        const FlowValue& reader = op->isWritten && op->data->is(OpKind::Cast) ? *op->data : *op;
        if (given.count > 0 && (role == Role::Label || given.most <= 40) &&
            std::ranges::any_of(facts.formsOf(*op), isBesideImage))
            warnings
                .add(code::LabelScaled, *op,
                     fmt::format("{} holds class numbers, and is scaled as if they were pixels", labelOf(reader)))
                .replacing("Leave the class numbers as they are", *op);
    }
}

} // namespace

void checkRanges(const Facts& facts, Warnings& warnings) {
    for (const auto check : {scaledTwice, conversions, constantsOfOtherRange, formulasForUnitPixels, clippedHalves,
                             jpegOfLevels, scaledLabels})
        if (facts.hasSamples())
            check(facts, warnings);
}

} // namespace shapescope::checks
