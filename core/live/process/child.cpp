#include "core/live/process/child.h"

#include "core/base/error.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <future>

namespace shapescope::live {
namespace {

std::vector<char*> pointersTo(std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    for (std::string& text : texts)
        pointers.push_back(text.data());
    pointers.push_back(nullptr);
    return pointers;
}

/// Gives 0, or the number of the system's error.
int spawn(pid_t& id, Command& command, const std::vector<Descriptor>& descriptors) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int count = 0;
    for (const Descriptor& descriptor : descriptors)
        posix_spawn_file_actions_adddup2(&actions, descriptor.number(), count++);
    posix_spawn_file_actions_addclosefrom_np(&actions, count);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    const int failure = posix_spawn(&id, command.words[0].c_str(), &actions, &attributes,
                                    pointersTo(command.words).data(), pointersTo(command.environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

} // namespace

std::string Command::pass(Descriptor descriptor) {
    descriptors.push_back(descriptor.number());
    owned.push_back(std::move(descriptor));
    return std::to_string(descriptors.size() - 1);
}

Child::Child(Command command) {
    // Above all of their new numbers, so that none is overwritten before its turn.
    std::vector<Descriptor> descriptors;
    for (const int number : command.descriptors)
        descriptors.emplace_back(fcntl(number, F_DUPFD_CLOEXEC, static_cast<int>(command.descriptors.size())));

    std::promise<int> outcome;
    std::future<int> failure = outcome.get_future();
    m_parent = std::thread([&, outcome = std::move(outcome)]() mutable {
        const int error = spawn(m_id, command, descriptors);
        const pid_t id = m_id;
        outcome.set_value(error);
        // It is not reaped here, so that its id stays its own for as long as it may be killed.
        siginfo_t ending;
        if (error == 0)
            TEMP_FAILURE_RETRY(waitid(P_PID, id, &ending, WEXITED | WNOWAIT));
    });
    if (const int error = failure.get()) {
        m_parent.join();
        throw Error(code::InvalidArgument, "Cannot start {}: {}", command.words[0], std::strerror(error));
    }
}

Child::~Child() {
    kill();
    m_parent.join();
    TEMP_FAILURE_RETRY(waitpid(m_id, nullptr, 0));
}

void Child::kill() const {
    ::kill(-m_id, SIGKILL);
}

} // namespace shapescope::live
