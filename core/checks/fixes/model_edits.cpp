#include "core/checks/fixes/model_edits.h"

#include "core/checks/steps.h"
#include "core/syntax/comments.h"
#include "core/syntax/parse.h"

#include <algorithm>

namespace shapescope::checks {
namespace {

/// With the module that its neighbour is written with, or else by the name that the script has imported.
std::string spelledLike(const StepPtr& neighbour, const std::string& layer) {
    const std::string_view text = neighbour && neighbour->span ? neighbour->span.text() : "";
    const std::string_view callee = text.substr(0, text.find('('));
    if (const std::size_t dot = callee.rfind('.');
        dot != std::string_view::npos && neighbour->op.starts_with("tf.keras.layers."))
        return std::string(callee.substr(0, dot + 1)) + layer;
    const std::string name = layer.substr(0, layer.find('('));
    for (const std::string_view line : split(text.empty() ? "" : neighbour->span.source->text(), '\n')) {
        std::string words(line);
        std::ranges::replace_if(
            words, [](char c) { return c == ',' || c == '(' || c == ')' || c == '\r'; }, ' ');
        if (line.starts_with("from ") && line.find("layers") != std::string_view::npos &&
            (isAmong(name, words) || isAmong("*", words)))
            return layer;
    }
    return "tf.keras.layers." + layer;
}

/// Among the layers of a Sequential, be they a list or calls of `add`.
void addToSequence(Rewrite& edit, const Span& listed, const std::string& code, bool isAfter) {
    const std::string_view lead = syntax::leadOf(listed);
    const Span start{listed.source, listed.begin, listed.begin}, end{listed.source, listed.end, listed.end};
    if (trimmed(lead).ends_with(".add("))
        isAfter ? edit.replace(end, fmt::format(")\n{}{}", lead, code))
                : edit.replace(start, fmt::format("{})\n{}", code, lead));
    else if (const std::string gap = trimmed(lead).empty() ? fmt::format(",\n{}", lead) : ", "; isAfter)
        edit.replace(end, gap + code);
    else
        edit.replace(start, code + gap);
}

Edit layerBeside(const StepPtr& call, std::string layer, bool isAfter) {
    return [step = writtenStep(call), layer = std::move(layer), isAfter](Rewrite& edit) {
        const Operand* input = step && step->span ? step->operand(1) : nullptr;
        if (!input)
            throw unsupported("This edit");
        const std::string code = spelledLike(constructionOf(step), layer);
        const bool isCalled = input->span && step->span.contains(input->span);
        if (!isCalled)
            addToSequence(edit, step->span, code, isAfter);
        else if (isAfter)
            edit.wrap(*step, code + "($)");
        else
            edit.wrap(*step, *input, code + "($)");
    };
}

/// Where the items of a list, a tuple or a dict are written; none unless the argument displays them.
std::vector<Span> displayedIn(const Operand& nest) {
    const syntax::ExpressionPtr written = nest.span ? syntax::parseExpression(nest.span).expression : nullptr;
    std::vector<Span> spans;
    if (const auto* collection = written ? written->as<syntax::Collection>() : nullptr)
        for (const auto& item : collection->items)
            spans.push_back(item->span);
    if (const auto* dictionary = written ? written->as<syntax::Dictionary>() : nullptr)
        for (const auto& entry : dictionary->entries)
            spans.push_back(entry.value->span);
    return spans;
}

/// What the script passes for that component, if the stage is made of arrays.
Span arrayTextOf(const FedComponent& component) {
    const FlowStage& stage = *component.feed->stage;
    if (!stage.is(OpKind::Feed) || !stage.step->operand("x"))
        return {};
    std::vector<Span> arrays;
    for (const char* parameter : {"x", "y", "sample_weight"}) {
        const Operand& given = *stage.step->operand(parameter);
        std::vector<const Operand*> items;
        for (const Operand& item : given.items)
            if (item.type && item.type->rank() != 0)
                items.push_back(&item);
        // The components of a dict are in the order of its keys.
        std::ranges::stable_sort(items, {}, &Operand::key);
        const std::vector<Span> written = displayedIn(given);
        for (const Operand* item : items)
            arrays.push_back(written.size() == items.size() ? written[item - given.items.data()] : Span());
        if (items.empty() && given.text != "None")
            arrays.push_back(given.span);
    }
    return arrays.size() == stage.type->element.components.size() ? arrays[component.position] : Span();
}

} // namespace

StepPtr constructionOf(const StepPtr& step) {
    const Operand* layer = step ? step->written().operand(0) : nullptr;
    return layer && step->written().op.ends_with(".__call__") ? layer->construction : nullptr;
}

StepPtr recurrentLayerOf(const StepPtr& step) {
    const StepPtr made = calls(step, OpKind::Recurrent) ? constructionOf(step) : nullptr;
    const Operand* inner = made ? made->operand("layer") : nullptr;
    return inner && inner->construction ? inner->construction : made;
}

std::string tupleOf(const StaticShape& shape) {
    std::vector<std::string> sizes;
    for (const Dim& dim : shape.dims())
        sizes.push_back(dim.known() ? dim.text() : "None");
    return fmt::format("({}{})", joined(sizes), sizes.size() == 1 ? "," : "");
}

Edit layerBefore(const StepPtr& call, std::string layer) {
    return layerBeside(call, std::move(layer), false);
}

Edit layerAfter(const StepPtr& call, std::string layer) {
    return layerBeside(call, std::move(layer), true);
}

Edit layerInPlaceOf(const StepPtr& call, const std::string& layer) {
    const StepPtr made = constructionOf(call);
    return [span = made ? made->span : Span(), code = spelledLike(made, layer)](Rewrite& edit) {
        edit.replace(span, code);
    };
}

std::optional<FedComponent> fedComponentOf(const Dataflow& flow, const TensorType& value) {
    for (const TensorType* type = &value; type;) {
        for (const FlowFeed& feed : flow.feeds) {
            const std::vector<TensorType>& components =
                feed.stage->type ? feed.stage->type->element.components : std::vector<TensorType>();
            const auto found = std::ranges::find(components, type->definition, &TensorType::definition);
            if (type->definition != 0 && found != components.end())
                return FedComponent{&feed, static_cast<int>(found - components.begin())};
        }
        const Operand* given = type->maker && type->maker->stage == 0 ? dataOperand(*type->maker) : nullptr;
        type = given ? &*given->type : nullptr;
    }
    return std::nullopt;
}

std::vector<FedComponent> withItsLikes(const Dataflow& flow, const FedComponent& component) {
    std::vector<FedComponent> all{component};
    const TensorType& type = component.type();
    for (const FlowFeed& feed : flow.feeds) {
        const FedComponent other{&feed, component.position};
        if (feed.model != component.feed->model || !feed.stage->type ||
            component.position >= std::ssize(feed.stage->type->element.components))
            continue;
        const auto isThere = [&](const FedComponent& known) { return known.feed->stage == feed.stage; };
        if (other.type().dtype == type.dtype && other.type().shape.slice(1) == type.shape.slice(1) &&
            std::ranges::none_of(all, isThere))
            all.push_back(other);
    }
    return all;
}

namespace {

Edit changeOfComponents(const std::vector<FedComponent>& all, const std::string& pattern,
                        const std::string& arrayPattern) {
    std::vector<Edit> edits;
    for (const FedComponent& one : all) {
        const FlowStage& stage = *one.feed->stage;
        // What is made of a dataset that is mended needs no mending of its own.
        const auto isAbove = [&](const FedComponent& other) {
            return other.feed->stage != &stage && stage.reads(*other.feed->stage);
        };
        if (const Span array = arrayTextOf(one))
            edits.emplace_back([array, text = filledIn(arrayPattern.empty() ? pattern : arrayPattern, array.text())](
                                   Rewrite& edit) { edit.replace(array, text); });
        else if (!stage.is(OpKind::Feed) && std::ranges::none_of(all, isAbove))
            edits.emplace_back(
                [id = stage.id, code = mappingOf(stage.type->element, one.position, pattern)](Rewrite& edit) {
                    edit.insertAfter(id, "map", {{"map_func", code}});
                });
    }
    return inTurn(std::move(edits));
}

} // namespace

Edit inTurn(std::vector<Edit> edits) {
    return [edits = std::move(edits)](Rewrite& edit) {
        for (const Edit& one : edits)
            one(edit);
    };
}

Edit changeOfFeeds(const Dataflow& flow, const FedComponent& component, const std::string& pattern,
                   const std::string& arrayPattern) {
    return changeOfComponents(withItsLikes(flow, component), pattern, arrayPattern);
}

Edit changeOfFeed(const FedComponent& component, const std::string& pattern, const std::string& arrayPattern) {
    return changeOfComponents({component}, pattern, arrayPattern);
}

} // namespace shapescope::checks
