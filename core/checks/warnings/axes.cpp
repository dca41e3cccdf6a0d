#include "core/checks/warnings/warnings.h"

// Axes that appear, vanish or line up with the wrong partner.

namespace shapescope::checks {
namespace {

void crossedOperands(const Facts& facts, Warnings& warnings, const FlowValue& op, const FlowValue& wide,
                     const FlowValue& flat) {
    const StaticShape &a = wide.type.shape, &b = flat.type.shape;
    if (b.rank() < 1 || a.rank() <= b.rank() || b[0].is(1) || !a[0].sameAs(b[0]))
        return;
    // An axis of size 1 that this very function put there is meant to broadcast.
    const auto isStray = [&](const Dim& dim) {
        const FlowValue* maker = dim.is(1) ? facts.makerOf(dim.origin) : nullptr;
        return dim.is(1) && !(maker && maker->stage == op.stage && maker->is({OpKind::ExpandDims, OpKind::Transpose}));
    };
    // The first axes are the same one, and yet `flat`'s meets a later axis of `wide`.
    const Dim met = a[a.rank() - b.rank()];
    const bool isColumn = a.rank() == b.rank() + 1 && (isStray(met) || (isStray(a[-1]) && a.slice(0, b.rank()) == b));
    if (!isColumn && (met.is(1) || !isBatchAxis(b[0]) || isBatchAxis(met)))
        return;
    Warning warning = warnings.add(code::AccidentalBroadcast, op,
                                   fmt::format("{} is {} and {} is {}, so {}", labelOf(op, &wide), a.text(),
                                               labelOf(op, &flat), b.text(),
                                               isColumn ? "every row of one is combined with every item of the other"
                                                        : "the examples of one meet another axis of the other"));
    warning.helping("Broadcasting lines axes up from the right")
        .wrapping(fmt::format("Give {} a last axis", labelOf(op, &flat)), op, op.placeOf(&flat), "$[..., tf.newaxis]");
    if (isColumn)
        warning.wrapping(fmt::format("Drop the last axis of {}", labelOf(op, &wide)), op, op.placeOf(&wide),
                         "tf.squeeze($, -1)");
}

void broadcasts(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op : facts.values(Trait::Elementwise))
        for (const FlowValue* wide : op->inFunction && op->isWritten ? op->operands : FlowValues())
            for (const FlowValue* flat : op->operands)
                if (!wide->constant || !flat->constant)
                    crossedOperands(facts, warnings, *op, *wide, *flat);
}

/// The component in which the value leaves the pipeline with all its axes; null if there is none.
const FlowValue* leavesAsItIs(const Facts& facts, const FlowValue& value) {
    const FlowStages ends = facts.ends();
    for (const FlowValue* form : facts.formsOf(value))
        if (form->is(OpKind::Component) && std::ranges::count(ends, &facts.flow.stage(form->stage)) > 0 &&
            Axes(*form).exampleRank == Axes(value).exampleRank)
            return form;
    return nullptr;
}

void extraAxes(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* gather : facts.values(OpKind::Gather)) {
        if (!gather->inFunction || gather->operands.size() < 2)
            continue;
        const TensorType &items = gather->operands[0]->type, &indices = gather->operands[1]->type;
        if (indices.rank() < 2 || gather->type.rank() != items.rank() + indices.rank() - 1)
            continue;
        if (isBatched(items) && isBatched(indices))
            warnings
                .add(code::ExtraAxis, *gather,
                     fmt::format("Without batch_dims each example's indices pick from the whole batch, which gives {}",
                                 gather->type.shape.text()))
                .setting("Add batch_dims=1", *gather, "batch_dims", "1");
        else if (const FlowValue& positions = unwrapped(*gather->operands[1]);
                 positions.is(OpKind::Where) && positions.operands.size() == 1 && indices.shape[-1].is(1) &&
                 leavesAsItIs(facts, *gather))
            warnings
                .add(code::ExtraAxis, *gather,
                     fmt::format("tf.where gives a column of positions, and its axis stays in the result, {}",
                                 gather->type.shape.text()))
                .wrapping("Take the positions as a vector", *gather, gather->placeOf(gather->operands[1]), "$[:, 0]");
    }
    for (const FlowValue* op : facts.values(OpKind::OneHot)) {
        if (!op->data || !op->inFunction || op->data->constant || op->type.rank() <= op->data->type.rank())
            continue;
        const TensorType& given = op->data->type;
        if (unwrapped(*op->data).is(OpKind::OneHot)) {
            const FlowValue& reader = op->data->is(OpKind::Cast) && op->data->stage == op->stage ? *op->data : *op;
            Warning warning =
                warnings.add(code::ExtraAxis, *op,
                             fmt::format("{} is one-hot already, so this adds a second class axis", labelOf(reader)));
            if (const Operand* encoded = reader.placeOf(reader.data))
                warning.fixedBy("Encode only once", [span = op->step->span, code = std::string(encoded->span.text())](
                                                        Rewrite& edit) { edit.replace(span, code); });
        } else if (given.rank() > 0 && given.shape[-1].is(1) && !isBatchAxis(given.shape[-1]) &&
                   leavesAsItIs(facts, *op)) {
            warnings
                .add(code::ExtraAxis, *op,
                     fmt::format("{} is {}, so its last axis stays in the result, {}", labelOf(*op), given.shape.text(),
                                 op->type.shape.text()))
                .wrapping("Drop that axis first", *op, "tf.squeeze($, -1)");
        }
    }
}

/// An image gets an axis for a batch of one, and is batched as well.
void secondBatchAxes(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* end : facts.ends()) {
        for (const FlowValue* component : end->components) {
            const TensorType& type = component->type;
            const FlowValue* maker = type.rank() == 5 && isBatched(type) && type.shape[1].is(1)
                                         ? facts.makerOf(type.shape[1].origin)
                                         : nullptr;
            if (maker && maker->inFunction && maker->is({OpKind::ExpandDims, OpKind::Reshape, OpKind::Stack}) &&
                maker->data && maker->data->type.rank() == 3 && facts.hasPixels(*maker->data))
                warnings
                    .add(code::ExtraAxis, *maker,
                         fmt::format("This adds a batch axis and the batching adds another, which gives {}",
                                     type.shape.text()))
                    .replacing("Leave the axis to the batching", *maker);
        }
    }
}

/// The last batch of a single example loses its batch axis to a squeeze that names no axis.
void squeezedBatches(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* squeeze : facts.values(OpKind::Squeeze)) {
        if (!squeeze->data || !isBatched(squeeze->data->type) || squeeze->attribute(Attr::Axis))
            continue;
        for (const FlowValue* form : facts.formsOf(*squeeze)) {
            const ComponentObservation* seen =
                form->is(OpKind::Component) && form->stage == squeeze->stage ? facts.observationOf(*form) : nullptr;
            const auto hasOtherRank = [&](const auto& entry) { return entry.first.rank() != seen->lastShape.rank(); };
            if (seen && std::ranges::any_of(seen->shapes, hasOtherRank))
                warnings
                    .add(code::BatchAxisLost, *squeeze,
                         "A batch of one example loses its batch axis here, since squeeze drops every axis of size 1")
                    .setting("Squeeze the last axis only", *squeeze, "axis", "-1");
        }
    }
}

/// A map over batches whose results no longer have one row for each example.
void lostBatchAxes(const Facts& facts, Warnings& warnings, const FlowStage& map) {
    const auto kept = std::ranges::find_if(map.components, [](const FlowValue* one) { return isBatched(one->type); });
    for (const FlowValue* result : map.components) {
        const TensorType& type = result->type;
        const FlowValue* op = result;
        while (op->data && op->data->stage == map.id && op->type.shape == op->data->type.shape)
            op = op->data;
        if (!op->data || !op->inFunction || isBatched(type))
            continue;
        const bool reducesBatch = op->is(OpKind::ArgMax) && isBatched(op->data->type) && op->data->type.rank() > 1;
        const bool stacksFirst = op->is(OpKind::Stack) && type.rank() > 1 && isBatchAxis(type.shape[1]);
        if ((reducesBatch || stacksFirst) && !op->states(Attr::Axis)) {
            warnings
                .add(code::BatchAxisLost, *op,
                     fmt::format("{} works along the first axis, which counts the examples of the batch, so the result "
                                 "is {}",
                                 spellingOf(*op->step), type.shape.text()))
                .setting("Use the last axis", *op, "axis", "-1");
        } else if (op->is({OpKind::Reshape, OpKind::Concat}) && kept != map.components.end() && type.isDense() &&
                   (*kept)->type.isDense() && type.rank() > 1 && !facts.samplesOf(*result).empty()) {
            const Tensor& first = facts.samplesOf(*result)[0];
            if (const Index examples = facts.samplesOf(**kept)[0].dim(0); first.dim(0) != examples)
                warnings.add(
                    code::BatchAxisLost, *op,
                    fmt::format("{} gives {} for a batch of {}, so the rows no longer match the other components",
                                spellingOf(*op->step), first.shape().text(), examples));
        }
    }
}

/// `(w[:-1], w[-1])` after a batch picks among the examples, and not within each. With one batch axis only, the batch
/// may be the sequence that is meant.
void slicedBatches(const Facts& facts, Warnings& warnings, const FlowStage& map) {
    const auto cutsFirstAxis = [&](const FlowValue* result) {
        const FlowValue& cut = unwrapped(*result);
        return cut.is(OpKind::Subscript) && cut.stage == map.id && cut.integers(Attr::Axis) == std::vector<Index>{0} &&
               Axes(*cut.data).batch > 1;
    };
    const FlowStage* batch = facts.orderOf(map).batch;
    if (batch && map.components.size() > 1 && std::ranges::all_of(map.components, cutsFirstAxis)) {
        const FlowValue& cut = unwrapped(*map.components[0]);
        warnings
            .add(code::BatchAxisLost, cut,
                 fmt::format(
                     "This cuts the first axis of {}, which counts the sequences of the batch, and not their steps",
                     cut.data->type.shape.text()))
            .movingBefore(map, *batch);
    }
}

} // namespace

void checkAxes(const Facts& facts, Warnings& warnings) {
    for (const auto check : {broadcasts, extraAxes, secondBatchAxes, squeezedBatches})
        check(facts, warnings);
    for (const FlowStage* map : facts.stages(OpKind::Map)) {
        if (std::ranges::all_of(map->input()->type->element.components, isBatched) &&
            !firstMatching(facts.flow.downstreamOf(*map), Trait::Batches)) {
            lostBatchAxes(facts, warnings, *map);
            slicedBatches(facts, warnings, *map);
        }
    }
}

} // namespace shapescope::checks
