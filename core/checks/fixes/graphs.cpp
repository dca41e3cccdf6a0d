#include "core/base/cells.h"
#include "core/checks/fixes/proposals.h"
#include "core/checks/graph_sizes.h"

#include <algorithm>
#include <cmath>

// Repairs to TensorFlow 1's graphs and feeds.

namespace shapescope::checks {
namespace {

/// `other` is where the wanted size is written, if it is.
void proposeSize(FixContext& context, const std::optional<WrittenSize>& size, Index wanted,
                 const std::optional<WrittenSize>& other = {}) {
    // The data is what it is.
    if (!size || wanted < 1 || size->step->op.starts_with("np."))
        return;
    for (const Span& place : {size->place(), size->use, size->source}) {
        if (!place)
            continue;
        const bool takesName =
            place == size->use && other && other->isNamedConstant && other->source.source == place.source &&
            other->source.end < place.begin &&
            other->source.source->lineText(other->source.begin).starts_with(std::string(other->use.text()) + " ");
        const std::string text = takesName ? std::string(other->use.text()) : std::to_string(wanted);
        context.proposeText(fmt::format("Change {} on {} to {}", place.text().substr(0, 40), placeWords(place), text),
                            place, text);
    }
}

void proposeSwap(FixContext& context, std::string title, const Span& one, const Span& other) {
    if (one && other)
        context.propose(std::move(title), [one, other](Rewrite& edit) {
            edit.replace(one, std::string(other.text()));
            edit.replace(other, std::string(one.text()));
        });
}

bool importsNumPy(const Span& span) {
    return span && span.source->text().find("import numpy as np") != std::string::npos;
}

void proposeRefittings(FixContext& context, const Operand& value, const StaticShape& wanted) {
    for (const Refitting& way : refittingsOf(value, wanted)) {
        if (way.changesLabels && value.type)
            for (const StepPtr& step : historyOf(*value.type))
                if (step->operand("one_hot"))
                    context.proposeArgument(step, "one_hot", wanted.rank() == 2 ? "True" : "False");
        if (!value.span)
            continue;
        context.propose(way.title, [span = value.span, pattern = way.pattern](Rewrite& edit) {
            const std::size_t import = span.source->text().find("import tensorflow");
            if (pattern.starts_with("np.") && !importsNumPy(span)) {
                const std::size_t at =
                    import == std::string::npos || (import > 0 && span.source->text()[import - 1] != '\n') ? 0 : import;
                edit.replace({span.source, static_cast<std::uint32_t>(at), static_cast<std::uint32_t>(at)},
                             "import numpy as np\n");
            }
            edit.replace(span, filledIn(pattern, span.text()));
        });
    }
}

void proposeForFeed(FixContext& context, const Operand& value, const TensorType& target) {
    const std::optional<StaticShape> fed = shapeOfFed(value);
    if (!fed || context.fault.suspects.empty())
        return;
    const Suspect& suspect = context.fault.suspects[0];
    if (const std::string_view run = context.call->span.text();
        suspect.aspect == Aspect::Structure && value.type && value.span)
        context.proposeText("Compute it in the session first", value.span,
                            context.call->name.text() == "run" && lowered(run).starts_with("sess")
                                ? fmt::format("{}({})", run.substr(0, run.find('(')), value.span.text())
                                : filledIn("$.eval()", value.span.text()));
    if (suspect.parameter.name == "value")
        return;
    const StepPtr placeholder = isPlaceholder(target.maker) ? target.maker : nullptr;
    if (const auto batch = placeholder && suspect.axis == 0
                               ? writtenItemOf(placeholder, *placeholder->operand("shape"), 0)
                               : std::nullopt)
        context.proposeText("Let the placeholder take batches of any size", batch->use, "None");
    proposeRefittings(context, value, target.shape);
    if (suspect.axis > 0)
        proposeSize(context, writtenSizeOf(target, suspect.axis), (*fed)[suspect.axis].size);
    if (placeholder && fed->hasRank()) {
        const Shape sizes = (fed->rank() > 0 ? fed->replaced(0, Dim()) : *fed).sizes();
        context.proposeArgument(placeholder, "shape", codeOf(std::vector<Index>(sizes.begin(), sizes.end())));
    }
}

/// The entry is that of an earlier run. A probability of keeping units is 1 outside training.
void proposeLackingFeed(FixContext& context, const Operand& target) {
    const Operand &dict = *context.call->operand("feed_dict"), &earlier = *context.call->operand("earlier");
    const Span& made = target.type->maker->span;
    const std::string_view line = made ? trimmed(made.source->lineText(made.begin)) : "";
    const std::string_view key = target.span ? target.span.text() : trimmed(line.substr(0, line.find('=')));
    const bool isSetting = target.type->rank() < 1;
    const std::string_view value = isSetting && key.find("keep") != std::string_view::npos ? "1.0"
                                   : earlier.made                                          ? earlier.made.text()
                                   : isSetting && target.type->dtype == DType::Bool        ? "False"
                                                                                           : "";
    if (value.empty() || key.empty())
        return;
    const std::string entry = fmt::format("{}: {}", key, value), title = fmt::format("Feed {}", key);
    if (!dict.span)
        context.propose(title, [step = context.call, entry](Rewrite& edit) {
            edit.setArgument(*step, "feed_dict", "{" + entry + "}");
        });
    else if (const std::string_view text = dict.made.text(); text.starts_with('{'))
        context.proposeText(title, dict.made,
                            fmt::format("{{{}{}{}", entry, dict.items.empty() ? "" : ", ", text.substr(1)));
}

void proposeForRegrouping(FixContext& context, const Regrouping& found) {
    const Operand& shape = *found.step->operand("shape");
    const std::size_t last = found.stated.size() - 1;
    if (const auto batch = found.stated[0] > 0 ? writtenItemOf(found.step, shape, 0) : std::nullopt)
        context.proposeText("Let the reshape take batches of any size", batch->use, "-1");
    if (found.perExample == found.perRow)
        return;
    if (found.input.rank() == 3 && last == 1 && found.input[2].is(found.perRow))
        context.propose(
            "Take the last step of each sequence",
            [step = found.step](Rewrite& edit) { edit.wrap(*step, *step->operand("tensor"), "$[:, -1]"); },
            "The other steps are dropped");
    if (const Index others = found.perRow / found.stated[last]; found.perExample % others == 0)
        proposeSize(context, writtenItemOf(found.step, shape, last), found.perExample / others);
    if (last == 3) {
        const Index area = found.perExample / found.stated[3], side = std::lround(std::sqrt(area));
        if (side * side * found.stated[3] == found.perExample)
            context.proposeArgument(found.step, "shape",
                                    codeOf(std::vector<Index>{-1, side, side, found.stated[3]}, "-1"));
    }
}

void proposeForSizes(FixContext& context) {
    const std::vector<SuspectOperand>& suspects = context.suspects;
    if (suspects.size() != 2 || !suspects[0].type || !suspects[1].type || suspects[0].axis < 0 || suspects[1].axis < 0)
        return;
    const TensorType &first = *suspects[0].type, &second = *suspects[1].type;
    const bool isProduct = context.call->is(OpKind::MatMul) && first.rank() == 2 && second.rank() == 2;
    // A weight whose last two sizes are the wrong way round.
    const int last = first.rank() - 1;
    if (last > 0 && suspects[0].axis >= last - 1 && calls(first.maker, OpKind::Weight) &&
        first.shape[2 * last - 1 - suspects[0].axis].is(second.shape[suspects[1].axis].size)) {
        const auto rows = writtenSizeOf(first, last - 1), columns = writtenSizeOf(first, last);
        if (rows && columns && rows->step == columns->step && rows->use != columns->use)
            proposeSwap(context, "Swap the last two sizes of the weight", rows->use, columns->use);
    }
    for (const StepPtr& step : context.behind(OpKind::Convolution))
        if (step == context.culprit && step->operand("padding"))
            context.proposeArgument(step, "padding", "'SAME'");
    const auto one = writtenSizeOf(first, suspects[0].axis), other = writtenSizeOf(second, suspects[1].axis);
    const bool blamesOther = other && context.culprit == other->step && (!one || one->step != other->step);
    for (const bool changesOne : {!blamesOther, blamesOther})
        proposeSize(context, changesOne ? one : other,
                    changesOne ? second.shape[suspects[1].axis].size : first.shape[suspects[0].axis].size,
                    changesOne ? other : one);
    if (isProduct && context.call->operand("transpose_b")) {
        context.proposeArgument(context.call, "transpose_b", "True");
        proposeSwap(context, "Swap the two factors", suspects[0].operand->span, suspects[1].operand->span);
    }
}

void proposeForLoss(FixContext& context) {
    const Step& loss = *context.call;
    if (loss.operands.size() < 2 || !loss.operands[0].type || !loss.operands[1].type)
        return;
    const Operand &labels = loss.operands[0], &scores = loss.operands[1];
    const StaticShape &given = labels.type->shape, &shape = scores.type->shape;
    if (given.rank() == shape.rank() && given.rank() > 1)
        given[-1].is(1) ? context.proposeWrap("Drop the last axis of the labels", labels, "tf.squeeze($, -1)")
                        : context.proposeWrap("Turn the labels into class numbers", labels, "tf.argmax($, -1)");
    if (given.rank() + 1 == shape.rank() && shape[-1].is(1))
        context.proposeWrap("Add an axis to the labels", labels, "tf.expand_dims($, -1)");
    else if (given.rank() + 1 == shape.rank() && shape[-1].known())
        context.proposeWrap("Make the labels one-hot", labels,
                            fmt::format("tf.one_hot({}, {})",
                                        isInteger(labels.type->dtype) ? "$" : "tf.cast($, tf.int32)", shape[-1].size));
    if (shape.rank() == 3 && given.rank() < 3 && findInHistory(*scores.type, OpKind::Recurrent))
        context.proposeWrap("Take the last step of each sequence", scores, "$[:, -1]", "The other steps are dropped");
    const StepPtr dense = unflattenedDense(loss);
    if (const std::optional<Index> width =
            dense ? dense->operand("inputs")->type->shape.slice(1).count() : std::nullopt)
        context.propose("Flatten the input of " + titleOf(*dense), [dense, width](Rewrite& edit) {
            edit.wrap(*dense, *dense->operand("inputs"), fmt::format("tf.reshape($, [-1, {}])", *width));
        });
}

/// `[cell] * n` holds one cell.
void proposeSeparateCells(FixContext& context) {
    const Operand* stack = context.is({code::LayerInput}) ? context.call->operand("cell") : nullptr;
    const Operand* cells = stack && stack->construction ? stack->construction->operand("cells") : nullptr;
    if (!cells || !cells->made || cells->items.empty() || !cells->items[0].construction)
        return;
    const std::string_view text = cells->made.text();
    const std::size_t times = text.rfind('*');
    const std::string count = text.starts_with('[') && times != std::string_view::npos && times > text.rfind(']')
                                  ? std::string(trimmed(text.substr(times + 1)))
                                  : std::to_string(cells->items.size());
    const StepPtr& cell = cells->items[0].construction;
    std::string making(cell->span.text());
    if (const Operand* inner = cell->operand("cell"); inner && inner->construction && cell->span.contains(inner->span))
        making.replace(inner->span.begin - cell->span.begin, inner->span.text().size(),
                       inner->construction->span.text());
    context.proposeText("Make a new cell for each layer", cells->made,
                        fmt::format("[{} for _ in range({})]", making, count));
}

void proposeForNetworkInput(FixContext& context) {
    const SuspectOperand* input = context.suspects.empty() ? nullptr : &context.suspects[0];
    if (!input)
        return;
    if (context.is({code::StructureMismatch}) && context.call->is(OpKind::Recurrent))
        input->type ? context.proposeWrap("Split it into steps", *input->operand, "tf.unstack($, axis=1)")
                    : context.proposeWrap("Stack the steps", *input->operand, "tf.stack($, axis=1)");
    if (context.is({code::RankMismatch}) && input->type &&
        calls(context.call, {OpKind::Recurrent, OpKind::Convolution, OpKind::Pooling}))
        context.proposeWrap("Add an axis of size 1", *input->operand, "tf.expand_dims($, -1)");
    // A state that is made for one size of batch.
    const auto batch = input->type && input->axis == 0 && context.call->is(OpKind::Recurrent)
                           ? writtenSizeOf(*input->type, 0)
                           : std::nullopt;
    if (const Operand* inputs = batch ? passed(*context.call, "inputs") : nullptr; inputs && inputs->type)
        context.proposeText("Make the state for the batch that is fed", batch->use,
                            fmt::format("tf.shape({})[0]", inputs->span.text()));
}

} // namespace

void proposeForGraphs(FixContext& context) {
    if (isFeedEntry(context.call)) {
        const Operand *value = context.call->operand("value"), &target = *context.call->operand("target");
        if (target.type && target.type->maker)
            value ? proposeForFeed(context, *value, *target.type) : proposeLackingFeed(context, target);
        return;
    }
    if (!isInGraph(context.call))
        return;
    if (const std::optional<Regrouping> found = regroupingBehind(context.call, context.suspects))
        return proposeForRegrouping(context, *found);
    proposeSeparateCells(context);
    if (context.is({code::IndexOutOfRange}) && context.suspects.size() == 2 && context.suspects[0].type)
        if (const std::vector<Index> ids = integersOf(context.suspects[1].operand); !ids.empty())
            proposeSize(context, writtenSizeOf(*context.suspects[0].type, context.suspects[0].axis),
                        std::ranges::max(ids) + 1);
    proposeForNetworkInput(context);
    if (context.call->is(OpKind::Loss))
        proposeForLoss(context);
    proposeForSizes(context);
}

} // namespace shapescope::checks
