#include "core/base/text.h"
#include "core/checks/codes.h"
#include "core/inspect/auditing/findings.h"

#include <algorithm>

namespace shapescope {
namespace auditing {
namespace {

/// Rows are compared by the columns that all splits of their pool have, and as precisely as the coarsest has them.
Anatomy anatomyAmong(const Target& target, const std::vector<Target>& targets, std::vector<std::string>& remarks) {
    Anatomy anatomy = Anatomy::of(target.type());
    const ElementSpec& element = target.type().element;
    const std::vector<std::string> keys = element.structure.leafKeys();
    for (const Target& other : targets) {
        // A map may lose the names in one split, whose labels must still agree with the other's.
        if (!anatomy.classNames && anatomy.label >= 0 && other.pool == target.pool)
            anatomy.classNames = other.type().classNames();
        const ElementSpec& others = other.type().element;
        const std::vector<std::string> otherKeys = others.structure.leafKeys();
        const auto isShared = [&](const std::string& key) {
            return !key.empty() && std::ranges::count(otherKeys, key);
        };
        if (other.pool != target.pool || std::ranges::count_if(keys, isShared) * 2 <= std::ssize(keys) - 1 ||
            std::ranges::none_of(keys, isShared))
            continue;
        for (std::size_t i = 0; i < keys.size(); ++i) {
            if (const auto found = std::ranges::find(otherKeys, keys[i]); isShared(keys[i])) {
                anatomy.isNarrowed[i] =
                    anatomy.isNarrowed[i] || (element.components[i].dtype == DType::Float64 &&
                                              others.components[found - otherKeys.begin()].dtype == DType::Float32);
            } else if (!keys[i].empty() && anatomy.isCompared[i]) {
                anatomy.isCompared[i] = false;
                remarks.push_back(fmt::format("The rows of {} are compared without {}, which {} lacks", target.name,
                                              excerpt(keys[i]), other.name));
            }
        }
    }
    return anatomy;
}

bool holdsDatasets(const Target& target) {
    const std::vector<TensorSpec>& components = target.type().element.components;
    return std::ranges::count(components, TensorKind::Dataset, &TensorSpec::kind) > 0;
}

/// Where most of the data fails in one stage, the fault is that stage's, and what enters it is audited instead.
Reading readAsFarAsItGoes(Target target, const std::vector<Target>& targets, bool printsFiles,
                          const AuditOptions& options, Audit& audit) {
    const Report& report = target.report();
    for (;;) {
        std::string reason = "Its elements are datasets";
        int input = report.inputOf(target.stage);
        if (!holdsDatasets(target) || input == 0) {
            Reading reading = readSplit(target, anatomyAmong(target, targets, audit.remarks), printsFiles, options);
            const bool isStuck =
                reading.items.empty() && (!reading.interruption.empty() || reading.failures.size() > 1);
            input = report.inputOf(reading.failingStage);
            if (input == 0 || input >= target.stage || !(isStuck || reading.lostExamples > std::ssize(reading.items)))
                return reading;
            reason = reading.batchFailure        ? reading.batchFailure->message
                     : !reading.failures.empty() ? reading.failures[0].message
                                                 : reading.interruption;
            audit.hasFailed |= reading.batchFailure || !reading.failures.empty();
        }
        target.stage = input;
        audit.gaps.push_back(
            fmt::format("{} was followed only as far as {}: {}", target.name, stageWords(report, input), reason));
    }
}

void addGapsOf(const Reading& reading, Audit& audit) {
    const Target& target = reading.target;
    if (const std::string& thinning = target.report().stage(target.stage)->thinning; !thinning.empty())
        audit.gaps.push_back(fmt::format("The live run lacks values of {}: {}", target.name, thinning));
    if (!reading.interruption.empty())
        audit.gaps.push_back(fmt::format("Only {} of {} {} read: {}", counted(std::ssize(reading.items), "example"),
                                         target.name, reading.items.size() == 1 ? "was" : "were",
                                         reading.interruption));
    else if (reading.items.empty())
        audit.gaps.push_back(target.name + " has no example that can be read");
    audit.hasFailed |= reading.batchFailure != nullptr;
    if (reading.batchFailure)
        audit.gaps.push_back(fmt::format("{} of {} lie in batches that fail: {}",
                                         counted(reading.lostExamples, "example"), target.name,
                                         reading.batchFailure->message));
    if (reading.course.zipsBatches && !reading.failures.empty())
        audit.gaps.push_back("The other examples in the batches of unreadable records of " + target.name + " are lost");
    if (!reading.course.singlePasses.empty())
        audit.remarks.push_back(target.name + " repeats without end, and was read once");
    // What was not opened along with the data is said too, unless it is another split, which the audit has read.
    for (const Diagnostic& note : target.file.check().diagnostics)
        if (note.code == code::SkippedInput && !(audit.splits.size() > 1 && note.message.starts_with("Not read")))
            audit.remarks.push_back(audit.splits.size() > 1 ? target.name + ": " + note.message : note.message);
}

void addComparisons(const std::vector<Reading>& readings, Audit& audit) {
    for (int heldOut = 0; heldOut < std::ssize(readings); ++heldOut) {
        const Target& target = readings[heldOut].target;
        const auto training = std::ranges::find_if(readings, [&](const Reading& other) {
            return other.target.role == SplitRole::Training && other.target.pool == target.pool && !other.items.empty();
        });
        if (target.role <= SplitRole::Training || training == readings.end() || readings[heldOut].items.empty())
            continue;
        audit.comparisons.push_back(comparisonOf(audit.splits, int(training - readings.begin()), heldOut));
        compareNumbering(training->anatomy.classNames, readings[heldOut].anatomy.classNames, audit.comparisons.back());
    }
    for (const AuditedSplit& split : audit.splits)
        if (split.role == SplitRole::None && !audit.comparisons.empty())
            audit.remarks.push_back(split.name +
                                    " is not known as training or validation data, and has no part in leaks");
    if (audit.comparisons.empty() && readings.size() > 1)
        audit.remarks.emplace_back(
            "No two datasets are known as training and validation data, so leaks were not looked "
            "for. Name them so, or give them to a model");
}

std::string subjectName(const OpenFile& file) {
    const auto* pipeline = std::get_if<Pipeline>(&file.subject());
    const std::string& path = !pipeline                ? file.script()->file
                              : pipeline->file.empty() ? pipeline->origin
                                                       : pipeline->file;
    return path.empty() ? "the pipeline" : std::filesystem::path(path).filename().string();
}

} // namespace
} // namespace auditing

Audit auditOf(const OpenFile& file, const AuditOptions& options) {
    using namespace auditing;
    const auto announce = [&](const char* activity) {
        if (options.progress)
            options.progress({activity});
    };
    announce("Finding the datasets");
    Audit audit{.revision = file.revision(), .name = subjectName(file)};
    const std::vector<Target> targets = targetsOf(file, options, audit);
    const bool areAugmented = std::ranges::any_of(
        targets, [](const Target& target) { return Course::of(target.report(), target.stage).firstDraw > 0; });
    const auto trail = std::make_shared<AuditTrail>(AuditTrail{file});
    std::vector<Reading> readings;
    for (const Target& target : targets) {
        Reading& reading = readings.emplace_back(readAsFarAsItGoes(target, targets, areAugmented, options, audit));
        const bool seesOriginals = reading.images.empty() ? reading.course.firstDraw == 0
                                                          : !areAugmented || takeEarlierPrints(reading, options);
        if (!seesOriginals)
            audit.gaps.push_back(fmt::format("Copies and leaks may be hidden in {}, which is changed at random in {}",
                                             target.name, stageWords(target.report(), reading.course.firstDraw)));
        audit.splits.push_back(summaryOf(reading));
        audit.splits.back().isInFile = target.file.revision() == file.revision();
        trail->targets.push_back(reading.target);
        trail->files.merge(reading.filesOpened);
    }
    for (const Reading& reading : readings)
        addGapsOf(reading, audit);
    if (readings.empty() && audit.gaps.empty())
        audit.gaps.emplace_back("There is no dataset that Shapescope can read");
    audit.hasFailed |= std::ranges::all_of(readings, [](const Reading& reading) { return reading.items.empty(); });

    announce("Looking for copies");
    Ledger ledger(readings, audit, *trail);
    findFlaws(ledger);
    findCopies(ledger, options.cancel);
    addComparisons(readings, audit);
    if (options.showsRecords)
        showRecords(ledger, options);
    audit.trail = trail;
    return audit;
}

} // namespace shapescope
