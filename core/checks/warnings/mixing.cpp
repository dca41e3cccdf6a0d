#include "core/base/text.h"
#include "core/checks/probe.h"
#include "core/checks/warnings/survey.h"

#include <algorithm>

// A shuffle whose buffer is too small for data that is sorted by class.

namespace shapescope::checks {
namespace {

constexpr Index mostRecords = 20'000;
/// A shorter run of one class proves no order.
constexpr Index shortestRun = 6;

/// An integer or a one-hot vector as a number, and a path as its folder. Empty for anything else.
std::string classOf(const Tensor& value) {
    if (value.dtype() == DType::String && value.size() == 1) {
        const std::size_t slash = value.stringAt().size() < 300 ? value.stringAt().rfind('/') : std::string_view::npos;
        return std::string(slash == std::string_view::npos ? "" : value.stringAt().substr(0, slash));
    }
    if (isInteger(value.dtype()) && value.size() == 1)
        return std::to_string(value.integerAt());
    if (!isReal(value.dtype()) || value.rank() != 1 || value.size() > 1000)
        return {};
    const Spread spread = Spread::of(std::span(&value, 1));
    return spread.isWhole && spread.least == 0 && spread.most == 1 ? valuesText(value, value.size()) : "";
}

/// The component in which the first elements all have one class; -1 if there is none.
int sortedComponent(const StageObservation& seen) {
    for (int i = static_cast<int>(seen.components.size()) - 1; i >= 0 && seen.first.size() > 1; --i) {
        const std::string first = classOf(seen.first[0].components[i]);
        if (!first.empty())
            return std::ranges::all_of(seen.first,
                                       [&](const Witness& element) { return classOf(element.components[i]) == first; })
                       ? i
                       : -1;
    }
    return -1;
}

void smallBuffer(Survey& survey, const TracedStage& shuffle, Index buffer) {
    const int input = shuffle.inputs[0];
    const StageObservation* seen = survey.seen(input);
    const int component = seen ? sortedComponent(*seen) : -1;
    const std::optional<Index> length = survey.lengthOf(input);
    const auto mixesToo = [](const TracedStage* stage) { return shuffles(*stage); };
    if (component < 0 || (length && *length <= 2 * buffer) ||
        std::ranges::any_of(stagesAfter(survey.plan, shuffle), mixesToo))
        return;
    Index run = 0;
    Index others = 0;
    const std::string first = classOf(seen->first[0].components[component]);
    // No more is read than the run under way has read.
    const Index records = std::min(mostRecords, seen->elements);
    const Probe sample = probe(survey.plan, input, records, survey.cancel, [&](const Element& element) {
        const bool isSame = classOf(element.components[component]) == first;
        run += isSame && others == 0;
        others += !isSame;
    });
    if (run < std::max(buffer, shortestRun) || others * 5 < sample.elements * 2)
        return;
    const Index enough = length.value_or(sample.elements);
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
}

} // namespace shapescope::checks
