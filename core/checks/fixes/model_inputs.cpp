#include "core/checks/fixes/model_edits.h"
#include "core/checks/fixes/proposals.h"
#include "core/checks/fixes/reshaping.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"

#include <algorithm>

// Repairs for data that a model's Input refuses.

namespace shapescope::checks {
namespace {

/// The same for NumPy, where it has a plainer way; else empty.
std::string forArrays(const std::string& pattern) {
    if (pattern == "tf.expand_dims($, -1)")
        return "$[..., None]";
    for (const std::string_view name : {"reshape", "transpose", "squeeze"})
        if (const std::string call = fmt::format("tf.{}($, ", name); pattern.starts_with(call))
            return fmt::format("$.{}({}", name, pattern.substr(call.size()));
    return {};
}

void proposeOnData(FixContext& context, const SuspectOperand& given, const Reshaping& way) {
    if (const std::optional<FedComponent> fed = fedComponentOf(context.flow, *given.type);
        fed && fed->feed->step->is(OpKind::Feed))
        context.propose(way.title, changeOfFeeds(context.flow, *fed, way.pattern, forArrays(way.pattern)), way.cost);
    else if (given.operand->span)
        context.proposeText(way.title, given.operand->span, filledIn(way.pattern, given.operand->span.text()),
                            way.cost);
}

/// Where a loader or a resize has chosen the size or the channels of images, that is where they change.
void proposeOnLoaders(FixContext& context, const FedComponent& fed, const StaticShape& wanted) {
    std::vector<Edit> edits;
    std::string title;
    for (const FedComponent& one : withItsLikes(context.flow, fed)) {
        const StaticShape& shape = one.type().shape;
        if (shape.rank() != 4 || wanted.rank() != 4)
            return;
        const bool sidesDiffer = !shape.slice(1, 3).compatibleWith(wanted.slice(1, 3));
        const StepPtr maker = madeBy(shape[sidesDiffer ? 1 : 3].origin);
        const std::string sides = fmt::format("({}, {})", wanted[1].text(), wanted[2].text());
        const std::string mode = wanted[3].is(1) ? "\"grayscale\"" : wanted[3].is(3) ? "\"rgb\"" : "\"rgba\"";
        for (const std::string_view parameter : {"image_size", "target_size", "size", "color_mode", "channels"}) {
            const bool isOfSides = parameter.ends_with("size");
            if (!maker || !maker->operand(parameter) || isOfSides != sidesDiffer || !wanted.slice(1).isFull())
                continue;
            const std::string code = isOfSides ? sides : parameter == "channels" ? wanted[3].text() : mode;
            title = fmt::format("Set {} to {}", parameter, code);
            edits.emplace_back([=](Rewrite& edit) { edit.setArgument(*maker, parameter, code); });
        }
    }
    if (!edits.empty())
        context.propose(title, inTurn(std::move(edits)));
}

void proposeForShape(FixContext& context, const SuspectOperand& given, const TensorType& wanted) {
    const StaticShape& shape = given.type->shape;
    const std::optional<FedComponent> fed = fedComponentOf(context.flow, *given.type);
    if (wanted.shape.slice(1).compatibleWith(shape) && fed)
        proposeBatching(context, *fed);
    if (fed && fed->feed->purpose == FeedPurpose::Prediction && wanted.shape.slice(2).compatibleWith(shape.slice(1)))
        proposeOnData(context, given, {.title = "Make the example a batch of one", .pattern = "$[None]"});
    if (const FlowStage* again =
            shape.rank() > 1 && isBatchAxis(shape[1]) ? context.flow.stageAt(madeBy(shape[0].origin)) : nullptr)
        context.propose("Remove the second " + again->title, [id = again->id](Rewrite& edit) { edit.remove(id); });
    const Shape sizes = wanted.shape.replaced(0, Dim()).sizes();
    std::vector<Reshaping> ways = reshapingsOf(*given.type, {sizes.begin(), sizes.end()});
    const auto lossy = std::stable_partition(ways.begin(), ways.end(), [](const Reshaping& way) {
        return way.cost.empty() && way.pattern.find("tf.image.") == std::string::npos;
    });
    std::for_each(ways.begin(), lossy, [&](const Reshaping& way) { proposeOnData(context, given, way); });
    if (fed)
        proposeOnLoaders(context, *fed, wanted.shape);
    if (shape.rank() > 1) {
        proposeInputShape(context, wanted, shape.slice(1));
        // Keras adds a last axis of size 1 by itself.
        if (shape.rank() + 1 == wanted.rank())
            proposeInputShape(context, wanted, shape.slice(1) + StaticShape{1});
    }
    std::for_each(lossy, ways.end(), [&](const Reshaping& way) { proposeOnData(context, given, way); });
}

/// States the shapes that the first element has, or else the one that the model takes.
void proposeForUnknownRank(FixContext& context, const SuspectOperand& given, const TensorType* wanted) {
    const std::optional<FedComponent> fed = fedComponentOf(context.flow, *given.type);
    if (!fed)
        return;
    const FlowStage& stage = *fed->feed->stage;
    std::optional<StaticShape> shape;
    if (context.flow.read && stage.isBuilt)
        context.flow.read(stage, 2, [&](const Element& element) { shape = element.components[fed->position].shape(); });
    if (!shape && wanted)
        shape = wanted->shape;
    if (!shape || shape->rank() < 1)
        return;
    const Shape sizes = shape->replaced(0, Dim()).sizes();
    const std::string stated = codeOf(std::vector<Index>(sizes.begin(), sizes.end()));
    context.propose("State the shape " + stated,
                    changeOfFeeds(context.flow, *fed, fmt::format("tf.ensure_shape($, {})", stated)));
}

/// Of a function that returns a dict of features: renames the key that the model has no use for, or adds a parameter.
void proposeForKey(FixContext& context, const Operand& features, const std::string& key) {
    const std::optional<FedComponent> fed =
        features.items[0].type ? fedComponentOf(context.flow, *features.items[0].type) : std::nullopt;
    const FlowStage* map = fed ? firstMatching(fed->feed->stage->lane(), OpKind::Map) : nullptr;
    const Span place = map && map->function ? map->function : fed ? fed->feed->stage->source().span : Span();
    if (!place)
        return;
    const auto look = [&](const syntax::Expression& expression) {
        const auto* display = place.contains(expression.span) ? expression.as<syntax::Dictionary>() : nullptr;
        if (!display || display->entries.size() != features.items.size())
            return;
        for (const auto& entry : display->entries)
            if (entry.key)
                context.proposeText(fmt::format("Rename {} to {}", entry.key->span.text(), pythonQuoted(key)),
                                    entry.key->span, pythonQuoted(key));
        const Span& last = display->entries.back().value->span;
        if (map && std::ranges::count(map->parameters, key) > 0)
            context.proposeText(
                "Add the feature " + pythonQuoted(key), {last.source, last.end, last.end},
                fmt::format(", {}: {}", pythonQuoted(key), last.text().starts_with('[') ? "[" + key + "]" : key));
    };
    for (const syntax::StatementPtr& statement : syntax::parseModule(place.source).body)
        syntax::forEachExpression(*statement, look);
}

} // namespace

void proposeForModelInputs(FixContext& context) {
    if (!context.is({code::ModelInput}) || context.suspects.empty())
        return;
    const SuspectOperand& given = context.suspects[0];
    const SuspectOperand* expected = context.suspects.size() > 1 ? &context.suspects[1] : nullptr;
    if (given.aspect == Aspect::Structure && expected && expected->operand->constant && !given.operand->items.empty())
        proposeForKey(context, *given.operand, std::string(expected->operand->constant->stringAt()));
    else if (given.type && !given.type->shape.hasRank())
        proposeForUnknownRank(context, given, expected ? expected->type : nullptr);
    else if (given.type && expected && expected->type && given.aspect != Aspect::DType &&
             given.aspect != Aspect::Structure)
        proposeForShape(context, given, *expected->type);
}

} // namespace shapescope::checks
