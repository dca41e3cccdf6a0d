#include "core/base/text.h"
#include "core/checks/fixes/proposals.h"
#include "core/checks/fixes/reshaping.h"

#include <algorithm>
#include <cmath>

// Repairs of ranks and sizes, inside functions.

namespace shapescope::checks {
namespace {

/// An axis that a call behind the failure added, and that nobody wanted.
void surplusAxes(Trouble& trouble) {
    if (!trouble.is({code::RankMismatch, code::ShapeMismatch, code::PredicateNotScalar, code::BroadcastMismatch}))
        return;
    for (const StepPtr& gather : trouble.behind("gather"))
        if (!passed(*gather, "batch_dims") && !passed(*gather, "axis"))
            trouble.proposeArgument(gather, "batch_dims", "1");
    for (const StepPtr& again : trouble.behind("one_hot"))
        if (const Operand* given = dataOperand(*again);
            given && calls(uncast(*given).type->maker, "one_hot to_categorical"))
            trouble.proposeText("Encode only once", again->span, std::string(uncast(*given).span.text()));
    if (calls(trouble.culprit, "expand_dims squeeze") && dataOperand(*trouble.culprit))
        trouble.proposeText(fmt::format("Remove the {}", verbOf(*trouble.culprit)), trouble.culprit->span,
                            std::string(dataOperand(*trouble.culprit)->span.text()));
    if (calls(trouble.culprit, "slice strided_slice __getitem__") &&
        trouble.is({code::PredicateNotScalar, code::RankMismatch}) && !trouble.accused.empty() &&
        trouble.accused[0].type && trouble.accused[0].type->rank() > 0 && trouble.accused[0].type->shape[-1].is(1))
        trouble.proposeText("Take the single item", trouble.culprit->span,
                            filledIn("$[0]", trouble.culprit->span.text()));
    for (const StepPtr& step : {trouble.culprit, trouble.call})
        for (std::size_t i = 0; step && i < step->operands.size(); ++i)
            if (const Operand& list = step->operands[i];
                list.items.size() == 1 && list.items[0].type && list.span.text().starts_with('['))
                trouble.proposeText(
                    fmt::format("Take {} out of its list", list.span.text().substr(1, list.span.text().size() - 2)),
                    list.span, std::string(list.span.text().substr(1, list.span.text().size() - 2)));
}

void channels(Trouble& trouble) {
    if (!trouble.is({code::ShapeMismatch, code::BroadcastMismatch, code::ReshapeMismatch, code::IndexOutOfRange,
                     code::CropTooLarge}))
        return;
    for (const StepPtr& decode : trouble.behind(decodingVerbs))
        for (const int count : {3, 1})
            if (numberOf(decode->operand("channels")) != count &&
                (count == 3 || statedShape(*trouble.call) || calls(trouble.call, "grayscale_to_rgb")))
                trouble.proposeArgument(decode, "channels", std::to_string(count),
                                        count == 3 ? "Grey images become RGB, and alpha is dropped"
                                                   : "The colours are dropped");
    const Operand* image = trouble.call ? dataOperand(*trouble.call) : nullptr;
    if (image && calls(trouble.call, "rgb_to_grayscale grayscale_to_rgb"))
        trouble.proposeText("Leave the channels as they are", trouble.call->span, std::string(image->span.text()));
    const TracedStage* greying = calls(trouble.culprit, "rgb_to_grayscale") && trouble.culprit->stage != 0
                                     ? &trouble.plan.stage(trouble.culprit->stage)
                                     : nullptr;
    if (greying && trouble.stage && trouble.stage->inputs == std::vector{greying->number})
        trouble.propose("Make the images grey afterwards", [greying, own = trouble.stage->number](Rewrite& edit) {
            edit.moveAfter(greying->number, own);
        });
    if (const Operand* moved = calls(trouble.culprit, "transpose") ? dataOperand(*trouble.culprit) : nullptr) {
        if (moved->type->rank() == 3)
            trouble.proposeArgument(trouble.culprit, "perm", "[1, 2, 0]");
        trouble.proposeText("Leave the axes as they were", trouble.culprit->span, std::string(moved->span.text()));
    }
}

void statedShapes(Trouble& trouble) {
    const std::optional<std::vector<Index>> stated =
        calls(trouble.call, assertingVerbs) ? statedShape(*trouble.call) : std::nullopt;
    const Operand* given = stated ? dataOperand(*trouble.call) : nullptr;
    if (!given)
        return;
    if (const Operand* size =
            calls(trouble.culprit, "resize resize_images") ? passed(*trouble.culprit, "size") : nullptr;
        size && stated->size() >= 3 && stated->end()[-3] > 0 && stated->end()[-2] > 0)
        trouble.proposeArgument(trouble.culprit, "size", codeOf(std::span(*stated).subspan(stated->size() - 3, 2)));
    if (calls(trouble.culprit, "one_hot") && !stated->empty() && stated->back() > 1 &&
        trouble.is({code::ShapeMismatch}))
        trouble.proposeArgument(trouble.culprit, "depth", std::to_string(stated->back()));
    TensorType type = *given->type;
    if (const std::optional<Shape> seen = trouble.accused.empty() ? std::nullopt : trouble.accused[0].seen;
        seen && !type.shape.hasRank())
        type.shape = *seen;
    for (const Reshaping& way : reshapingsOf(type, *stated)) {
        if (calls(trouble.call, "ensure_shape"))
            trouble.proposeWrap(way.title, *given, way.pattern, way.cost);
        else
            trouble.proposeText(way.title, trouble.call->span,
                                fmt::format("{} = tf.ensure_shape({}, {})", given->span.text(),
                                            filledIn(way.pattern, given->span.text()),
                                            trouble.call->operand("shape")->span.text()),
                                way.cost);
    }
}

void reshapes(Trouble& trouble) {
    const Operand* shape =
        trouble.is({code::ReshapeMismatch}) && trouble.call ? passed(*trouble.call, "shape") : nullptr;
    if (!shape || !dataOperand(*trouble.call))
        return;
    const Operand& given = *dataOperand(*trouble.call);
    const std::vector<Index> sizes = statedShape(*trouble.call).value_or(std::vector<Index>());
    const std::optional<Index> count = StaticShape(std::vector<Dim>(sizes.begin(), sizes.end())).count();
    for (const StepPtr& decode : trouble.behind("decode_raw"))
        for (const DType dtype : {DType::UInt8, DType::Float32, DType::Int64, DType::Int16})
            trouble.proposeArgument(decode, "out_type", codeOf(dtype));
    const Index held = trouble.fault.seen.empty() ? 0 : trouble.fault.seen[0].second.size();
    if (count && calls(given.type->maker, "decode_raw") && held > *count && held - *count <= 4)
        trouble.proposeWrap(fmt::format("Start at item {}", held - *count), given, fmt::format("$[{}:]", held - *count),
                            "The items before it are left out");
    if (const StepPtr& cut = given.type->maker; count && calls(cut, "slice") && given.type->rank() == 1)
        trouble.proposeArgument(cut, "size", fmt::format("[{}]", *count));
    if (const StepPtr& cut = given.type->maker;
        count && calls(cut, "__getitem__") && given.type->rank() == 1 && cut->operand(1)->items.size() == 3) {
        const std::string_view whole = cut->operand(0)->span.text();
        const auto start = static_cast<Index>(numberOf(&cut->operand(1)->items[0]).value_or(0));
        const std::optional<double> stop = numberOf(&cut->operand(1)->items[1]);
        if (stop)
            trouble.proposeText(fmt::format("Cut out {} items", grouped(*count)), cut->span,
                                filledIn(fmt::format("$[{}:{}]", start, start + *count), whole));
        for (const Index other : {start + 1, start - 1, start + 2})
            if (!stop && other >= 0)
                trouble.proposeText(fmt::format("Start at item {}", other), cut->span,
                                    filledIn(fmt::format("$[{}:]", other), whole));
    }
    if (isBatched(*given.type) && count)
        trouble.proposeWrap("Keep the batch axis", *shape, "[-1, *$]");
    if (sizes.size() == 3 && count && given.type->rank() == 3)
        trouble.proposeText(fmt::format("Resize to {} x {}", sizes[0], sizes[1]), trouble.call->span,
                            fmt::format("tf.image.resize({}, [{}, {}])", given.span.text(), sizes[0], sizes[1]),
                            "Images of other proportions are stretched");
    // One size that the data decides: the channels, or else the first.
    for (const std::size_t axis : {sizes.size() - 1, std::size_t{0}})
        if (count && axis < shape->items.size() && shape->items[axis].span != shape->span &&
            !stageAt(trouble.plan, trouble.culprit))
            trouble.proposeText(fmt::format("Let the data decide axis {}", axis), shape->items[axis].span, "-1");
}

void broadcasts(Trouble& trouble) {
    if (!trouble.is({code::BroadcastMismatch}) || !trouble.call)
        return;
    for (const StepPtr& read : trouble.behind("__getitem__"))
        if (const Operand* whole = read->operand(0);
            whole->type && calls(whole->type->maker, "shape") && dataOperand(*whole->type->maker) &&
            numberOf(read->operand(1)) &&
            (numberOf(read->operand(1)) != 0.0 || !isBatched(*dataOperand(*whole->type->maker)->type)))
            for (const int axis : {-1, 1, 0})
                trouble.proposeText(fmt::format("Read the size of axis {}", axis), read->operand(1)->span,
                                    std::to_string(axis));
    const std::vector<const Operand*> operands = tensorOperands(*trouble.call);
    for (const Operand* operand : operands)
        for (const Operand* other : operands)
            if (const int missing = other->type->rank() - operand->type->rank();
                missing > 0 && operand->type->rank() > 0)
                trouble.proposeWrap(fmt::format("Line {} up with the first axes", labelOf(*operand)), *operand,
                                    fmt::format("$[..., {}]", joined(std::vector<std::string>(missing, "tf.newaxis"))));
}

void images(Trouble& trouble) {
    const Operand* given = trouble.call ? dataOperand(*trouble.call) : nullptr;
    if (!given)
        return;
    if (const Operand* width = passed(*trouble.call, "method"); numberOf(width) && passed(*trouble.call, "size")) {
        const Span& height = trouble.call->operand("size")->span;
        const Span both{height.source, height.begin, width->span.end};
        trouble.proposeText("Give height and width as one list", both, fmt::format("[{}]", both.text()));
    }
    const Index count = given->type->rank() == 1 ? given->type->shape[0].size : 0;
    for (const Index channels : {3, 1}) {
        const auto side = static_cast<Index>(std::sqrt(std::max<Index>(count, 0) / channels));
        if (!trouble.is({code::RankMismatch}) || !trouble.call->op.starts_with("tf.image.") || side < 8 ||
            side * side * channels != count)
            continue;
        const std::string title = fmt::format("Reshape to an image of {0} x {0}", side);
        trouble.proposeWrap(title, *given, fmt::format("tf.reshape($, [{0}, {0}, {1}])", side, channels));
        trouble.proposeWrap(title + ", from colour planes", *given,
                            fmt::format("tf.transpose(tf.reshape($, [{1}, {0}, {0}]), [1, 2, 0])", side, channels));
    }
    const auto isResized = [](const Operand* one) {
        return one->type->rank() >= 3 && calls(madeBy(one->type->shape[-2].origin), "resize");
    };
    const std::vector<const Operand*> operands = tensorOperands(*trouble.call);
    if (operands.size() == 2 && trouble.is({code::BroadcastMismatch, code::ShapeMismatch}) &&
        isResized(operands[0]) != isResized(operands[1])) {
        const Operand& other = *operands[isResized(operands[0])];
        trouble.proposeWrap(fmt::format("Resize {} too", labelOf(other)), other,
                            fmt::format("tf.image.resize($, tf.shape({})[-3:-1], \"nearest\")",
                                        spanOf(*operands[!isResized(operands[0])]).text()));
    }
    if (const Operand* widths = passed(*trouble.call, "paddings");
        widths && trouble.is({code::RankMismatch, code::ShapeMismatch})) {
        const int missing = given->type->rank() - isBatched(*given->type) - static_cast<int>(widths->items.size());
        const std::string_view lead = isBatched(*given->type) ? "[0, 0], " : "";
        trouble.proposeWrap("Leave the other axes as they are", *widths,
                            given->type->rank() == 1 ? "[$]"
                                                     : fmt::format("[{}*${}]", lead, missing > 0 ? ", [0, 0]" : ""));
    }
}

void sizes(Trouble& trouble) {
    const Operand* given = trouble.call ? dataOperand(*trouble.call) : nullptr;
    if (!given || !given->span)
        return;
    if (const Operand* size = passed(*trouble.call, "size"); size && trouble.is({code::CropTooLarge})) {
        if (const std::vector<Index> crop = integersOf(size); crop.size() == 3) {
            const std::string atLeast = fmt::format("tf.maximum(tf.shape($)[:2], [{}, {}])", crop[0], crop[1]);
            trouble.proposeWrap("Enlarge images that are too small", *given,
                                fmt::format("tf.image.resize($, {})", atLeast), "Small images are stretched");
            trouble.proposeWrap("Pad images that are too small", *given,
                                fmt::format("tf.image.resize_with_crop_or_pad($, *tf.unstack({}))", atLeast),
                                "Zeros fill the margins");
        }
    }
    if (const StepPtr& crop = trouble.call; calls(crop, "crop_to_bounding_box") && trouble.is({code::CropTooLarge}))
        trouble.propose("Give the box's size, and not its far corner", [crop](Rewrite& edit) {
            for (const int side : {3, 4})
                edit.wrap(*crop, *crop->operand(side), "$" + filledIn(" - $", crop->operand(side - 2)->span.text()));
        });
    if (const Operand* k = calls(trouble.call, "top_k") ? passed(*trouble.call, "k") : nullptr)
        trouble.proposeWrap("Take at most as many as there are", *k,
                            fmt::format("tf.minimum($, tf.shape({})[-1])", given->span.text()));
    if (calls(trouble.call, "boolean_mask gather") && !passed(*trouble.call, "axis") &&
        trouble.is({code::ShapeMismatch, code::IndexOutOfRange}))
        for (int axis = given->type->rank() - 1; axis > 0; --axis)
            trouble.proposeArgument(trouble.call, "axis", std::to_string(axis));
    if (const StepPtr& shift = trouble.culprit; calls(shift, "__add__ __sub__") && trouble.is({code::IndexOutOfRange}))
        trouble.proposeText("Leave the indices as they were", shift->span, std::string(shift->operand(0)->span.text()));
    if (calls(trouble.call, "pad_to_bounding_box") && trouble.call->operand(4))
        trouble.proposeText("Crop or pad to the size", trouble.call->span,
                            fmt::format("tf.image.resize_with_crop_or_pad({}, {}, {})", given->span.text(),
                                        trouble.call->operand(3)->span.text(), trouble.call->operand(4)->span.text()),
                            "Larger images lose their margins, and all are centred");
    // `limit - tf.shape(x)[0]` is negative for a row that is longer than the limit.
    for (const StepPtr& gap : trouble.behind("__sub__"))
        if (const Operand* limit = gap->operand(0); calls(trouble.call, "pad") && numberOf(limit))
            trouble.proposeText(
                "Cut longer rows to the limit", trouble.call->span,
                filledIn(fmt::format("tf.pad($, tf.maximum({}, 0){})[:{}]", trouble.call->operand(1)->span.text(),
                                     passed(*trouble.call, "constant_values")
                                         ? fmt::format(", constant_values={}",
                                                       passed(*trouble.call, "constant_values")->span.text())
                                         : "",
                                     limit->span.text()),
                         given->span.text()),
                fmt::format("Items beyond the first {} are dropped", *numberOf(limit)));
    if (calls(trouble.call, "stack") && trouble.is({code::ShapeMismatch}) && !passed(*trouble.call, "axis"))
        trouble.proposeText("Pad the rows to the longest", trouble.call->span,
                            filledIn("tf.ragged.stack($).to_tensor()", trouble.call->operand(0)->span.text()),
                            "Zeros or empty strings fill the gaps");
    if (passed(*trouble.call, "axis") && trouble.is({code::AxisOutOfRange, code::ShapeMismatch}))
        for (const char* axis : {"-1", "0"})
            trouble.proposeArgument(trouble.call, "axis", axis);
    if (calls(trouble.call, "concat") && trouble.is({code::ShapeMismatch}))
        trouble.proposeArgument(trouble.call, "axis", "1");
    if (calls(trouble.call, "matmul") && trouble.is({code::ShapeMismatch}))
        trouble.proposeArgument(trouble.call, "transpose_b", "True");
    if (const Operand* size = passed(*trouble.call, "size");
        size && calls(trouble.call, "resize resize_images") && size->items.size() == 3)
        trouble.proposeWrap("Give only height and width", *size, "$[:2]");
    if (const Operand* size = passed(*trouble.call, "size");
        size && calls(trouble.call, "random_crop") && given->type->rank() > 0 && size->items.size() == 2)
        trouble.proposeWrap("Keep all channels", *size,
                            given->type->shape[-1].known() ? fmt::format("[*$, {}]", given->type->shape[-1].size)
                                                           : "[*$, 3]");
}

void ranks(Trouble& trouble) {
    if (!trouble.is({code::RankMismatch, code::AxisOutOfRange}) || !trouble.call ||
        stageAt(trouble.plan, trouble.call) || calls(trouble.call, assertingVerbs))
        return;
    if (calls(trouble.call, "concat") && dataOperand(*trouble.call) && dataOperand(*trouble.call)->type->rank() == 0)
        trouble.proposeText("Stack the values", trouble.call->span,
                            filledIn("tf.stack($)", trouble.call->operand(0)->span.text()));
    for (const Operand* operand : tensorOperands(*trouble.call)) {
        const int rank = operand->type->rank();
        if (rank > 0 && operand->type->shape[0].compatibleWith(1) && !isBatched(*operand->type))
            trouble.proposeWrap(fmt::format("Drop the first axis of {}", labelOf(*operand)), *operand,
                                "tf.squeeze($, 0)");
        if (rank > 1 && operand->type->shape[-1].is(1))
            trouble.proposeWrap(fmt::format("Drop the last axis of {}", labelOf(*operand)), *operand,
                                "tf.squeeze($, -1)");
        const bool hasChannels = rank == 3 && (operand->type->shape[-1].is(3) || operand->type->shape[-1].is(1));
        if (!hasChannels)
            trouble.proposeWrap(fmt::format("Give {} a last axis", labelOf(*operand)), *operand,
                                "tf.expand_dims($, -1)");
        if (rank > 0)
            trouble.proposeWrap(fmt::format("Give {} a first axis", labelOf(*operand)), *operand,
                                "tf.expand_dims($, 0)");
    }
}

} // namespace

void proposeForShapes(Trouble& trouble) {
    surplusAxes(trouble);
    channels(trouble);
    statedShapes(trouble);
    reshapes(trouble);
    broadcasts(trouble);
    images(trouble);
    sizes(trouble);
    ranks(trouble);
    if (trouble.is({code::RankMismatch}) && trouble.input() && trouble.input()->structure == Structure::flatTuple(2) &&
        trouble.input()->components[0].rank() == 0 && trouble.input()->components[1].rank() > 0)
        trouble.proposeMap("Swap the two components", "lambda x, y: (y, x)");
}

} // namespace shapescope::checks
