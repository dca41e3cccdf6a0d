#include "core/live/process/script_process.h"

#include <nlohmann/json.hpp>
#include <sys/socket.h>

#include <chrono>

namespace shapescope::live {

ScriptProcess::ScriptProcess(std::shared_ptr<WarmPython> python, const nlohmann::json& job,
                             const LiveSettings& settings, const std::vector<std::filesystem::path>& homes)
    : m_python(std::move(python)) {
    const Descriptor request = fileInMemory(job.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    Connection control(SOCK_STREAM), questions(SOCK_STREAM);
    OutputPipe printed, recorded;
    std::vector descriptors{request.number(), control.theirs.number(), questions.theirs.number(),
                            printed.theirs.number(), recorded.theirs.number()};
    if (const Sandbox* host = m_python->sandbox())
        descriptors.push_back(m_layer.emplace(*host, settings, homes).root().number());
    // If it has ended, nobody holds the other ends, and the run is silent at once.
    m_python->start(descriptors);
    m_control = std::move(control.ours);
    dialogue = std::move(questions.ours);
    output = std::move(printed.ours);
    recording = std::move(recorded.ours);
}

std::vector<nlohmann::json> ScriptProcess::takeNews() {
    if (m_control.isReadable())
        m_told += m_control.readSome();
    std::vector<nlohmann::json> news;
    for (std::size_t end; (end = m_told.find('\n')) != std::string::npos; m_told.erase(0, end + 1))
        if (auto one = nlohmann::json::parse(m_told.substr(0, end), nullptr, false); one.contains("news")) {
            m_hasStarted |= one["news"] == "started";
            news.push_back(std::move(one));
        }
    // No news is that long.
    if (m_told.size() > 1 << 20)
        m_told.clear();
    return news;
}

void ScriptProcess::end() {
    if (m_control)
        shutdown(m_control.number(), SHUT_WR);
    takeNews();
    // A Python that is still importing will not start it any more.
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    while (m_hasStarted && m_control && std::chrono::steady_clock::now() < deadline)
        if (m_control.isReadable(25))
            takeNews();
    // The script has done something to its supervisor.
    if (m_hasStarted && m_control)
        m_python->kill();
    m_control = {};
    m_layer.reset();
}

} // namespace shapescope::live
