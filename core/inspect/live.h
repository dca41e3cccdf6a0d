#pragma once

#include "core/base/live_run.h"

// The only way in which Shapescope executes a script. A front end goes it only when the person asks.

namespace shapescope {

namespace live {
class Launcher;
}

/// Best first, each once. It only looks at files, and executes nothing.
std::vector<FoundPython> findPythons(const Script& script);
/// What a live run would do, as sentences for the person who is to allow it. Throws Error if there is no such Python.
std::string describeLiveRun(const Script& script, const LiveSettings& settings);

/// Runs scripts, and keeps their Python warm between the runs. Nothing starts before the first run, and all ends with
/// the last copy and the last recording. Copies share that Python, and may be used from any thread at once.
class LiveSession {
public:
    explicit LiveSession(LiveSettings settings = {});

    const LiveSettings& settings() const;
    /// Runs the text that `script` holds, under its file's name. Throws Error if there is no such Python, or if it
    /// cannot be confined. It does not throw Cancelled: the ending says so.
    LiveRun run(const Script& script, const LiveRequest& request = {}) const;
    /// With the recording of that run, and with this session to check fixes.
    PlanOptions optionsWith(const LiveRun& run, PlanOptions options = {}) const;

private:
    std::shared_ptr<live::Launcher> m_launcher;
};

} // namespace shapescope
