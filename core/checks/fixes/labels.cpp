#include "core/checks/fixes/links.h"
#include "core/checks/fixes/proposals.h"
#include "core/checks/fixes/remedies.h"

#include <algorithm>
#include <set>

// Repairs where labels meet a loss.

namespace shapescope::checks {
namespace {

/// Text labels are numbered only if all of them lie within this many records.
constexpr Index labelledRecords = 2'000;
constexpr std::size_t mostClassNames = 30;

void numberTextLabels(FixContext& context, Remedies& remedies) {
    const std::optional<FedComponent> fed = fedComponentOf(context.flow, remedies.labels);
    if (!fed || !context.flow.read)
        return;
    std::set<std::string> names;
    for (const FedComponent& one : withItsLikes(context.flow, *fed)) {
        const auto collect = [&](const Element& element) {
            const Tensor& labels = element.components[one.position];
            for (Index i = 0; i < labels.size() && names.size() <= mostClassNames; ++i)
                names.emplace(labels.stringAt(i));
        };
        if (!context.flow.read(*one.feed->stage, labelledRecords, collect))
            return;
    }
    const auto isNumber = [](const std::string& name) { return name.find_first_not_of("0123456789.-") == name.npos; };
    if (std::ranges::all_of(names, isNumber))
        return remedies.offerForLabels("Read the labels as numbers", "tf.strings.to_number($)",
                                       "np.asarray($).astype(float)");
    std::vector<std::string> quoted;
    std::ranges::transform(names, std::back_inserter(quoted), pythonQuoted);
    if (names.size() <= mostClassNames)
        remedies.offerForLabels(
            "Number the classes",
            fmt::format("tf.argmax(tf.cast(tf.expand_dims($, -1) == [{}], tf.int32), -1)", joined(quoted)));
}

/// Gives the keys that name no output the names that no key has.
void renameKeys(FixContext& context, const Operand& dict, const Operand& outputs) {
    std::vector<std::string> keys, names;
    for (const Operand& item : dict.items)
        keys.push_back(item.key.value_or(""));
    for (const Operand& output : outputs.items)
        if (output.constant && std::erase(keys, output.constant->stringAt()) == 0)
            names.emplace_back(output.constant->stringAt());
    const Span& place = context.fault.span;
    if (keys.empty() || keys.size() != names.size() || !place)
        return;
    context.propose("Use the names of the outputs, " + joined(names), [=](Rewrite& edit) {
        const std::string& text = place.source->text();
        for (std::size_t i = 0; i < keys.size(); ++i) {
            const std::string meant = names.size() == 1 ? names[0] : closestSpelling(keys[i], names).value_or(names[i]);
            for (const char quote : {'\'', '"'}) {
                const std::string key = fmt::format("{0}{1}{0}:", quote, keys[i]);
                for (std::size_t at = text.find(key); at != std::string::npos; at = text.find(key, at + 1))
                    edit.replace(spanIn(place, at + 1, at + 1 + keys[i].size()), meant);
            }
        }
    });
}

void supplyLabels(FixContext& context, const FlowFeed& feed) {
    const FlowStage& stage = *feed.stage;
    if (const StepPtr& source = stage.source().step) {
        for (const auto& [parameter, none] :
             {std::pair("label_mode", "None"), {"labels", "None"}, {"class_mode", "None"}, {"as_supervised", "False"}})
            if (const Operand* given = source->operand(parameter); given && given->text == none)
                context.proposeArgument(source, parameter, given->name == "as_supervised" ? "True" : "");
    }
    const Operand* predictions = context.call->operand("y_pred");
    const std::vector<TensorType>& components = stage.type->element.components;
    if (components.size() != 1 || !predictions || !predictions->type ||
        !predictions->type->shape.compatibleWith(components[0].shape))
        return;
    std::vector<Edit> edits;
    for (const FedComponent& one : withItsLikes(context.flow, {&feed, 0})) {
        const FlowStage& own = *one.feed->stage;
        const Operand* features = own.is(OpKind::Feed) ? passed(*own.step, "x") : nullptr;
        if (one.feed->purpose == FeedPurpose::Prediction || own.type->element.components.size() != 1)
            continue;
        if (features)
            edits.emplace_back(
                [span = features->span, isPair = one.feed->purpose == FeedPurpose::Validation](Rewrite& edit) {
                    edit.replace(span, filledIn(isPair ? "($, $)" : "$, $", span.text()));
                });
        else
            edits.emplace_back([id = own.id](Rewrite& edit) {
                edit.insertAfter(id, "map", {{"map_func", "lambda x: (x, x)"}});
            });
    }
    context.propose("Let the features be their own labels", inTurn(std::move(edits)));
}

/// One array has a column for each output, or is meant for all of them.
void spreadLabels(FixContext& context, const FlowFeed& feed) {
    const Operand *labels = context.call->operand("y_true"), *outputs = context.call->operand("y_pred");
    if (!labels || !labels->type || !outputs || outputs->items.size() < 2 || outputs->items[0].key)
        return;
    const auto isColumn = [](const Operand& output) { return output.type && output.type->shape.slice(1).count() == 1; };
    const bool hasColumns = labels->type->rank() == 2 && labels->type->shape[1].is(std::ssize(outputs->items)) &&
                            std::ranges::all_of(outputs->items, isColumn);
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < outputs->items.size(); ++i)
        parts.push_back(hasColumns ? fmt::format("$[:, {}]", i) : "$");
    if (const std::optional<FedComponent> fed = fedComponentOf(context.flow, *labels->type);
        fed && fed->feed->stage == feed.stage)
        context.propose(hasColumns ? "Give each output its column of the labels" : "Give every output the same labels",
                        changeOfFeeds(context.flow, *fed, "(" + joined(parts) + ")", "[" + joined(parts) + "]"));
}

} // namespace

void proposeForLabels(FixContext& context) {
    if (!context.call || !context.is({code::ModelLabels, code::ModelSetup, code::BroadcastMismatch}))
        return;
    const Operand *compiled = context.call->operand("compiled"), *outputs = context.call->operand("outputs");
    if (const Operand* meant = context.call->operand("meant"); compiled && meant && meant->constant)
        context.proposeText(fmt::format("Use {}", meant->constant->stringAt()), compiled->span, meant->text);
    if (const Operand* named = compiled ? compiled : context.call->operand("y_true"); named && outputs)
        renameKeys(context, *named, *outputs);
    if (const FlowFeed* feed = feedLackingLabels(context.flow, context.fault)) {
        supplyLabels(context, *feed);
        spreadLabels(context, *feed);
    }
    if (const Operand* weights = passed(*context.call, "class_weight");
        weights && context.is({code::ModelLabels}) && (weights->type || weights->constant))
        context.proposeText("Make class_weight a dict", weights->span,
                            filledIn("dict(enumerate($))", weights->span.text()));
    const std::optional<LossCall> call = LossCall::behind(context.fault);
    if (!call)
        return;
    Remedies remedies(context.flow, *call);
    remedyFault(remedies, context.fault);
    if (remedies.labels.dtype == DType::String)
        numberTextLabels(context, remedies);
    std::ranges::move(remedies.proposals, std::back_inserter(context.proposals));
}

} // namespace shapescope::checks
