#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/warnings/survey.h"

#include <algorithm>

// Parts of a dataset that are meant to be apart, and counts that are meant for examples.

namespace shapescope::checks {
namespace {

/// The stages whose parts of the data are meant to be apart: a take with a skip, or a shard with the other workers'.
void overlappingSplits(Survey& survey) {
    const Plan& plan = survey.plan;
    for (const TracedStage* part : survey.stages("skip shard")) {
        const bool isShard = isStage(*part, "shard");
        const TracedStage* shuffle = above(plan, *part, reshuffles, "cache");
        const TracedStage* repeat = above(plan, *part, "repeat", "");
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

/// Two parts whose sizes add up to the whole, and that are cut so that they share elements.
void miscountedSplits(Survey& survey) {
    for (const TracedStage* take : survey.stages("take")) {
        const auto length = static_cast<double>(survey.lengthOf(take->inputs[0]).value_or(0));
        const double taken = numberOf(take->step->operand("count")).value_or(0);
        for (const TracedStage* other : survey.stages("take skip")) {
            const double count = numberOf(other->step->operand("count")).value_or(0);
            const bool isSkip = isStage(*other, "skip");
            if (other->inputs != take->inputs || count < 2 || taken < 2 || count + taken != length ||
                (isSkip ? count >= taken : other->number <= take->number))
                continue;
            survey
                .warn(code::SplitOverlaps, other->step,
                      fmt::format("Another part has the first {} elements, and this one has {} of them too", taken,
                                  isSkip ? taken - count : std::min(taken, count)))
                .fixedBy(fmt::format("Skip the first {}", taken), [take, other](Rewrite& edit) {
                    edit.changeStage(other->number, "skip", "",
                                     {{"count", std::string(take->step->operand("count")->span.text())}});
                });
        }
    }
}

/// Filters that choose by position, in an order that changes.
void splitsByPosition(Survey& survey) {
    for (const TracedStage* numbering : survey.stages("enumerate")) {
        const TracedStage* shuffle = above(survey.plan, *numbering, reshuffles, "cache");
        Stages parts = survey.stages("filter");
        std::erase_if(parts, [&](const TracedStage* part) { return part->inputs[0] != numbering->number; });
        if (shuffle && parts.size() > 1)
            survey
                .warn(code::SplitOverlaps, parts.back()->step,
                      "The parts that the filters give overlap, since each numbers another order")
                .causedBy(shuffle->step,
                          fmt::format("{} deals anew on every pass", whereIs(survey.plan, shuffle->step)),
                          "deals anew on every pass")
                .fixedBy("Keep one order for the split", [=](Rewrite& edit) { fixOrder(edit, *shuffle); });
    }
}

void countsOfBatches(Survey& survey) {
    for (const TracedStage* take : survey.stages("take")) {
        const TracedStage* batch = above(survey.plan, *take, "batch padded_batch", "unbatch flat_map repeat");
        if (!batch)
            continue;
        const auto count = static_cast<Index>(numberOf(take->step->operand("count")).value_or(0));
        const Index batches = survey.lengthOf(take->inputs[0]).value_or(0);
        // A small count is a look at the first batches, however many there are.
        if (batches > 0 && count > std::max<Index>(10, batches) && count < survey.lengthOf(batch->inputs[0]))
            survey
                .warn(code::CountsBatches, take->step,
                      fmt::format("take counts batches here, and there are only {}, so it keeps all the data",
                                  grouped(batches)))
                .fixedBy("Move Take before " + titleOf(*batch),
                         [=](Rewrite& edit) { edit.moveBefore(take->number, batch->number); });
    }
}

} // namespace

void checkSplits(Survey& survey) {
    overlappingSplits(survey);
    miscountedSplits(survey);
    splitsByPosition(survey);
    countsOfBatches(survey);
}

} // namespace shapescope::checks
