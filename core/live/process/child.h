#pragma once

#include "core/live/process/descriptor.h"

#include <sys/types.h>

#include <thread>

namespace shapescope::live {

/// A program to start.
struct Command {
    /// The program's path, and its arguments.
    std::vector<std::string> words;
    /// NAME=VALUE
    std::vector<std::string> environment;
    /// What it gets as its descriptors 0, 1, 2 and so on. It inherits no others.
    std::vector<int> descriptors;
    /// Those among them that are needed for nothing else.
    std::vector<Descriptor> owned;

    void add(std::initializer_list<std::string> more) { words.insert(words.end(), more); }
    /// Gives the number under which the program will have it.
    std::string pass(Descriptor descriptor);
};

/// A process in a session of its own, so that Ctrl+C reaches only us. It is killed with this object.
class Child {
public:
    /// Throws Error if it cannot be started.
    explicit Child(Command command);
    ~Child();
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    void kill() const;

private:
    pid_t m_id = 0;
    /// The kernel tells a process of its parent's death as soon as the thread that started it ends. So a thread of its
    /// own starts it, and stays.
    std::thread m_parent;
};

} // namespace shapescope::live
