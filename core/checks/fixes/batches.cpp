#include "core/base/text.h"
#include "core/checks/fixes/proposals.h"
#include "core/tensor/composite.h"

#include <algorithm>

// Repairs around batching: its place, its last batch, and examples that differ in shape.

namespace shapescope::checks {
namespace {

void shortLastBatch(FixContext& context) {
    const FlowStage* batch = context.flow.stageAt(context.culprit);
    if (!batch || batch != shortBatchOf(context.flow, context.fault))
        return;
    const Operand* shape = passed(*context.call, "shape");
    if (shape && !shape->items.empty() && shape->items[0].span != shape->span &&
        numberOf(&shape->items[0]) == numberOf(batch->step->operand("batch_size")))
        context.proposeText("Leave the batch size open", shape->items[0].span,
                            calls(context.call, OpKind::Reshape) ? "-1" : "None");
    context.proposeArgument(batch->step, "drop_remainder", "True", "The examples of the last, short batch are dropped");
}

void writtenForOneExample(FixContext& context) {
    const FlowStage* batch =
        context.stage->input() ? firstMatching(context.stage->input()->lane(), Trait::Batches) : nullptr;
    const bool isOfShapes =
        context.is({code::PredicateNotScalar, code::RankMismatch, code::ReshapeMismatch, code::ShapeMismatch,
                    code::BroadcastMismatch, code::TensorAsBool, code::TensorAsPythonValue, code::IndexOutOfRange});
    if (!isOfShapes || !context.stage->callsFunction || !context.proposals.empty())
        return;
    if (const FlowStage* loader =
            calls(context.culprit, Trait::LoadsBatches) ? context.flow.stageAt(context.culprit) : nullptr)
        context.propose("Take the batches apart for " + context.stage->title,
                        [own = context.stage->id,
                         size = numberOf(loader->step->operand("batch_size")).value_or(32)](Rewrite& edit) {
                            edit.insertBefore(own, "unbatch", {});
                            edit.insertAfter(own, "batch", {{"batch_size", fmt::format("{}", size)}});
                        });
    if (!batch)
        return;
    // A shape that starts with None was written for batches.
    const std::optional<std::vector<Index>> stated = context.call ? statedShape(*context.call) : std::nullopt;
    if ((stated && !stated->empty() && stated->front() < 0) || (context.culprit && context.culprit != batch->step))
        return;
    const int own = context.stage->id;
    const std::string title = fmt::format("Move {} before {}", context.stage->title, batch->title);
    const bool isNext = context.stage->input() == batch;
    if (isNext || context.stage->is(OpKind::Filter))
        context.propose(title, [=](Rewrite& edit) { edit.moveBefore(own, batch->id); });
    // This one keeps the order of the stages between the two, and works where a script defines the function late.
    if (!isNext || context.flow.isScript)
        context.propose(isNext ? title : fmt::format("Move {} after {}", batch->title, context.stage->title),
                        [=](Rewrite& edit) { edit.moveAfter(batch->id, own); });
}

void batchAxisOfAssertion(FixContext& context) {
    const std::optional<std::vector<Index>> stated =
        calls(context.call, OpKind::AssertShape) ? statedShape(*context.call) : std::nullopt;
    const Operand* given = stated ? dataOperand(*context.call) : nullptr;
    if (!given || stated->empty() || !context.input())
        return;
    const TensorType& type = *given->type;
    const int own = context.stage->id;
    if (type.rank() + 1 == std::ssize(*stated) && !isBatched(type) && stated->front() != 1) {
        const Index size = stated->front() > 0 ? stated->front() : 32;
        context.propose("Add Batch", [=](Rewrite& edit) {
            edit.insertBefore(own, "batch", {{"batch_size", std::to_string(size)}});
        });
    }
}

/// The stage that is blamed added an axis to elements that had one for their examples already.
void surplusBatching(FixContext& context) {
    const FlowStage* blamed = context.flow.stageAt(context.culprit);
    if (!blamed || !context.is({code::RankMismatch, code::ShapeMismatch, code::BatchShapesDiffer}))
        return;
    if (blamed->is({OpKind::FromTensors, OpKind::FromSlices})) {
        const std::string_view other = blamed->is(OpKind::FromTensors) ? "from_tensor_slices" : "from_tensors";
        context.propose(fmt::format("Use {}", other),
                        [=](Rewrite& edit) { edit.changeStage(blamed->id, other, "tensors"); });
    }
    if (!blamed->is(Trait::Batches))
        return;
    const bool isTwice = blamed->inputs[0]->type->batchAxes > 0;
    if (isTwice ||
        (context.is({code::BatchShapesDiffer}) && firstMatching(context.flow.downstreamOf(*blamed), Trait::Joins)))
        context.propose(fmt::format("Remove the {} {}", isTwice ? "second" : "first", blamed->title),
                        [=](Rewrite& edit) { edit.remove(blamed->id); });
}

void resizeImages(FixContext& context, const SuspectOperand& suspect) {
    const Shape common = context.diagnostic.shapeCounts.empty() ? Shape() : context.diagnostic.shapeCounts[0].first;
    if (!looksLikeImage(*suspect.type) || common.rank() != 3)
        return;
    const std::string resize = fmt::format("tf.image.resize($, [{}, {}])", common[0], common[1]);
    context.proposeMap(fmt::format("Resize to {} x {}", common[0], common[1]),
                       mappingOf(*context.input(), suspect.component, resize),
                       "Images of other proportions are stretched");
}

void unequalExamples(FixContext& context) {
    if (!context.is({code::BatchShapesDiffer}) || context.suspects.empty() || context.suspects[0].component < 0 ||
        context.fault.witnesses.size() < 2)
        return;
    const SuspectOperand& suspect = context.suspects[0];
    const int own = context.stage->id;
    const Shape first = outerShape(context.fault.witnesses[0].components.at(suspect.component));
    const Shape second = outerShape(context.fault.witnesses[1].components.at(suspect.component));
    for (const StepPtr& decode : context.behind(OpKind::DecodeImage)) {
        if (first.rank() == 3 && second.rank() == 3 && first[2] != second[2])
            context.proposeArgument(decode, "channels", "3", "Grey images become RGB, and alpha is dropped");
        if (!suspect.type->shape.hasRank())
            context.proposeArgument(decode, "expand_animations", "False");
    }
    for (const FlowStage* stage : context.stage->lane())
        if (stage->is(OpKind::Window) || (stage->is(OpKind::Batch) && stage->step == context.culprit))
            context.proposeArgument(stage->step, "drop_remainder", "True", "The short windows at the end are dropped");
    if (first.rank() == 3 && second.rank() == 3 && first[2] == second[2])
        resizeImages(context, suspect);
    // Zeros are no colour channel.
    if (!context.atStage(OpKind::Batch) ||
        (looksLikeImage(*suspect.type) && first.rank() == 3 && second.rank() == 3 && first[2] != second[2]))
        return;
    context.propose(
        "Pad each batch to its longest example",
        [=](Rewrite& edit) { edit.changeStage(own, "padded_batch", "batch_size drop_remainder"); },
        "Zeros or empty strings fill the gaps");
    context.propose("Make ragged batches",
                    [=](Rewrite& edit) { edit.changeStage(own, "ragged_batch", "batch_size drop_remainder"); });
}

void padding(FixContext& context) {
    if (!context.atStage({OpKind::PaddedBatch, OpKind::Bucket}) || !context.input())
        return;
    const ElementType& element = *context.input();
    const auto blames = [&](std::string_view name) {
        return passed(*context.call, name) && std::ranges::any_of(context.fault.suspects, [&](const Suspect& suspect) {
                   return suspect.parameter.name == name;
               });
    };
    if (passed(*context.call, "pad_to_bucket_boundary") && context.is({code::PaddedShapeMismatch}))
        context.proposeArgument(context.call, "pad_to_bucket_boundary", "False");
    if (blames("padded_shapes") || context.is({code::PaddedShapeMismatch}))
        context.proposeArgument(context.call, "padded_shapes", "");
    if (const Operand* values = passed(*context.call, "padding_values"); values && context.is({code::DTypeMismatch})) {
        std::vector<std::string> casts;
        for (std::size_t i = 0; i < element.components.size(); ++i) {
            const std::string own(
                spanOf(values->items.size() == element.components.size() ? values->items[i] : *values).text());
            const DType dtype = element.components[i].dtype;
            const Operand& value = values->items.size() == element.components.size() ? values->items[i] : *values;
            const bool isText = value.constant && value.constant->dtype() == DType::String;
            casts.push_back(dtype == DType::String ? (isText ? own : "\"\"")
                                                   : fmt::format("tf.cast({}, {})", isText ? "0" : own, codeOf(dtype)));
        }
        context.propose("Give the padding the dtypes of the data",
                        [step = context.call, code = element.structure.text(casts)](Rewrite& edit) {
                            edit.setArgument(*step, "padding_values", code);
                        });
    }
    if (const Operand* sizes = passed(*context.call, "bucket_batch_sizes");
        sizes && std::ranges::count(integersOf(sizes), 0) > 0)
        context.proposeWrap("Give every bucket a batch size of at least 1", *sizes, "[max(1, size) for size in $]");
    if (const Operand* sizes = passed(*context.call, "bucket_batch_sizes");
        sizes && sizes->items.size() == context.call->operand("bucket_boundaries")->items.size())
        context.proposeWrap("Give the last bucket a batch size too", *sizes, "[*$, $[-1]]");
}

} // namespace

void proposeForBatches(FixContext& context) {
    if (!context.stage)
        return;
    shortLastBatch(context);
    surplusBatching(context);
    batchAxisOfAssertion(context);
    writtenForOneExample(context);
    unequalExamples(context);
    padding(context);
}

} // namespace shapescope::checks
