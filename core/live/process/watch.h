#pragma once

#include "core/live/process/refusals.h"
#include "core/live/process/script_process.h"
#include "core/live/recording_reader.h"

#include <chrono>

namespace shapescope::live {

LiveEnding timeLimitEnding(double seconds);
LiveEnding cancelledEnding();

/// Attends one run: reads its recording and its output, holds it to the time limit, and says why it ended.
class Watch {
public:
    /// All three outlive it.
    Watch(const Script& script, const LiveRequest& request, const LiveSettings& settings);

    /// Until the script has ended, has been ended, or waits for questions.
    void attend(ScriptProcess& process, WarmPython& python);
    /// For a run that was cancelled before it had a process.
    void cancel();

    bool hasStarted() const { return m_hasStarted; }
    bool wasStopped() const { return m_ending.reason != LiveEnding::Reason::Finished; }
    bool awaitsQuestions() const { return m_awaitsQuestions; }
    /// A library that no warm Python may import, if the run has shown one.
    const std::string& coldLibrary() const { return m_coldLibrary; }

    /// Once, with its ending. `output` gets what the script has printed.
    Recording finish(std::string& output);

private:
    using Clock = std::chrono::steady_clock;

    void hear(const nlohmann::json& news);
    /// False if there was nothing to read.
    bool read(ScriptProcess& process);
    void print(std::string_view text);
    void checkLimits();
    void stop(LiveEnding ending);

    const LiveRequest& m_request;
    const LiveSettings& m_settings;
    RecordingReader m_reader;
    /// The time limit counts from here.
    Clock::time_point m_since = Clock::now();
    std::string m_output;
    std::vector<RefusedConnection> m_refused;
    std::string m_coldLibrary;
    LiveEnding m_ending;
    Index m_progress = 0;
    bool m_hasStarted = false;
    bool m_isEnding = false;
    bool m_awaitsQuestions = false;
};

} // namespace shapescope::live
