#pragma once

#include "core/live/process/warm_python.h"

namespace shapescope::live {

/// What the copies of a LiveSession share. Any thread may use it.
class Launcher {
public:
    explicit Launcher(LiveSettings settings);

    const LiveSettings& settings() const { return m_settings; }
    /// `hints` are further fields of the probe's request.
    LiveRun run(const Script& script, const LiveRequest& request, const std::string& hints);

private:
    std::shared_ptr<WarmPython> warm(const std::string& python, const std::vector<std::filesystem::path>& homes,
                                     const Cancel& cancel);
    void discard(const std::shared_ptr<WarmPython>& python, const std::string& coldLibrary);
    std::vector<std::string> coldLibraries();

    LiveSettings m_settings;
    std::mutex m_mutex;
    std::shared_ptr<WarmPython> m_warm;
    std::string m_python;
    std::vector<std::string> m_coldLibraries;
};

} // namespace shapescope::live
