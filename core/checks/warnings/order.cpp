#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/warnings/survey.h"

#include <algorithm>

// Stages that stand in an order in which they do not do what they are there for.

namespace shapescope::checks {
namespace {

bool batches(const TracedStage& stage) {
    return isStage(stage, batchingVerbs) ||
           (isStage(stage, batchedSourceVerbs) && numberOf(stage.step->operand("batch_size")));
}

bool isEndless(const Plan& plan, int stage) {
    return plan.typeOf(stage)->cardinality.declared == Cardinality::infinite;
}

void shuffleAfterBatch(Survey& survey) {
    for (const TracedStage* shuffle : survey.stages("shuffle")) {
        const TracedStage* batch = above(survey.plan, *shuffle, batches, "unbatch flat_map interleave");
        // A batch that is batched again later is a sequence, and sequences are shuffled whole.
        const Stages after = stagesAfter(survey.plan, *shuffle);
        if (!batch || !isStage(*batch, "batch padded_batch ragged_batch") || anyIs(after, batchingVerbs) ||
            anyIs(after, "unbatch flat_map") || numberOf(batch->step->operand("batch_size")) == 1.0)
            continue;
        const std::vector<int> before = survey.plan.ancestry(batch->number);
        if (std::ranges::any_of(before, [&](int number) { return shuffles(survey.plan.stage(number)); }))
            continue;
        survey
            .warn(code::ShuffleAfterBatch, shuffle->step,
                  "This shuffles whole batches, so the same examples always share a batch")
            .causedBy(batch->step, "the batches are made before the shuffle", "comes before the shuffle")
            .fixedBy("Move Shuffle before " + titleOf(*batch),
                     [=](Rewrite& edit) { edit.moveBefore(shuffle->number, batch->number); });
    }
}

void shuffleAfterRepeat(Survey& survey) {
    for (const TracedStage* shuffle : survey.stages("shuffle")) {
        // An endless stream has no epochs to blur, and copies that a map makes differ are no repeats.
        const TracedStage* repeat = inputOf(survey.plan, *shuffle);
        if (isStage(*repeat, "repeat") && numberOf(repeat->step->operand("count")) > 1.0 && shuffles(*shuffle) &&
            survey.lengthOf(repeat->inputs[0]) != 1)
            survey
                .warn(code::ShuffleAfterRepeat, shuffle->step,
                      "This mixes the epochs, so some examples come twice before others have come once")
                .fixedBy("Move Shuffle before Repeat",
                         [=](Rewrite& edit) { edit.moveBefore(shuffle->number, repeat->number); });
    }
}

void shuffledOnce(Survey& survey) {
    for (const TracedStage* shuffle : survey.stages("shuffle")) {
        const Stages after = stagesAfter(survey.plan, *shuffle);
        const auto repeat =
            std::ranges::find_if(after, [](const TracedStage* stage) { return isStage(*stage, "repeat"); });
        if (shuffles(*shuffle) && !reshuffles(*shuffle) && repeat != after.end() && !anyShuffles(after) &&
            !anyIs(after, "skip zip shard enumerate filter") && !anyIs({after.begin(), repeat}, "take"))
            survey.warn(code::ShuffledOnce, shuffle->step, "Every epoch has the same order, and so the same batches")
                .fixedBy("Shuffle anew for each epoch",
                         [=](Rewrite& edit) { edit.setArgument(*shuffle->step, "reshuffle_each_iteration", "True"); });
    }
}

void shuffleBeforeWindow(Survey& survey) {
    for (const TracedStage* window : survey.stages("window batch")) {
        const TracedStage* shuffle =
            above(survey.plan, *window, "shuffle", "batch padded_batch window flat_map interleave unbatch");
        if (!shuffle || !shuffles(*shuffle))
            continue;
        // Overlapping windows are sequences, and so are runs of single items that are batched again.
        const Stages after = stagesAfter(survey.plan, *window);
        const std::vector<TensorType>& given = survey.plan.typeOf(window->inputs[0])->element.components;
        const std::optional<double> shift = numberOf(window->step->operand("shift"));
        const bool makesSequences = isStage(*window, "window")
                                        ? shift && shift < numberOf(window->step->operand("size"))
                                        : given.size() == 1 && given[0].rank() == 0 && anyIs(after, "batch") &&
                                              !anyIs(after, "unbatch flat_map");
        if (makesSequences)
            survey
                .warn(code::ShuffleBeforeWindow, window->step,
                      "The steps of each sequence are no neighbours, since they are shuffled first")
                .causedBy(shuffle->step, "this shuffles single steps", "shuffles single steps")
                .fixedBy("Move Shuffle after " + titleOf(*window),
                         [=](Rewrite& edit) { edit.moveAfter(shuffle->number, window->number); });
    }
}

bool drawsRandomly(const TracedStage& stage) {
    return isStage(stage, "map") && std::ranges::any_of(stage.functions, [](const StageFunction& function) {
               return std::ranges::count(function.graph->nodes(), Effect::Random, &Node::effect) > 0;
           });
}

void cacheAfterRandomness(Survey& survey) {
    for (const TracedStage* cache : survey.stages("cache")) {
        const Stages after = stagesAfter(survey.plan, *cache);
        // A cache is also the way to fix one order, before a split or a zip.
        const bool fixesOrder = anyShuffles(after) || anyIs(after, "skip zip shard");
        const auto isRandom = [&](const TracedStage& stage) {
            return drawsRandomly(stage) || (!fixesOrder && isStage(stage, "shuffle") && reshuffles(stage));
        };
        const TracedStage* random = above(survey.plan, *cache, isRandom, "cache take skip");
        if (!random)
            continue;
        while (const TracedStage* earlier = above(survey.plan, *random, isRandom, "cache take skip"))
            random = earlier;
        survey
            .warn(code::CacheFreezesRandomness, cache->step,
                  fmt::format("The cache replays the first pass, so {} makes the same random choices in every epoch",
                              whereIs(survey.plan, random->step)))
            .helping("Cache what is costly and never changes, and do what is random after it")
            .fixedBy("Move Cache before " + titleOf(*random),
                     [=](Rewrite& edit) { edit.moveBefore(cache->number, random->number); });
    }
}

void endlessInputs(Survey& survey) {
    for (const TracedStage* stage : survey.stages("cache concatenate")) {
        const TracedStage* repeat = above(survey.plan, *stage, "repeat", "");
        if (!repeat || !isEndless(survey.plan, stage->inputs[0]))
            continue;
        survey
            .warn(code::EndlessInput, stage->step,
                  isStage(*stage, "cache") ? "The input never ends, so the cache grows for ever and is never read"
                                           : "The first dataset never ends, so the second is never reached")
            .causedBy(repeat->step, "this repeats without end", "repeats without end")
            .fixedBy("Move Repeat after " + titleOf(*stage),
                     [=](Rewrite& edit) { edit.moveAfter(repeat->number, stage->number); });
    }
}

void batchedTwice(Survey& survey) {
    for (const TracedStage* batch : survey.stages("batch padded_batch")) {
        const TracedStage* first = above(survey.plan, *batch, batches, "unbatch flat_map interleave window");
        if (!first || anyIs(stagesAfter(survey.plan, *batch), "unbatch flat_map"))
            continue;
        // Runs of tokens, readings or frames are batched twice on purpose. Labelled examples are not.
        const std::vector<TensorType>& given = survey.plan.typeOf(batch->inputs[0])->element.components;
        const bool isLabelled =
            std::ranges::any_of(given, [&](const TensorType& type) { return type.rank() < given[0].rank(); });
        if (!std::ranges::all_of(given, isBatched) || (!first->inputs.empty() && !isLabelled))
            continue;
        survey
            .warn(code::BatchedTwice, batch->step,
                  fmt::format("The input is in batches already, from {} so the elements get two batch axes",
                              whereIs(survey.plan, first->step)))
            .fixedBy("Remove the second " + titleOf(*batch), [=](Rewrite& edit) { edit.remove(batch->number); });
    }
}

void singleElement(Survey& survey) {
    for (const TracedStage* stage : survey.stages("batch padded_batch shuffle")) {
        const TracedStage* source = above(survey.plan, *stage, "from_tensors",
                                          "unbatch flat_map interleave concatenate batch padded_batch shuffle");
        if (!source || numberOf(stage->step->operand(1)) == 1.0)
            continue;
        const std::vector<TensorType>& whole = survey.plan.typeOf(source->number)->element.components;
        const auto hasRows = [&](const TensorType& type) {
            return type.rank() > 0 && type.shape[0].size > 1 && type.shape[0].size == whole[0].shape[0].size;
        };
        if (!std::ranges::all_of(whole, hasRows) || (whole.size() == 1 && survey.lengthOf(stage->inputs[0]) != 1))
            continue;
        survey
            .warn(code::SingleElement, stage->step,
                  fmt::format("{} gets all {} rows as one element", titleOf(*stage), grouped(whole[0].shape[0].size)))
            .causedBy(source->step, "from_tensors makes one element of all that it is given", "makes a single element")
            .fixedBy("Use from_tensor_slices",
                     [=](Rewrite& edit) { edit.changeStage(source->number, "from_tensor_slices", "tensors"); });
    }
}

/// `from_tensor_slices([features, labels])` has two elements.
void slicedList(Survey& survey) {
    for (const TracedStage* stage : survey.stages("batch shuffle")) {
        const TracedStage* source = above(survey.plan, *stage, "from_tensor_slices",
                                          "unbatch flat_map interleave concatenate repeat batch shuffle");
        const Operand* list = source ? passed(*source->step, "tensors") : nullptr;
        const auto isLong = [](const Operand& item) {
            return item.type && item.type->rank() > 0 && item.type->shape[0].size >= 8;
        };
        if (!list || list->items.size() != 2 ||
            survey.plan.typeOf(source->number)->element.structure.kind != Structure::Kind::Leaf ||
            !std::ranges::all_of(list->items, isLong) || numberOf(stage->step->operand(1)) <= 2.0)
            continue;
        survey
            .warn(code::SingleElement, stage->step,
                  fmt::format("{} gets two elements, each a whole array", titleOf(*stage)))
            .causedBy(source->step, "a list is stacked into one tensor; only a tuple gives components",
                      "stacks the list")
            .fixedBy("Make the list a tuple of components",
                     [=](Rewrite& edit) { edit.wrap(*source->step, *list, "tuple($)"); });
    }
}

} // namespace

void checkOrder(Survey& survey) {
    shuffleAfterBatch(survey);
    cacheAfterRandomness(survey);
    shuffleAfterRepeat(survey);
    shuffledOnce(survey);
    shuffleBeforeWindow(survey);
    endlessInputs(survey);
    batchedTwice(survey);
    singleElement(survey);
    slicedList(survey);
}

} // namespace shapescope::checks
