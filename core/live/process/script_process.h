#pragma once

#include "core/live/process/warm_python.h"

#include <nlohmann/json_fwd.hpp>

namespace shapescope::live {

/// One run of a script: a fork of the warm Python in a fresh layer, with all that it starts. They end with this object.
class ScriptProcess {
public:
    ScriptProcess(std::shared_ptr<WarmPython> python, const nlohmann::json& job, const LiveSettings& settings,
                  const std::vector<std::filesystem::path>& homes);
    ~ScriptProcess() { end(); }
    ScriptProcess(const ScriptProcess&) = delete;
    ScriptProcess& operator=(const ScriptProcess&) = delete;

    /// What the run's processes have told since the last call: objects whose `news` names their kind.
    std::vector<nlohmann::json> takeNews();
    /// Nothing more will be told.
    bool isSilent() const { return !m_control; }
    /// Returns once no process of the run is left.
    void end();
    /// For a short while, or until there is something to read.
    void wait() const { waitForAny({&m_control, &output, &recording}); }

    /// What the script prints.
    Descriptor output;
    Descriptor recording;
    /// For questions about its tf.data pipelines.
    Descriptor dialogue;

private:
    std::shared_ptr<WarmPython> m_python;
    std::optional<Layer> m_layer;
    Descriptor m_control;
    /// The start of a line of news.
    std::string m_told;
    bool m_hasStarted = false;
};

} // namespace shapescope::live
