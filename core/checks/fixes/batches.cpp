#include "core/base/text.h"
#include "core/checks/fixes/proposals.h"
#include "core/checks/warnings/survey.h"
#include "core/tensor/composite.h"

#include <algorithm>

// Repairs around batching: its place, its last batch, and examples that differ in shape.

namespace shapescope::checks {
namespace {

/// The stage above the failing one that made the batches which it gets.
const TracedStage* batchAbove(const Trouble& trouble) {
    for (const TracedStage* stage = inputOf(trouble.plan, *trouble.stage); stage; stage = inputOf(trouble.plan, *stage))
        if (isStage(*stage, batchingVerbs))
            return stage;
    return nullptr;
}

void shortLastBatch(Trouble& trouble) {
    const TracedStage* batch = stageAt(trouble.plan, trouble.culprit);
    if (!batch || batch != shortBatchOf(trouble.plan, trouble.fault))
        return;
    const Operand* shape = passed(*trouble.call, "shape");
    if (shape && !shape->items.empty() && shape->items[0].span != shape->span &&
        numberOf(&shape->items[0]) == numberOf(batch->step->operand("batch_size")))
        trouble.proposeText("Leave the batch size open", shape->items[0].span,
                            calls(trouble.call, "reshape") ? "-1" : "None");
    trouble.proposeArgument(batch->step, "drop_remainder", "True", "The examples of the last, short batch are dropped");
}

void writtenForOneExample(Trouble& trouble) {
    const TracedStage* batch = batchAbove(trouble);
    const bool isOfShapes =
        trouble.is({code::PredicateNotScalar, code::RankMismatch, code::ReshapeMismatch, code::ShapeMismatch,
                    code::BroadcastMismatch, code::TensorAsBool, code::TensorAsPythonValue, code::IndexOutOfRange});
    if (!isOfShapes || trouble.stage->functions.empty() || !trouble.proposals.empty())
        return;
    if (const TracedStage* loader =
            calls(trouble.culprit, batchedSourceVerbs) ? stageAt(trouble.plan, trouble.culprit) : nullptr)
        trouble.propose("Take the batches apart for " + titleOf(*trouble.stage),
                        [own = trouble.stage->number,
                         size = numberOf(loader->step->operand("batch_size")).value_or(32)](Rewrite& edit) {
                            edit.insertBefore(own, "unbatch", {});
                            edit.insertAfter(own, "batch", {{"batch_size", fmt::format("{}", size)}});
                        });
    if (!batch)
        return;
    // A shape that starts with None was written for batches.
    const std::optional<std::vector<Index>> stated = trouble.call ? statedShape(*trouble.call) : std::nullopt;
    if ((stated && !stated->empty() && stated->front() < 0) || (trouble.culprit && trouble.culprit != batch->step))
        return;
    const int own = trouble.stage->number;
    const std::string title = fmt::format("Move {} before {}", titleOf(*trouble.stage), titleOf(*batch));
    const bool isNext = trouble.stage->inputs[0] == batch->number;
    if (isNext || isStage(*trouble.stage, "filter"))
        trouble.propose(title, [=](Rewrite& edit) { edit.moveBefore(own, batch->number); });
    // This one keeps the order of the stages between the two, and works where a script defines the function late.
    if (!isNext || std::holds_alternative<Script>(trouble.plan.subject()))
        trouble.propose(isNext ? title : fmt::format("Move {} after {}", titleOf(*batch), titleOf(*trouble.stage)),
                        [=](Rewrite& edit) { edit.moveAfter(batch->number, own); });
}

void batchAxisOfAssertion(Trouble& trouble) {
    const std::optional<std::vector<Index>> stated =
        calls(trouble.call, assertingVerbs) ? statedShape(*trouble.call) : std::nullopt;
    const Operand* given = stated ? dataOperand(*trouble.call) : nullptr;
    if (!given || stated->empty() || !trouble.input())
        return;
    const TensorType& type = *given->type;
    const int own = trouble.stage->number;
    if (type.rank() + 1 == std::ssize(*stated) && !isBatched(type) && stated->front() != 1) {
        const Index size = stated->front() > 0 ? stated->front() : 32;
        trouble.propose("Add Batch", [=](Rewrite& edit) {
            edit.insertBefore(own, "batch", {{"batch_size", std::to_string(size)}});
        });
    }
}

/// The stage that is blamed added an axis to elements that had one for their examples already.
void surplusBatching(Trouble& trouble) {
    const TracedStage* blamed = stageAt(trouble.plan, trouble.culprit);
    if (!blamed || !trouble.is({code::RankMismatch, code::ShapeMismatch, code::BatchShapesDiffer}))
        return;
    if (isStage(*blamed, "from_tensors from_tensor_slices")) {
        const std::string_view other = isStage(*blamed, "from_tensors") ? "from_tensor_slices" : "from_tensors";
        trouble.propose(fmt::format("Use {}", other),
                        [=](Rewrite& edit) { edit.changeStage(blamed->number, other, "tensors"); });
    }
    if (!isStage(*blamed, batchingVerbs))
        return;
    const auto isJoin = [](const TracedStage* stage) { return isStage(*stage, "concatenate sample_from_datasets"); };
    const bool isTwice = trouble.plan.typeOf(blamed->inputs[0])->batchAxes > 0;
    if (isTwice ||
        (trouble.is({code::BatchShapesDiffer}) && std::ranges::any_of(stagesAfter(trouble.plan, *blamed), isJoin)))
        trouble.propose(fmt::format("Remove the {} {}", isTwice ? "second" : "first", titleOf(*blamed)),
                        [=](Rewrite& edit) { edit.remove(blamed->number); });
}

void resizeImages(Trouble& trouble, const Accused& accused) {
    const Shape common = trouble.diagnostic.shapeCounts.empty() ? Shape() : trouble.diagnostic.shapeCounts[0].first;
    if (!looksLikeImage(*accused.type) || common.rank() != 3)
        return;
    const std::string resize = fmt::format("tf.image.resize($, [{}, {}])", common[0], common[1]);
    trouble.proposeMap(fmt::format("Resize to {} x {}", common[0], common[1]),
                       mappingOf(*trouble.input(), accused.component, resize),
                       "Images of other proportions are stretched");
}

void unequalExamples(Trouble& trouble) {
    if (!trouble.is({code::BatchShapesDiffer}) || trouble.accused.empty() || trouble.accused[0].component < 0 ||
        trouble.fault.witnesses.size() < 2)
        return;
    const Accused& accused = trouble.accused[0];
    const int own = trouble.stage->number;
    const Shape first = outerShape(trouble.fault.witnesses[0].components.at(accused.component));
    const Shape second = outerShape(trouble.fault.witnesses[1].components.at(accused.component));
    for (const StepPtr& decode : trouble.behind(decodingVerbs)) {
        if (first.rank() == 3 && second.rank() == 3 && first[2] != second[2])
            trouble.proposeArgument(decode, "channels", "3", "Grey images become RGB, and alpha is dropped");
        if (!accused.type->shape.hasRank())
            trouble.proposeArgument(decode, "expand_animations", "False");
    }
    for (const TracedStage* stage : laneOf(trouble.plan, *trouble.stage))
        if (isStage(*stage, "window") || (isStage(*stage, "batch") && stage->step == trouble.culprit))
            trouble.proposeArgument(stage->step, "drop_remainder", "True", "The short windows at the end are dropped");
    if (first.rank() == 3 && second.rank() == 3 && first[2] == second[2])
        resizeImages(trouble, accused);
    // Zeros are no colour channel.
    if (!trouble.atStage("batch") ||
        (looksLikeImage(*accused.type) && first.rank() == 3 && second.rank() == 3 && first[2] != second[2]))
        return;
    trouble.propose(
        "Pad each batch to its longest example",
        [=](Rewrite& edit) { edit.changeStage(own, "padded_batch", "batch_size drop_remainder"); },
        "Zeros or empty strings fill the gaps");
    trouble.propose("Make ragged batches",
                    [=](Rewrite& edit) { edit.changeStage(own, "ragged_batch", "batch_size drop_remainder"); });
}

void padding(Trouble& trouble) {
    if (!trouble.atStage("padded_batch bucket_by_sequence_length") || !trouble.input())
        return;
    const ElementType& element = *trouble.input();
    const auto blames = [&](std::string_view name) {
        return passed(*trouble.call, name) && std::ranges::any_of(trouble.fault.suspects, [&](const Suspect& suspect) {
                   return suspect.parameter.name == name;
               });
    };
    if (passed(*trouble.call, "pad_to_bucket_boundary") && trouble.is({code::PaddedShapeMismatch}))
        trouble.proposeArgument(trouble.call, "pad_to_bucket_boundary", "False");
    if (blames("padded_shapes") || trouble.is({code::PaddedShapeMismatch}))
        trouble.proposeArgument(trouble.call, "padded_shapes", "");
    if (const Operand* values = passed(*trouble.call, "padding_values"); values && trouble.is({code::DTypeMismatch})) {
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
        trouble.propose("Give the padding the dtypes of the data",
                        [step = trouble.call, code = element.structure.text(casts)](Rewrite& edit) {
                            edit.setArgument(*step, "padding_values", code);
                        });
    }
    if (const Operand* sizes = passed(*trouble.call, "bucket_batch_sizes");
        sizes && std::ranges::count(integersOf(sizes), 0) > 0)
        trouble.proposeWrap("Give every bucket a batch size of at least 1", *sizes, "[max(1, size) for size in $]");
    if (const Operand* sizes = passed(*trouble.call, "bucket_batch_sizes");
        sizes && sizes->items.size() == trouble.call->operand("bucket_boundaries")->items.size())
        trouble.proposeWrap("Give the last bucket a batch size too", *sizes, "[*$, $[-1]]");
}

} // namespace

void proposeForBatches(Trouble& trouble) {
    if (!trouble.stage)
        return;
    shortLastBatch(trouble);
    surplusBatching(trouble);
    batchAxisOfAssertion(trouble);
    writtenForOneExample(trouble);
    unequalExamples(trouble);
    padding(trouble);
}

} // namespace shapescope::checks
