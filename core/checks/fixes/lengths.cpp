#include "core/checks/fixes/proposals.h"
#include "core/syntax/parse.h"

#include <algorithm>

// Repairs of lists and arrays of unequal length.

namespace shapescope::checks {
namespace {

/// Of a list of lists or of arrays: the type of its first row. Nothing for anything else, or if it is one tensor.
std::optional<TensorType> firstRowOf(const Operand& list) {
    const auto typeOf = [](const Operand& row) {
        return row.type ? row.type : row.constant ? std::optional(TensorType::of(*row.constant)) : std::nullopt;
    };
    const auto isRow = [&](const Operand& row) { return typeOf(row) && typeOf(row)->rank() > 0 && !row.key; };
    const bool isTuple = list.text.starts_with('(') || list.text.starts_with("a tuple");
    if (list.items.empty() || list.constant || isTuple || !std::ranges::all_of(list.items, isRow))
        return std::nullopt;
    const auto isLikeFirst = [&](const Operand& row) {
        return row.type && row.type->shape == list.items[0].type->shape;
    };
    return list.items[0].type && std::ranges::all_of(list.items, isLikeFirst) ? std::nullopt : typeOf(list.items[0]);
}

/// Where a component is written, in a tuple or a dict that the argument displays.
Span placeOfComponent(const Operand& data, const Operand& item) {
    const syntax::ExpressionPtr written = item.key ? syntax::parseExpression(data.span).expression : nullptr;
    const auto* dictionary = written ? written->as<syntax::Dictionary>() : nullptr;
    if (dictionary && dictionary->entries.size() == data.items.size())
        return dictionary->entries[&item - data.items.data()].value->span;
    return spanOf(item) == data.span ? item.made : spanOf(item);
}

std::string raggedPattern(const Operand& list) {
    if (!list.items[0].type)
        return "tf.ragged.constant($)";
    return firstRowOf(list)->rank() == 1 ? "tf.ragged.stack($)"
                                         : "tf.RaggedTensor.from_row_lengths(tf.concat($, 0), [len(row) for row in $])";
}

void proposeRaggedOrPadded(FixContext& context, const std::vector<std::pair<Span, std::string>>& lists,
                           bool padsFirst) {
    for (const bool pads : {padsFirst, !padsFirst})
        context.propose(
            pads ? "Pad the rows to the longest" : "Make the rows ragged",
            [lists, pads](Rewrite& edit) {
                for (const auto& [span, code] : lists)
                    edit.replace(span, pads ? code + ".to_tensor()" : code);
            },
            pads ? "Zeros or empty strings fill the gaps" : "");
}

/// Components that are a few rows apart, or of which one is cut short on purpose.
void unequalComponents(FixContext& context) {
    const Operand* data = context.atStage(OpKind::FromSlices) ? passed(*context.call, "tensors") : nullptr;
    if (!data || !context.is({code::SliceSizesDiffer}) || data->items.empty())
        return;
    const auto rowsOf = [](const Operand& item) -> Index {
        return item.type && item.type->rank() > 0           ? item.type->shape[0].size
               : item.constant && item.constant->rank() > 0 ? item.constant->dim(0)
                                                            : 0;
    };
    const Operand& shortest = *std::ranges::min_element(data->items, {}, rowsOf);
    const Index least = rowsOf(shortest), most = rowsOf(*std::ranges::max_element(data->items, {}, rowsOf));
    const bool isCut = placeOfComponent(*data, shortest).text().find("[:") != std::string_view::npos;
    if (least <= 0 || (!isCut && most - least > std::max<Index>(1, most / 10)))
        return;
    std::vector<Span> longer;
    for (const Operand& item : data->items)
        if (rowsOf(item) > least)
            longer.push_back(placeOfComponent(*data, item));
    context.propose(
        fmt::format("Keep the first {} of each component", counted(least, "row")),
        [longer, least](Rewrite& edit) {
            for (const Span& span : longer)
                edit.replace(span, filledIn(fmt::format("$[:{}]", least), span.text()));
        },
        "The other rows are dropped, and this is right only if the first ones belong together");
}

} // namespace

void proposeForRows(FixContext& context, const Operand& data) {
    std::vector<std::pair<Span, std::string>> lists;
    const auto add = [&](const Operand& list, const Span& span) {
        if (span && firstRowOf(list))
            lists.emplace_back(span, filledIn(raggedPattern(list), span.text()));
    };
    add(data, data.span);
    for (const Operand& item : lists.empty() ? std::span(data.items) : std::span<const Operand>())
        add(item, placeOfComponent(data, item));
    // A model, and padded_batch, take no ragged rows.
    if (!lists.empty())
        proposeRaggedOrPadded(context, lists,
                              firstMatching(context.flow.downstreamOf(*context.stage), OpKind::PaddedBatch) != nullptr);
}

void proposeForLengths(FixContext& context) {
    unequalComponents(context);
    // A call that makes one array or tensor of the rows.
    const Operand* rows = context.call && !context.flow.stageAt(context.call) ? context.call->operand(0) : nullptr;
    if (rows && rows->span && context.is({code::ShapeMismatch}) && firstRowOf(*rows) &&
        !calls(context.call, {OpKind::Stack, OpKind::Concat}))
        proposeRaggedOrPadded(context, {{context.call->span, filledIn(raggedPattern(*rows), rows->span.text())}},
                              false);
}

} // namespace shapescope::checks
