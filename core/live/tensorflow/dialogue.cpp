#include "core/live/tensorflow/dialogue.h"

#include "core/base/error.h"
#include "core/live/process/script_process.h"

#include <nlohmann/json.hpp>

#include <chrono>
#include <map>

namespace shapescope::live {
namespace {

constexpr std::size_t longestReply = std::size_t{1} << 30;

class ProcessDialogue : public Dialogue {
public:
    ProcessDialogue(std::unique_ptr<ScriptProcess> process, double seconds)
        : m_process(std::move(process)), m_seconds(seconds) {}

    std::string exchange(const std::string& question, const Cancel& cancel) override {
        // A reply for which nobody has waited cannot be asked for again: its iterator has moved on.
        if (!m_awaited.empty())
            collect(cancel);
        if (!m_replies.contains(question)) {
            if (!m_process || !m_process->dialogue.send(question))
                fail("it has ended");
            m_awaited = question;
            collect(cancel);
        }
        return std::move(m_replies.extract(question).mapped());
    }

private:
    void collect(const Cancel& cancel) {
        const auto started = std::chrono::steady_clock::now();
        while (m_size == 0 || m_received.size() < m_size) {
            cancel.check();
            if (m_seconds > 0 && std::chrono::steady_clock::now() - started > std::chrono::duration<double>(m_seconds))
                fail(fmt::format("it gave no answer for {:g} s, which --time-limit can change", m_seconds));
            waitForAny({&m_process->dialogue, &m_process->output});
            // What the script's generators print must not block them.
            if (m_process->output.isReadable())
                m_process->output.readSome();
            if (m_process->dialogue.isReadable())
                receive(m_process->dialogue.readSome());
        }
        m_replies[std::exchange(m_awaited, {})] = std::exchange(m_received, {});
        m_size = 0;
    }

    void receive(const std::string& piece) {
        if (piece.empty())
            fail("it has crashed, or has reached its memory limit");
        m_received += piece;
        if (const std::size_t end = m_size == 0 ? piece.find('\n') : piece.npos; end != piece.npos) {
            // The number of raw bytes is the line's last field.
            m_size = m_received.size() - piece.size() + end + 1;
            m_size += std::strtoull(m_received.c_str() + m_received.rfind(' ', m_size - 1) + 1, nullptr, 10);
        }
        if (std::max(m_size, m_received.size()) > longestReply)
            fail("an answer is larger than 1 GiB");
    }

    [[noreturn]] void fail(const std::string& reason) {
        if (m_process)
            m_ending = reason;
        m_process.reset();
        m_awaited.clear();
        throw Error(code::Unsupported, "The live run's Python cannot give this: {}", m_ending);
    }

    std::unique_ptr<ScriptProcess> m_process;
    double m_seconds;
    std::string m_ending;
    std::string m_awaited;
    std::string m_received;
    /// Of the whole reply; 0 until its line is there.
    std::size_t m_size = 0;
    std::map<std::string, std::string> m_replies;
};

} // namespace

std::unique_ptr<Dialogue> dialogueWith(std::unique_ptr<ScriptProcess> process, double seconds) {
    return std::make_unique<ProcessDialogue>(std::move(process), seconds);
}

} // namespace shapescope::live
