#include "core/checks/torch/causes/origins.h"

#include <algorithm>

// Transforms that get another kind of image than they take.

namespace shapescope::checks {
namespace {

/// One with any of these names that comes after the op in its Compose; null if there is none.
const live::RecordedObject* laterTransform(const Inquiry& inquiry, std::string_view names) {
    const live::RecordedObject *list = listAround(inquiry.recorded, *inquiry.op),
                               *own = inquiry.recorded.objectOf(*inquiry.op);
    bool isLater = false;
    for (const live::Item& item :
         list && list->attribute("transforms") ? list->attribute("transforms")->items : std::vector<live::Item>()) {
        const live::RecordedObject* other = inquiry.recorded.recording.object(item.object);
        if (isLater && other && isAmong(live::shortNameOf(other->className), names))
            return other;
        isLater = isLater || other == own;
    }
    return nullptr;
}

/// True if there is such a transform.
bool offerEarlier(Inquiry& inquiry, std::string_view names) {
    const live::RecordedObject *later = laterTransform(inquiry, names),
                               *list = listAround(inquiry.recorded, *inquiry.op);
    if (!later)
        return false;
    const Span own = listedAt(inquiry, list, inquiry.recorded.objectOf(*inquiry.op));
    const std::string_view name = live::shortNameOf(later->className);
    inquiry.blame(own, nameOf(*inquiry.op), fmt::format("comes before {}", name));
    inquiry.offer(fmt::format("Move {} before {}", name, nameOf(*inquiry.op)),
                  movedBefore(inquiry, listedAt(inquiry, list, later), own));
    return true;
}

/// `transforms.ToTensor` without its brackets
bool uncalledClass(Inquiry& inquiry) {
    if (!inquiry.says(
            "__init__() takes|__init__() missing|ToTensor() takes no arguments|Size should be int or sequence"))
        return false;
    const live::Recording& recording = inquiry.recorded.recording;
    for (const live::RecordedStep* step = recording.step(inquiry.mishap.error->step); step;
         step = recording.step(step->parent)) {
        const live::RecordedObject* holder = recording.object(step->object);
        if (!holder || !holder->at)
            continue;
        const syntax::CodeIndex& code = inquiry.codeOf(holder->at);
        for (const syntax::Expression* part : code.expressions()) {
            const auto* attribute = holder->at.contains(part->span) ? part->as<syntax::Attribute>() : nullptr;
            const auto* call = attribute && code.parentOf(*part) ? code.parentOf(*part)->as<syntax::Call>() : nullptr;
            if (!attribute || (call && call->function.get() == part) || !inquiry.says(attribute->name))
                continue;
            inquiry.blame(part->span, attribute->name, "is the class itself");
            inquiry.offer("Add the brackets", wrapped(part->span, "$()"));
            return inquiry.state(code::WrongArguments,
                                 fmt::format("{} is a class, and is used as if it were a transform", attribute->name));
        }
    }
    return false;
}

bool otherHolder(Inquiry& inquiry, const FlowValue& given) {
    const RecordedFlow& recorded = inquiry.recorded;
    const FlowValue& op = *inquiry.op;
    const live::Leaf& leaf = recorded.leafOf(given);
    const bool converts = op.step->is({OpKind::ConvertRange, OpKind::Transpose});
    const Span argument = argumentOf(recorded, op, given);
    if (inquiry.says("<class tuple>|tuple object") && given.step && inquiry.recorded.objectOf(given)) {
        inquiry.blame(given, "gives several images");
        const std::string each =
            "Lambda(lambda crops: torch.stack([transforms.functional.to_tensor(one) for one in crops]))";
        inquiry.offer("Convert each of them", spellingOf(*op.step) == "ToTensor" ? listedInPlaceOf(op, each) : Edit());
        return inquiry.state(code::KindMismatch, fmt::format("{} takes one image, but gets a tuple", nameOf(op)));
    }
    if (leaf.holder == Holder::Tensor && converts) {
        const bool isBytes = given.type.dtype == DType::UInt8;
        inquiry.blame(op, fmt::format("gets a tensor already, from {}", nameOf(madeForm(given))));
        if (isBytes && sizeAt(given, -1) > 4)
            inquiry.offer("Only scale it", listedInPlaceOf(op, "ConvertImageDtype(torch.float32)"));
        if (sizeAt(given, -1) <= 4)
            inquiry.offer("Hand it an array", wrapped(argument, "$.numpy()"));
        inquiry.offer("Leave " + nameOf(op) + " out",
                      unlisted(inquiry, listedAt(inquiry, listAround(recorded, op), recorded.objectOf(op))));
        inquiry.offer("Leave " + nameOf(op) + " out", inPlaceOf(recorded, op));
    } else if (leaf.holder == Holder::Image) {
        if (!offerEarlier(inquiry, "ToTensor PILToTensor ToImage")) {
            inquiry.blame(op, "has no ToTensor before it");
            inquiry.offer("Add ToTensor", listedBefore(inquiry, op, "ToTensor()"));
            inquiry.offer("Turn it into a tensor", wrapped(argument, "transforms.functional.to_tensor($)"));
        }
    } else if (leaf.holder == Holder::NdArray && op.step->is(OpKind::Standardize)) {
        if (!offerEarlier(inquiry, "ToTensor ToImage"))
            inquiry.offer("Add ToTensor", listedBefore(inquiry, op, "ToTensor()"));
    } else if (leaf.holder == Holder::NdArray) {
        inquiry.blame(given, "gives an array");
        if (given.type.dtype == DType::UInt8)
            inquiry.offer("Add ToPILImage", listedBefore(inquiry, op, "ToPILImage()"));
        offerEarlier(inquiry, "ToTensor ToImage");
        inquiry.offer("Turn it into a PIL image", wrapped(argument, "Image.fromarray($)"));
    } else if (leaf.holder == Holder::Python) {
        inquiry.blame(given, fmt::format("gives {}", holderWords(leaf)));
        if (leaf.dtype == DType::String)
            inquiry.offer("Open the file", wrapped(argument, "Image.open($).convert(\"RGB\")"));
    }
    return inquiry.state(code::KindMismatch, fmt::format("{} does not take {}", nameOf(op), holderWords(leaf)));
}

bool otherStatistics(Inquiry& inquiry, const FlowValue& given) {
    const FlowValue& op = *inquiry.op;
    const StepPtr call = constructionOf(op.step) ? constructionOf(op.step) : op.step;
    const Operand *mean = call->operand("mean"), *deviation = call->operand("std");
    if (!mean || !deviation || !mean->constant || !deviation->constant || given.type.rank() < 3)
        return false;
    const Index wanted = mean->constant->size(), channels = sizeAt(given, -3);
    if (channels > 4 && (sizeAt(given, -1) == wanted || sizeAt(given, -2) == wanted)) {
        traceLayout(inquiry, given, given.type.rank() - (sizeAt(given, -1) == wanted ? 1 : 2));
    } else if (!traceChannels(inquiry, given, wanted)) {
        inquiry.blame(op, fmt::format("has {}", counted(wanted, "mean")));
        const auto averaged = [](const Operand& numbers) {
            const ValueRange range = ValueRange::of(*numbers.constant);
            return fmt::format("[{:.3g}]", (range.least + range.most) / 2);
        };
        if (channels == 1)
            inquiry.offer("Use one mean and one deviation", allOf({withArgument(call, "mean", averaged(*mean)),
                                                                   withArgument(call, "std", averaged(*deviation))}));
    }
    return inquiry.state(code::BroadcastMismatch, fmt::format("{} has statistics for {}, but gets {}", nameOf(op),
                                                              counted(wanted, "channel"), given.type.shape.text()));
}

bool smallImage(Inquiry& inquiry, const FlowValue& given) {
    const FlowValue& op = *inquiry.op;
    const StepPtr made = constructionOf(op.step);
    const std::vector<Index> sides = made ? integersOf(made->operand("size")) : std::vector<Index>();
    const live::Leaf& leaf = inquiry.recorded.leafOf(given);
    const std::optional<Picture> picture = pictureOf(leaf);
    if (sides.empty() || !picture)
        return false;
    if (leaf.holder == Holder::Tensor && given.type.rank() == 3 && sizeAt(given, -1) <= 4) {
        traceLayout(inquiry, given, 2);
        return inquiry.state(code::CropTooLarge, fmt::format("{} takes the last two axes of {} for its sides",
                                                             nameOf(op), given.type.shape.text()));
    }
    const Index side = std::ranges::max(sides);
    inquiry.blame(op, "is larger than this image");
    if (const FlowValue* resize = nearestForm(given, OpKind::Resize); resize && constructionOf(resize->step))
        inquiry.offer(fmt::format("Resize to {}", side), withArgument(*resize, "size", std::to_string(side)));
    inquiry.offer("Pad the images that are too small", withArgument(op, "pad_if_needed", "True"),
                  "They get a black border");
    inquiry.offer(fmt::format("Resize to {} first", side), listedBefore(inquiry, op, fmt::format("Resize({})", side)));
    return inquiry.state(code::CropTooLarge,
                         fmt::format("{} takes {} by {} pixels, but the image has {} by {}", nameOf(op), sides.front(),
                                     sides.back(), picture->height, picture->width));
}

} // namespace

bool causeInTransforms(Inquiry& inquiry) {
    if (uncalledClass(inquiry))
        return true;
    const FlowValue* given = inquiry.operand();
    if (!given || !(inquiry.op->step->op.starts_with("torchvision.transforms") ||
                    inquiry.op->step->op.starts_with("albumentations")))
        return false;
    const Code code = inquiry.found.code;
    if (code == code::KindMismatch && inquiry.says("negative"))
        return false;
    if (code == code::KindMismatch)
        return otherHolder(inquiry, *given);
    if (code == code::CropTooLarge)
        return smallImage(inquiry, *given);
    if (!inquiry.op->step->is(OpKind::Standardize))
        return false;
    if (isFloating(given->type.dtype))
        return otherStatistics(inquiry, *given);
    if (!offerEarlier(inquiry, "ToDtype ConvertImageDtype"))
        traceDType(inquiry, *given, DType::Float32);
    return inquiry.state(code::DTypeMismatch,
                         fmt::format("{} takes floats, but gets {}", nameOf(*inquiry.op), nameOf(given->type.dtype)));
}

} // namespace shapescope::checks
