#include "core/live/process/warm_python.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>

namespace shapescope::live {
namespace {

/// Any Python can read this. The probe is imported from descriptor 4, by a name that workers can open too.
constexpr const char* bootstrap = R"py(
import os, sys
if sys.version_info < (3, 9):
    sys.exit("it is Python %d.%d, and 3.9 or later is needed" % sys.version_info[:2])
sys.path[:] = [folder for folder in sys.path if folder] + ["/proc/%d/fd/4" % os.getpid()]
import shapescope_probe.__main__
)py";

std::vector<std::string> environmentFor(const std::string& python, const LiveSettings& settings) {
    std::vector<std::string> variables;
    const std::string programs = std::filesystem::path(python).parent_path();
    for (char** entry = environ; *entry; ++entry) {
        const std::string_view variable = *entry, name = variable.substr(0, variable.find('='));
        // As if its environment were active.
        if (name == "PATH")
            variables.push_back(fmt::format("PATH={}:{}", programs, variable.substr(5)));
        else if (!isAmong(name, "DISPLAY WAYLAND_DISPLAY MPLBACKEND PYTHONINSPECT"))
            variables.emplace_back(variable);
    }
    // A plot must not wait for someone to close it.
    variables.emplace_back("MPLBACKEND=Agg");
    // These libraries would try again and again.
    if (!settings.allowsNetwork)
        for (const char* variable : {"HF_HUB_OFFLINE=1", "WANDB_MODE=disabled", "NO_ALBUMENTATIONS_UPDATE=1"})
            variables.emplace_back(variable);
    return variables;
}

} // namespace

WarmPython::WarmPython(const std::string& python, const LiveSettings& settings,
                       const std::vector<std::filesystem::path>& homes, const Cancel& cancel) {
    Connection jobs(SOCK_SEQPACKET);
    OutputPipe output;
    Command command{.words = {python, "-u", "-c", bootstrap}, .environment = environmentFor(python, settings)};
    command.pass(Descriptor(open("/dev/null", O_RDONLY | O_CLOEXEC)));
    command.descriptors.push_back(output.theirs.number());
    command.pass(std::move(output.theirs));
    command.pass(std::move(jobs.theirs));
    command.pass(fileInMemory(probeArchive()));
    if (settings.isUnconfined)
        m_unconfined.emplace(std::move(command));
    else
        m_sandbox.emplace(std::move(command), settings, homes);
    m_jobs = std::move(jobs.ours);
    m_output = std::move(output.ours);

    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (!m_jobs.isReadable(25) && std::chrono::steady_clock::now() < deadline)
        cancel.check();
    if (m_jobs.isReadable() && m_jobs.readSome() == "ready")
        return;
    const std::string printed = takeOutput();
    const std::string_view reason = split(trimmed(printed), '\n').back();
    if (reason.starts_with("bwrap:") && !reason.starts_with("bwrap: execvp"))
        throw cannotConfine(reason);
    throw Error(code::InvalidArgument, "{} cannot run the script: {}", python,
                reason.empty() ? "it does not answer as a Python would" : reason.substr(0, 300))
        .helping("Name the Python that runs this script with --python");
}

std::string WarmPython::takeOutput() {
    const std::scoped_lock lock(m_reading);
    return m_output.isReadable() ? m_output.readSome() : "";
}

} // namespace shapescope::live
