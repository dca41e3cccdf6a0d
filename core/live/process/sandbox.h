#pragma once

#include "core/base/live_run.h"
#include "core/live/process/child.h"

#include <filesystem>
#include <optional>

namespace shapescope::live {

/// A program under bubblewrap: it sees only its own processes, and by default has no network, and its writes are lost.
/// All that it starts ends with this object, or with us.
class Sandbox {
public:
    /// `homes` are as for `addFileView`. With `host`, it joins the processes of that one. Throws Error.
    Sandbox(Command program, const LiveSettings& settings, const std::vector<std::filesystem::path>& homes,
            const Sandbox* host = nullptr);

    /// Its view of the files. It is complete once the program has started.
    Descriptor root() const;
    void kill() const { m_child->kill(); }

private:
    std::optional<Child> m_child;
    /// The folder in /proc of its first process.
    std::string m_process;
};

/// A fresh view of the files for one run. A process of `host` enters it by making `root` its root.
class Layer {
public:
    Layer(const Sandbox& host, const LiveSettings& settings, const std::vector<std::filesystem::path>& homes);

    const Descriptor& root() const { return m_root; }

private:
    Descriptor m_line;
    std::optional<Sandbox> m_keeper;
    Descriptor m_root;
};

/// `reason` is what bubblewrap has printed.
Error cannotConfine(std::string_view reason);

} // namespace shapescope::live
