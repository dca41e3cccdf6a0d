#include "core/live/process/sandbox.h"

#include "core/base/text.h"
#include "core/live/process/file_view.h"
#include "core/live/process/pythons.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/nsfs.h>
#include <nlohmann/json.hpp>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace shapescope::live {
namespace {

/// Root in a container is not.
bool mayMount() {
    return geteuid() == 0 && prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN) == 1;
}

} // namespace

Error cannotConfine(std::string_view reason) {
    return Error(code::Unsupported, "The script cannot be confined here, so it was not run: {}", trimmed(reason))
        .helping("That needs bubblewrap 0.11 or later, and user namespaces. With --unconfined the script runs without "
                 "it, and can then change your files and use the network");
}

Sandbox::Sandbox(Command program, const LiveSettings& settings, const std::vector<std::filesystem::path>& homes,
                 const Sandbox* host) {
    const std::vector<std::string> words = std::exchange(program.words, {programOnPath("bwrap")});
    if (program.words[0].empty())
        throw cannotConfine("bwrap is not on PATH");
    OutputPipe information;
    program.add({"--info-fd", program.pass(std::move(information.theirs)), "--die-with-parent", "--new-session",
                 "--unshare-ipc", "--cap-drop", "ALL"});
    // Root keeps its right to the files of other users, and nothing else.
    if (geteuid() == 0)
        program.add({"--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER", "--cap-add", "CAP_CHOWN"});
    if (!settings.allowsNetwork)
        program.add({"--unshare-net"});
    if (host) {
        Descriptor processes(open((host->m_process + "/ns/pid").c_str(), O_RDONLY | O_CLOEXEC));
        if (!mayMount())
            program.add({"--userns", program.pass(Descriptor(ioctl(processes.number(), NS_GET_USERNS)))});
        program.add({"--pidns", program.pass(std::move(processes))});
    } else {
        program.add({"--unshare-pid", "--cap-add", "CAP_SYS_CHROOT"});
        if (!mayMount())
            program.add({"--unshare-user"});
    }
    addFileView(program, homes, settings.allowsWrites);
    program.add({"--"});
    program.words.insert(program.words.end(), words.begin(), words.end());
    m_child.emplace(std::move(program));

    std::string text;
    while (information.ours && !text.ends_with("}\n"))
        text += information.ours.readSome();
    if (const auto facts = nlohmann::json::parse(text, nullptr, false); facts.contains("child-pid"))
        m_process = "/proc/" + facts["child-pid"].dump();
}

Descriptor Sandbox::root() const {
    return Descriptor(open((m_process + "/root").c_str(), O_PATH | O_CLOEXEC));
}

Layer::Layer(const Sandbox& host, const LiveSettings& settings, const std::vector<std::filesystem::path>& homes) {
    // Mounts last for as long as a process has them. That process is `cat`, whose echo says that they are made.
    Connection line(SOCK_STREAM);
    OutputPipe complaints;
    Command keeper{.words = {"/bin/cat"}, .descriptors = {line.theirs.number(), line.theirs.number()}};
    keeper.pass(std::move(complaints.theirs));
    m_keeper.emplace(std::move(keeper), settings, homes, &host);
    line.theirs = {};
    m_line = std::move(line.ours);
    if (!m_line.send(".") || m_line.readSome().empty())
        throw cannotConfine(complaints.ours.readSome());
    m_root = m_keeper->root();
}

} // namespace shapescope::live
