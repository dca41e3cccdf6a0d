#include "core/pipeline/scripts/ends.h"

#include "core/trace/plugins/libraries/library_names.h"
#include "core/trace/plugins/questions/stages.h"
#include "core/trace/plugins/questions/unknown_datasets.h"
#include "core/trace/tracer.h"

#include <algorithm>
#include <set>

// Which of a script's stages end its datasets, and which of those runs.

namespace shapescope {
namespace {

/// A loop may make many more, which are then alike.
constexpr std::size_t mostEnds = 32;

/// The position of each variable's last assignment.
std::map<std::string, std::size_t> latestOf(const std::vector<Assignment>& assignments) {
    std::map<std::string, std::size_t> latest;
    for (std::size_t i = 0; i < assignments.size(); ++i)
        latest[assignments[i].name] = i;
    return latest;
}

/// Of the datasets that one call gives, the script goes on with the one that takes an earlier dataset's name.
std::size_t preferredAmongSiblings(const Interpreter& interpreter, std::size_t last) {
    const std::vector<Assignment>& all = interpreter.assignments();
    const Tracer& tracer = interpreter.tracer();
    const auto isPart = [&](const Assignment& assignment) {
        const int stage = tracer.stageOf(assignment.value);
        return assignment.span == all[last].span && stage != 0 &&
               interpreter.tracer().trace().stages[stage - 1].op->stage->op == "dataset";
    };
    for (std::size_t i = last + 1; i-- > 0 && isPart(all[i]);) {
        const auto isEarlier = [&](const Assignment& other) {
            return other.name == all[i].name && other.span != all[i].span && other.value.isDataset();
        };
        if (std::any_of(all.begin(), all.begin() + static_cast<Index>(i), isEarlier))
            return i;
    }
    return last;
}

} // namespace

Value asStage(const Value& value, const Span& span, Interpreter& interpreter) {
    Tracer& tracer = interpreter.tracer();
    if (tracer.stageOf(value) != 0)
        return value;
    for (const TracedStage& stage : tracer.trace().stages)
        if (stage.op->stage->op == "dataset" && stage.dataset && stage.arguments[0].value.identical(value))
            return stage.dataset;
    try {
        return interpreter.stages().sourced(value, span);
    } catch (const Fault& fault) {
        return tracer.recover(fault);
    }
}

void stageVariables(Interpreter& interpreter) {
    const std::vector<Assignment>& assignments = interpreter.assignments();
    const std::map<std::string, std::size_t> latest = latestOf(assignments);
    std::size_t lastDataset = assignments.size();
    for (std::size_t i = 0; i < assignments.size(); ++i)
        if (assignments[i].value.isDataset() || interpreter.tracer().stageOf(assignments[i].value) != 0)
            lastDataset = i;
    for (std::size_t i = 0; i < assignments.size(); ++i) {
        const auto [name, value, statement] = assignments[i];
        // An unknown value that is named as a dataset must not leave an earlier one to be the last.
        const bool mayBeLast = i > lastDataset && value.is(Value::Kind::Opaque) && python::isNamedAsDataset(name) &&
                               !python::makesNoDataset(python::canonicalPath(value.opaque().origin)) &&
                               !interpreter.unknownDatasets().doubtOf(0, value);
        if (name == "_" || latest.at(name) != i || !(value.isDataset() || mayBeLast))
            continue;
        Span written = statement;
        if (const std::size_t at = written.text().find(name); at != std::string_view::npos) {
            written.begin += at;
            written.end = written.begin + name.size();
        }
        interpreter.amendAssignment(i, asStage(value, written, interpreter));
    }
}

HeldDataset assignedDataset(const Interpreter& interpreter, std::string_view name) {
    const std::vector<Assignment>& assignments = interpreter.assignments();
    for (std::size_t i = assignments.size(); i-- > 0;) {
        if ((!name.empty() && assignments[i].name != name) || interpreter.tracer().stageOf(assignments[i].value) == 0)
            continue;
        const Assignment& chosen = assignments[name.empty() ? preferredAmongSiblings(interpreter, i) : i];
        const Value& last = assignments[latestOf(assignments).at(chosen.name)].value;
        return {interpreter.tracer().stageOf(chosen.value), last.is(Value::Kind::Opaque) ? last : chosen.value};
    }
    return {};
}

int confirmed(const HeldDataset& dataset, Interpreter& interpreter) {
    const std::vector<TracedStage>& stages = interpreter.tracer().trace().stages;
    if (dataset.stage == 0 || interpreter.stages().isBlocked(dataset.stage))
        return dataset.stage;
    if (const std::optional<Opaque> cause = interpreter.unknownDatasets().doubtOf(dataset.stage, dataset.value)) {
        interpreter.tracer().statement = stages[dataset.stage - 1].site.span;
        interpreter.stages().doubt(dataset.stage, *cause);
    }
    return dataset.stage;
}

std::vector<int> endsOf(const Interpreter& interpreter, int output) {
    const std::vector<TracedStage>& stages = interpreter.tracer().trace().stages;
    std::vector<bool> isHeld(stages.size() + 1), isRead(isHeld), leadsToHeld(isHeld);
    for (const auto& [name, position] : latestOf(interpreter.assignments()))
        isHeld[interpreter.tracer().stageOf(interpreter.assignments()[position].value)] = true;
    std::vector<int> ends;
    if (output != 0)
        ends.push_back(output);
    std::set<std::pair<const Source*, std::uint32_t>> places;
    for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
        const int number = stage->number;
        const bool isEnd = !isRead[number] || (isHeld[number] && !leadsToHeld[number]);
        const bool isNew = isEnd && places.emplace(stage->site.name.source.get(), stage->site.name.begin).second;
        if (isEnd && number != output && (isNew || ends.size() < mostEnds))
            ends.push_back(number);
        for (const int input : stage->inputs) {
            isRead[input] = true;
            leadsToHeld[input] = leadsToHeld[input] || isHeld[number] || leadsToHeld[number];
        }
    }
    std::sort(ends.begin() + (output != 0), ends.end());
    return ends;
}

} // namespace shapescope
