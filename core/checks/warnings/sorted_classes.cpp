#include "core/base/text.h"
#include "core/checks/warnings/warnings.h"

#include <set>

// Data that is sorted by class, and a shuffle or a cut that does not allow for it.

namespace shapescope::checks {
namespace {

/// How far a stage is read beyond what a run that has ended read of it.
constexpr Index recordsAhead = 2'000;
/// A shorter run of one class proves no order.
constexpr Index shortestRun = 6;

/// Where the classes of what the shuffle gets can be seen: above it, or below the maps that parse its records.
const FlowStage& labelledStage(const Facts& facts, const FlowStage& shuffle) {
    const FlowStage& input = *shuffle.input();
    if (!facts.showsClasses(input) && !facts.orderOf(input).shuffle)
        for (const FlowStage* stage : facts.flow.downstreamOf(shuffle))
            if (facts.orderOf(*stage).grouping == facts.orderOf(input).grouping && stage->components.size() > 1 &&
                facts.showsClasses(*stage))
                return *stage;
    return input;
}

void smallBuffer(const Facts& facts, Warnings& warnings, const FlowStage& shuffle, Index buffer) {
    const StageObservation* seen = facts.observationOf(*shuffle.input());
    const std::optional<Index> length = facts.countOf(*shuffle.input());
    const auto mixesToo = [](const FlowStage* stage) { return shuffles(*stage); };
    if (!seen || (length && *length <= 2 * buffer) || std::ranges::any_of(facts.flow.downstreamOf(shuffle), mixesToo))
        return;
    // No more is read than the run under way has read.
    const std::vector<std::string> classes = facts.classesOf(labelledStage(facts, shuffle), seen->elements);
    if (classes.empty())
        return;
    const Index run =
        std::ranges::find_if(classes, [&](const std::string& one) { return one != classes[0]; }) - classes.begin();
    const Index others = std::ssize(classes) - std::ranges::count(classes, classes[0]);
    const bool outlastsBuffer = run >= std::max(buffer, shortestRun) && others * 5 >= std::ssize(classes) * 2;
    if (!outlastsBuffer && (sortedClasses(classes) < 3 || buffer * 3 > std::ssize(classes)))
        return;
    const Index enough = length.value_or(std::ssize(classes));
    warnings
        .add(code::WeakShuffle, shuffle,
             fmt::format("The input is sorted by class, with {} of one class first, so a buffer of {} leaves the "
                         "classes unmixed",
                         grouped(run), grouped(buffer)))
        .helping("Make the buffer as large as the dataset, or shuffle the file names before reading them")
        .setting(fmt::format("Set the buffer to {}", grouped(enough)), shuffle, "buffer_size", std::to_string(enough));
}

void cutOfSortedData(const Facts& facts, Warnings& warnings, const FlowStage& take) {
    const FlowStage& input = *take.input();
    const auto count = static_cast<Index>(take.number(Attr::Count).value_or(0));
    const StageObservation* seen = facts.observationOf(input);
    const FlowStage* other = nullptr;
    for (const FlowStage* skip : facts.stages(OpKind::Skip))
        if (facts.haveSameRecords(take, *skip) && !take.reads(*skip) && !skip->reads(take) && !facts.keepsAll(*skip))
            other = skip;
    for (const FlowStage* later : matching(facts.flow.downstreamOf(take), OpKind::Shuffle))
        if (!other && later->number(Attr::BufferSize) > static_cast<double>(count))
            other = later;
    if (!other || count < 1 || facts.orderOf(input).shuffle || !facts.hasSamples())
        return;
    // Where the part that runs is the other one, that shows the records.
    const FlowStage& shown = seen || !other->is(OpKind::Skip) ? input : *other->input();
    seen = facts.observationOf(shown);
    const std::vector<std::string> classes =
        facts.classesOf(shown, seen ? seen->elements + (facts.flow.run.complete ? recordsAhead : 0) : 0);
    const Index all = sortedClasses(classes);
    if (count >= std::ssize(classes) || all < 2)
        return;
    const bool isSplit = other->is(OpKind::Skip);
    const auto taken = std::ssize(std::set(classes.begin(), classes.begin() + count));
    if (!isSplit && taken == all)
        return;
    Warning warning = warnings.add(
        code::CutByClass, take,
        fmt::format("The input is sorted by class, so of its {} classes take gets {}{}", all, taken,
                    isSplit ? fmt::format(" and skip {}", std::set(classes.begin() + count, classes.end()).size())
                            : ""));
    if (!isSplit) {
        warning.movingBefore(*other, take);
        return;
    }
    const FlowStages lane = take.lane();
    const auto fork = std::ranges::find_if(lane, [&](const FlowStage* stage) { return other->reads(*stage); });
    const std::string length = std::to_string(facts.countOf(input).value_or(std::ssize(classes)));
    if (fork != lane.end())
        warning.fixedBy("Shuffle once before the split", [id = (*fork)->id, length](Rewrite& edit) {
            edit.insertAfter(id, "shuffle",
                             {{"buffer_size", length}, {"seed", "1"}, {"reshuffle_each_iteration", "False"}});
        });
}

} // namespace

Index sortedClasses(const std::vector<std::string>& classes) {
    const Index count = std::ssize(std::set(classes.begin(), classes.end()));
    std::vector<std::string> runs;
    std::ranges::unique_copy(classes, std::back_inserter(runs));
    return std::ssize(runs) == count && std::ssize(classes) >= shortestRun * count ? count : 0;
}

void checkSortedClasses(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* shuffle : facts.stages(OpKind::Shuffle)) {
        const auto buffer = static_cast<Index>(shuffle->number(Attr::BufferSize).value_or(0));
        if (buffer == 1 && facts.countOf(*shuffle->input()) != 1)
            warnings.add(code::WeakShuffle, *shuffle, "A buffer of one element shuffles nothing")
                .helping("buffer_size is the number of elements to choose from, and the dataset's size mixes fully");
        else if (buffer > 1)
            smallBuffer(facts, warnings, *shuffle, buffer);
    }
    for (const FlowStage* take : facts.stages(OpKind::Take))
        cutOfSortedData(facts, warnings, *take);
}

} // namespace shapescope::checks
