#include "core/checks/causes/causes.h"
#include "core/checks/fixes/model_edits.h"

// Why a model, or one of its layers, refuses what it is given.

namespace shapescope::checks {
namespace {

std::vector<Index> sizesIn(const StaticShape& shape) {
    const Shape sizes = shape.sizes();
    return {sizes.begin(), sizes.end()};
}

/// A layer is changed where it is made, which need not be where it is called.
std::optional<Cause> blameLayer(const BlameContext& context, const StepPtr& step, const std::string& deed,
                                std::string brief) {
    const StepPtr made = constructionOf(step) ? constructionOf(step) : writtenStep(step);
    if (!made || !made->span || made->span.line() == context.fault.span.line())
        return std::nullopt;
    return causeAt(context.flow, made, fmt::format("{} {}", whereIs(context.flow, made), deed), std::move(brief));
}

/// The last stage that could have given the elements another form.
StepPtr shaperOf(const FlowStage& stage) {
    const FlowStage* last = firstMatching(stage.lane(), {OpKind::Map, OpKind::FlatMap, OpKind::Zip});
    return (last ? *last : stage.source()).step;
}

bool lacksBatch(const FedComponent& fed) {
    return fed.feed->stage->type->batchAxes == 0 &&
           !firstMatching(fed.feed->stage->lane(), {Trait::Batches, Trait::LoadsBatches}) && fed.feed->stage->input();
}

std::optional<Cause> missingBatch(const BlameContext& context, const FedComponent& fed) {
    return context.blame(fed.feed->stage->step, "ends the pipeline without a batch", "gives no batches");
}

/// The script can change that, unlike what a file holds.
bool isChosen(const std::optional<Cause>& cause) {
    return cause && cause->step &&
           !calls(cause->step, {Trait::ReadsData, Trait::Generates, OpKind::FromSlices, OpKind::Feed});
}

std::optional<Cause> inStructure(const BlameContext& context) {
    for (const Operand* given : tensorOperands(*context.failed))
        if (const std::optional<FedComponent> fed = fedComponentOf(context.flow, *given->type))
            if (const StepPtr shaper = shaperOf(*fed->feed->stage); shaper && shaper->span != context.fault.span)
                return context.blame(shaper, "decides what an element holds", "makes the elements");
    const Operand* inputs = context.failed->operand("expected");
    const TensorType* first =
        inputs && !inputs->items.empty() && inputs->items.back().type ? &*inputs->items.back().type : nullptr;
    return first ? blameLayer(context, first->maker, "makes an input of the model", "makes an input") : std::nullopt;
}

std::optional<Cause> inInput(const BlameContext& context) {
    if (context.suspects.empty() || !context.suspects[0].type || context.suspects[0].aspect == Aspect::Structure)
        return inStructure(context);
    const SuspectOperand& given = context.suspects[0];
    const StaticShape& shape = given.type->shape;
    if (!shape.hasRank())
        return causeInShape(context, given);
    const TensorType* wanted = context.suspects.size() > 1 ? context.suspects[1].type : nullptr;
    const std::optional<FedComponent> fed = fedComponentOf(context.flow, *given.type);
    if (!wanted)
        return std::nullopt;
    if (given.aspect == Aspect::DType)
        return fed ? context.blame(shaperOf(*fed->feed->stage), "leaves the features as " + given.type->text(),
                                   "gives this dtype")
                   : std::nullopt;
    if (wanted->shape.slice(1).compatibleWith(shape)) {
        if (fed && lacksBatch(*fed))
            return missingBatch(context, *fed);
        // One example is given where a batch is needed, unless the Input states the number of examples too.
        if (!fed || fed->feed->purpose == FeedPurpose::Prediction)
            return std::nullopt;
    }
    SuspectOperand named = given;
    named.name = "the features";
    const bool statesExamples =
        wanted->rank() == shape.rank() + 1 && wanted->shape.slice(2).compatibleWith(shape.slice(1));
    if (std::optional<Cause> cause =
            statesExamples ? std::nullopt : causeOfMisfit(context, named, sizesIn(wanted->shape.replaced(0, Dim())));
        isChosen(cause))
        return cause;
    return blameLayer(context, madeBy(wanted->shape.rankOrigin), "states the shape " + wanted->shape.text(),
                      "states the input");
}

std::optional<Cause> inLayer(const BlameContext& context) {
    const SuspectOperand* given = context.suspects.empty() ? nullptr : &context.suspects[0];
    if (given && given->type && given->aspect == Aspect::Rank) {
        const StepPtr maker = madeBy(given->type->shape.rankOrigin);
        const std::optional<FedComponent> fed = fedComponentOf(context.flow, *given->type);
        const std::string deed = "leads to the shape " + given->type->shape.text();
        const bool isOfData = maker && (maker->stage != 0 || (!constructionOf(maker) && fed));
        if (isOfData && fed && lacksBatch(*fed))
            return missingBatch(context, *fed);
        if (isOfData && fed) {
            const std::optional<Cause> cause = causeInShape(context, *given);
            return isChosen(cause) && !calls(cause->step, Trait::Batches)
                       ? cause
                       : context.blame(shaperOf(*fed->feed->stage), deed, "gives these axes");
        }
        if (std::optional<Cause> cause = blameLayer(
                context, maker,
                calls(maker, OpKind::Recurrent) ? "gives only its last step, " + given->type->shape.text() : deed,
                "gives these axes"))
            return cause;
    }
    const auto widthMaker = [](const SuspectOperand& one) {
        const bool isLast =
            one.type && one.aspect == Aspect::Axis && one.type->rank() > 0 && one.axis == one.type->rank() - 1;
        return isLast ? madeBy(one.type->shape[-1].origin) : nullptr;
    };
    if (context.suspects.size() > 1 && widthMaker(*given) && widthMaker(context.suspects[1])) {
        const SuspectOperand& later =
            given->type->definition > context.suspects[1].type->definition ? *given : context.suspects[1];
        if (constructionOf(widthMaker(later)))
            return blameLayer(context, widthMaker(later), "leads to the shape " + later.type->shape.text(),
                              "sets this size");
    }
    if (given && widthMaker(*given) && !given->type->shape[-1].known())
        return blameLayer(context, widthMaker(*given), "leaves the last size open", "leaves a size open");
    // A size that differs from that of an earlier call, or of another input, is wrong where it was chosen.
    if (given && given->type && given->aspect == Aspect::Axis && given->axis >= 0 &&
        given->axis < given->type->rank() && !context.failed->is({OpKind::Convolution, OpKind::Pooling}))
        if (const StepPtr maker = madeBy(given->type->shape[given->axis].origin); maker && maker->stage != 0)
            return context.blame(maker, "leads to the shape " + given->type->shape.text(), "sets this size");
    return std::nullopt;
}

} // namespace

std::optional<Cause> causeInLayers(const BlameContext& context) {
    if (!context.failed)
        return std::nullopt;
    if (context.is({code::ModelInput}))
        return inInput(context);
    const std::optional<Cause> cause = inLayer(context);
    return cause ? cause : blameLayer(context, context.failed, "cannot take that", "cannot take its input");
}

} // namespace shapescope::checks
