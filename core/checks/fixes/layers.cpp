#include "core/checks/fixes/model_edits.h"
#include "core/checks/fixes/proposals.h"
#include "core/syntax/parse.h"

#include <algorithm>

// Repairs for a layer that refuses what it is given.

namespace shapescope::checks {
namespace {

/// The value of a keyword in a call as it is written; nowhere if it has none.
Span keywordIn(const Step& call, std::string_view keyword) {
    const syntax::ExpressionPtr parsed = call.span ? syntax::parseExpression(call.span).expression : nullptr;
    if (const auto* written = parsed ? parsed->as<syntax::Call>() : nullptr)
        for (const syntax::Argument& argument : written->arguments)
            if (argument.name == keyword)
                return argument.span;
    return {};
}

void proposeForRank(FixContext& context, const TensorType& given) {
    const StaticShape& shape = given.shape;
    const StepPtr maker = madeBy(shape.rankOrigin);
    if (const StepPtr recurrent = recurrentLayerOf(maker); recurrent && recurrent->operand("return_sequences"))
        context.proposeArgument(recurrent, "return_sequences", "True");
    const bool isStated = maker && maker->stage == 0 && !constructionOf(maker);
    if (isStated && shape.rank() > 1) {
        const StaticShape example = shape.slice(1);
        if (example.rank() > 1 && example[-1].is(1))
            proposeInputShape(context, given, example.removed(example.rank() - 1));
        if (example.rank() > 1)
            proposeInputShape(context, given, example.slice(1));
        proposeInputShape(context, given, example + StaticShape{1});
    }
    if (const std::optional<FedComponent> fed =
            constructionOf(maker) ? std::nullopt : fedComponentOf(context.flow, given)) {
        proposeBatching(context, *fed);
        context.propose("Add a last axis of size 1",
                        changeOfFeeds(context.flow, *fed, "tf.expand_dims($, -1)", "$[..., None]"));
        if (const FlowStage* again =
                shape.rank() > 1 && isBatchAxis(shape[1]) ? context.flow.stageAt(madeBy(shape[0].origin)) : nullptr)
            context.propose("Remove the second " + again->title, [id = again->id](Rewrite& edit) { edit.remove(id); });
    }
    if (shape.rank() > 3 && shape[-1].known())
        context.propose("Make a sequence of the positions",
                        layerBefore(context.call, fmt::format("Reshape((-1, {}))", shape[-1].size)));
    if (shape.rank() == 2 && shape[-1].known())
        context.propose("Make a sequence of the features",
                        layerBefore(context.call, fmt::format("Reshape(({}, 1))", shape[-1].size)));
}

/// For images that have shrunk to nothing, or to other sizes than those that they are joined with.
void proposeForImageSizes(FixContext& context, const TensorType& given) {
    const StaticShape& shape = given.shape;
    std::vector<StepPtr> calls = context.behind({OpKind::Convolution, OpKind::Pooling});
    const bool isFirst = calls.empty();
    if (isFirst && shape.rank() == 4 && isChannelCount(shape[1].size) && !isChannelCount(shape[3].size))
        proposeInputShape(context, given, {shape[2], shape[3], shape[1]});
    if (isFirst && shape.rank() == 3 && shape[1].is(1))
        proposeInputShape(context, given, {shape[2], shape[1]});
    calls.insert(calls.begin(), context.call);
    for (const OpPattern& kinds : {OpPattern(OpKind::Convolution), OpPattern{OpKind::Convolution, OpKind::Pooling}}) {
        std::vector<Edit> edits;
        for (const StepPtr& call : calls)
            if (const StepPtr made = call->is(kinds) ? constructionOf(call) : nullptr;
                made && made->operand("padding") && made->operand("padding")->text == "'valid'")
                edits.emplace_back([made](Rewrite& edit) { edit.setArgument(*made, "padding", "\"same\""); });
        if (!edits.empty())
            context.propose(kinds.matches(OpKind::Pooling, {})
                                ? "Pad the convolutions and the poolings, with padding=\"same\""
                                : "Pad the convolutions, with padding=\"same\"",
                            inTurn(std::move(edits)));
    }
}

/// The layer that has chosen the size of this axis gets another.
void proposeWidth(FixContext& context, const Dim& axis, Index size) {
    if (const StepPtr made = size > 0 ? constructionOf(madeBy(axis.origin)) : nullptr)
        for (const std::string_view parameter : {"units", "filters"})
            if (numberOf(made->operand(parameter)) == static_cast<double>(axis.size))
                context.proposeArgument(made, parameter, std::to_string(size));
}

void proposeForWidths(FixContext& context, const TensorType& given) {
    const StaticShape& shape = given.shape;
    const StepPtr made = constructionOf(context.call);
    // Of two inputs that are merged, the one that was made last is the likelier to be wrong.
    if (const TensorType* other = context.suspects.size() > 1 ? context.suspects[1].type : nullptr) {
        const bool isLater = given.definition > other->definition;
        proposeWidth(context, (isLater ? given : *other).shape[-1], (isLater ? *other : given).shape[-1].size);
    }
    if (std::vector<Index> target = integersOf(made ? made->operand("target_shape") : nullptr); !target.empty()) {
        if (shape.rank() == 2)
            proposeWidth(context, shape[1],
                         StaticShape(std::vector<Dim>(target.begin(), target.end())).count().value_or(0));
        for (const Index axis : {Index{0}, std::ssize(target) - 1}) {
            StaticShape sizes(std::vector<Dim>(target.begin(), target.end()));
            const Index others = sizes.removed(static_cast<int>(axis)).count().value_or(0),
                        all = shape.slice(1).count().value_or(0);
            if (others > 0 && all > 0 && all % others == 0)
                context.proposeArgument(made, "target_shape",
                                        tupleOf(sizes.replaced(static_cast<int>(axis), all / others)));
        }
    }
    const StepPtr flatten = shape.rank() == 2 && !shape[1].known() ? given.maker : nullptr;
    const Operand* features = constructionOf(flatten) ? dataOperand(*flatten) : nullptr;
    if (features && features->type->rank() > 2)
        context.propose("Average over the positions",
                        layerInPlaceOf(flatten, fmt::format("GlobalAveragePooling{}D()", features->type->rank() - 2)),
                        "Where a feature lies is dropped");
}

} // namespace

void proposeInputShape(FixContext& context, const TensorType& input, const StaticShape& example) {
    const StepPtr stating = madeBy(input.shape.rankOrigin);
    if (!stating)
        return;
    const std::string code = tupleOf(example), title = "Let the model take " + example.inserted(0, Dim()).text();
    if (passed(*stating, "shape"))
        context.propose(title, [=](Rewrite& edit) { edit.setArgument(*stating, "shape", code); });
    for (const std::string_view keyword : {"input_shape", "input_dim"})
        if (const Span written = keywordIn(*stating, keyword))
            context.proposeText(title, written,
                                keyword == "input_dim" && example.rank() == 1 ? "input_dim=" + example[0].text()
                                                                              : "input_shape=" + code);
    for (const std::string_view keyword : {"batch_shape", "batch_input_shape"})
        if (const Span written = keywordIn(*stating, keyword))
            context.proposeText(title, written,
                                fmt::format("{}={}", keyword, tupleOf(example.inserted(0, input.shape[0]))));
}

void proposeBatching(FixContext& context, const FedComponent& component) {
    std::vector<Edit> edits;
    for (const FedComponent& one : withItsLikes(context.flow, component))
        if (const FlowStage& stage = *one.feed->stage; stage.type->batchAxes == 0 && !isBatched(one.type()))
            edits.emplace_back([id = stage.id](Rewrite& edit) {
                edit.insertAfter(id, "batch", {{"batch_size", "32"}});
            });
    if (!edits.empty())
        context.propose("Add Batch", inTurn(std::move(edits)));
}

void proposeForLayers(FixContext& context) {
    if (!context.is({code::LayerInput}) || !context.call || context.suspects.empty() || !context.suspects[0].type)
        return;
    const SuspectOperand& given = context.suspects[0];
    if (given.aspect == Aspect::Rank)
        proposeForRank(context, *given.type);
    if (given.aspect == Aspect::Axis) {
        proposeForWidths(context, *given.type);
        proposeForImageSizes(context, *given.type);
    }
}

} // namespace shapescope::checks
