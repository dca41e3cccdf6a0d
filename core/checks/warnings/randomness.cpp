#include "core/checks/warnings/warnings.h"

// Random choices that are made once where they should be made for each example, or that leave nothing to choose.

namespace shapescope::checks {
namespace {

/// The tf.random call that draws as this call of NumPy's or Python's does; empty if there is no plain one.
std::string inTensorFlow(const FlowValue& draw) {
    std::vector<std::string_view> given;
    for (const Operand& operand : draw.step->operands)
        if (operand.span && operand.name != "self")
            given.push_back(operand.span.text());
    const bool isWhole = spellingOf(*draw.step) == "randint" || spellingOf(*draw.step) == "randrange";
    if (!draw.isWritten || draw.type.rank() != 0 || !draw.is({OpKind::Uniform, OpKind::Normal}))
        return {};
    if (given.empty())
        return draw.is(OpKind::Uniform) ? "tf.random.uniform([])" : "tf.random.normal([])";
    if (given.size() == 1 && isWhole)
        return fmt::format("tf.random.uniform([], 0, {}, tf.int32)", given[0]);
    if (given.size() != 2)
        return {};
    if (isWhole)
        return fmt::format("tf.random.uniform([], {}, {}{}, tf.int32)", given[0], given[1],
                           draw.step->op == "random.randint" ? " + 1" : "");
    return fmt::format("tf.random.{}([], {}, {})", draw.is(OpKind::Uniform) ? "uniform" : "normal", given[0], given[1]);
}

/// It only seeds ops that go on to draw anew for each element.
bool isOnlySeed(const Facts& facts, const FlowValue& draw) {
    FlowValues forms = facts.formsOf(draw);
    std::erase_if(forms, [](const FlowValue* form) { return !form->is(OpKind::Constant); });
    return !forms.empty() && std::ranges::all_of(forms, [&](const FlowValue* form) {
        return std::ranges::all_of(facts.usersOf(*form), [&](const FlowValue* user) {
            return user->is(OpKind::Reseed) || (user->attribute(Attr::Seed) == form && !user->is(Trait::Stateless));
        });
    });
}

void drawnWhileTracing(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* draw : facts.values(Trait::Eager)) {
        // An op that draws a seed for itself is not what the user wrote.
        if (!draw->inFunction || !draw->step->is(Trait::Random) || isOnlySeed(facts, *draw))
            continue;
        Warning warning = warnings.add(
            code::RandomFrozen, *draw,
            fmt::format("{} draws once, while the function is traced, so every element gets the same value",
                        draw->step->op));
        warning.helping("The functions of tf.random draw anew for each element");
        if (const std::string code = inTensorFlow(*draw); !code.empty())
            warning.fixedBy("Draw with tf.random",
                            [span = draw->step->span, code](Rewrite& edit) { edit.replace(span, code); });
    }
}

void constantSeeds(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* draw : facts.values(Trait::Stateless))
        if (const FlowValue* seed = draw->attribute(Attr::Seed); draw->inFunction && seed && seed->constant)
            warnings
                .add(code::RandomFrozen, *draw,
                     fmt::format("{} has a constant seed, so it makes the same choice for every element",
                                 spellingOf(*draw->step)))
                .helping("Give each element a seed of its own, for example by zipping with tf.data.Dataset.random");
}

/// What was drawn before the pipeline was built is a constant inside it.
void drawnOutside(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op :
         facts.values({Trait::OnImages, Trait::MovesPixels, OpKind::Add, OpKind::Multiply, OpKind::Branch})) {
        if (!op->inFunction || !op->data || !facts.hasPixels(*op->data) || !facts.flow.stage(op->stage).is(OpKind::Map))
            continue;
        for (const FlowValue* argument : op->arguments()) {
            const FlowValue& draw = *argument->origin;
            const bool isChoice = argument->type.rank() == 0 || op->is(OpKind::Add);
            if (argument->constant && argument != op->data && argument != op->attribute(Attr::Seed) && isChoice &&
                draw.is(Trait::Random) && draw.stage == 0 && draw.type.shape == argument->type.shape)
                warnings
                    .add(code::RandomFrozen, *op,
                         fmt::format("{} is the same for every element",
                                     op->placeOf(argument) ? labelOf(*op, argument) : "The random value"))
                    .causedBy(draw.step, "it is drawn once, outside the function", "draws once");
        }
    }
}

void drawnPerBatch(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op : facts.values({Trait::SharedDraw, OpKind::Brightness, OpKind::Colour, OpKind::Rotate})) {
        const auto isOneDraw = [&](const FlowValue* argument) {
            const FlowValue& origin = *argument->origin;
            return argument != op->data && argument->type.rank() == 0 && origin.is(Trait::Random) &&
                   !origin.is(Trait::Eager) && origin.stage == op->stage;
        };
        const bool drawsOnce =
            op->is(Trait::SharedDraw) || (!op->is(Trait::Random) && std::ranges::any_of(op->arguments(), isOneDraw));
        const FlowStage* batch = drawsOnce && op->data && isBatched(op->data->type)
                                     ? facts.flow.stageAt(madeBy(op->data->type.shape[0].origin))
                                     : nullptr;
        // The frames of a clip are meant to change alike.
        if (op->inFunction && batch && !batch->inputs.empty() &&
            !firstMatching(facts.flow.downstreamOf(*batch), Trait::Batches))
            warnings
                .add(code::RandomPerBatch, *op,
                     fmt::format("{} draws once for each call, so all images of a batch change alike",
                                 spellingOf(*op->step)))
                .causedBy(batch->step, "the images are batched first", "comes before the augmentation")
                .movingBefore(facts.flow.stage(op->stage), *batch);
    }
}

/// How far apart the limits of a uniform draw for each element lie; empty for any other value.
std::optional<double> widthOf(const FlowValue& draw) {
    const auto limit = [&](Attr attribute, double fallback) {
        return draw.attribute(attribute) ? draw.number(attribute) : fallback;
    };
    const std::optional<double> low = limit(Attr::Low, 0), high = limit(Attr::High, 1);
    const bool isPlain = draw.is(OpKind::Uniform) && !draw.is(Trait::Eager) && draw.inFunction && low && high;
    return isPlain ? std::optional(*high - *low) : std::nullopt;
}

void drawsWithoutChoice(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* draw : facts.values(OpKind::Uniform))
        if (isInteger(draw->type.dtype) && draw->attribute(Attr::High) && widthOf(*draw) == 1.0)
            warnings.add(code::RandomFrozen, *draw, "maxval itself is never drawn, so there is only one number to draw")
                .wrapping("Draw maxval too", *draw, draw->step->operand("maxval"), "$ + 1");
    for (const FlowValue* cast : facts.values(OpKind::Cast)) {
        const FlowValue& draw = unwrapped(*cast);
        if (isInteger(cast->type.dtype) && cast->data && isFloating(cast->data->type.dtype) &&
            isFloating(draw.type.dtype) && widthOf(draw).value_or(2) <= 1 && draw.number(Attr::Low).value_or(0) == 0)
            warnings.add(code::RandomFrozen, *cast,
                         "The number that is drawn lies below 1, so the cast always gives 0");
    }
    for (const FlowValue* crop : facts.values(OpKind::Crop))
        if (crop->is(Trait::Random) && crop->inFunction && crop->data && crop->type.shape.isFull() &&
            crop->type.shape == crop->data->type.shape)
            warnings
                .add(code::RandomFrozen, *crop, "The crop is as large as the image, so it always gives the whole of it")
                .helping("Pad or enlarge the image first");
}

} // namespace

void checkRandomness(const Facts& facts, Warnings& warnings) {
    for (const auto check : {drawnWhileTracing, constantSeeds, drawnOutside, drawnPerBatch, drawsWithoutChoice})
        check(facts, warnings);
}

} // namespace shapescope::checks
