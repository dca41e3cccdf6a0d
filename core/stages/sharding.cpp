#include "core/stages/sharding.h"

#include "core/trace/convert.h"

#include <algorithm>

namespace shapescope {
namespace {

using Group = StageInfo::Group;

/// These give the same examples whichever other elements pass through them.
constexpr std::string_view harmless[] = {"batch",         "bucket_by_sequence_length",
                                         "concatenate",   "filter",
                                         "flat_map",      "ignore_errors",
                                         "interleave",    "map",
                                         "model_expects", "padded_batch",
                                         "ragged_batch",  "rebatch",
                                         "repeat",        "sample_from_datasets",
                                         "shuffle",       "sparse_batch",
                                         "unbatch"};

bool isSet(const TracedStage& stage, std::string_view parameter) {
    const auto found = std::ranges::find(stage.arguments, parameter, &Argument::keyword);
    return found != stage.arguments.end() && !plainValue(found->value).equals(false);
}

/// Empty if the stage is no obstacle. `keepsPlaces` says that element i of each input is made of record i of a source.
std::string_view reasonAgainst(const TracedStage& stage, bool keepsPlaces) {
    const StageInfo& info = *stage.op->stage;
    if (info.group == Group::Source || info.group == Group::Performance)
        return {};
    if (isSet(stage, "drop_remainder") && info.op != "window")
        return "with drop_remainder each shard would drop a short last batch of its own";
    if (info.op == "zip")
        return keepsPlaces ? ""
                           : "a stage before it drops, reorders or regroups elements, so each shard would pair others";
    if (std::ranges::count(harmless, info.op) > 0 && !isSet(stage, "stop_on_empty_dataset"))
        return {};
    return "what it gives depends on the elements that came before, and each shard sees only some of them";
}

} // namespace

std::optional<Fault> shardObstacle(const Trace& trace, int stage) {
    std::vector<bool> isRead(stage + 1), keepsPlaces(stage + 1);
    isRead[stage] = true;
    for (int number = stage; number > 0; --number)
        for (const int input : trace.stages[number - 1].inputs)
            isRead[input] = isRead[input] || isRead[number];
    for (int number = 1; number <= stage; ++number) {
        const TracedStage& traced = trace.stages[number - 1];
        const StageInfo& info = *traced.op->stage;
        const bool inputsKeepPlaces = std::ranges::all_of(traced.inputs, [&](int input) { return keepsPlaces[input]; });
        keepsPlaces[number] = inputsKeepPlaces && (traced.inputs.empty() || info.group == Group::Performance ||
                                                   info.group == Group::Check || info.op == "map" || info.op == "zip");
        const std::string_view reason = reasonAgainst(traced, inputsKeepPlaces);
        if (isRead[number] && !reason.empty())
            return Fault(Error(code::InvalidArgument, "The run cannot be sharded because of {}: {}", info.op, reason),
                         traced.site.name, number);
    }
    return std::nullopt;
}

} // namespace shapescope
