#include "core/base/text.h"
#include "core/checks/warnings/mirroring.h"
#include "core/facts/boxed_images.h"

// Boxes that stay behind when their image moves, that have no area, or that lie outside.

namespace shapescope::checks {
namespace {

/// Fewer boxes could keep to a corner of their images, or be ordered as corners are, by chance.
constexpr Index leastBoxes = 8;

std::string_view adviceFor(const FlowValue& move) {
    return move.is({OpKind::Flip, OpKind::Reverse}) ? "Mirror the boxes too: the new near edge is the image's size, or "
                                                      "1 for fractions, minus the old far edge"
           : move.is({OpKind::Rotate, OpKind::Transpose, OpKind::Warp})
               ? "Move the corners of each box as the pixels move, or keep to changes of colour"
               : "Shift the boxes by the same offset, scale fractions to the new size, and clip them";
}

Warning warnOfMove(Warnings& warnings, const FlowValue& move, bool isRandom) {
    return warnings
        .add(isRandom ? code::RandomPairDiffers : code::BoxesUnmoved, move,
             fmt::format("{} moves the image and not its boxes, so they no longer line up", titleOf(*move.step)))
        .helping(fmt::format("{}{}", isRandom ? "Draw once for both. " : "", adviceFor(move)));
}

/// The first pixels of an image's top row, or of its left column.
std::vector<double> edgePixelsOf(const FlowValue& value, const Tensor& image, bool isTop) {
    constexpr Index pixels = 8;
    const int axis = image.rank() - (value.type.rank() - Axes(value).height) + isTop;
    std::vector<double> edge;
    for (Index i = 0; axis >= 0 && isReal(image.dtype()) && image.size() > 0 && i < std::min(image.dim(axis), pixels);
         ++i)
        edge.push_back(image.realAt(i * image.shape().slice(axis + 1).count()));
    return edge;
}

/// The samples show that what lay in the top left corner lies elsewhere. A resize does that if it adds black bars.
bool movesCorner(const Facts& facts, const FlowValue& op) {
    const std::vector<Tensor>&before = facts.samplesOf(*op.data), &after = facts.samplesOf(op);
    const auto isBlack = [](const std::vector<double>& edge) {
        return std::ranges::count(edge, 0.0) == std::ssize(edge);
    };
    for (std::size_t i = 0; before.size() == after.size() && i < before.size(); ++i) {
        for (const bool isTop : {true, false}) {
            const std::vector<double> old = edgePixelsOf(*op.data, before[i], isTop),
                                      now = edgePixelsOf(op, after[i], isTop);
            const bool isLit = std::ranges::count(old, 0.0) == 0;
            if (!old.empty() && old.size() == now.size() &&
                (op.is(OpKind::Resize) ? isLit && isBlack(now) : old != now))
                return true;
        }
    }
    return false;
}

/// Flips, turns and warps, and whatever is drawn at random.
bool flippedWithoutBoxes(const Facts& facts, Warnings& warnings, const BoxedImage& pair, const BoxChanges& changes) {
    for (const Move& move : facts.movesOf(*pair.image)) {
        const FlowValue& op = *move.op;
        const auto isSame = [&](const FlowValue* draw) { return facts.streamOf(*draw) == move.draw; };
        const bool mayFollow = op.is({OpKind::Flip, OpKind::Reverse, OpKind::Rotate}) ? changes.mirrors
                               : op.is(OpKind::Transpose)                             ? changes.reorders
                                                                                      : changes.shifts;
        // A recording tells draws apart only where the ops themselves make them.
        const bool isFollowed = move.draw == 0 || facts.flow.isOfPyTorch()
                                    ? mayFollow
                                    : std::ranges::any_of(facts.drawsOf(*pair.boxes), isSame);
        if (!isFollowed && !op.is(OpKind::Resize) && op.type.rank() == op.data->type.rank()) {
            offerToMirror(facts, warnOfMove(warnings, op, move.draw != 0), op, *pair.boxes, Role::Boxes);
            return true;
        }
    }
    return false;
}

/// Boxes in pixels fit the image as it was before the resize, and not as it is now.
bool fitOnlyBefore(const Facts& facts, const BoxedImage& pair, bool mayBeScaled, const ImageSides& before,
                   const ImageSides& after) {
    std::vector<BoxSample> earlier = pair.samples;
    for (BoxSample& sample : earlier)
        sample = {std::move(sample.boxes), before.height, before.width};
    const Index count = countBoxes(earlier, {}).all, flawedNow = fewestFlawed(pair.samples);
    const bool isMuchLarger = 2 * std::min(after.height, after.width) >= 3 * std::max(before.height, before.width);
    if (isMuchLarger)
        return !mayBeScaled && count >= leastBoxes && 10 * fewestFlawed(earlier) <= count;
    // A recording knows the size only of the image that it follows.
    if (const std::vector<Tensor>& followed = facts.samplesOf(*pair.boxes);
        facts.flow.isOfPyTorch() && !followed.empty())
        earlier = boxSamplesOf(std::span(followed).first(1), std::span(&before, 1));
    const Index flawedBefore = fewestFlawed(earlier);
    return 10 * flawedBefore <= countBoxes(earlier, {}).all &&
           flawedNow > flawedBefore + (mayBeScaled ? count / 4 : 0) &&
           (after.height < before.height || after.width < before.width);
}

/// Crops, padding and resizes.
bool framedWithoutBoxes(const Facts& facts, Warnings& warnings, const BoxedImage& pair, const BoxChanges& changes) {
    using enum OpKind;
    const bool inFractions = areFractions(pair.samples);
    for (const FlowValue* op = pair.image; op->data && countBoxes(pair.samples, {}).all > 0; op = op->data) {
        if (!op->inFunction || !op->is({Crop, Pad, Slice, Subscript, Resize}) ||
            op->type.rank() != op->data->type.rank())
            continue;
        const bool isResize = op->is(Resize);
        // Boxes that were shifted for a later crop may well lie outside.
        if (changes.shifts &&
            (!isResize || inFractions || greatestSidesOf(facts, *op) != greatestSidesOf(facts, *pair.image)))
            continue;
        const ImageSides before = greatestSidesOf(facts, *op->data), after = greatestSidesOf(facts, *op);
        if (before == after || std::min({before.height, before.width, after.height, after.width}) == 0)
            continue;
        if (isResize && !inFractions && fitOnlyBefore(facts, pair, changes.scales, before, after)) {
            warnings
                .add(code::BoxesUnmoved, *op,
                     fmt::format("{} changes the image's size, and its boxes stay in the pixels of the old size",
                                 titleOf(*op->step)))
                .helping(
                    "Scale the boxes by the new size over the old, or divide them by the old size to get fractions");
            return true;
        }
        if (!changes.shifts && ((!isResize && inFractions && !changes.scales) || movesCorner(facts, *op))) {
            warnOfMove(warnings, *op, false);
            return true;
        }
    }
    return false;
}

/// An earlier form of the boxes can only be corners, and nothing has made sizes of them since.
bool wereCorners(const Facts& facts, const BoxedImage& pair, const BoxChanges& changes) {
    const FlowValue* earliest = nullptr;
    for (const FlowValue* form = pair.boxes->data; form; form = form->data)
        if (form->type.rank() > 0 && form->type.shape[-1].is(4) && (form->stage != 0 || !earliest))
            earliest = form;
    if (!earliest || changes.converts)
        return false;
    const std::vector<Tensor> boxes = facts.samplesOf(*earliest, std::ssize(pair.samples));
    const FlowValue* image = pair.image;
    while (image->data && image->data->stage != 0 && Axes(*image->data).isSpatial())
        image = image->data;
    // A square serves both orders of the axes.
    const ImageSides sides = greatestSidesOf(facts, *image);
    const Index side = std::max(sides.height, sides.width);
    const std::vector<BoxSample> samples = boxSamplesOf(boxes, std::vector(boxes.size(), ImageSides{side, side}));
    const auto counts = [&](BoxConvention::Form form) {
        return countBoxes(samples, {form, false, areFractions(samples)});
    };
    return counts(BoxConvention::Form::Corners).all >= leastBoxes &&
           counts(BoxConvention::Form::Corners).flawed() == 0 &&
           counts(BoxConvention::Form::CornerAndSize).outside > 0 &&
           counts(BoxConvention::Form::CentreAndSize).outside > 0;
}

/// Numbers that some convention makes sound boxes of are no fault, and nor are those of which none makes much sense.
void invalidBoxes(const Facts& facts, Warnings& warnings, const BoxedImage& pair, const BoxChanges& changes) {
    BoxConvention convention = guessBoxConvention(pair.samples).convention;
    const auto asCorners = [&](bool yFirst) {
        return countBoxes(pair.samples, {BoxConvention::Form::Corners, yFirst, convention.inFractions});
    };
    const BoxCounts xFirst = asCorners(false), yFirst = asCorners(true);
    // Boxes that are scaled and shifted may be meant to lie around 0.
    const bool areSpoilt = ((changes.mirrors && xFirst.empty > 0) ||
                            (changes.shifts && !changes.scales && xFirst.outside > 0 && yFirst.outside > 0)) &&
                           wereCorners(facts, pair, changes);
    if (areSpoilt && convention.form != BoxConvention::Form::Corners)
        convention = {.yFirst = convention.inFractions, .inFractions = convention.inFractions};
    const BoxCounts counts = countBoxes(pair.samples, convention);
    if (!areSpoilt && (counts.flawed() == 0 || fewestFlawed(pair.samples) == 0 || 2 * counts.flawed() > counts.all))
        return;
    const bool areEmpty = counts.empty > 0;
    const Index count = areEmpty ? counts.empty : counts.outside;
    const BoxSample& first = areEmpty ? counts.firstEmpty : counts.firstOutside;
    const std::string flaw = areEmpty ? (count == 1 ? "has no area" : "have no area")
                                      : (count == 1 ? "lies outside its image" : "lie outside their images");
    // The last arithmetic on them, if there is any.
    const FlowValue* culprit = pair.boxes;
    for (const FlowValue* op : facts.historyOf(*pair.boxes))
        if (op->inFunction && op->is({OpKind::Add, OpKind::Subtract, OpKind::Clip}) && !facts.hasPixels(*op) &&
            op->origin == pair.boxes->origin && (culprit == pair.boxes || op->id > culprit->id))
            culprit = op;
    while (culprit->is(OpKind::Component) && culprit->data && culprit->data->is(OpKind::Component))
        culprit = culprit->data;
    warnings
        .add(code::BoxesInvalid, *culprit,
             fmt::format("{} of the first {} {}, such as [{:.4g}]{}", count, counted(counts.all, "box", "boxes"), flaw,
                         fmt::join(first.boxes[0], ", "),
                         areEmpty || convention.inFractions
                             ? ""
                             : fmt::format(" in {} by {} pixels", first.width, first.height)))
        .helping(fmt::format(
            "They are read as {}. {}", ViewChoice{View::Boxes, convention}.conventionText(),
            areSpoilt && areEmpty
                ? "A flip must swap the two edges that it mirrors, and a crop must drop the boxes that it cuts off"
            : areEmpty ? "Drop such boxes, with their labels"
                       : "Clip them to the image, and drop those that have no area left"));
}

} // namespace

void checkBoxes(const Facts& facts, Warnings& warnings) {
    for (const BoxedImage& pair : boxedImagesOf(facts)) {
        const BoxChanges changes = boxChangesOf(facts, *pair.boxes);
        if (!flippedWithoutBoxes(facts, warnings, pair, changes) &&
            !framedWithoutBoxes(facts, warnings, pair, changes) && !pair.isReadLater)
            invalidBoxes(facts, warnings, pair, changes);
    }
}

} // namespace shapescope::checks
