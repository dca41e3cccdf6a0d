#include "core/base/text.h"
#include "core/checks/fixes/proposals.h"
#include "core/checks/fixes/reshaping.h"

#include <algorithm>
#include <cmath>

// Repairs of ranks and sizes, inside functions.

namespace shapescope::checks {
namespace {

/// An axis that a call behind the failure added, and that nobody wanted.
void surplusAxes(FixContext& context) {
    if (!context.is({code::RankMismatch, code::ShapeMismatch, code::PredicateNotScalar, code::BroadcastMismatch}))
        return;
    for (const StepPtr& gather : context.behind(OpKind::Gather))
        if (!passed(*gather, "batch_dims") && !passed(*gather, "axis"))
            context.proposeArgument(gather, "batch_dims", "1");
    for (const StepPtr& again : context.behind(OpKind::OneHot))
        if (const Operand* given = dataOperand(*again); given && calls(uncast(*given).type->maker, OpKind::OneHot))
            context.proposeText("Encode only once", again->span, std::string(uncast(*given).span.text()));
    if (calls(context.culprit, {OpKind::ExpandDims, OpKind::Squeeze}))
        context.proposeRemoval(fmt::format("Remove the {}", spellingOf(*context.culprit)), context.culprit);
    if (calls(context.culprit, {OpKind::Slice, OpKind::Subscript}) &&
        context.is({code::PredicateNotScalar, code::RankMismatch}) && !context.suspects.empty() &&
        context.suspects[0].type && context.suspects[0].type->rank() > 0 && context.suspects[0].type->shape[-1].is(1))
        context.proposeText("Take the single item", context.culprit->span,
                            filledIn("$[0]", context.culprit->span.text()));
    for (const StepPtr& step : {context.culprit, context.call})
        for (std::size_t i = 0; step && i < step->operands.size(); ++i)
            if (const Operand& list = step->operands[i];
                list.items.size() == 1 && list.items[0].type && list.span.text().starts_with('['))
                context.proposeText(
                    fmt::format("Take {} out of its list", list.span.text().substr(1, list.span.text().size() - 2)),
                    list.span, std::string(list.span.text().substr(1, list.span.text().size() - 2)));
}

/// Gives a conversion between grey and colour the channels that it takes.
void conversionOfChannels(FixContext& context, const Operand& image) {
    context.proposeRemoval("Leave the channels as they are", context.call);
    const StaticShape& shape = image.type->shape;
    const int first = isBatched(*image.type), rank = shape.rank() - first;
    const bool colours = calls(context.call, OpKind::ToRgb);
    if (rank == 2 && colours)
        context.proposeWrap(fmt::format("Give {} a channel axis", labelOf(image)), image, "$[..., tf.newaxis]");
    else if (rank == 2)
        context.proposeText(fmt::format("Give {}, which is grey already, a channel axis", labelOf(image)),
                            context.call->span, filledIn("$[..., tf.newaxis]", image.span.text()));
    else if (rank == 3 && shape[first].is(colours ? 1 : 3))
        context.proposeWrap("Move the channels last", image,
                            first ? "tf.transpose($, [0, 2, 3, 1])" : "tf.transpose($, [1, 2, 0])");
    else if (rank == 3 && !colours && shape[-1].compatibleWith(4))
        context.proposeWrap("Drop the alpha channel", image, "$[..., :3]", "The alpha channel is dropped");
    else if (rank == 3 && colours && (shape[-1].is(4) || shape[-1].is(2)))
        context.proposeText(
            "Drop the alpha channel", context.call->span,
            filledIn(shape[-1].is(4) ? "$[..., :3]" : "tf.image.grayscale_to_rgb($[..., :1])", image.span.text()),
            "The alpha channel is dropped");
    else if (rank == 3 && colours && !shape[-1].known())
        context.proposeText(
            "Convert only the grey images", context.call->span,
            filledIn("tf.gather($, tf.minimum([0, 1, 2], tf.shape($)[-1] - 1), axis=-1)", image.span.text()));
}

void channels(FixContext& context) {
    if (!context.is({code::ShapeMismatch, code::BroadcastMismatch, code::ReshapeMismatch, code::IndexOutOfRange,
                     code::CropTooLarge}))
        return;
    for (const StepPtr& decode : context.behind(OpKind::DecodeImage))
        for (const int count : {3, 1})
            if (numberOf(decode->operand("channels")) != count &&
                (count == 3 || statedShape(*context.call) || calls(context.call, OpKind::ToRgb)))
                context.proposeArgument(decode, "channels", std::to_string(count),
                                        count == 3 ? "Grey images become RGB, and alpha is dropped"
                                                   : "The colours are dropped");
    if (calls(context.call, {OpKind::Grayscale, OpKind::ToRgb}) && dataOperand(*context.call))
        conversionOfChannels(context, *dataOperand(*context.call));
    const FlowStage* greying = calls(context.culprit, OpKind::Grayscale) && context.culprit->stage != 0
                                   ? &context.flow.stage(context.culprit->stage)
                                   : nullptr;
    if (greying && context.stage && context.stage->inputs == FlowStages{greying})
        context.propose("Make the images grey afterwards",
                        [greying, own = context.stage->id](Rewrite& edit) { edit.moveAfter(greying->id, own); });
    if (const Operand* moved = calls(context.culprit, OpKind::Transpose) ? dataOperand(*context.culprit) : nullptr) {
        if (moved->type->rank() == 3)
            context.proposeArgument(context.culprit, "perm", "[1, 2, 0]");
        context.proposeRemoval("Leave the axes as they were", context.culprit);
    }
}

void statedShapes(FixContext& context) {
    const std::optional<std::vector<Index>> stated =
        calls(context.call, OpKind::AssertShape) ? statedShape(*context.call) : std::nullopt;
    const Operand* given = stated ? dataOperand(*context.call) : nullptr;
    if (!given)
        return;
    if (const Operand* size = calls(context.culprit, OpKind::Resize) ? passed(*context.culprit, "size") : nullptr;
        size && stated->size() >= 3 && stated->end()[-3] > 0 && stated->end()[-2] > 0)
        context.proposeArgument(context.culprit, "size", codeOf(std::span(*stated).subspan(stated->size() - 3, 2)));
    if (calls(context.culprit, OpKind::OneHot) && !stated->empty() && stated->back() > 1 &&
        context.is({code::ShapeMismatch}))
        context.proposeArgument(context.culprit, "depth", std::to_string(stated->back()));
    TensorType type = *given->type;
    if (const std::optional<Shape> seen = context.suspects.empty() ? std::nullopt : context.suspects[0].seen;
        seen && !type.shape.hasRank())
        type.shape = *seen;
    for (const Reshaping& way : reshapingsOf(type, *stated)) {
        if (!context.call->operand("self"))
            context.proposeWrap(way.title, *given, way.pattern, way.cost);
        else
            context.proposeText(way.title, context.call->span,
                                fmt::format("{} = tf.ensure_shape({}, {})", given->span.text(),
                                            filledIn(way.pattern, given->span.text()),
                                            context.call->operand("shape")->span.text()),
                                way.cost);
    }
}

void reshapes(FixContext& context) {
    const Operand* shape =
        context.is({code::ReshapeMismatch}) && context.call ? passed(*context.call, "shape") : nullptr;
    if (!shape || !dataOperand(*context.call))
        return;
    const Operand& given = *dataOperand(*context.call);
    const std::vector<Index> sizes = statedShape(*context.call).value_or(std::vector<Index>());
    const std::optional<Index> count = StaticShape(std::vector<Dim>(sizes.begin(), sizes.end())).count();
    for (const StepPtr& decode : context.behind(OpKind::DecodeRaw))
        for (const DType dtype : {DType::UInt8, DType::Float32, DType::Int64, DType::Int16})
            context.proposeArgument(decode, "out_type", codeOf(dtype));
    const Index held = context.fault.seen.empty() ? 0 : context.fault.seen[0].second.size();
    if (count && calls(given.type->maker, OpKind::DecodeRaw) && held > *count && held - *count <= 4)
        context.proposeWrap(fmt::format("Start at item {}", held - *count), given, fmt::format("$[{}:]", held - *count),
                            "The items before it are left out");
    if (const StepPtr& cut = given.type->maker; count && calls(cut, OpKind::Slice) && given.type->rank() == 1)
        context.proposeArgument(cut, "size", fmt::format("[{}]", *count));
    if (const StepPtr& cut = given.type->maker;
        count && calls(cut, OpKind::Subscript) && given.type->rank() == 1 && cut->operand(1)->items.size() == 3) {
        const std::string_view whole = cut->operand(0)->span.text();
        const auto start = static_cast<Index>(numberOf(&cut->operand(1)->items[0]).value_or(0));
        const std::optional<double> stop = numberOf(&cut->operand(1)->items[1]);
        if (stop)
            context.proposeText(fmt::format("Cut out {} items", grouped(*count)), cut->span,
                                filledIn(fmt::format("$[{}:{}]", start, start + *count), whole));
        for (const Index other : {start + 1, start - 1, start + 2})
            if (!stop && other >= 0)
                context.proposeText(fmt::format("Start at item {}", other), cut->span,
                                    filledIn(fmt::format("$[{}:]", other), whole));
    }
    if (isBatched(*given.type) && count)
        context.proposeWrap("Keep the batch axis", *shape, "[-1, *$]");
    if (sizes.size() == 3 && count && given.type->rank() == 3)
        context.proposeText(fmt::format("Resize to {} x {}", sizes[0], sizes[1]), context.call->span,
                            fmt::format("tf.image.resize({}, [{}, {}])", given.span.text(), sizes[0], sizes[1]),
                            "Images of other proportions are stretched");
    // One size that the data decides: the channels, or else the first.
    for (const std::size_t axis : {sizes.size() - 1, std::size_t{0}})
        if (count && axis < shape->items.size() && shape->items[axis].span != shape->span &&
            !context.flow.stageAt(context.culprit))
            context.proposeText(fmt::format("Let the data decide axis {}", axis), shape->items[axis].span, "-1");
}

void broadcasts(FixContext& context) {
    if (!context.is({code::BroadcastMismatch}) || !context.call)
        return;
    for (const StepPtr& read : context.behind(OpKind::Subscript))
        if (const Operand* whole = read->operand(0);
            whole->type && calls(whole->type->maker, OpKind::ShapeOf) && dataOperand(*whole->type->maker) &&
            numberOf(read->operand(1)) &&
            (numberOf(read->operand(1)) != 0.0 || !isBatched(*dataOperand(*whole->type->maker)->type)))
            for (const int axis : {-1, 1, 0})
                context.proposeText(fmt::format("Read the size of axis {}", axis), read->operand(1)->span,
                                    std::to_string(axis));
    const std::vector<const Operand*> operands = tensorOperands(*context.call);
    for (const Operand* operand : operands)
        for (const Operand* other : operands)
            if (const int missing = other->type->rank() - operand->type->rank();
                missing > 0 && operand->type->rank() > 0)
                context.proposeWrap(fmt::format("Line {} up with the first axes", labelOf(*operand)), *operand,
                                    fmt::format("$[..., {}]", joined(std::vector<std::string>(missing, "tf.newaxis"))));
}

void images(FixContext& context) {
    const Operand* given = context.call ? dataOperand(*context.call) : nullptr;
    if (!given)
        return;
    if (const Operand* width = passed(*context.call, "method"); numberOf(width) && passed(*context.call, "size")) {
        const Span& height = context.call->operand("size")->span;
        const Span both{height.source, height.begin, width->span.end};
        context.proposeText("Give height and width as one list", both, fmt::format("[{}]", both.text()));
    }
    const Index count = given->type->rank() == 1 ? given->type->shape[0].size : 0;
    for (const Index channels : {3, 1}) {
        const auto side = static_cast<Index>(std::sqrt(std::max<Index>(count, 0) / channels));
        if (!context.is({code::RankMismatch}) || !context.call->is(Trait::OnImages) || side < 8 ||
            side * side * channels != count)
            continue;
        const std::string title = fmt::format("Reshape to an image of {0} x {0}", side);
        context.proposeWrap(title, *given, fmt::format("tf.reshape($, [{0}, {0}, {1}])", side, channels));
        context.proposeWrap(title + ", from colour planes", *given,
                            fmt::format("tf.transpose(tf.reshape($, [{1}, {0}, {0}]), [1, 2, 0])", side, channels));
    }
    const auto isResized = [](const Operand* one) {
        return one->type->rank() >= 3 && calls(madeBy(one->type->shape[-2].origin), OpKind::Resize);
    };
    const std::vector<const Operand*> operands = tensorOperands(*context.call);
    if (operands.size() == 2 && context.is({code::BroadcastMismatch, code::ShapeMismatch}) &&
        isResized(operands[0]) != isResized(operands[1])) {
        const Operand& other = *operands[isResized(operands[0])];
        context.proposeWrap(fmt::format("Resize {} too", labelOf(other)), other,
                            fmt::format("tf.image.resize($, tf.shape({})[-3:-1], \"nearest\")",
                                        spanOf(*operands[!isResized(operands[0])]).text()));
    }
    if (const Operand* widths = passed(*context.call, "paddings");
        widths && context.is({code::RankMismatch, code::ShapeMismatch})) {
        const int missing = given->type->rank() - isBatched(*given->type) - static_cast<int>(widths->items.size());
        const std::string_view lead = isBatched(*given->type) ? "[0, 0], " : "";
        context.proposeWrap("Leave the other axes as they are", *widths,
                            given->type->rank() == 1 ? "[$]"
                                                     : fmt::format("[{}*${}]", lead, missing > 0 ? ", [0, 0]" : ""));
    }
}

void sizes(FixContext& context) {
    const Operand* given = context.call ? dataOperand(*context.call) : nullptr;
    if (!given || !given->span)
        return;
    if (const Operand* size = passed(*context.call, "size"); size && context.is({code::CropTooLarge})) {
        if (const std::vector<Index> crop = integersOf(size); crop.size() == 3) {
            const std::string atLeast = fmt::format("tf.maximum(tf.shape($)[:2], [{}, {}])", crop[0], crop[1]);
            context.proposeWrap("Enlarge images that are too small", *given,
                                fmt::format("tf.image.resize($, {})", atLeast), "Small images are stretched");
            context.proposeWrap("Pad images that are too small", *given,
                                fmt::format("tf.image.resize_with_crop_or_pad($, *tf.unstack({}))", atLeast),
                                "Zeros fill the margins");
        }
    }
    if (const StepPtr& crop = context.call;
        calls(crop, OpKind::Crop) && crop->operand("offset_height") && context.is({code::CropTooLarge}))
        context.propose("Give the box's size, and not its far corner", [crop](Rewrite& edit) {
            for (const int side : {3, 4})
                edit.wrap(*crop, *crop->operand(side), "$" + filledIn(" - $", crop->operand(side - 2)->span.text()));
        });
    if (const Operand* k = calls(context.call, OpKind::Sort) ? passed(*context.call, "k") : nullptr)
        context.proposeWrap("Take at most as many as there are", *k,
                            fmt::format("tf.minimum($, tf.shape({})[-1])", given->span.text()));
    if (calls(context.call, {OpKind::BooleanMask, OpKind::Gather}) && !passed(*context.call, "axis") &&
        context.is({code::ShapeMismatch, code::IndexOutOfRange}))
        for (int axis = given->type->rank() - 1; axis > 0; --axis)
            context.proposeArgument(context.call, "axis", std::to_string(axis));
    if (const StepPtr& shift = context.culprit;
        calls(shift, {OpKind::Add, OpKind::Subtract}) && context.is({code::IndexOutOfRange}))
        context.proposeRemoval("Leave the indices as they were", shift);
    if (calls(context.call, OpKind::Pad) && context.call->operand("offset_height") && context.call->operand(4))
        context.proposeText("Crop or pad to the size", context.call->span,
                            fmt::format("tf.image.resize_with_crop_or_pad({}, {}, {})", given->span.text(),
                                        context.call->operand(3)->span.text(), context.call->operand(4)->span.text()),
                            "Larger images lose their margins, and all are centred");
    // `limit - tf.shape(x)[0]` is negative for a row that is longer than the limit.
    for (const StepPtr& gap : context.behind(OpKind::Subtract))
        if (const Operand* limit = gap->operand(0);
            calls(context.call, OpKind::Pad) && passed(*context.call, "paddings") && numberOf(limit))
            context.proposeText(
                "Cut longer rows to the limit", context.call->span,
                filledIn(fmt::format("tf.pad($, tf.maximum({}, 0){})[:{}]", context.call->operand(1)->span.text(),
                                     passed(*context.call, "constant_values")
                                         ? fmt::format(", constant_values={}",
                                                       passed(*context.call, "constant_values")->span.text())
                                         : "",
                                     limit->span.text()),
                         given->span.text()),
                fmt::format("Items beyond the first {} are dropped", *numberOf(limit)));
    if (calls(context.call, OpKind::Stack) && context.is({code::ShapeMismatch}) && !passed(*context.call, "axis"))
        context.proposeText("Pad the rows to the longest", context.call->span,
                            filledIn("tf.ragged.stack($).to_tensor()", context.call->operand(0)->span.text()),
                            "Zeros or empty strings fill the gaps");
    if (passed(*context.call, "axis") && context.is({code::AxisOutOfRange, code::ShapeMismatch}))
        for (const char* axis : {"-1", "0"})
            context.proposeArgument(context.call, "axis", axis);
    if (calls(context.call, OpKind::Concat) && context.is({code::ShapeMismatch}))
        context.proposeArgument(context.call, "axis", "1");
    if (calls(context.call, OpKind::MatMul) && context.is({code::ShapeMismatch}))
        context.proposeArgument(context.call, "transpose_b", "True");
    if (const Operand* size = passed(*context.call, "size");
        size && calls(context.call, OpKind::Resize) && size->items.size() == 3)
        context.proposeWrap("Give only height and width", *size, "$[:2]");
    if (const Operand* size = passed(*context.call, "size");
        size && calls(context.call, OpKind::Crop) && given->type->rank() > 0 && size->items.size() == 2)
        context.proposeWrap("Keep all channels", *size,
                            given->type->shape[-1].known() ? fmt::format("[*$, {}]", given->type->shape[-1].size)
                                                           : "[*$, 3]");
}

void ranks(FixContext& context) {
    if (!context.is({code::RankMismatch, code::AxisOutOfRange}) || !context.call ||
        context.flow.stageAt(context.call) || calls(context.call, OpKind::AssertShape))
        return;
    if (calls(context.call, OpKind::Concat) && dataOperand(*context.call) &&
        dataOperand(*context.call)->type->rank() == 0)
        context.proposeText("Stack the values", context.call->span,
                            filledIn("tf.stack($)", context.call->operand(0)->span.text()));
    for (const Operand* operand : tensorOperands(*context.call)) {
        const int rank = operand->type->rank();
        if (rank > 0 && operand->type->shape[0].compatibleWith(1) && !isBatched(*operand->type))
            context.proposeWrap(fmt::format("Drop the first axis of {}", labelOf(*operand)), *operand,
                                "tf.squeeze($, 0)");
        if (rank > 1 && operand->type->shape[-1].is(1))
            context.proposeWrap(fmt::format("Drop the last axis of {}", labelOf(*operand)), *operand,
                                "tf.squeeze($, -1)");
        const bool hasChannels = rank == 3 && (operand->type->shape[-1].is(3) || operand->type->shape[-1].is(1));
        if (!hasChannels)
            context.proposeWrap(fmt::format("Give {} a last axis", labelOf(*operand)), *operand,
                                "tf.expand_dims($, -1)");
        if (rank > 0)
            context.proposeWrap(fmt::format("Give {} a first axis", labelOf(*operand)), *operand,
                                "tf.expand_dims($, 0)");
    }
}

} // namespace

void proposeForShapes(FixContext& context) {
    surplusAxes(context);
    channels(context);
    statedShapes(context);
    reshapes(context);
    broadcasts(context);
    images(context);
    sizes(context);
    ranks(context);
    if (context.is({code::RankMismatch}) && context.input() && context.input()->structure == Structure::flatTuple(2) &&
        context.input()->components[0].rank() == 0 && context.input()->components[1].rank() > 0)
        context.proposeMap("Swap the two components", "lambda x, y: (y, x)");
}

} // namespace shapescope::checks
