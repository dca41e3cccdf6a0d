#include "core/checks/fixes/links.h"
#include "core/checks/loss_call.h"
#include "core/checks/torch/causes/origins.h"
#include "core/checks/torch/torch_checks.h"

#include <algorithm>

// What to do about a warning at an op.

namespace shapescope::checks {
namespace {

/// The same transform also gets a value that is no form of this op's.
const FlowValue* otherUseOf(const Inquiry& inquiry, const FlowValue& op) {
    for (const FlowValue& other : inquiry.facts.flow.values())
        if (other.step && other.stage == op.stage && other.step != op.step && constructionOf(op.step) &&
            constructionOf(other.step) == constructionOf(op.step))
            return &other;
    return nullptr;
}

/// A transform that is right for the image is not to blame for being given the mask.
void blameUse(Inquiry& inquiry, const FlowValue& op, const std::string& deed) {
    if (otherUseOf(inquiry, op))
        inquiry.blame(inquiry.recorded.sightingOf(op).site, "the call", deed);
    inquiry.blame(op, deed);
}

Edit leftOut(const Inquiry& inquiry, const FlowValue& op) {
    const live::RecordedObject* list = listAround(inquiry.recorded, op);
    return list ? unlisted(inquiry, listedAt(inquiry, list, inquiry.recorded.objectOf(op)))
                : inPlaceOf(inquiry.recorded, op);
}

void onRanges(Inquiry& inquiry, const FlowValue& op) {
    const RecordedFlow& recorded = inquiry.recorded;
    if (!inquiry.facts.rangeOf(*op.data).isBytes()) {
        const StepPtr call = constructionOf(op.step) ? constructionOf(op.step) : op.step;
        inquiry.blame(op, "has statistics for pixels from 0 to 255");
        if (passed(*call, "mean") && passed(*call, "std") && op.step->op.starts_with("torchvision."))
            inquiry.offer("Scale the statistics to 0-1",
                          allOf({wrapped(passed(*call, "mean")->span, "[level / 255 for level in $]"),
                                 wrapped(passed(*call, "std")->span, "[level / 255 for level in $]")}));
        else if (const FlowValue* first = inquiry.facts.scalingOf(*op.data).toUnit)
            inquiry.offer("Scale only once", leftOut(inquiry, *first));
        return;
    }
    const FlowValue* cast = inquiry.facts.makerOf(op.data->type.dtypeOrigin);
    if (cast && cast->is(OpKind::Cast)) {
        inquiry.blame(*cast, fmt::format("makes it {} without scaling it", nameOf(cast->type.dtype)));
        inquiry.offer("Scale the pixels to 0-1", spellingOf(*cast->step) == "ToDtype"
                                                     ? withArgument(*cast, "scale", "True")
                                                     : computedFrom(inquiry, expressionOf(recorded, *cast), "$ / 255"));
    }
    inquiry.offer("Scale the pixels to 0-1", wrapped(argumentOf(recorded, op, *op.data), "$ / 255"));
}

void onMovedApart(Inquiry& inquiry, const FlowValue& op) {
    const RecordedFlow& recorded = inquiry.recorded;
    const live::RecordedStep* call = writtenCallOf(recorded, op);
    inquiry.found.help = "Pass both to one call of a v2 transform, the mask as a tv_tensors.Mask, or draw once and use "
                         "the functional transforms";
    if (call && call->kind == live::RecordedStep::Kind::Transform && call->arguments.size() > 1) {
        inquiry.blame(call->at, "the call", "passes a plain tensor, which the transform leaves as it is");
        inquiry.offer("Mark it as a mask", wrapped(call->arguments[1].at, "tv_tensors.Mask($)"));
        return;
    }
    const auto isTwin = [&](const FlowValue& other) {
        return other.stage == op.stage && other.id < op.id && other.is(Trait::Random) &&
               other.semantics.kind == op.semantics.kind &&
               recorded.sightingOf(other).site != recorded.sightingOf(op).site;
    };
    const auto twin = std::ranges::find_if(inquiry.facts.flow.values(), isTwin);
    if (!call || twin == inquiry.facts.flow.values().end())
        return;
    inquiry.blame(call->at, "the call", "draws anew");
    const Span first = recorded.sightingOf(*twin).site;
    const syntax::Expression *earlier = inquiry.expressionAt(first), *later = inquiry.expressionAt(call->at);
    if (!earlier || !later || !recorded.sightingOf(op).step->draws.contains("torch"))
        return;
    const syntax::CodeIndex& code = inquiry.codeOf(first);
    if (first.source != call->at.source || &code.lineStatementOf(*earlier) == &code.lineStatementOf(*later))
        return;
    inquiry.offer(
        "Give both the same draws",
        [saving = statementBefore(code, code.lineStatementOf(*earlier), "state = torch.get_rng_state()"),
         setting = statementBefore(code, code.lineStatementOf(*later), "torch.set_rng_state(state)")](Rewrite& edit) {
            wrapped(saving.span, saving.text)(edit);
            wrapped(setting.span, setting.text)(edit);
        });
}

void onScrambled(Inquiry& inquiry, const FlowValue& op) {
    const bool isTensor = inquiry.recorded.leafOf(op).holder == Holder::Tensor, isBatch = op.type.rank() == 4,
               isPlanar = sizeAt(op, -1) > 4;
    const std::string moving = fmt::format(".{}({})", isTensor ? "permute" : "transpose",
                                           isPlanar  ? (isBatch ? "0, 3, 1, 2" : "2, 0, 1")
                                           : isBatch ? "0, 2, 3, 1"
                                                     : "1, 2, 0");
    inquiry.found.help = op.is(OpKind::Reshape) ? "view and reshape never move a number; permute does" : "";
    if (op.data->type.rank() == op.type.rank())
        inquiry.offer("Move the channels", inPlaceOf(inquiry.recorded, op, "$" + moving));
    const int first = isPlanar ? -2 : -1, second = isPlanar ? -1 : -3, third = isPlanar ? -3 : -2;
    inquiry.offer("Reshape as the data lies, then move the channels",
                  inPlaceOf(inquiry.recorded, op,
                            fmt::format("$.reshape({}{}, {}, {}){}", isBatch ? "-1, " : "", sizeAt(op, first),
                                        sizeAt(op, second), sizeAt(op, third), moving)));
}

void onActivation(Inquiry& inquiry, const FlowValue& op) {
    const std::optional<LossCall> call = LossCall::of(op.step);
    const FlowValue* last = call ? nearestForm(call->predictionsOf(op),
                                               {OpKind::Softmax, OpKind::Sigmoid, OpKind::Dense, OpKind::Convolution})
                                 : nullptr;
    if (!last)
        return;
    const bool isActivation = last->is({OpKind::Softmax, OpKind::Sigmoid});
    if (isActivation)
        inquiry.blame(last->step, "gives probabilities");
    if (!call->takesLogarithms) {
        inquiry.found.help = fmt::format("{} applies that function itself", call->title());
        inquiry.offer(fmt::format("Leave the {} out", lowered(nameOf(*last))), leftOut(inquiry, *last));
    } else if (last->is(OpKind::Softmax)) {
        const StepPtr made = constructionOf(last->step);
        inquiry.offer("Use log_softmax",
                      made ? wrapped(made->name, "LogSoftmax") : wrapped(last->step->name, "log_softmax"));
    } else if (!isActivation) {
        const StepPtr made = constructionOf(op.step);
        if (call->pairing == keras::Pairing::Sparse)
            inquiry.offer("Use the cross-entropy, which takes logits",
                          made ? wrapped(made->name, "CrossEntropyLoss") : wrapped(op.step->name, "cross_entropy"));
        inquiry.offer("Add log_softmax", wrapped(call->predictions->span, "$.log_softmax(dim=1)"));
    }
}

} // namespace

void adviseOnBlendedMask(Inquiry& inquiry, const FlowValue& op) {
    constexpr auto title = "Resize to the nearest pixel";
    const std::string& name = op.step->op;
    blameUse(inquiry, op, "blends the mask's pixels");
    const bool isShared = otherUseOf(inquiry, op);
    const StepPtr made = constructionOf(op.step);
    if (name.starts_with("torchvision.") && isShared && passed(*made, "size") && op.is(OpKind::Resize) &&
        !op.is(Trait::Random))
        inquiry.offer(title,
                      inPlaceOf(inquiry.recorded, op,
                                fmt::format("transforms.functional.resize($, {}, transforms.InterpolationMode.NEAREST)",
                                            made->operand("size")->text)));
    else if (name.starts_with("torchvision.") && !isShared)
        inquiry.offer(title, withArgument(op, "interpolation", "transforms.InterpolationMode.NEAREST"));
    else if (name.starts_with("PIL."))
        inquiry.offer(title, withArgument(op, "resample", "Image.NEAREST"));
    else if (name.starts_with("cv2."))
        inquiry.offer(title, withArgument(op, "interpolation", "cv2.INTER_NEAREST"));
    else if (name.starts_with("torch."))
        inquiry.offer(title, allOf({withArgument(op, "mode", "\"nearest\""), withArgument(op, "align_corners", "")}));
    if (const live::RecordedStep* call =
            name.starts_with("torchvision.transforms.v2") ? writtenCallOf(inquiry.recorded, op) : nullptr)
        inquiry.offer("Mark it as a mask", wrapped(call->arguments.back().at, "tv_tensors.Mask($)"));
}

void advise(Inquiry& inquiry, const FlowStage* stage) {
    Diagnostic& found = inquiry.found;
    const Code code = found.code;
    if (code != code::ResultUnused)
        found.proposals.clear();
    if (found.help.find("tf.") != std::string::npos)
        found.help.clear();
    // The shared checks name an operand by its text, and one that a library hands on has none.
    if (const std::size_t at = found.message.find(" holds class numbers"); at != std::string::npos)
        found.message.replace(0, at, "The mask");
    if (const std::size_t at = found.message.find("the image and the image"); at != std::string::npos)
        found.message.replace(at, std::string_view("the image and the image").size(), "the image and its mask");
    if (const Lane* lane = stage ? inquiry.recorded.laneOf(stage->id) : nullptr)
        return adviseOnLoader(inquiry, *lane);
    if (!inquiry.op || !inquiry.op->data)
        return;
    const FlowValue& op = *inquiry.op;
    if (code == code::ScaledTwice || code == code::ExtraAxis) {
        inquiry.offer(code == code::ScaledTwice ? "Scale only once" : "Leave the axis to the DataLoader",
                      leftOut(inquiry, op));
    } else if (code == code::RangeMismatch) {
        onRanges(inquiry, op);
    } else if (code == code::LabelScaled) {
        blameUse(inquiry, op, "scales the mask as if it were an image");
        inquiry.offer("Leave the class numbers as they are",
                      op.is(OpKind::ConvertRange)
                          ? inPlaceOf(inquiry.recorded, op, "transforms.functional.pil_to_tensor($)")
                          : inPlaceOf(inquiry.recorded, op));
        inquiry.offer("Leave the class numbers as they are",
                      otherUseOf(inquiry, op) ? wrapped(inquiry.recorded.sightingOf(op).site, "($ * 255).round()")
                                              : listedInPlaceOf(op, "PILToTensor()"));
    } else if (code == code::MaskInterpolated) {
        adviseOnBlendedMask(inquiry, op);
    } else if (code == code::RandomPairDiffers) {
        onMovedApart(inquiry, op);
    } else if (code == code::PixelsScrambled) {
        onScrambled(inquiry, op);
    } else if (code == code::ChannelsMisread && op.is(Trait::ChannelsFirst)) {
        traceLayout(inquiry, *op.data, op.data->type.rank() - 1);
    } else if (code == code::AccidentalBroadcast && op.operands.size() > 1) {
        const bool isSecond = comesFromModel(op.operands[1]->type) && !comesFromModel(op.operands[0]->type);
        offerSameShapes(inquiry, *op.operands[isSecond], *op.operands[!isSecond]);
    } else if (code == code::LogitsMismatch) {
        onActivation(inquiry, op);
    } else if (code == code::SingleClass) {
        found.help = "For two classes, use one output with BCEWithLogitsLoss, or two with CrossEntropyLoss";
    } else if (code == code::BatchAxisLost) {
        const bool isSoftmax = op.is({OpKind::Softmax, OpKind::LogSoftmax});
        inquiry.blame(op, isSoftmax ? "has dim 0" : "lacks batch_first");
        inquiry.offer(isSoftmax ? "Use the second axis" : "Set batch_first",
                      withArgument(op, isSoftmax ? "dim" : "batch_first", isSoftmax ? "1" : "True"));
    } else if (code == code::LabelOutOfRange && op.operands.size() > 1) {
        const FlowValue& labels = *op.operands[1];
        const FlowValue* maker = conversionOf(inquiry.recorded, labels);
        if (maker)
            inquiry.blame(*maker, "gives labels from " + labels.range.text());
        inquiry.offer("Scale the labels to 0-1",
                      labels.range.most == 255 ? wrapped(argumentOf(inquiry.recorded, op, labels), "$ / 255") : Edit());
    }
}

} // namespace shapescope::checks
