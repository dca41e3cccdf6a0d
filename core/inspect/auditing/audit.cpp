#include "core/base/text.h"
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

/// Where much of the data is lost in one stage, the fault is that stage's, and what enters it is audited instead.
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
            if (input == 0 || input >= target.stage ||
                !(isStuck || reading.lostExamples * 20 > std::ssize(reading.items)))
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

/// Splits that are cut from one dataset behind a fault were read before the cut, where they are all the same data.
bool wasReadBeforeTheCut(const Target& target, const std::vector<Target>& targets) {
    return std::ranges::any_of(targets, [&](const Target& other) {
        const auto reads = [&](int stage) { return stemsFrom(target.report(), other.wanted, stage); };
        return other.role != target.role && other.file.revision() == target.file.revision() && reads(target.stage) &&
               !reads(target.wanted);
    });
}

/// Nine in ten of its examples are those of the training data.
bool isTrainingDataAgain(const Reading& reading, const std::vector<Reading>& earlier) {
    std::vector<std::uint64_t> trained;
    for (const Reading& other : earlier)
        if (other.target.role == SplitRole::Training && other.target.pool == reading.target.pool)
            std::ranges::transform(other.items, std::back_inserter(trained), &Item::digest);
    std::ranges::sort(trained);
    const auto isTrained = [&](const Item& item) { return std::ranges::binary_search(trained, item.digest); };
    return !reading.items.empty() &&
           std::ranges::count_if(reading.items, isTrained) * 10 >= std::ssize(reading.items) * 9;
}

std::vector<Reading> readingsOf(const std::vector<Target>& targets, const AuditOptions& options, Audit& audit) {
    const bool areAugmented = std::ranges::any_of(
        targets, [](const Target& target) { return Course::of(target.report(), target.stage).firstDraw > 0; });
    std::vector<Reading> readings;
    for (const Target& target : targets) {
        Reading reading = readAsFarAsItGoes(target, targets, areAugmented, options, audit);
        const bool seesOriginals = reading.images.empty() ? reading.course.firstDraw == 0
                                                          : !areAugmented || takeEarlierPrints(reading, options);
        if (!seesOriginals)
            audit.gaps.push_back(fmt::format("Copies and leaks may be hidden in {}, which is changed at random in {}",
                                             target.name, stageWords(target.report(), reading.course.firstDraw)));
        const bool isAgain = target.mayBeTraining && isTrainingDataAgain(reading, readings);
        if (isAgain)
            audit.remarks.push_back(target.name + " is the training data again, and no held-out split");
        if (isAgain || wasReadBeforeTheCut(reading.target, targets)) {
            reading.target.role = SplitRole::None;
            reading.target.pool = -2 - static_cast<int>(readings.size());
        }
        if (std::ranges::none_of(readings, [&](const Reading& other) {
                return other.target.file.revision() == target.file.revision() &&
                       other.target.stage == reading.target.stage && other.target.role == reading.target.role;
            }))
            readings.push_back(std::move(reading));
    }
    return readings;
}

/// Without roles no copy can be called a leak, and yet one that is in two datasets may be.
void addUnknownRoles(const std::vector<Reading>& readings, Audit& audit) {
    const auto joinsSplits = [&](const RecordGroup& group) {
        return std::ranges::any_of(group.members, [&](const ListedRecord& member) {
            return audit.records[member.record].split != audit.records[group.members[0].record].split;
        });
    };
    const auto sharesPool = [&](const Reading& one) {
        return std::ranges::count(readings, one.target.pool, [](const Reading& any) { return any.target.pool; }) > 1;
    };
    if (!audit.comparisons.empty()) {
        for (const Reading& reading : readings)
            if (reading.target.role == SplitRole::None && sharesPool(reading))
                audit.remarks.push_back(reading.target.name +
                                        " is not known as training or validation data, and has no part in leaks");
    } else if (std::ranges::any_of(audit.copies, joinsSplits)) {
        audit.gaps.emplace_back("Some records are in two datasets, which may be a leak. Neither is known to "
                                "train a model that the other validates: name them so, or give them to a model");
    } else if (!audit.hasFailed && !readings.empty() && !audit.finding(AuditFinding::Kind::Leak) &&
               (readings.size() > 1 || readings[0].target.role != SplitRole::None)) {
        audit.remarks.emplace_back("Leaks were not looked for: there is no pair of training and validation data");
    }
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
    std::vector<Reading> readings = readingsOf(targetsOf(file, options, audit), options, audit);
    const auto trail = std::make_shared<AuditTrail>(AuditTrail{file});
    audit.trail = trail;
    for (Reading& reading : readings) {
        audit.splits.push_back(summaryOf(reading));
        audit.splits.back().isInFile = reading.target.file.revision() == file.revision();
        trail->targets.push_back(reading.target);
        trail->files.merge(reading.filesOpened);
    }
    findGaps(readings, options, audit);

    announce("Looking for copies");
    Ledger ledger(readings, audit, *trail);
    findFlaws(ledger);
    findCopies(ledger, options.cancel);
    addComparisons(readings, audit);
    addUnknownRoles(readings, audit);
    const std::vector<Diagnostic>& checked = file.check().diagnostics;
    if (const auto error = std::ranges::find(checked, Severity::Error, &Diagnostic::severity);
        error != checked.end() && audit.gaps.empty() && !audit.finding(AuditFinding::Kind::Unreadable))
        audit.remarks.push_back("The data can be read, but the file has an error: " + error->message);
    if (options.showsRecords)
        showRecords(ledger, options);
    return audit;
}

} // namespace shapescope
