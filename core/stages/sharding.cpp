#include "core/stages/sharding.h"

#include "core/base/text.h"
#include "core/trace/control_flow.h"
#include "core/trace/convert.h"

#include <algorithm>
#include <numeric>

// Cutting a run after any stage is right, but every shard then computes that stage whole. So the cut moves up from the
// output, past each stage that is known to give a part of its elements when it gets a part of its input.

namespace shapescope {
namespace {

/// What the shards of a stage must have in common with its whole run. Each holds the one before it.
enum class Agreement {
    Examples, ///< Together they hold the same examples, in any batches.
    Elements, ///< Together they hold the same elements, in any order.
    Positions ///< Element i of shard I of N is element I + i * N of the whole run.
};

bool isFlagSet(const TracedStage& stage, std::string_view parameter) {
    const auto found = std::ranges::find(stage.arguments, parameter, &Argument::keyword);
    return found != stage.arguments.end() && !plainValue(found->value).equals(false);
}

const std::vector<TensorType>& componentsLeaving(const TracedStage& stage) {
    return stage.dataset.type().dataset->element.components;
}

/// Every dataset that it reads is a stage, whose elements are tensors.
bool readsPlainStages(const Trace& trace, const TracedStage& stage) {
    Index datasets = 0;
    for (const Argument& argument : stage.arguments)
        datasets += std::ranges::count_if(leavesOf(argument.value), &Value::isDataset);
    const auto holdsDatasets = [&](int input) {
        return std::ranges::count(componentsLeaving(trace.stages[input - 1]), TensorKind::Dataset, &TensorType::kind) >
               0;
    };
    return datasets > 0 && datasets == std::ssize(stage.inputs) && std::ranges::none_of(stage.inputs, holdsDatasets);
}

/// Otherwise an example is padded to the longest of its batch.
bool padsToOneShape(const TracedStage& stage) {
    return std::ranges::all_of(componentsLeaving(stage),
                               [](const TensorType& type) { return type.shape.slice(1).isFull(); });
}

/// What the stage needs of its inputs' shards to give `wanted`; nothing if it needs them whole.
std::optional<Agreement> neededOfInputs(const TracedStage& stage, Agreement wanted, bool mayLoseExamples) {
    using enum Agreement;
    const StageInfo& info = *stage.op->stage;
    // A function's draws follow from the position of its element.
    const Agreement byFunction = stage.mayDraw ? Positions : Elements;
    if (info.group == StageInfo::Group::Performance || info.op == "model_expects")
        return wanted;
    if (info.op == "map")
        return std::max(wanted, byFunction);
    if (info.op == "zip")
        return Positions;
    if (wanted == Positions)
        return std::nullopt;

    if (info.op == "filter")
        return byFunction;
    if (isAmong(info.op, "shuffle repeat concatenate"))
        return wanted;
    if (info.op == "unbatch")
        return Examples;
    if (info.op == "ignore_errors")
        return Elements;
    const bool readsFiles = std::ranges::count(stage.arguments, "filenames", &Argument::keyword) > 0;
    if (readsFiles || isAmong(info.op, "flat_map interleave"))
        return stage.mayDraw ? std::nullopt : std::optional(Elements);
    if (wanted == Elements || stage.mayDraw || (isFlagSet(stage, "drop_remainder") && !mayLoseExamples))
        return std::nullopt;

    if (info.op == "rebatch")
        return Examples;
    if (isAmong(info.op, "batch ragged_batch") ||
        (isAmong(info.op, "padded_batch sparse_batch bucket_by_sequence_length") && padsToOneShape(stage)))
        return Elements;
    return std::nullopt;
}

/// For each stage up to `last`: something above it is read twice on the way to `last`.
std::vector<bool> stagesBelowAFork(const Trace& trace, int last) {
    std::vector<int> readers(last + 1);
    for (int number = last; number > 0; --number)
        for (const int input : trace.stages[number - 1].inputs)
            readers[input] += number == last || readers[number] > 0;
    std::vector<bool> isBelow(last + 1);
    for (int number = 1; number <= last; ++number)
        isBelow[number] = std::ranges::any_of(trace.stages[number - 1].inputs,
                                              [&](int input) { return readers[input] > 1 || isBelow[input]; });
    return isBelow;
}

} // namespace

std::vector<int> shardCuts(const Trace& trace, int stage, bool mayLoseExamples) {
    std::vector<int> cuts;
    const std::vector<bool> isBelowFork = stagesBelowAFork(trace, stage);
    for (std::vector<std::pair<int, Agreement>> waiting{{stage, Agreement::Examples}}; !waiting.empty();) {
        const auto [number, wanted] = waiting.back();
        waiting.pop_back();
        const TracedStage& traced = trace.stages[number - 1];
        // The lanes of a fork share its caches and its count of passes, so they stay whole until they have met.
        const bool joinsFork = traced.inputs.size() > 1 && isBelowFork[number];
        const std::optional<Agreement> needed = !joinsFork && readsPlainStages(trace, traced)
                                                    ? neededOfInputs(traced, wanted, mayLoseExamples)
                                                    : std::nullopt;
        if (!needed) {
            cuts.push_back(number);
            continue;
        }
        for (const int input : traced.inputs)
            waiting.emplace_back(input, *needed);
    }
    return cuts;
}

Index shardLength(const Trace& trace, int stage, const std::vector<int>& cuts, Shard shard) {
    const auto wholeOf = [&](int number) {
        return trace.stages[number - 1].dataset.type().dataset->cardinality.expected;
    };
    const TracedStage& traced = trace.stages[stage - 1];
    const Index whole = wholeOf(stage);
    if (whole <= 0 || shard.count == 1)
        return whole;
    if (std::ranges::count(cuts, stage) > 0)
        return whole / shard.count + (shard.index < whole % shard.count);
    std::vector<Index> parts;
    for (const int input : traced.inputs)
        if (const Index part = shardLength(trace, input, cuts, shard); part != Cardinality::infinite)
            parts.push_back(part);
    if (parts.empty() || std::ranges::count(parts, Cardinality::unknown) > 0)
        return Cardinality::unknown;
    const std::string_view op = traced.op->stage->op;
    if (op == "zip")
        return std::ranges::min(parts);
    if (op == "concatenate")
        return std::accumulate(parts.begin(), parts.end(), Index{0});
    if (op == "repeat")
        return whole / wholeOf(traced.inputs[0]) * parts[0];
    if (isAmong(op, "map shuffle model_expects") || traced.op->stage->group == StageInfo::Group::Performance)
        return parts[0];
    const auto size = std::ranges::find(traced.arguments, "batch_size", &Argument::keyword);
    if (!op.ends_with("_batch") && op != "batch")
        return Cardinality::unknown;
    if (size == traced.arguments.end() || !plainValue(size->value).isInteger())
        return Cardinality::unknown;
    const Index examples = plainValue(size->value).integer();
    return parts[0] / examples + (parts[0] % examples != 0 && !isFlagSet(traced, "drop_remainder"));
}

} // namespace shapescope
