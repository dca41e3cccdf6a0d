#include "core/base/text.h"
#include "core/checks/blame.h"
#include "core/checks/warnings/survey.h"

#include <algorithm>

// A zip pairs by position, so its sides must keep step.

namespace shapescope::checks {
namespace {

/// One input of a zip.
struct Side {
    Side(const Plan& plan, int stage) : lane(laneOf(plan, plan.stage(stage))), element(plan.typeOf(stage)->element) {}

    const TracedStage& last() const { return *lane.front(); }
    const TracedStage& source() const { return *lane.back(); }
    bool has(const TracedStage* stage) const { return std::ranges::count(lane, stage) > 0; }
    const TracedStage* find(std::string_view verbs) const {
        const auto found = std::ranges::find_if(lane, [&](const TracedStage* stage) { return isStage(*stage, verbs); });
        return found == lane.end() ? nullptr : *found;
    }

    Stages lane;
    const ElementType& element;
};

/// The stages that decide the order or the choice of this side's elements, other than those that give both sides the
/// same.
Stages reordering(const Side& side, const Side& other) {
    Stages stages;
    for (const TracedStage* stage : side.lane) {
        const bool isShared = other.has(stage);
        if (isShared && isStage(*stage, "cache"))
            break;
        const bool drops = isStage(*stage, "filter ignore_errors unique");
        if (isShared ? reshuffles(*stage) : shuffles(*stage) || drops)
            stages.push_back(stage);
    }
    return stages;
}

/// Two stages that do the same to inputs of one length.
bool agree(const TracedStage* first, const TracedStage* second) {
    if (first == second || verbOf(*first->step) != verbOf(*second->step))
        return false;
    if (!shuffles(*first))
        return !isStage(*first, "ignore_errors");
    const auto same = [&](std::string_view name) {
        return numberOf(first->step->operand(name)) == numberOf(second->step->operand(name));
    };
    return numberOf(first->step->operand("seed")) && same("seed") && same("buffer_size") &&
           reshuffles(*first) == reshuffles(*second);
}

/// Sides that are alike are mixed on purpose, as in mixup and contrastive pairs, or are unpaired, as for a GAN.
bool arePeers(const Side& first, const Side& second) {
    const auto alike = [](const TensorType& a, const TensorType& b) {
        return a.dtype == b.dtype && a.shape == b.shape;
    };
    return first.element.structure == second.element.structure &&
           std::ranges::equal(first.element.components, second.element.components, alike);
}

/// It supplies numbers or noise, not a part of the examples.
bool isSupply(const Survey& survey, const Side& side) {
    return isStage(side.source(), "random counter Counter RandomDataset from_tensors") ||
           (isStage(side.source(), "range") && !survey.lengthOf(side.last().number));
}

bool misaligned(Survey& survey, const TracedStage& zip, const Side& first, const Side& second) {
    const Stages ofFirst = reordering(first, second);
    const Stages ofSecond = reordering(second, first);
    const auto [left, right] = std::ranges::mismatch(ofFirst, ofSecond, agree);
    if (left == ofFirst.end() && right == ofSecond.end())
        return false;
    const bool isFirst = right == ofSecond.end() || (left != ofFirst.end() && ofFirst.size() > ofSecond.size());
    const TracedStage* culprit = isFirst ? *left : *right;
    // Nobody asked for the shuffle that list_files does by default.
    const bool isUnasked = isStage(*culprit, "list_files") && !passed(*culprit->step, "shuffle") &&
                           !first.find("shuffle") && !second.find("shuffle");
    if (arePeers(first, second) && !isUnasked && !isStage(*culprit, "ignore_errors"))
        return false;
    // Sides with labels of their own, or with other lengths, are datasets of their own.
    const std::optional<Index> lengths[] = {survey.lengthOf(first.source().number),
                                            survey.lengthOf(second.source().number)};
    const bool areWhole = first.element.components.size() > 1 && second.element.components.size() > 1;
    if (!isUnasked && (areWhole || (lengths[0] && lengths[1] && lengths[0] != lengths[1] && shuffles(*culprit))))
        return false;

    const bool isShared = first.has(culprit) && second.has(culprit);
    const std::string_view effect = isShared             ? "deals anew for each side"
                                    : shuffles(*culprit) ? "shuffles one side on its own"
                                                         : "drops elements from one side only";
    Warning warning = survey.warn(code::ZipMisaligned, zip.step,
                                  "The sides of this zip are out of step, so it pairs parts of different examples");
    warning
        .causedBy(culprit->step, fmt::format("{} {}", whereIs(survey.plan, culprit->step), effect), std::string(effect))
        .helping("Zip first, then shuffle or filter the pairs");
    if (!isShared && !culprit->inputs.empty())
        warning.fixedBy(fmt::format("Move {} after Zip", titleOf(*culprit)),
                        [culprit, number = zip.number](Rewrite& edit) { edit.moveAfter(culprit->number, number); });
    if (shuffles(*culprit))
        warning.fixedBy("Keep one order for both sides", [=](Rewrite& edit) {
            for (const Stages& stages : {ofFirst, ofSecond})
                for (const TracedStage* stage : stages)
                    fixOrder(edit, *stage);
        });
    return true;
}

/// Both sides stem from one random change, which each of them draws for itself.
void drawnTwice(Survey& survey, const TracedStage& zip, const Side& first, const Side& second) {
    const auto drawOf = [](const Side& side) {
        return findInHistory(side.element.components[0],
                             "random_crop random_flip_left_right random_flip_up_down uniform normal");
    };
    const StepPtr draw = drawOf(first);
    if (draw && draw == drawOf(second) && draw->stage != 0 && !arePeers(first, second) && !first.find("cache"))
        survey
            .warn(code::ZipMisaligned, zip.step,
                  "Each side of this zip makes its own random choices, so they do not match")
            .causedBy(draw, fmt::format("{} draws anew for each side", whereIs(survey.plan, draw)),
                      "draws anew for each side")
            .helping("Make both parts in one map, after the random choice");
}

void unequalLengths(Survey& survey, const TracedStage& zip, const Side& first, const Side& second) {
    const auto lengthOf = [&](const Side& side) {
        const std::optional<Index> known = survey.lengthOf(side.last().number);
        return known ? known : survey.countOf(side.last().number);
    };
    constexpr std::string_view cutting = "skip take window repeat";
    const auto cuts = [&](const Side& side) {
        return side.find(cutting) &&
               (!isStage(side.source(), "TextLineDataset") || &first.source() == &second.source());
    };
    if (arePeers(first, second) || cuts(first) || cuts(second) || isStage(first.source(), "range") ||
        isStage(second.source(), "range"))
        return;
    const std::optional<Index> left = lengthOf(first);
    const std::optional<Index> right = lengthOf(second);
    if (!left || !right || left == right ||
        (first.element.components.size() > 1 && second.element.components.size() > 1))
        return;
    Warning warning = survey.warn(
        code::ZipLengthsDiffer, zip.step,
        fmt::format(
            "The sides have {} and {} elements, so they do not belong together one by one, and the zip drops {}",
            grouped(*left), grouped(*right), grouped(std::abs(*left - *right))));
    // A stage that only one side has explains the difference.
    for (const std::string_view verbs : {batchingVerbs, std::string_view("skip")})
        if (!first.find(verbs) != !second.find(verbs))
            warning.causedBy((first.find(verbs) ? first.find(verbs) : second.find(verbs))->step,
                             "only one side has this stage", "is on one side only");
    const TracedStage* batches[] = {first.find(batchingVerbs), second.find(batchingVerbs)};
    if (const Operand* size = batches[0] && batches[1] ? passed(*batches[0]->step, "batch_size") : nullptr;
        size && numberOf(size) != numberOf(batches[1]->step->operand("batch_size")))
        warning.causedBy(batches[1]->step, "this side has another batch size", "has another batch size")
            .fixedBy("Use one batch size", [step = batches[1]->step, size](Rewrite& edit) {
                edit.setArgument(*step, "batch_size", std::string(size->span.text()));
            });
}

} // namespace

void checkZips(Survey& survey) {
    for (const TracedStage* zip : survey.stages("zip")) {
        const Side first(survey.plan, zip->inputs.at(0));
        for (const int input : std::span(zip->inputs).subspan(1)) {
            const Side other(survey.plan, input);
            if (isSupply(survey, first) || isSupply(survey, other) || misaligned(survey, *zip, first, other))
                continue;
            drawnTwice(survey, *zip, first, other);
            unequalLengths(survey, *zip, first, other);
        }
    }
}

} // namespace shapescope::checks
