#include "core/checks/warnings/warnings.h"

// Windows of a series that hold what is to be predicted from them.

namespace shapescope::checks {
namespace {

constexpr Index windowsRead = 64;
constexpr Index leastWindows = 12;

/// Each item of an example, over the first examples.
using Columns = std::vector<std::vector<double>>;

void addExamples(Columns& columns, const Tensor& batch, Index examples) {
    const Index width = batch.size() / examples;
    columns.resize(width);
    for (Index i = 0; i < batch.size() && std::ssize(columns[i % width]) < windowsRead; ++i)
        columns[i % width].push_back(batch.realAt(i));
}

/// The second is the first, or that after a standardisation.
bool isScaledCopy(const std::vector<double>& first, const std::vector<double>& second) {
    const auto least = std::ranges::min_element(first), most = std::ranges::max_element(first);
    const double low = second[least - first.begin()], high = second[most - first.begin()];
    const auto agree = [&](double x, double y) {
        return std::abs((x - *least) / (*most - *least) - (y - low) / (high - low)) < 1e-4;
    };
    return *most > *least && high > low && std::ranges::equal(first, second, agree);
}

/// How many rows are cut off the front of an array; nothing if that is not known.
std::optional<Index> rowsCutOff(const FlowValue& array) {
    Index rows = 0;
    for (const FlowValue* form = &array; form; form = form->data) {
        if (!form->is(OpKind::Subscript) || std::ranges::count(form->integers(Attr::Axis), 0) == 0)
            continue;
        if (form->number(Attr::Begin).value_or(-1) < 0)
            return std::nullopt;
        rows += static_cast<Index>(*form->number(Attr::Begin));
    }
    return rows;
}

/// The one step of the windows that holds their targets.
std::optional<Index> stepOfTargets(const Facts& facts, const FlowStage& stage, Index length, bool isBatched) {
    Columns windows, targets;
    facts.read(stage, windowsRead, [&](const Element& element) {
        const Index examples = isBatched ? element.components[0].dim(0) : 1;
        addExamples(windows, element.components[0], examples);
        addExamples(targets, element.components[1], examples);
    });
    if (targets.empty() || std::ssize(targets[0]) < leastWindows || std::ssize(windows) < length)
        return std::nullopt;
    std::vector<Index> equal, alike;
    for (Index i = 0; i < std::ssize(windows); ++i)
        if (isScaledCopy(windows[i], targets[0]))
            (windows[i] == targets[0] ? equal : alike).push_back(i / (std::ssize(windows) / length));
    // On a straight line, every step is a scaled copy of any other.
    if (!equal.empty() || (!alike.empty() && alike.front() == alike.back()))
        return (equal.empty() ? alike : equal).front();
    return std::nullopt;
}

} // namespace

void checkSeries(const Facts& facts, Warnings& warnings) {
    for (const FlowStage& stage : facts.flow.stages()) {
        // The call that cuts the windows is no stage itself, and gives its dataset to one.
        const Operand* given =
            stage.step && stage.inputs.empty() && stage.components.size() == 2 ? stage.step->operand(0) : nullptr;
        const StepPtr made = given && given->type ? writtenStep(given->type->maker) : nullptr;
        if (!made || !made->is(Trait::LoadsBatches))
            continue;
        const auto length = static_cast<Index>(numberOf(made->operand("sequence_length")).value_or(0));
        const Operand* targets = passed(*made, "targets");
        const auto holdsNumbers = [](const FlowValue* one) { return isReal(one->type.dtype) && one->type.isDense(); };
        if (length < 2 || !targets || !facts.observationOf(stage) ||
            !std::ranges::all_of(stage.components, holdsNumbers))
            continue;
        const auto rate = static_cast<Index>(numberOf(made->operand("sampling_rate")).value_or(1));
        // A series that repeats itself has its next value in the window too.
        const std::optional<Index> start = rowsCutOff(*stage.components[0]), first = rowsCutOff(*stage.components[1]);
        const std::optional<Index> step =
            start && first && *first - *start > (length - 1) * rate
                ? std::nullopt
                : stepOfTargets(facts, stage, length, numberOf(made->operand("batch_size")).has_value());
        if (!step)
            continue;
        const Operand* written = passed(*made, "sequence_length");
        const bool isNamed = *step == 0 && rate == 1 && written;
        const std::string shift = isNamed ? std::string(written->span.text()) : std::to_string((length - *step) * rate);
        warnings
            .add(code::LabelLeaks, stage,
                 fmt::format("Each target is step {} of its own window, so a model can read the answer off", *step))
            .helping("A window gets the target at its first row, so the targets must start after the first window")
            .wrapping("Start the targets after the first window", stage, targets, fmt::format("$[{}:]", shift));
    }
}

} // namespace shapescope::checks
