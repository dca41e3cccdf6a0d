#include "core/live/process/watch.h"

#include "core/base/text.h"
#include "core/live/process/job.h"

#include <nlohmann/json.hpp>

#include <csignal>
#include <cstring>

namespace shapescope::live {
namespace {

constexpr std::size_t longestOutput = 1 << 20;

/// `status` is negative for a signal.
std::string crashText(int status) {
    if (status >= 0)
        return fmt::format("Python ended abruptly, with status {}", status);
    if (status == -SIGKILL)
        return "Python was killed, probably for want of memory";
    const char* name = sigdescr_np(-status);
    return fmt::format("Python crashed: {}", name ? lowered(name) : "unknown signal");
}

} // namespace

LiveEnding timeLimitEnding(double seconds) {
    return {LiveEnding::Reason::TimeLimit, fmt::format("The script was stopped at its time limit of {:g} s", seconds),
            "Give it longer with --time-limit"};
}

LiveEnding cancelledEnding() {
    return {LiveEnding::Reason::Cancelled, "The run was cancelled"};
}

Watch::Watch(const Script& script, const LiveRequest& request, const LiveSettings& settings)
    : m_request(request), m_settings(settings), m_reader(script) {}

void Watch::attend(ScriptProcess& process, WarmPython& python) {
    while (!process.isSilent() && !m_awaitsQuestions && !wasStopped()) {
        process.wait();
        print(python.takeOutput());
        read(process);
        for (const nlohmann::json& news : process.takeNews()) {
            try {
                hear(news);
            } catch (const nlohmann::json::exception&) { // The script itself has written there.
            }
        }
        checkLimits();
    }
    if (wasStopped()) {
        m_awaitsQuestions = false;
        process.end();
    }
    // A pipe holds no more than a few reads, unless some thread of the script goes on printing.
    for (int reads = 0; reads < 64; ++reads)
        if (!read(process))
            break;
}

void Watch::hear(const nlohmann::json& news) {
    const std::string kind = news.at("news");
    m_hasStarted |= kind == "started";
    m_isEnding |= kind == "ending";
    m_awaitsQuestions |= kind == "serving";
    if (kind == "spoilt")
        m_coldLibrary = news.at("library");
    else if (kind == "refused" && m_refused.size() < 1000)
        m_refused.push_back({news.at("host"), news.at("frames")});
    else if (kind == "ended" && news.contains("memory"))
        stop({LiveEnding::Reason::MemoryLimit,
              fmt::format("The script was stopped when it took more than {} MB of memory",
                          grouped(memoryLimitOf(m_settings) >> 20)),
              "What it writes counts too. Allow more with --memory-limit"});
    else if (kind == "ended" && news.contains("status") && !m_isEnding)
        stop({LiveEnding::Reason::Crashed, crashText(news["status"]), "Its output may say why"});
}

bool Watch::read(ScriptProcess& process) {
    const bool hasPrinted = process.output.isReadable(), hasRecorded = process.recording.isReadable();
    if (hasPrinted)
        print(process.output.readSome());
    if (!hasRecorded)
        return hasPrinted;
    try {
        m_reader.add(process.recording.readSome());
    } catch (const Error& error) {
        stop({LiveEnding::Reason::Crashed, error.message, error.help});
    }
    if (m_request.mode != LiveRequest::Mode::Look && !m_settings.timeLimit)
        m_since = Clock::now();
    if (m_request.progress && m_reader.progress() != m_progress)
        m_request.progress(m_progress = m_reader.progress());
    return true;
}

void Watch::print(std::string_view text) {
    if (m_request.output && !text.empty())
        m_request.output(text);
    m_output += text;
    if (m_output.size() > 2 * longestOutput)
        m_output.erase(0, m_output.size() - longestOutput);
}

void Watch::checkLimits() {
    const double limit = timeLimitOf(m_settings);
    if (m_request.cancel.requested())
        cancel();
    else if (limit > 0 && Clock::now() - m_since > std::chrono::duration<double>(limit))
        stop(timeLimitEnding(limit));
}

void Watch::cancel() {
    stop(cancelledEnding());
}

void Watch::stop(LiveEnding ending) {
    if (!wasStopped())
        m_ending = std::move(ending);
}

Recording Watch::finish(std::string& output) {
    if (!m_isEnding)
        stop({LiveEnding::Reason::Crashed, "Python ended before the script did", "Its output may say why"});
    output = m_output.substr(m_output.size() - std::min(m_output.size(), longestOutput));
    Recording recording = std::move(m_reader).finish();
    recording.ending = std::move(m_ending);
    recording.ending.refusal = refusalIn(recording, m_refused, output, m_settings);
    return recording;
}

} // namespace shapescope::live
