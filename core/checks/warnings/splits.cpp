#include "core/base/text.h"
#include "core/checks/warnings/warnings.h"

// Parts of a dataset that are meant to be apart, and counts that are meant for examples.

namespace shapescope::checks {
namespace {

/// Neither is cut from the other.
bool areParts(const Facts& facts, const FlowStage& first, const FlowStage& second) {
    return facts.haveSameRecords(first, second) && !first.reads(second) && !second.reads(first);
}

Warning dealtAnew(Warnings& warnings, const FlowStage& part, const FlowStage& shuffle, std::string message) {
    return warnings.add(code::SplitOverlaps, part, std::move(message))
        .blaming(shuffle.step, "deals anew on every pass")
        .helping("Split in one fixed order, and shuffle the training part afterwards")
        .fixingOrder("Keep one order for the split", {&shuffle});
}

/// A take, and a skip that starts where it ends or later. True if they overlap all the same.
bool takeAndSkip(const Facts& facts, Warnings& warnings, const FlowStage& take, const FlowStage& skip) {
    constexpr auto message = "The parts that take and skip give overlap, since each is cut from another order";
    const Ordering &taken = facts.orderOf(take), &rest = facts.orderOf(skip);
    if (!areParts(facts, take, skip) || facts.keepsAll(take) || facts.keepsAll(skip) ||
        (rest.records.begin && taken.records.end > rest.records.begin))
        return false;
    const FlowStages lane = skip.lane();
    const auto fork = std::ranges::find_if(lane, [&](const FlowStage* stage) { return take.reads(*stage); });
    const Ordering shared = fork == lane.end() ? Ordering() : facts.orderOf(**fork);
    if (taken.shuffle != rest.shuffle) {
        // Each part has a shuffle of its own, or only one has.
        const auto getsAll = [&](const FlowStage* shuffle) {
            const Records given = shuffle && shuffle->input() ? facts.orderOf(*shuffle->input()).records : Records();
            return given.begin == 0 && !given.end && given.isExact;
        };
        const bool agree =
            taken.shuffle && rest.shuffle && shuffleAlike(*taken.shuffle, *rest.shuffle) && !rest.reshuffle;
        if (agree || !taken.records.end || taken.records.end != rest.records.begin || !getsAll(taken.shuffle) ||
            !getsAll(rest.shuffle))
            return false;
        const FlowStage* own = rest.shuffle != shared.shuffle ? rest.shuffle : taken.shuffle;
        warnings.add(code::SplitOverlaps, skip, message)
            .blaming(own->step, "shuffles for one part only")
            .helping("Shuffle once, in one fixed order, and cut both parts from that");
    } else if (shared.reshuffle) {
        dealtAnew(warnings, skip, *shared.reshuffle, message);
    } else if (shared.repeat) {
        warnings
            .add(code::SplitOverlaps, skip,
                 "The parts that take and skip give overlap, since each example comes more than once")
            .causedBy(shared.repeat->step, "the data is repeated before it is split", "repeats before the split")
            .movingAfter(*shared.repeat, skip);
    } else {
        return false;
    }
    return true;
}

void overlappingSplits(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* skip : facts.stages(OpKind::Skip))
        for (const FlowStage* take : facts.stages(OpKind::Take))
            if (takeAndSkip(facts, warnings, *take, *skip))
                break;
    const FlowStages shards = facts.stages(OpKind::Shard);
    for (const FlowStage* shard : shards) {
        // Workers with one seed agree on each pass. The parts of one script take their passes in turn.
        const FlowStage* shuffle = facts.orderOf(*shard).reshuffle;
        const auto isOtherPart = [&](const FlowStage* other) {
            return other->id < shard->id && facts.orderOf(*other).reshuffle == shuffle && !shard->reads(*other);
        };
        if (shuffle && !facts.keepsAll(*shard) && (!isSeeded(*shuffle) || std::ranges::any_of(shards, isOtherPart)))
            dealtAnew(warnings, *shard, *shuffle, "The shards overlap, since each is cut from another order");
    }
}

/// Two parts whose sizes add up to the whole, and that are cut so that they share elements.
void miscountedSplits(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* take : facts.stages(OpKind::Take)) {
        const Records& first = facts.orderOf(*take).records;
        const Index taken = first.begin == 0 && first.isExact ? first.end.value_or(0) : 0;
        for (const FlowStage* other : taken < 2 ? FlowStages() : facts.stages({OpKind::Take, OpKind::Skip})) {
            const Records& second = facts.orderOf(*other).records;
            const bool isSkip = other->is(OpKind::Skip);
            const Index count = (isSkip ? second.begin : second.begin == 0 ? second.end : 0).value_or(0);
            const bool isSameOrder = first.of == second.of || (first.of->inputs.empty() && second.of->inputs.empty());
            if (count < 2 || count + taken != facts.countOf(*first.of) || !isSameOrder || !second.isExact ||
                (isSkip ? count >= taken : other->id <= take->id) || !areParts(facts, *take, *other))
                continue;
            const Operand* written = take->step->attribute(Attr::Count);
            warnings
                .add(code::SplitOverlaps, *other,
                     fmt::format("Another part has the first {} elements, and this one has {} of them too", taken,
                                 isSkip ? taken - count : std::min(taken, count)))
                .fixedBy(fmt::format("Skip the first {}", taken),
                         [id = other->id, code = std::string(written ? written->span.text() : "")](Rewrite& edit) {
                             edit.changeStage(id, "skip", "", {{"count", code}});
                         });
        }
    }
}

/// Filters that choose by position, in an order that changes.
void splitsByPosition(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* numbering : facts.stages(OpKind::Enumerate)) {
        FlowStages parts = matching(facts.flow.downstreamOf(*numbering), OpKind::Filter);
        std::erase_if(parts, [&](const FlowStage* part) {
            return !part->predicate ||
                   std::ranges::count(facts.historyOf(*part->predicate), numbering->components[0]) == 0;
        });
        if (const FlowStage* shuffle = facts.orderOf(*numbering).reshuffle;
            shuffle && parts.size() > 1 && !parts.back()->reads(*parts.front()))
            dealtAnew(warnings, *parts.back(), *shuffle,
                      "The parts that the filters give overlap, since each numbers another order");
    }
}

void countsOfBatches(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* take : facts.stages(OpKind::Take)) {
        const Ordering& order = facts.orderOf(*take->input());
        if (!order.batch || !order.batch->is({OpKind::Batch, OpKind::PaddedBatch}) ||
            (order.repeat && order.repeat->id > order.batch->id))
            continue;
        const auto count = static_cast<Index>(take->number(Attr::Count).value_or(0));
        // A small count is a look at the first batches, however many there are.
        if (order.count > 0 && count > std::max<Index>(10, *order.count) &&
            count < facts.countOf(*order.batch->input()))
            warnings
                .add(code::CountsBatches, *take,
                     fmt::format("take counts batches here, and there are only {}, so it keeps all the data",
                                 grouped(*order.count)))
                .movingBefore(*take, *order.batch);
    }
}

} // namespace

void checkSplits(const Facts& facts, Warnings& warnings) {
    for (const auto check : {overlappingSplits, miscountedSplits, splitsByPosition, countsOfBatches})
        check(facts, warnings);
}

} // namespace shapescope::checks
