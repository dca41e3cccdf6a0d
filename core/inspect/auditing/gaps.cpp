#include "core/base/text.h"
#include "core/checks/codes.h"
#include "core/formats/listing.h"
#include "core/inspect/auditing/findings.h"
#include "core/inspect/detail/analysis.h"
#include "core/live/recorded_stages.h"

#include <algorithm>

// An audit that has not read everything says so.

namespace shapescope::auditing {
namespace {

/// Of images that a folder's pipeline passes over.
constexpr std::string_view unreadImageEndings[] = {".avif", ".dcm", ".heic", ".heif", ".jfif", ".jp2",
                                                   ".jpe",  ".jxl", ".pgm",  ".ppm",  ".tga"};

std::string whyItStopped(const Reading& reading) {
    const live::RecordedStages* recorded = planOf(reading.target.report()).recorded();
    const std::string ending = recorded ? recorded->recording->ending.message : "";
    return ending.empty() ? reading.interruption : ending + ". " + recorded->recording->ending.help;
}

/// A source that cannot be opened gives nothing, and only the check says why.
std::string whyItIsEmpty(const Reading& reading) {
    const Target& target = reading.target;
    for (const Diagnostic& found : target.file.check().diagnostics)
        if ((found.code == code::FileMissing || found.code == code::NeedsInput) && found.place.stage > 0 &&
            stemsFrom(target.report(), target.stage, found.place.stage))
            return found.message;
    return reading.interruption.empty() ? "it has no example that can be read" : whyItStopped(reading);
}

void addGapsOf(const Reading& reading, Audit& audit) {
    const Target& target = reading.target;
    const Report& report = target.report();
    if (const std::string& thinning = report.stage(target.stage)->thinning; !thinning.empty())
        audit.gaps.push_back(fmt::format("The live run lacks values of {}: {}", target.name, thinning));
    if (reading.items.empty())
        audit.gaps.push_back(target.name + " was not read: " + whyItIsEmpty(reading));
    else if (!reading.interruption.empty())
        audit.gaps.push_back(fmt::format("Only {} of {} {} read: {}", counted(std::ssize(reading.items), "example"),
                                         target.name, reading.items.size() == 1 ? "was" : "were",
                                         whyItStopped(reading)));
    audit.hasFailed |= reading.batchFailure != nullptr;
    if (reading.batchFailure)
        audit.gaps.push_back(fmt::format("{} of {} lie in batches that fail: {}",
                                         counted(reading.lostExamples, "example"), target.name,
                                         reading.batchFailure->message));
    if (reading.course.zipsBatches && !reading.failures.empty())
        audit.gaps.push_back("The other examples in the batches of unreadable records of " + target.name + " are lost");
    if (const int batch = reading.course.droppingBatch; batch > 0 && reading.interruption.empty())
        audit.gaps.push_back(fmt::format("The last examples of {} may not have been read: {}, drops a short batch",
                                         target.name, stageWords(report, batch)));
    if (!reading.course.singlePasses.empty())
        audit.remarks.push_back(target.name + " repeats without end, and was read once");
    // What was not opened along with the data is said too, unless it may be another split, which the audit has read.
    for (const Diagnostic& note : target.file.check().diagnostics)
        if (const std::string named = audit.splits.size() > 1 && !target.file.script() ? target.name + ": " : "";
            note.code == code::SkippedInput && !(audit.splits.size() > 1 && note.message.starts_with("Not read")) &&
            std::ranges::count(audit.remarks, named + note.message) == 0)
            audit.remarks.push_back(named + note.message);
}

void addUnreadLoaders(const live::Recording& recording, Audit& audit) {
    if (recording.failure)
        audit.gaps.push_back("The script failed, so any loader that it makes later was not read: " +
                             recording.failure->message);
    else if (std::ranges::count(recording.others, "unmade", &live::OtherEvent::kind) > 0)
        audit.gaps.emplace_back("The live run ended before the script had made all its loaders. Make them before "
                                "training, and they are read too");
}

/// Those that a source names, whether or not a later stage opens them.
void addListedFiles(const Reading& reading, const AuditOptions& options, std::set<std::string>& files) {
    const Report& report = reading.target.report();
    for (const auto& entry : reading.namedFiles)
        files.insert(reading.located(entry.second.path));
    for (const int source : reading.course.sources) {
        if (report.stage(source)->op != "picture_files")
            continue;
        Pass(report, source, {}, options).read([&](Element& element) {
            files.insert(reading.located(std::string(element.components[0].stringAt())));
            return true;
        });
    }
}

/// The images in a folder that was opened, of which no split knows.
void addUnreadImages(const std::filesystem::path& folder, const std::vector<Reading>& readings,
                     const AuditOptions& options, Audit& audit) {
    std::set<std::string> spelled = audit.trail->files, known;
    for (const Reading& reading : readings)
        addListedFiles(reading, options, spelled);
    while (!spelled.empty())
        known.insert(std::filesystem::absolute(spelled.extract(spelled.begin()).value()).lexically_normal());
    const std::string start = (std::filesystem::absolute(folder) / "").lexically_normal();
    std::vector<std::string> loose, unread;
    for (std::string& file : filesBelow(folder, true, options.cancel)) {
        const bool isHidden = file.starts_with('.') || file.find("/.") != std::string::npos;
        const bool isPicture = hasEnding(file, pictureEndings);
        if (!isHidden && (isPicture || hasEnding(file, unreadImageEndings)) && !known.contains(start + file))
            (isPicture && file.find('/') == std::string::npos ? loose : unread).push_back(std::move(file));
    }
    // A few pictures beside the folders of classes or splits are illustrations.
    if (loose.size() > 3)
        unread.insert(unread.end(), loose.begin(), loose.end());
    if (!unread.empty())
        audit.gaps.push_back(fmt::format("{} in {} {} not read: {}", counted(std::ssize(unread), "image"), audit.name,
                                         unread.size() == 1 ? "was" : "were", namesText(unread)));
}

} // namespace

void findGaps(const std::vector<Reading>& readings, const AuditOptions& options, Audit& audit) {
    for (const Reading& reading : readings)
        addGapsOf(reading, audit);
    if (readings.empty() && audit.gaps.empty())
        audit.gaps.emplace_back("There is no dataset that Shapescope can read");
    audit.hasFailed |= std::ranges::all_of(readings, [](const Reading& reading) { return reading.items.empty(); });
    if (const live::RecordedStages* recorded = planOf(audit.trail->file.outline()).recorded())
        addUnreadLoaders(*recorded->recording, audit);
    const auto* pipeline = std::get_if<Pipeline>(&audit.trail->file.subject());
    std::error_code missing;
    if (pipeline && pipeline->file.empty() && std::filesystem::is_directory(pipeline->origin, missing) &&
        !options.limit && std::ranges::any_of(readings, [](const Reading& one) { return one.course.readsFiles; }))
        addUnreadImages(pipeline->origin, readings, options, audit);
}

} // namespace shapescope::auditing
