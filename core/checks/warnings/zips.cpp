#include "core/base/text.h"
#include "core/checks/warnings/warnings.h"

// A zip pairs by position, so its sides must keep step.

namespace shapescope::checks {
namespace {

constexpr Index mostCounted = 2'000;

/// The stages that decide the order or the choice of a side's elements, other than those that give both sides the same.
FlowStages reordering(const Facts& facts, const FlowStage& side, const FlowStage& other) {
    FlowStages stages;
    for (const FlowStage* stage : side.lane()) {
        const bool isShared = other.reads(*stage);
        if (isShared && stage->is(OpKind::Cache))
            break;
        // Only a run shows whether a filter drops anything.
        const auto drops = [&] {
            return stage->is(OpKind::Filter) ? facts.hasSamples() && !facts.keepsAll(*stage) : stage->is(Trait::Drops);
        };
        if (isShared ? reshuffles(*stage) : shuffles(*stage) || drops())
            stages.push_back(stage);
    }
    return stages;
}

/// Two stages that do the same to inputs of one length.
bool agree(const FlowStage* first, const FlowStage* second) {
    if (first == second || first->semantics.kind != second->semantics.kind)
        return false;
    return shuffles(*first) ? shuffleAlike(*first, *second) : !first->is(OpKind::IgnoreErrors);
}

/// Sides that are alike are mixed on purpose, as in mixup and contrastive pairs, or are unpaired, as for a GAN.
bool arePeers(const FlowStage& first, const FlowStage& second) {
    const auto alike = [](const TensorType& a, const TensorType& b) {
        return a.dtype == b.dtype && a.shape == b.shape;
    };
    return first.type->element.structure == second.type->element.structure &&
           std::ranges::equal(first.type->element.components, second.type->element.components, alike);
}

/// Sides with labels of their own are datasets of their own.
bool areWhole(const FlowStage& first, const FlowStage& second) {
    return first.components.size() > 1 && second.components.size() > 1;
}

/// It supplies numbers or noise, not a part of the examples.
bool isSupply(const Facts& facts, const FlowStage& side) {
    const FlowStage& source = side.source();
    return source.is(OpKind::FromTensors) ||
           (source.is(OpKind::Counter) && (!facts.countOf(side) || !facts.countOf(source)));
}

bool misaligned(const Facts& facts, Warnings& warnings, const FlowStage& zip, const FlowStage& first,
                const FlowStage& second) {
    const FlowStages ofFirst = reordering(facts, first, second), ofSecond = reordering(facts, second, first);
    const auto [left, right] = std::ranges::mismatch(ofFirst, ofSecond, agree);
    if (left == ofFirst.end() && right == ofSecond.end())
        return false;
    const bool isFirst = right == ofSecond.end() || (left != ofFirst.end() && ofFirst.size() > ofSecond.size());
    const FlowStage& culprit = isFirst ? **left : **right;
    // Nobody asked for the shuffle that list_files does by default.
    const bool isUnasked = culprit.is(OpKind::ListFiles) && !culprit.states(Attr::Shuffle) &&
                           !firstMatching(first.lane(), OpKind::Shuffle) &&
                           !firstMatching(second.lane(), OpKind::Shuffle);
    const std::optional<Index> one = facts.countOf(first.source()), other = facts.countOf(second.source());
    if (!isUnasked && ((arePeers(first, second) && !culprit.is(OpKind::IgnoreErrors)) || areWhole(first, second) ||
                       (one && other && one != other && shuffles(culprit))))
        return false;
    const bool isShared = first.reads(culprit) && second.reads(culprit);
    Warning warning = warnings.add(code::ZipMisaligned, zip,
                                   "The sides of this zip are out of step, so it pairs parts of different examples");
    warning
        .blaming(culprit.step, isShared            ? "deals anew for each side"
                               : shuffles(culprit) ? "shuffles one side on its own"
                                                   : "drops elements from one side only")
        .helping("Zip first, then shuffle or filter the pairs");
    if (!isShared && !culprit.inputs.empty())
        warning.movingAfter(culprit, zip);
    FlowStages all = ofFirst;
    all.insert(all.end(), ofSecond.begin(), ofSecond.end());
    if (shuffles(culprit))
        warning.fixingOrder("Keep one order for both sides", all);
    return true;
}

/// Both sides stem from one random change, which each of them draws for itself.
void drawnTwice(const Facts& facts, Warnings& warnings, const FlowStage& zip, const FlowStage& first,
                const FlowStage& second) {
    const FlowValues own = facts.freshDrawsOf(first), others = facts.freshDrawsOf(second);
    const auto draw = std::ranges::find_if(
        own, [&](const FlowValue* one) { return !one->is(Trait::Stateless) && std::ranges::count(others, one) > 0; });
    if (draw != own.end() && !arePeers(first, second))
        warnings
            .add(code::ZipMisaligned, zip, "Each side of this zip makes its own random choices, so they do not match")
            .blaming((*draw)->step, "draws anew for each side")
            .helping("Make both parts in one map, after the random choice");
}

/// From a short run of its own if need be. Only a run that has ended has read about as much as that does.
std::optional<Index> lengthOf(const Facts& facts, const FlowStage& side) {
    const StageObservation* seen = facts.observationOf(side);
    if (facts.countOf(side) || !facts.flow.run.complete || !seen || seen->elements > mostCounted)
        return facts.countOf(side);
    Index count = 0;
    return facts.read(side, 2 * mostCounted, [&](const Element&) { ++count; }) ? std::optional(count) : std::nullopt;
}

void unequalLengths(const Facts& facts, Warnings& warnings, const FlowStage& zip, const FlowStage& first,
                    const FlowStage& second) {
    // The lines of two files are not cut on purpose: a skip there is for a header.
    const auto isCut = [&](const FlowStage& side) {
        const FlowStages cuts = matching(side.lane(), {OpKind::Skip, OpKind::Take, OpKind::Window, OpKind::Repeat});
        return side.source().is(OpKind::Counter) ||
               (std::ranges::any_of(cuts, [&](const FlowStage* cut) { return !facts.keepsAll(*cut); }) &&
                (!side.source().is(OpKind::TextLines) || &first.source() == &second.source()));
    };
    if (arePeers(first, second) || areWhole(first, second) || isCut(first) || isCut(second))
        return;
    const std::optional<Index> left = lengthOf(facts, first), right = lengthOf(facts, second);
    if (!left || !right || left == right)
        return;
    Warning warning = warnings.add(
        code::ZipLengthsDiffer, zip,
        fmt::format(
            "The sides have {} and {} elements, so they do not belong together one by one, and the zip drops {}",
            grouped(*left), grouped(*right), grouped(std::abs(*left - *right))));
    // A stage that only one side has explains the difference.
    for (const OpPattern& pattern : {OpPattern(Trait::Batches), OpPattern(OpKind::Skip)}) {
        const FlowStage *one = firstMatching(first.lane(), pattern), *other = firstMatching(second.lane(), pattern);
        const Operand* size = one && other ? passed(*one->step, "batch_size") : nullptr;
        if (!one != !other && !facts.keepsAll(one ? *one : *other))
            warning.causedBy((one ? one : other)->step, "only one side has this stage", "is on one side only");
        else if (size && one->number(Attr::BatchSize) != other->number(Attr::BatchSize))
            warning.causedBy(other->step, "this side has another batch size", "has another batch size")
                .setting("Use one batch size", *other, "batch_size", std::string(size->span.text()));
    }
}

} // namespace

void checkZips(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* zip : facts.stages(OpKind::Zip)) {
        for (std::size_t i = 1; i < zip->inputs.size(); ++i) {
            const FlowStage &first = *zip->input(), &other = *zip->inputs[i];
            if (isSupply(facts, first) || isSupply(facts, other) || misaligned(facts, warnings, *zip, first, other))
                continue;
            drawnTwice(facts, warnings, *zip, first, other);
            unequalLengths(facts, warnings, *zip, first, other);
        }
    }
}

} // namespace shapescope::checks
