#include "core/inspect/auditing/targets.h"

#include "core/base/cells.h"
#include "core/base/text.h"
#include "core/inspect/detail/analysis.h"
#include "core/inspect/viewing/stage_walk.h"
#include "core/pipeline/from_data/names.h"
#include "core/pipeline/propose.h"

#include <algorithm>
#include <filesystem>

namespace shapescope::auditing {
namespace {

SplitRole roleNamed(std::string_view name) {
    switch (proposals::splitOf(name)) {
    case proposals::Split::Train: return SplitRole::Training;
    case proposals::Split::Test: return SplitRole::Test;
    case proposals::Split::None: return SplitRole::None;
    default: return SplitRole::Validation;
    }
}

bool shareAStage(const Report& report, int first, int second) {
    return std::ranges::any_of(planOf(report).ancestry(first),
                               [&](int stage) { return stemsFrom(report, second, stage); });
}

/// The variable or id that the stage has, or else the nearest above it.
std::string variableOf(const OpenFile& file, int stage) {
    for (; stage > 0; stage = file.outline().inputOf(stage)) {
        const std::string& name = file.script() ? file.outline().stage(stage)->variable
                                                : std::get<Pipeline>(file.subject()).stages[stage - 1].id;
        if (!name.empty() && (file.script() || roleNamed(name) != SplitRole::None))
            return name;
    }
    return {};
}

/// Each model's data is a pool, so that the folds of a cross-validation do not leak into one another.
std::vector<Target> fedTargets(const OpenFile& file) {
    const Report& report = file.outline();
    std::vector<Target> targets;
    for (int pool = 0; pool < std::ssize(report.models); ++pool) {
        for (const FeedReport& feed : report.models[pool].feeds) {
            if (!report.stage(feed.stage))
                continue;
            const std::string name = variableOf(file, feed.stage);
            const Setting* arrays = report.stage(feed.stage)->arguments.find("x");
            const SplitRole named = roleNamed(name.empty() && arrays ? arrays->code : name);
            const bool isHeldOut = named == SplitRole::Validation || named == SplitRole::Test;
            const bool isEvaluated = feed.purpose == FeedPurpose::Evaluation && named == SplitRole::None;
            const SplitRole role = feed.purpose == FeedPurpose::Training     ? SplitRole::Training
                                   : isHeldOut                               ? named
                                   : feed.purpose == FeedPurpose::Validation ? SplitRole::Validation
                                   : isEvaluated                             ? SplitRole::Test
                                                                             : SplitRole::None;
            const auto known = std::ranges::find_if(targets, [&](const Target& other) {
                return other.stage == feed.stage && (other.role == role || feed.purpose != FeedPurpose::Validation);
            });
            if (known == targets.end() && role != SplitRole::None)
                targets.push_back({.name = name,
                                   .role = role,
                                   .file = file,
                                   .stage = feed.stage,
                                   .pool = pool,
                                   .mayBeTraining = isEvaluated});
            else if (known != targets.end())
                for (const int earlier = known->pool; Target & target : targets)
                    target.pool = target.pool == earlier ? pool : target.pool;
        }
    }
    return targets;
}

/// The stages that nothing reads, or that a script holds in a variable.
std::vector<int> endsOf(const OpenFile& file) {
    const Report& report = file.outline();
    std::vector<int> ends = planOf(report).ends();
    for (const StageReport& stage : report.stages)
        if (!file.script() &&
            std::ranges::none_of(
                report.stages,
                [&](const StageReport& other) { return std::ranges::count(other.inputs, stage.number) > 0; }) &&
            !stemsFrom(report, stage.number, report.output))
            ends.push_back(stage.number);
    // A script looks at `ds.take(1)` without making it a dataset of its own.
    std::erase_if(
        ends, [&](int end) { return file.script() && end != report.output && report.stage(end)->variable.empty(); });
    std::ranges::sort(ends);
    return ends;
}

std::vector<Target> datasetsIn(const OpenFile& file) {
    const Report& report = file.outline();
    std::vector<Target> targets = file.options().output.empty() ? fedTargets(file) : std::vector<Target>();
    const std::size_t fedCount = targets.size();
    const int pool = targets.empty() ? 0 : targets.back().pool;
    for (const int end : endsOf(file)) {
        const std::string name = variableOf(file, end);
        const auto covers = [&](const Target& fed) {
            return report.feedsModel(end) || stemsFrom(report, fed.stage, end) ||
                   (stemsFrom(report, end, fed.stage) && name == fed.name);
        };
        if (std::ranges::none_of(std::span(targets).first(fedCount), covers))
            targets.push_back({name, roleNamed(name), file, end, pool});
    }
    // Another form of the same data is no copy of it.
    int spare = static_cast<int>(report.models.size());
    for (auto target = targets.begin(); target != targets.end(); ++target) {
        const auto isItsForm = [&](const Target& other) {
            const bool comesFirst = &other < &*target;
            return &other != &*target && other.pool == target->pool &&
                   (target->role == SplitRole::None ? comesFirst || other.role != SplitRole::None
                                                    : comesFirst && other.role == target->role) &&
                   shareAStage(report, other.stage, target->stage);
        };
        if (std::ranges::any_of(targets, isItsForm))
            target->pool = ++spare;
    }
    return targets;
}

/// The other splits of the folder or archive that was opened, each through the stages that the person has added.
void addOtherSplits(std::vector<Target>& targets, const Pipeline& opened, Audit& audit) {
    const Target own = targets[0];
    const std::vector<DataSplit> splits = splitsBeside(opened);
    for (const DataSplit& split : splits) {
        if (&split == splits.data()) {
            targets[0] = {split.name, roleNamed(split.name), own.file, own.stage};
        } else if (std::optional<Pipeline> other = split.pipeline) {
            for (Stage& stage : other->stages)
                stage.enabled &= stage.note != ownFilterNote;
            const int last = static_cast<int>(other->stages.size());
            targets.push_back({split.name, roleNamed(split.name), OpenFile(*other, own.file.options()),
                               own.stage == std::ssize(opened.stages) ? last : std::min(own.stage, last)});
        } else {
            audit.gaps.push_back(fmt::format("{} cannot be opened: {}", split.name, split.refusal));
        }
    }
}

/// What `stage` is to the dataset that ends at `end`, for the one that ends at `other`: before the same later stages.
int correspondingStage(const Report& report, int other, int end, int stage) {
    const auto functionOf = [](const StageReport& map) { return map.arguments.find("map_func"); };
    for (; end > stage && report.inputOf(end) > 0; end = report.inputOf(end)) {
        const StageReport& later = *report.stage(end);
        int match = other;
        while (report.inputOf(match) > 0 && report.stage(match)->op != later.op &&
               isAmong(report.stage(match)->op, "prefetch cache shuffle batch repeat with_options"))
            match = report.inputOf(match);
        const StageReport& found = *report.stage(match);
        if (report.inputOf(match) > 0 && found.op == later.op &&
            (!functionOf(later) || !functionOf(found) || *functionOf(later) == *functionOf(found)))
            other = report.inputOf(match);
    }
    return other;
}

std::string whyItCannotRun(const Target& target, Audit& audit) {
    const Report& checked = target.file.check();
    for (const Severity severity : {Severity::Error, Severity::Unsupported}) {
        for (const Diagnostic& found : checked.diagnostics) {
            if (found.severity != severity ||
                (found.place.stage > 0 && !stemsFrom(checked, target.stage, found.place.stage)))
                continue;
            audit.hasFailed |= severity == Severity::Error;
            const bool hasLine = found.place.span.line() > 0;
            return found.message + (hasLine ? " (" + placeWords(found.place.span) + ")" : "");
        }
    }
    return "It cannot run";
}

void nameApart(std::vector<Target>& targets) {
    constexpr std::string_view usual[] = {"data", "train", "validation", "test"};
    std::map<std::string, int> uses;
    for (Target& target : targets) {
        if (target.name.empty())
            target.name = usual[static_cast<int>(target.role)];
        if (const int use = ++uses[target.name]; use > 1)
            target.name += fmt::format(" ({})", use);
    }
}

} // namespace

bool stemsFrom(const Report& report, int stage, int earlier) {
    return std::ranges::binary_search(planOf(report).ancestry(stage), earlier);
}

std::pair<SplitRole, std::string> roleOf(const AuditedSplit& split, const RecordPlace& record) {
    std::pair found(split.role, split.name);
    if (split.role == SplitRole::None && record.unit == RecordPlace::Unit::File)
        for (const std::filesystem::path& folder : std::filesystem::path(record.file).parent_path())
            if (const auto name = proposals::splitNameOf(folder.native());
                name.split != proposals::Split::None && name.rest.empty())
                found = {roleNamed(folder.native()), folder};
    return found;
}

std::string stageWords(const Report& report, int stage) {
    return fmt::format("stage {}, {}", stage, report.stage(stage)->title);
}

std::vector<Target> targetsOf(const OpenFile& file, const AuditOptions& options, Audit& audit) {
    const Report& report = file.outline();
    if (options.stage != 0 && !report.stage(options.stage))
        throw Error(code::InvalidArgument, "There is no stage {}: the file has {}", options.stage,
                    counted(std::ssize(report.stages), "stage"));
    std::vector<Target> targets = datasetsIn(file);
    if (options.stage != 0) {
        const auto passes = [&](const Target& target) { return stemsFrom(report, target.stage, options.stage); };
        const auto first = std::ranges::find_if(targets, passes);
        Target chosen = first != targets.end() ? *first : Target{.file = file, .pool = -1};
        if (std::ranges::count_if(targets, passes) != 1)
            chosen = {.name = variableOf(file, options.stage), .file = file, .pool = -1};
        std::erase_if(targets, passes);
        for (Target& other : targets)
            other.stage = correspondingStage(report, other.stage, chosen.stage, options.stage);
        chosen.stage = options.stage;
        targets.insert(targets.begin(), chosen);
    }
    if (const auto* pipeline = std::get_if<Pipeline>(&file.subject()); pipeline && targets.size() == 1)
        addOtherSplits(targets, *pipeline, audit);
    std::ranges::stable_sort(
        targets, {}, [](const Target& target) { return std::pair(target.role == SplitRole::None, target.role); });
    nameApart(targets);
    for (Target& target : targets) {
        target.wanted = target.stage;
        if (target.report().canRun(target.stage) && options.stage == 0)
            target.stage = beforeDropping(target.report(), target.stage);
        if (target.report().canRun(target.stage))
            continue;
        const std::string reason = whyItCannotRun(target, audit);
        target.stage = runnableAt(target.report(), target.stage);
        audit.gaps.push_back(target.stage == 0 ? fmt::format("{} was not read: {}", target.name, reason)
                                               : fmt::format("{} was followed only as far as {}: {}", target.name,
                                                             stageWords(target.report(), target.stage), reason));
    }
    std::erase_if(targets, [](const Target& target) { return target.stage == 0; });
    for (Target& target : targets)
        target.isDealtAgain =
            target.role > SplitRole::Training && std::ranges::any_of(targets, [&](const Target& other) {
                return other.role == SplitRole::Training && other.file.revision() == target.file.revision() &&
                       shareAReshuffle(target.report(), other.stage, target.stage);
            });
    for (const Unchecked& part : report.coverage.unchecked) {
        const bool holdsData = part.kind == Unchecked::Kind::Function || part.kind == Unchecked::Kind::PyTorch ||
                               (part.kind == Unchecked::Kind::Dataset && audit.gaps.empty());
        if (holdsData && file.options().output.empty())
            audit.gaps.push_back(fmt::format("The audit lacks {}{}: {}{}", part.what,
                                             part.line > 0 ? fmt::format(" on line {}", part.line) : "", part.reason,
                                             part.kind == Unchecked::Kind::PyTorch ? ". A live run reads it" : ""));
    }
    return targets;
}

} // namespace shapescope::auditing
