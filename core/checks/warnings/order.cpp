#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/warnings/survey.h"

#include <algorithm>

// Stages that stand in an order in which they do not do what they are there for.

namespace shapescope::checks {
namespace {

using Stages = std::vector<const TracedStage*>;

bool anyIs(const Stages& stages, std::string_view verbs) {
    return std::ranges::any_of(stages, [&](const TracedStage* stage) { return isStage(*stage, verbs); });
}

bool anyShuffles(const Stages& stages) {
    return std::ranges::any_of(stages, [](const TracedStage* stage) { return shuffles(*stage); });
}

/// The nearest stage above that passes the test, unless one of `barriers` comes first.
template <typename Test>
const TracedStage* above(const Plan& plan, const TracedStage& stage, Test test, std::string_view barriers) {
    for (const TracedStage* next = inputOf(plan, stage); next; next = inputOf(plan, *next)) {
        if (test(*next))
            return next;
        if (isStage(*next, barriers))
            break;
    }
    return nullptr;
}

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

/// The stages whose parts of the data are meant to be apart: a take with a skip, or a shard with the other workers'.
void overlappingSplits(Survey& survey) {
    const Plan& plan = survey.plan;
    for (const TracedStage* part : survey.stages("skip shard")) {
        const bool isShard = isStage(*part, "shard");
        const TracedStage* shuffle = above(plan, *part, reshuffles, "cache");
        const TracedStage* repeat = above(
            plan, *part, [](const TracedStage& stage) { return isStage(stage, "repeat"); }, "");
        const TracedStage* common = shuffle ? shuffle : repeat;
        if (!common || (isShard && (!shuffle || numberOf(shuffle->step->operand("seed")) ||
                                    numberOf(part->step->operand("num_shards")) == 1.0)))
            continue;
        const auto isOtherPart = [&](const TracedStage* take) {
            return isStage(*take, "take") && take->inputs == part->inputs &&
                   numberOf(take->step->operand("count")) <= numberOf(part->step->operand("count"));
        };
        if (!isShard && std::ranges::none_of(stagesAfter(plan, *common), isOtherPart))
            continue;
        const std::string_view parts = isShard ? "The shards" : "The parts that take and skip give";
        if (!shuffle) {
            survey
                .warn(code::SplitOverlaps, part->step,
                      fmt::format("{} overlap, since each example comes more than once", parts))
                .causedBy(repeat->step, "the data is repeated before it is split", "repeats before the split")
                .fixedBy("Move Repeat after Skip",
                         [=](Rewrite& edit) { edit.moveAfter(repeat->number, part->number); });
            continue;
        }
        survey
            .warn(code::SplitOverlaps, part->step,
                  fmt::format("{} overlap, since each is cut from another order", parts))
            .causedBy(shuffle->step, fmt::format("{} deals anew on every pass", whereIs(plan, shuffle->step)),
                      "deals anew on every pass")
            .helping("Split in one fixed order, and shuffle the training part afterwards")
            .fixedBy("Keep one order for the split", [=](Rewrite& edit) { fixOrder(edit, *shuffle); });
    }
}

void endlessInputs(Survey& survey) {
    for (const TracedStage* stage : survey.stages("cache concatenate")) {
        const TracedStage* repeat = above(
            survey.plan, *stage, [](const TracedStage& other) { return isStage(other, "repeat"); }, "");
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
        const auto isWhole = [](const TracedStage& other) { return isStage(other, "from_tensors"); };
        const TracedStage* source =
            above(survey.plan, *stage, isWhole, "unbatch flat_map interleave concatenate batch padded_batch shuffle");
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

} // namespace

void checkOrder(Survey& survey) {
    shuffleAfterBatch(survey);
    cacheAfterRandomness(survey);
    overlappingSplits(survey);
    endlessInputs(survey);
    batchedTwice(survey);
    singleElement(survey);
}

} // namespace shapescope::checks
