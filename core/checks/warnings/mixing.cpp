#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/checks/probe.h"
#include "core/checks/warnings/survey.h"

#include <algorithm>
#include <set>

// Data that is sorted by class, and a shuffle or a cut that does not allow for it.

namespace shapescope::checks {
namespace {

constexpr Index mostRecords = 20'000;
/// How far a stage is read beyond what a run that has ended read of it.
constexpr Index recordsAhead = 2'000;
/// A shorter run of one class proves no order.
constexpr Index shortestRun = 6;

/// An integer or a one-hot vector as a number, and a path as its folder. Empty for anything else.
std::string classOf(const Tensor& value) {
    if (value.dtype() == DType::String && value.size() == 1) {
        const std::size_t slash = value.stringAt().size() < 300 ? value.stringAt().rfind('/') : std::string_view::npos;
        return std::string(
            slash == std::string_view::npos || !isUtf8(value.stringAt()) ? "" : value.stringAt().substr(0, slash));
    }
    if (isInteger(value.dtype()) && value.size() == 1)
        return std::to_string(value.integerAt());
    if (!isReal(value.dtype()) || value.rank() != 1 || value.size() > 1000)
        return {};
    const Spread spread = Spread::of(std::span(&value, 1));
    return spread.isWhole && spread.least == 0 && spread.most == 1 ? valuesText(value, value.size()) : "";
}

/// The last component that can be a class; -1 if there is none.
int classComponent(const StageObservation* seen) {
    int component = seen && seen->first.size() > 1 ? static_cast<int>(seen->components.size()) - 1 : -1;
    while (component >= 0 && classOf(seen->first[0].components[component]).empty())
        --component;
    return component;
}

/// The classes of a stage's elements in the order of their records. Empty unless the first few have one class.
std::vector<std::string> classesOf(const Survey& survey, int stage, Index records) {
    const StageObservation* seen = survey.seen(stage);
    const int component = classComponent(seen);
    const auto isLikeFirst = [&](const Witness& element) {
        return classOf(element.components[component]) == classOf(seen->first[0].components[component]);
    };
    if (component < 0 || !std::ranges::all_of(seen->first, isLikeFirst))
        return {};
    std::vector<std::pair<RecordId, std::string>> found;
    probe(survey.plan, stage, std::min(mostRecords, records), survey.cancel, [&](const Element& element) {
        found.emplace_back(element.lineage.record, classOf(element.components[component]));
    });
    if (std::ranges::any_of(laneOf(survey.plan, survey.plan.stage(stage)),
                            [](const TracedStage* one) { return isStage(*one, "shuffle"); }))
        std::ranges::stable_sort(found, {},
                                 [](const auto& one) { return std::pair(one.first.source, one.first.index); });
    std::vector<std::string> classes;
    for (auto& one : found)
        classes.push_back(std::move(one.second));
    return classes;
}

/// How many classes there are, if each comes in one long run; else 0.
Index sortedClasses(const std::vector<std::string>& classes) {
    const Index count = std::ssize(std::set(classes.begin(), classes.end()));
    std::vector<std::string> runs;
    std::ranges::unique_copy(classes, std::back_inserter(runs));
    return std::ssize(runs) == count && std::ssize(classes) >= shortestRun * count ? count : 0;
}

/// Where the classes of what the shuffle gets can be seen: above it, or below the maps that parse its records.
int labelledStage(const Survey& survey, const TracedStage& shuffle) {
    const auto above = laneOf(survey.plan, shuffle);
    if (classComponent(survey.seen(shuffle.inputs[0])) >= 0 ||
        std::any_of(above.begin() + 1, above.end(), [](const TracedStage* one) { return shuffles(*one); }))
        return shuffle.inputs[0];
    for (const TracedStage* stage : stagesAfter(survey.plan, shuffle)) {
        if (!isStage(*stage, "map"))
            break;
        if (classComponent(survey.seen(stage->number)) > 0)
            return stage->number;
    }
    return shuffle.inputs[0];
}

void smallBuffer(Survey& survey, const TracedStage& shuffle, Index buffer) {
    const StageObservation* seen = survey.seen(shuffle.inputs[0]);
    const std::optional<Index> length = survey.lengthOf(shuffle.inputs[0]);
    const auto mixesToo = [](const TracedStage* stage) { return shuffles(*stage); };
    if (!seen || (length && *length <= 2 * buffer) || std::ranges::any_of(stagesAfter(survey.plan, shuffle), mixesToo))
        return;
    // No more is read than the run under way has read.
    const std::vector<std::string> classes = classesOf(survey, labelledStage(survey, shuffle), seen->elements);
    if (classes.empty())
        return;
    const Index run =
        std::ranges::find_if(classes, [&](const std::string& one) { return one != classes[0]; }) - classes.begin();
    const Index others = std::ssize(classes) - std::ranges::count(classes, classes[0]);
    const bool outlastsBuffer = run >= std::max(buffer, shortestRun) && others * 5 >= std::ssize(classes) * 2;
    if (!outlastsBuffer && (sortedClasses(classes) < 3 || buffer * 3 > std::ssize(classes)))
        return;
    const Index enough = length.value_or(std::ssize(classes));
    survey
        .warn(code::WeakShuffle, shuffle.step,
              fmt::format("The input is sorted by class, with {} of one class first, so a buffer of {} leaves the "
                          "classes unmixed",
                          grouped(run), grouped(buffer)))
        .helping("Make the buffer as large as the dataset, or shuffle the file names before reading them")
        .fixedBy(fmt::format("Set the buffer to {}", grouped(enough)), [step = shuffle.step, enough](Rewrite& edit) {
            edit.setArgument(*step, "buffer_size", std::to_string(enough));
        });
}

void cutOfSortedData(Survey& survey, const TracedStage& take) {
    const int input = take.inputs[0];
    const auto count = static_cast<Index>(numberOf(take.step->operand("count")).value_or(0));
    const TracedStage* other = nullptr;
    for (const TracedStage* skip : survey.stages("skip"))
        other = skip->inputs == take.inputs ? skip : other;
    for (const TracedStage* later : stagesAfter(survey.plan, take))
        if (!other && isStage(*later, "shuffle") &&
            numberOf(later->step->operand("buffer_size")) > static_cast<double>(count))
            other = later;
    const std::vector<int> before = survey.plan.ancestry(input);
    if (!other || !survey.seen(input) || count < 1 ||
        std::ranges::any_of(before, [&](int number) { return shuffles(survey.plan.stage(number)); }))
        return;
    const std::vector<std::string> classes =
        classesOf(survey, input, survey.seen(input)->elements + (survey.evidence.complete ? recordsAhead : 0));
    const Index all = sortedClasses(classes);
    if (count >= std::ssize(classes) || all < 2)
        return;
    const bool isSplit = isStage(*other, "skip");
    const auto taken = std::ssize(std::set(classes.begin(), classes.begin() + count));
    if (!isSplit && taken == all)
        return;
    Warning warning = survey.warn(
        code::CutByClass, take.step,
        fmt::format("The input is sorted by class, so of its {} classes take gets {}{}", all, taken,
                    isSplit ? fmt::format(" and skip {}", std::set(classes.begin() + count, classes.end()).size())
                            : ""));
    if (isSplit)
        warning.fixedBy("Shuffle once before the split", [input, length = survey.lengthOf(input).value_or(
                                                                     std::ssize(classes))](Rewrite& edit) {
            edit.insertAfter(
                input, "shuffle",
                {{"buffer_size", std::to_string(length)}, {"seed", "1"}, {"reshuffle_each_iteration", "False"}});
        });
    else
        warning.fixedBy("Move Shuffle before Take",
                        [other, own = take.number](Rewrite& edit) { edit.moveBefore(other->number, own); });
}

} // namespace

void checkMixing(Survey& survey) {
    for (const TracedStage* shuffle : survey.stages("shuffle")) {
        const auto buffer = static_cast<Index>(numberOf(shuffle->step->operand("buffer_size")).value_or(0));
        if (buffer == 1 && survey.lengthOf(shuffle->inputs[0]) != 1)
            survey.warn(code::WeakShuffle, shuffle->step, "A buffer of one element shuffles nothing")
                .helping("buffer_size is the number of elements to choose from, and the dataset's size mixes fully");
        else if (buffer > 1)
            smallBuffer(survey, *shuffle, buffer);
    }
    for (const TracedStage* take : survey.stages("take"))
        cutOfSortedData(survey, *take);
}

} // namespace shapescope::checks
