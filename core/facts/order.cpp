#include "core/facts/facts.h"

#include <algorithm>

// The order and the count of a stage's elements, and the records that they stem from.

namespace shapescope {
namespace {

/// A filter is tried on no more records than this.
constexpr Index mostRecordsTried = 2'000;

Records recordsOf(const FlowStage& stage, const Ordering& before) {
    Records records = before.records;
    const std::optional<double> given = stage.number(Attr::Count);
    const Index count = static_cast<Index>(std::min(given.value_or(0), 1e9)) * records.stride;
    const double size = stage.number(Attr::BatchSize).value_or(0);
    if (stage.is({OpKind::Take, OpKind::Skip}) && (!given || !records.begin)) {
        records.begin = stage.is(OpKind::Take) ? records.begin : std::nullopt;
        records.end.reset();
        records.isExact = false;
    } else if (stage.is(OpKind::Take)) {
        if (count >= 0)
            records.end = std::min(records.end.value_or(INT64_MAX), *records.begin + count);
    } else if (stage.is(OpKind::Skip)) {
        *records.begin += std::max<Index>(count, 0);
    } else if (stage.is({OpKind::Batch, OpKind::PaddedBatch}) && size >= 1 &&
               size * static_cast<double>(records.stride) < 1e6) {
        records.stride *= static_cast<Index>(size);
    } else if (stage.is(OpKind::Unbatch) && before.batch && records.stride > 1) {
        records.stride = 1;
    } else if (stage.is({Trait::Drops, OpKind::Shard, OpKind::TakeWhile})) {
        records.isExact = false;
    } else if (!stage.input() || !stage.is({Trait::OneToOne, OpKind::Repeat})) {
        return {.of = &stage};
    }
    return records;
}

/// Its components still have the axis that the batching gave them.
bool keepsBatches(const FlowStage& stage, const FlowStage& batch) {
    const TensorType* first = stage.components.empty() ? nullptr : &stage.components[0]->type;
    return first && isBatched(*first) && &first->shape[0].origin->step->written() == batch.step.get();
}

} // namespace

bool shuffles(const FlowStage& stage) {
    if (stage.is(OpKind::Shuffle))
        return stage.number(Attr::BufferSize) != 1.0;
    return stage.inputs.empty() && stage.number(Attr::Shuffle).value_or(stage.is(OpKind::ListFiles)) == 1.0;
}

bool reshuffles(const FlowStage& stage) {
    return shuffles(stage) && stage.number(Attr::Reshuffle) != 0.0;
}

bool isSeeded(const FlowStage& stage) {
    return stage.stream || stage.attribute(Attr::Seed);
}

bool shuffleAlike(const FlowStage& first, const FlowStage& second) {
    const auto same = [&](Attr attribute) { return first.number(attribute) == second.number(attribute); };
    return first.semantics.kind == second.semantics.kind && isSeeded(first) && same(Attr::Seed) &&
           first.stream == second.stream && same(Attr::BufferSize) && reshuffles(first) == reshuffles(second);
}

Ordering Facts::inferOrder(const FlowStage& stage) const {
    const Ordering before = stage.input() ? orderOf(*stage.input()) : Ordering();
    Ordering order = before;
    for (const FlowStage* input : stage.inputs) {
        order.shuffle = order.shuffle ? order.shuffle : orderOf(*input).shuffle;
        order.reshuffle = order.reshuffle ? order.reshuffle : orderOf(*input).reshuffle;
    }
    if (shuffles(stage))
        order.shuffle = &stage;
    if (reshuffles(stage))
        order.reshuffle = &stage;
    if (stage.is(OpKind::Cache)) {
        order.cache = &stage;
        order.reshuffle = nullptr;
    }
    if (stage.is({Trait::Joins, OpKind::FlatMap, OpKind::Zip}))
        order.repeat = nullptr;
    if (stage.is(OpKind::Repeat) && stage.number(Attr::Count) != 1.0)
        order.repeat = &stage;
    if (stage.is(Trait::Regroups) && order.batch && !keepsBatches(stage, *order.batch))
        order.batch = nullptr;
    if (stage.is(Trait::Batches) || (stage.is(Trait::LoadsBatches) && stage.number(Attr::BatchSize)))
        order.batch = &stage;
    if (stage.is({Trait::Batches, Trait::Regroups, Trait::Joins, OpKind::Window}))
        order.grouping = &stage;
    order.records = recordsOf(stage, before);

    const StageObservation* seen = observationOf(stage);
    if (stage.type && stage.type->cardinality.expected >= 0)
        order.count = stage.type->cardinality.expected;
    else if (seen && seen->passLength && flow.run.failures.empty())
        order.count = seen->passLength;
    else if (!stage.is({Trait::OneToOne, OpKind::Shuffle}))
        order.count.reset();
    return order;
}

bool Facts::keepsAll(const FlowStage& stage) const {
    if (stage.is({Trait::OneToOne, OpKind::Shuffle}) || (stage.is(OpKind::Skip) && stage.number(Attr::Count) == 0.0) ||
        (stage.is(OpKind::Take) && stage.number(Attr::Count) == -1.0) ||
        (stage.is(OpKind::Repeat) && stage.number(Attr::Count) == 1.0) ||
        (stage.is(OpKind::Shard) && stage.number(Attr::ShardCount) == 1.0))
        return true;
    if (stage.input() && countOf(stage) && countOf(*stage.input()))
        return countOf(stage) == countOf(*stage.input());
    const ValueRange answers =
        stage.predicate ? ValueRange::of(samplesOf(*stage.predicate, mostRecordsTried)) : ValueRange();
    return answers.count > 0 && answers.least != 0;
}

bool Facts::haveSameRecords(const FlowStage& first, const FlowStage& second) const {
    const FlowStage &one = first.source(), &other = second.source();
    const auto fingerprint = [&](const FlowValue* value) { return fingerprintOf(*value); };
    return &one == &other || (one.step && other.step && one.step->op == other.step->op && !one.operands.empty() &&
                              std::ranges::equal(one.operands, other.operands, {}, fingerprint, fingerprint));
}

} // namespace shapescope
