#include "core/live/process/launcher.h"

#include "core/live/process/job.h"
#include "core/live/process/pythons.h"
#include "core/live/process/watch.h"
#include "core/live/tensorflow/run.h"

#include <nlohmann/json.hpp>

namespace shapescope::live {
namespace {

/// A warm Python may have ended, or may hold libraries that do not suit the script. The last one imports none.
constexpr int mostStarts = 4;

std::vector<std::filesystem::path> homesOf(const Script& script, const LiveSettings& settings) {
    std::vector<std::filesystem::path> homes{workingFolderOf(script), "/tmp", "/var/tmp"};
    if (!script.file.empty())
        homes.push_back(std::filesystem::absolute(script.file).parent_path());
    for (const char* variable : {"HOME", "TMPDIR"})
        if (const char* folder = secure_getenv(variable))
            homes.emplace_back(folder);
    for (const std::string& argument : settings.arguments)
        if (std::error_code absent; std::filesystem::is_directory(homes[0] / argument, absent))
            homes.push_back(homes[0] / argument);
    return homes;
}

/// Another program may remove a folder between our listing it and bubblewrap's laying a layer over it.
template <typename Confine>
auto despiteRemovals(const Confine& confine) {
    for (int tries = 1;; ++tries) {
        try {
            return confine();
        } catch (const Error& error) {
            if (tries == 5 || error.code != code::Unsupported ||
                error.message.find("No such file") == std::string::npos)
                throw;
        }
    }
}

void startDialogue(Recording& recording, const Script& script, std::unique_ptr<ScriptProcess> process,
                   const LiveSettings& settings, const Cancel& cancel) {
    try {
        recording.tensorFlow =
            std::make_shared<TensorFlowRun>(script, dialogueWith(std::move(process), timeLimitOf(settings)), cancel);
        if (recording.tensorFlow->wasInterrupted)
            recording.ending = timeLimitEnding(timeLimitOf(settings));
    } catch (const Error& error) {
        recording.ending = {LiveEnding::Reason::Crashed, error.message};
    } catch (const Cancelled&) {
        recording.ending = cancelledEnding();
    }
}

} // namespace

Launcher::Launcher(LiveSettings settings) : m_settings(std::move(settings)) {
    m_settings.allowsNetwork |= m_settings.isUnconfined;
    m_settings.allowsWrites |= m_settings.isUnconfined;
}

std::shared_ptr<WarmPython> Launcher::warm(const std::string& python, const std::vector<std::filesystem::path>& homes,
                                           const Cancel& cancel) {
    const std::scoped_lock lock(m_mutex);
    if (!m_warm || python != m_python || !m_warm->isAlive())
        m_warm = std::make_shared<WarmPython>(python, m_settings, homes, cancel);
    m_python = python;
    return m_warm;
}

void Launcher::discard(const std::shared_ptr<WarmPython>& python, const std::string& coldLibrary) {
    const std::scoped_lock lock(m_mutex);
    if (m_warm == python)
        m_warm.reset();
    if (!coldLibrary.empty())
        m_coldLibraries.push_back(coldLibrary);
}

std::vector<std::string> Launcher::coldLibraries() {
    const std::scoped_lock lock(m_mutex);
    return m_coldLibraries;
}

LiveRun Launcher::run(const Script& script, const LiveRequest& request, const std::string& hints) {
    const auto started = std::chrono::steady_clock::now();
    LiveRun run{.python = chosenPython(script, m_settings)};
    const std::vector<std::filesystem::path> homes = homesOf(script, m_settings);
    nlohmann::json job = jobFor(script, request, m_settings);
    job["started"] = std::chrono::duration<double>(started.time_since_epoch()).count();
    job.update(nlohmann::json::parse(hints));

    Watch watch(script, request, m_settings);
    std::unique_ptr<ScriptProcess> process;
    try {
        for (int start = 1; start <= mostStarts && !watch.hasStarted() && !watch.wasStopped(); ++start) {
            request.cancel.check();
            const auto python = despiteRemovals([&] { return warm(run.python, homes, request.cancel); });
            job["cold"] = coldLibraries();
            job["warms"] = start < mostStarts;
            process = despiteRemovals([&] { return std::make_unique<ScriptProcess>(python, job, m_settings, homes); });
            watch.attend(*process, *python);
            // After a cancel it goes on importing, for the next run.
            if (!watch.hasStarted() && !request.cancel.requested())
                discard(python, watch.coldLibrary());
        }
    } catch (const Cancelled&) {
        watch.cancel();
    }
    const auto recording = std::make_shared<Recording>(watch.finish(run.output));
    if (watch.awaitsQuestions())
        startDialogue(*recording, script, std::move(process), m_settings, request.cancel);
    run.ending = recording->ending;
    run.recording = recording;
    run.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    return run;
}

} // namespace shapescope::live
