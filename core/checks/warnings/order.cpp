#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/warnings/warnings.h"

// Stages that stand in an order in which they do not do what they are there for.

namespace shapescope::checks {
namespace {

constexpr OpPattern plainBatches{OpKind::Batch, OpKind::PaddedBatch};

bool isFollowedBy(const Facts& facts, const FlowStage& stage, const OpPattern& pattern) {
    return firstMatching(facts.flow.downstreamOf(stage), pattern);
}

bool isShuffledAgain(const Facts& facts, const FlowStage& stage) {
    return std::ranges::any_of(facts.flow.downstreamOf(stage), [](const FlowStage* one) { return shuffles(*one); });
}

/// One order is wanted for a zip, for the parts of a split, and for a small sample that `reader` gets.
bool needsOneOrder(const Facts& facts, const FlowStage& shuffle, const FlowStage& reader) {
    const bool isSplit = facts.ends().size() > 1;
    return std::ranges::any_of(facts.flow.downstreamOf(shuffle), [&](const FlowStage* later) {
        if (!later->isBuilt || facts.keepsAll(*later))
            return later->is(OpKind::Zip);
        if (later->is(OpKind::Take) && reader.reads(*later))
            return isSplit || !facts.countOf(*later) ||
                   2 * *facts.countOf(*later) <= facts.countOf(*later->input()).value_or(INT64_MAX);
        return later->is({OpKind::Zip, OpKind::Shard}) || (isSplit && later->is({OpKind::Skip, OpKind::Filter}));
    });
}

void shuffleAfterBatch(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* shuffle : facts.stages(OpKind::Shuffle)) {
        const FlowStage* batch = facts.orderOf(*shuffle).batch;
        // A batch that is batched again later is a sequence, and sequences are shuffled whole.
        if (batch && batch->is({plainBatches, Trait::LoadsBatches}) && batch->number(Attr::BatchSize) != 1.0 &&
            !facts.orderOf(*batch).shuffle && !isFollowedBy(facts, *shuffle, {Trait::Batches, Trait::Regroups}))
            warnings
                .add(code::ShuffleAfterBatch, *shuffle,
                     "This shuffles whole batches, so the same examples always share a batch")
                .causedBy(batch->step, "the batches are made before the shuffle", "comes before the shuffle")
                .movingBefore(*shuffle, *batch)
                .setting("Shuffle the examples as they are loaded", *batch, "shuffle", "True");
    }
}

void shuffleAfterRepeat(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* shuffle : facts.stages(OpKind::Shuffle)) {
        const FlowStage* repeat = facts.orderOf(*shuffle).repeat;
        // An endless stream has no epochs to blur, and copies that a map makes differ are no repeats.
        const auto variesCopies = [&](const FlowValue* draw) { return draw->stage > repeat->id; };
        if (repeat && repeat->number(Attr::Count) > 1.0 && shuffles(*shuffle) && facts.countOf(*repeat->input()) != 1 &&
            std::ranges::none_of(facts.freshDrawsOf(*shuffle), variesCopies))
            warnings
                .add(code::ShuffleAfterRepeat, *shuffle,
                     "This mixes the epochs, so some examples come twice before others have come once")
                .movingBefore(*shuffle, *repeat);
    }
}

void shuffledOnce(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* repeat : facts.stages(OpKind::Repeat)) {
        const Ordering& order = facts.orderOf(*repeat);
        if (order.repeat == repeat && order.shuffle && !reshuffles(*order.shuffle) &&
            !isShuffledAgain(facts, *order.shuffle) && !needsOneOrder(facts, *order.shuffle, *repeat))
            warnings.add(code::ShuffledOnce, *order.shuffle, "Every epoch has the same order, and so the same batches")
                .setting("Shuffle anew for each epoch", *order.shuffle, "reshuffle_each_iteration", "True");
    }
}

void shuffleBeforeWindow(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* window : facts.stages({OpKind::Window, OpKind::Batch})) {
        const Ordering& order = facts.orderOf(*window->input());
        if (!order.shuffle || !order.shuffle->is(OpKind::Shuffle) ||
            (order.grouping && order.grouping->id > order.shuffle->id))
            continue;
        // Overlapping windows are sequences, and so are runs of single items that are batched again.
        const FlowValues& given = window->input()->components;
        const std::optional<double> shift = window->number(Attr::Shift);
        if (window->is(OpKind::Window)
                ? shift && shift < window->number(Attr::Size)
                : given.size() == 1 && given[0]->type.rank() == 0 && isFollowedBy(facts, *window, OpKind::Batch) &&
                      !isFollowedBy(facts, *window, Trait::Regroups))
            warnings
                .add(code::ShuffleBeforeWindow, *window,
                     "The steps of each sequence are no neighbours, since they are shuffled first")
                .causedBy(order.shuffle->step, "this shuffles single steps", "shuffles single steps")
                .movingAfter(*order.shuffle, *window);
    }
}

void cacheAfterRandomness(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* cache : facts.stages(OpKind::Cache)) {
        FlowValues draws = facts.freshDrawsOf(*cache->input());
        // Seeds that come with the elements are the same in every epoch anyway.
        std::erase_if(draws, [](const FlowValue* draw) { return draw->is(Trait::Stateless); });
        const FlowStage* random = draws.empty() ? nullptr : &facts.flow.stage(draws[0]->stage);
        const FlowStage* shuffle = facts.orderOf(*cache->input()).reshuffle;
        if (shuffle && shuffle->is(OpKind::Shuffle) && (!random || shuffle->id < random->id) &&
            !isShuffledAgain(facts, *cache) && !needsOneOrder(facts, *shuffle, *cache))
            random = shuffle;
        if (random)
            warnings
                .add(code::CacheFreezesRandomness, *cache,
                     fmt::format("The cache replays the first pass, so {} makes the same random choices in every epoch",
                                 whereIs(facts.flow, random->step)))
                .helping("Cache what is costly and never changes, and do what is random after it")
                .movingBefore(*cache, *random);
    }
}

void endlessInputs(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* stage : facts.stages({OpKind::Cache, OpKind::Concatenate})) {
        const FlowStages repeats = matching(stage->input()->lane(), OpKind::Repeat);
        const auto repeat = std::ranges::find_if(
            repeats, [](const FlowStage* one) { return one->number(Attr::Count).value_or(-1) < 0; });
        // What a filter passes on has no known count, and no end either.
        const auto mayEnd = [&](const FlowStage* one) {
            return one->id > (*repeat)->id && one->is({OpKind::Take, OpKind::TakeWhile, OpKind::Zip, OpKind::Sample});
        };
        if (repeat == repeats.end() || (*repeat)->type->cardinality.declared != Cardinality::infinite ||
            (stage->input()->type->cardinality.declared != Cardinality::infinite &&
             std::ranges::any_of(stage->input()->lane(), mayEnd)))
            continue;
        warnings
            .add(code::EndlessInput, *stage,
                 stage->is(OpKind::Cache) ? "The input never ends, so the cache grows for ever and is never read"
                                          : "The first dataset never ends, so the second is never reached")
            .causedBy((*repeat)->step, "this repeats without end", "repeats without end")
            .movingAfter(**repeat, *stage);
    }
}

void batchedTwice(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* batch : facts.stages(plainBatches)) {
        const FlowStage* first = facts.orderOf(*batch->input()).batch;
        const std::vector<TensorType>& given = batch->input()->type->element.components;
        if (given.empty())
            continue;
        // Runs of tokens, readings or frames are batched twice on purpose. Labelled examples are not.
        const bool isLabelled = std::ranges::min(given, {}, &TensorType::rank).rank() <
                                std::ranges::max(given, {}, &TensorType::rank).rank();
        if (first && std::ranges::all_of(given, isBatched) && (first->inputs.empty() || isLabelled) &&
            !isFollowedBy(facts, *batch, Trait::Regroups))
            warnings
                .add(code::BatchedTwice, *batch,
                     fmt::format("The input is in batches already, from {} so the elements get two batch axes",
                                 whereIs(facts.flow, first->step)))
                .fixedBy("Remove the second " + batch->title, [id = batch->id](Rewrite& edit) { edit.remove(id); });
    }
}

/// The first stage that batches or shuffles what a source in memory gives, where that is whole arrays.
void wholeArrays(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* stage : facts.stages({plainBatches, OpKind::Shuffle})) {
        const Ordering& order = facts.orderOf(*stage->input());
        const FlowStage& source = stage->source();
        const std::optional<double> size =
            stage->number(stage->is(OpKind::Shuffle) ? Attr::BufferSize : Attr::BatchSize);
        if (order.grouping || order.shuffle || size == 1.0)
            continue;
        const std::vector<TensorType>& whole = source.type->element.components;
        const auto hasRows = [&](const TensorType& type) {
            return type.rank() > 0 && type.shape[0].size > 1 && type.shape[0].size == whole[0].shape[0].size;
        };
        const auto isLong = [](const FlowValue* one) { return one->type.rank() > 0 && one->type.shape[0].size >= 8; };
        if (source.is(OpKind::FromTensors) && std::ranges::all_of(whole, hasRows) &&
            (whole.size() > 1 || order.count == 1))
            warnings
                .add(code::SingleElement, *stage,
                     fmt::format("{} gets all {} rows as one element", stage->title, grouped(whole[0].shape[0].size)))
                .causedBy(source.step, "from_tensors makes one element of all that it is given",
                          "makes a single element")
                .fixedBy("Use from_tensor_slices",
                         [id = source.id](Rewrite& edit) { edit.changeStage(id, "from_tensor_slices", "tensors"); });
        // `from_tensor_slices([features, labels])` has two elements.
        else if (source.is(OpKind::FromSlices) && whole.size() == 1 && source.operands.size() == 2 &&
                 std::ranges::all_of(source.operands, isLong) && !order.repeat && size > 2.0)
            warnings
                .add(code::SingleElement, *stage, fmt::format("{} gets two elements, each a whole array", stage->title))
                .causedBy(source.step, "a list is stacked into one tensor; only a tuple gives components",
                          "stacks the list")
                .wrapping("Make the list a tuple of components", source, source.step->operand(0), "tuple($)");
    }
}

} // namespace

void checkOrder(const Facts& facts, Warnings& warnings) {
    for (const auto check : {shuffleAfterBatch, cacheAfterRandomness, shuffleAfterRepeat, shuffledOnce,
                             shuffleBeforeWindow, endlessInputs, batchedTwice, wholeArrays})
        check(facts, warnings);
}

} // namespace shapescope::checks
