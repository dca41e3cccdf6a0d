#include "core/facts/boxed_images.h"

#include "core/tensor/composite.h"

#include <algorithm>
#include <map>

namespace shapescope {
namespace {

constexpr Index boxedRecordsRead = 128;
constexpr Index mostRowsOfElement = 4'096;
/// Fewer do not show that four numbers for each image are a box.
constexpr Index leastLoneBoxes = 8;

Tensor flatNumbersOf(const Tensor& tensor) {
    const auto* ragged = tensor.object<Ragged>();
    return ragged ? ragged->values : isReal(tensor.dtype()) ? tensor : Tensor();
}

ImageSides sidesIn(const FlowValue& image, const Tensor& sample) {
    const int fromEnd = image.type.rank() - Axes(image).height, axis = sample.rank() - fromEnd;
    return axis < 0 || fromEnd < 2 ? ImageSides() : ImageSides{sample.dim(axis), sample.dim(axis + 1)};
}

/// Rows of four numbers, perhaps with a class, or four numbers for each example.
bool hasBoxShape(const FlowValue& value) {
    const int rank = Axes(value).exampleRank;
    return isReal(value.type.dtype) && (rank == 1 || rank == 2) &&
           (value.type.shape[-1].is(4) || (rank == 2 && value.type.shape[-1].is(5)));
}

/// Null unless the stage has one image, or several of one size, and something beside it that could be boxes.
const FlowValue* imageWithBoxes(const Facts& facts, const FlowStage& stage) {
    if (!stage.isBuilt || std::ranges::none_of(stage.components, [](auto* one) { return hasBoxShape(*one); }))
        return nullptr;
    FlowValues images = stage.components;
    std::erase_if(images, [&](const FlowValue* one) {
        return !facts.hasPixels(*one) || !Axes(*one).isSpatial() || facts.roleOf(*one) != Role::Image;
    });
    return images.size() == 1 ? images[0] : nullptr;
}

/// Without the stages that only stack, order or keep the elements, of which a batch may fail or pad the images.
void stepBackToMaker(const Facts& facts, BoxedImage& pair) {
    const auto isHandedOn = [](const FlowValue* one) {
        return one->operands.size() == 1 && one->data->is(OpKind::Component);
    };
    while (isHandedOn(pair.image) && isHandedOn(pair.boxes) && pair.image->data->stage == pair.boxes->data->stage &&
           !facts.flow.stage(pair.image->stage).is(Trait::Drops)) {
        pair.image = pair.image->data;
        pair.boxes = pair.boxes->data;
    }
}

std::vector<BoxSample> readBoxes(const Facts& facts, const BoxedImage& pair) {
    std::vector<Tensor> boxes;
    std::vector<ImageSides> sides;
    if (!facts.hasSamples())
        return {};
    facts.read(facts.flow.stage(pair.boxes->stage), boxedRecordsRead, [&](const Element& element) {
        boxes.push_back(element.components[pair.boxes->output]);
        sides.push_back(sidesIn(*pair.image, element.components[pair.image->output]));
    });
    return boxSamplesOf(boxes, sides);
}

/// Not scores, one-hot rows or the offsets from anchors. Four numbers on their own must also be ordered as corners.
bool holdsBoxes(const Facts& facts, const BoxedImage& pair) {
    Index count = 0, binary = 0, negative = 0;
    for (const BoxSample& sample : pair.samples) {
        for (const BoxNumbers& box : sample.boxes) {
            ++count;
            binary += std::ranges::all_of(box, [](double number) { return number == 0 || number == 1; });
            negative += std::ranges::min(box) < 0;
        }
    }
    if (count > 0 && (2 * binary > count || 4 * negative > 3 * count))
        return false;
    if (facts.roleOf(*pair.boxes) == Role::Boxes)
        return true;
    // Whether they lie inside is left open, for a resize may have left them behind.
    const BoxCounts corners = countBoxes(pair.samples, {.inFractions = areFractions(pair.samples)});
    const bool hasRows = Axes(*pair.boxes).exampleRank == 2;
    return count >= leastLoneBoxes && (corners.empty == 0 || (hasRows && 2 * fewestFlawed(pair.samples) < count));
}

/// The value of four columns that this is one or two columns of; null if it is none.
const FlowValue* wholeBoxesOf(const FlowValue& part) {
    const FlowValue* form = &part;
    while (form->data && form->is(Trait::KeepsValues) && !(form->type.rank() > 0 && form->type.shape[-1].is(4)))
        form = form->data;
    return form != &part && form->type.rank() > 0 && form->type.shape[-1].is(4) && !form->constant ? form : nullptr;
}

/// It makes numbers from something else, or hands them on in another holder.
bool leavesNumbers(const Facts& facts, const FlowValue& op) {
    const auto holdsNumbers = [](const FlowValue* one) { return isReal(one->type.dtype) && one->type.rank() != 0; };
    if (!op.inFunction || op.is(Trait::KeepsValues) || !isReal(op.type.dtype) ||
        std::ranges::none_of(op.operands, holdsNumbers))
        return true;
    const auto areEqual = [](const Tensor& first, const Tensor& second) {
        const Tensor a = flatNumbersOf(first), b = flatNumbersOf(second);
        bool isEqual = a.size() == b.size();
        for (Index i = 0; isEqual && i < a.size(); ++i)
            isEqual = a.realAt(i) == b.realAt(i);
        return isEqual;
    };
    return op.data && !facts.samplesOf(op).empty() &&
           std::ranges::equal(facts.samplesOf(op), facts.samplesOf(*op.data), areEqual);
}

void noteChange(const Facts& facts, const FlowValue& op, BoxChanges& changes) {
    using enum OpKind;
    const auto isNegative = [](const FlowValue* one) {
        return one->constant && ValueRange::of(*one->constant).least < 0;
    };
    if (op.is({Add, Subtract})) {
        const bool areEdges = op.operands.size() == 2 && wholeBoxesOf(*op.operands[0]) &&
                              wholeBoxesOf(*op.operands[0]) == wholeBoxesOf(*op.operands[1]);
        changes.converts |= areEdges;
        changes.shifts |= !areEdges;
        changes.mirrors |= !areEdges && op.is(Subtract);
    } else if (op.is({Multiply, Divide, FloorDivide})) {
        changes.scales = true;
        changes.mirrors |= std::ranges::any_of(op.operands, isNegative);
    } else if (op.is({Stack, Concat, Gather, Reverse, Transpose, Subscript}) && !facts.hasPixels(op)) {
        changes.reorders = true;
    } else if (op.is({Math, MatMul, Reduce, ArgMax, MapRows, Trait::OnImages}) || facts.hasPixels(op) ||
               (op.is(Other) && !leavesNumbers(facts, op))) {
        changes = {true, true, true, true, true};
    }
}

} // namespace

std::vector<BoxedImage> boxedImagesOf(const Facts& facts) {
    const auto mayHavePair = [&](const FlowStage* stage) { return !stage->isBuilt || imageWithBoxes(facts, *stage); };
    std::vector<BoxedImage> pairs;
    for (const FlowStage& stage : facts.flow.stages()) {
        const FlowValue* image = imageWithBoxes(facts, stage);
        if (!image || std::ranges::any_of(facts.flow.downstreamOf(stage), mayHavePair))
            continue;
        for (const FlowValue* boxes : stage.components) {
            BoxedImage pair{image, boxes};
            if (!hasBoxShape(*boxes))
                continue;
            pair.isReadLater = std::ranges::any_of(facts.formsOf(*boxes), &FlowValue::inFunction);
            stepBackToMaker(facts, pair);
            if (std::ranges::count(pairs, pair.boxes, &BoxedImage::boxes) > 0)
                continue;
            pair.samples = readBoxes(facts, pair);
            if (holdsBoxes(facts, pair))
                pairs.push_back(std::move(pair));
        }
    }
    return pairs;
}

BoxChanges boxChangesOf(const Facts& facts, const FlowValue& boxes) {
    BoxChanges changes;
    // Of an image whose size they ask for, and of the tests that pick some of them, nothing else counts.
    std::vector<bool> isSeen(facts.flow.values().size());
    for (FlowValues open{&boxes}; !open.empty();) {
        const FlowValue& op = *open.back();
        open.pop_back();
        if (isSeen[op.id] || op.is({OpKind::ShapeOf, Trait::Generates}) || op.constant ||
            op.type.dtype == DType::Bool || op.type.dtype == DType::String)
            continue;
        isSeen[op.id] = true;
        noteChange(facts, op, changes);
        open.insert(open.end(), op.operands.begin(), op.operands.end());
    }
    // A recording can lose the way of Python's numbers through lists, so all arithmetic on them counts.
    for (const FlowValue* op : facts.flow.isOfPyTorch() ? facts.values(Trait::Elementwise) : FlowValues())
        if (op->stage == boxes.stage && !op->is(OpKind::Math) && !facts.hasPixels(*op) && op->type.rank() <= 2)
            noteChange(facts, *op, changes);
    return changes;
}

ImageSides greatestSidesOf(const Facts& facts, const FlowValue& image) {
    const Axes axes(image);
    if (!axes.isSpatial())
        return {};
    ImageSides sides{std::max<Index>(image.type.shape[axes.height].size, 0),
                     std::max<Index>(image.type.shape[axes.width()].size, 0)};
    if (sides.height > 0 && sides.width > 0 && !facts.flow.isOfPyTorch())
        return sides;
    facts.forEachSample(image, boxedRecordsRead, [&](const Tensor& sample) {
        const ImageSides seen = sidesIn(image, sample);
        sides = {std::max(sides.height, seen.height), std::max(sides.width, seen.width)};
    });
    return sides;
}

BoxCounts countBoxes(std::span<const BoxSample> samples, const BoxConvention& convention) {
    BoxCounts counts;
    for (const BoxSample& sample : samples) {
        for (const BoxNumbers& box : sample.boxes) {
            const BoxEdges edges = edgesOf(box, convention, sample.height, sample.width);
            ++counts.all;
            if (edges.isEmpty() ? counts.empty++ == 0 : edges.isOutside() && counts.outside++ == 0)
                (edges.isEmpty() ? counts.firstEmpty : counts.firstOutside) = {{box}, sample.height, sample.width};
        }
    }
    return counts;
}

Index fewestFlawed(std::span<const BoxSample> samples) {
    using enum BoxConvention::Form;
    Index fewest = std::numeric_limits<Index>::max();
    for (const auto form : {Corners, CornerAndSize, CentreAndSize})
        for (const bool yFirst : {false, true})
            fewest = std::min(fewest, countBoxes(samples, {form, yFirst, areFractions(samples)}).flawed());
    return fewest;
}

std::vector<BoxSample> boxSamplesOf(std::span<const Tensor> boxes, std::span<const ImageSides> sides) {
    std::vector<Tensor> flat;
    std::ranges::transform(boxes, std::back_inserter(flat), flatNumbersOf);
    const bool hasClassFirst = startsWithClass(flat);
    std::vector<BoxSample> samples;
    std::map<BoxNumbers, int> points;
    for (std::size_t i = 0; i < flat.size(); ++i) {
        if (sides[i].height == 0 || sides[i].width == 0)
            continue;
        samples.push_back({boxRowsOf(flat[i], hasClassFirst, mostRowsOfElement), sides[i].height, sides[i].width});
        for (const BoxNumbers& box : samples.back().boxes)
            if (box[0] == box[2] && box[1] == box[3])
                ++points[box];
    }
    // Padding that was moved with the boxes is one point, again and again.
    for (BoxSample& sample : samples)
        std::erase_if(sample.boxes, [&](const BoxNumbers& box) {
            return isBoxPadding(box) || (box[0] == box[2] && box[1] == box[3] && points[box] > 1);
        });
    return samples;
}

} // namespace shapescope
