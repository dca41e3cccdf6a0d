#include "core/base/text.h"
#include "core/inspect/live.h"
#include "core/live/process/job.h"
#include "core/live/process/launcher.h"
#include "core/live/process/pythons.h"
#include "core/live/recording.h"
#include "core/live/tensorflow/run.h"
#include "core/pipeline/live/settling.h"

namespace shapescope {

std::vector<FoundPython> findPythons(const Script& script) {
    return live::pythonsFor(script);
}

std::string describeLiveRun(const Script& script, const LiveSettings& settings) {
    std::vector<std::string> words{std::filesystem::path(script.file).filename()};
    for (const std::string& argument : settings.arguments)
        words.push_back(argument.empty() || argument.find(' ') != std::string::npos ? pythonQuoted(argument)
                                                                                    : argument);
    const bool keepsWrites = settings.allowsWrites || settings.isUnconfined;
    const bool hasNetwork = settings.allowsNetwork || settings.isUnconfined;
    return fmt::format("{} runs {} in {}. The script can read your files. {}, and it {}.",
                       live::chosenPython(script, settings), joined(words, " "), live::workingFolderOf(script).string(),
                       keepsWrites ? "It can change and delete them" : "What it writes is thrown away",
                       hasNetwork ? "can use the network" : "has no network");
}

LiveSession::LiveSession(LiveSettings settings) : m_launcher(std::make_shared<live::Launcher>(std::move(settings))) {}

const LiveSettings& LiveSession::settings() const {
    return m_launcher->settings();
}

LiveRun LiveSession::run(const Script& script, const LiveRequest& request) const {
    const auto runWith = [&](bool trains) {
        return m_launcher->run(script, request, liveHintsFor(script, trains, {}));
    };
    LiveRun run = runWith(false);
    if (run.recording->tensorFlow && run.recording->tensorFlow->needsTraining)
        run = runWith(true);
    try {
        if (run.recording->tensorFlow)
            settleAnswers(run.recording, request.cancel);
    } catch (const Cancelled&) {
        // Half of the answers may not fit together. This run ends at once, and has none.
        return m_launcher->run(script, request, "{}");
    }
    return run;
}

PlanOptions LiveSession::optionsWith(const LiveRun& run, PlanOptions options) const {
    options.recording = run.recording;
    // What only a scan has met, only a scan can show to be mended.
    const live::Recording& seen = *run.recording;
    const auto fails = [](const auto& entry) { return entry.second.error.has_value(); };
    const bool scans = seen.mode == live::Recording::Mode::Scan && !seen.failure &&
                       (std::ranges::any_of(seen.records, fails) || std::ranges::any_of(seen.batches, fails));
    options.record = [session = *this, scans](const Script& script, const Cancel& cancel) {
        const LiveRun again =
            session.run(script, {.mode = scans ? LiveRequest::Mode::Scan : LiveRequest::Mode::Look, .cancel = cancel});
        cancel.check();
        return again.recording;
    };
    return options;
}

} // namespace shapescope
