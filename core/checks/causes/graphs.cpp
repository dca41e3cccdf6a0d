#include "core/base/cells.h"
#include "core/checks/causes/causes.h"
#include "core/checks/graph_sizes.h"

// The causes of faults in TensorFlow 1's graphs and feeds.

namespace shapescope::checks {
namespace {

Cause causeInWriting(const BlameContext& context, const WrittenSize& size, std::string_view deed) {
    Cause cause = context.blameText(
        size.place(), fmt::format("{} on {} {}", size.place().text().substr(0, 40), placeWords(size.place()), deed),
        "sets this size");
    cause.step = size.step;
    return cause;
}

std::optional<Cause> causeOfFeed(const BlameContext& context) {
    const Operand *value = context.failed->operand("value"), *target = context.failed->operand("target");
    if (!value || !target->type || context.fault.suspects.empty())
        return std::nullopt;
    const StepPtr maker = value->type ? value->type->maker : nullptr;
    const auto blameData = [&](std::string_view reason) -> std::optional<Cause> {
        const Span& place = value->made ? value->made : maker ? maker->span : value->span;
        if (!place)
            return std::nullopt;
        return context.blameText(place, fmt::format("The data comes from {}, and {}", placeWords(place), reason),
                                 "makes the data");
    };
    const Suspect& suspect = context.fault.suspects.at(0);
    if (suspect.parameter.name == "value")
        return blameData(suspect.aspect == Aspect::Structure ? "is a part of the graph" : "cannot be converted");
    const std::vector<Refitting> ways = refittingsOf(*value, target->type->shape);
    if (!ways.empty() && ways[0].changesLabels && value->type)
        for (const StepPtr& step : historyOf(*value->type))
            if (step->operand("one_hot"))
                return context.blame(step, "decides whether the labels are one-hot", "loads the labels");
    const bool isBatchFixed = suspect.aspect == Aspect::Axis && suspect.axis == 0;
    if (!ways.empty())
        return blameData(ways[0].reason);
    if (const auto size = isBatchFixed ? std::nullopt : writtenSizeOf(*target->type, suspect.axis))
        return causeInWriting(context, *size, "is the size that the placeholder takes");
    return context.blame(target->type->maker, isBatchFixed ? "takes batches of one size only" : "states the shape",
                         "states the shape");
}

Cause causeOfRegrouping(const BlameContext& context, const Regrouping& found) {
    const std::string deed =
        found.perExample == found.perRow
            ? fmt::format("is for batches of {} only", found.stated[0])
            : fmt::format("makes rows of {} items from examples of {}, which are {}", grouped(found.perRow),
                          grouped(found.perExample), found.input.slice(1).text());
    const auto size = writtenItemOf(found.step, *found.step->operand("shape"), found.stated.size() - 1);
    if (size && found.perExample != found.perRow && found.stated.size() == 2 && found.perRow != found.input[-1].size)
        return causeInWriting(context, *size, deed);
    return causeAt(context.flow, found.step, fmt::format("{} {}", whereIs(context.flow, found.step), deed),
                   "regroups the examples");
}

} // namespace

std::optional<Cause> causeInGraph(const BlameContext& context) {
    if (isFeedEntry(context.failed))
        return causeOfFeed(context);
    if (const Operand* cell =
            context.failed && context.is({code::LayerInput}) ? context.failed->operand("cell") : nullptr;
        cell && cell->construction)
        return context.blame(cell->construction, "stacks one cell several times", "repeats one cell");
    if (!context.is({code::ShapeMismatch, code::BroadcastMismatch, code::ReshapeMismatch, code::RankMismatch,
                     code::IndexOutOfRange}) ||
        !isInGraph(context.failed))
        return std::nullopt;
    if (const std::optional<Regrouping> found = regroupingBehind(context.failed, context.suspects))
        return causeOfRegrouping(context, *found);
    // The size of a weight is likelier to be wrong than that of an input.
    for (const bool takesInputs : {false, true}) {
        const SuspectOperand* first = takesInputs && !context.suspects.empty() ? &context.suspects[0] : nullptr;
        if (first && first->type && first->axis >= 0 && first->axis < first->type->rank() &&
            !writtenSizeOf(*first->type, first->axis))
            if (const StepPtr step = madeBy(first->type->shape[first->axis].origin);
                calls(step, {OpKind::Convolution, OpKind::Pooling}))
                return context.blame(step, "makes this size", "makes this size");
        for (const SuspectOperand& suspect : context.suspects) {
            const auto size = suspect.type ? writtenSizeOf(*suspect.type, suspect.axis) : std::nullopt;
            const bool isWeight = size && suspect.type->maker != size->step && !isPlaceholder(size->step) &&
                                  calls(suspect.type->maker, OpKind::Weight);
            if (size && (takesInputs || isWeight))
                return causeInWriting(
                    context, *size,
                    fmt::format("gives {} its size of {}", suspect.name, suspect.type->shape[suspect.axis].size));
        }
    }
    if (const StepPtr dense = unflattenedDense(*context.failed))
        return context.blame(dense, "gets images that are not flattened", "keeps the axes of the images");
    // The run is where it surfaces, and the op is what cannot take the feed.
    if (context.fault.span != context.failed->span)
        return causeAt(context.flow, context.failed,
                       whereIs(context.flow, context.failed) + " cannot take these shapes", "fails in the run");
    return context.is({code::RankMismatch}) && context.failed->is(OpKind::Loss)
               ? std::optional(causeAt(context.flow, context.failed, "This loss is for labels of another form",
                                       "chooses the loss"))
               : std::nullopt;
}

} // namespace shapescope::checks
