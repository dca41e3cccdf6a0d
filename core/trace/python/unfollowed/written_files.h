#pragma once

#include "core/trace/value.h"

#include <mutex>

namespace shapescope::python {

/// The files that code which was not followed may write or remove. What is on disk under those names is not what the
/// script would read. Any thread may use it.
class WrittenFiles {
public:
    /// `*` stands for any part of a name. The pattern also covers all that lies in a folder of that name.
    void add(const Environment& environment, const std::string& pattern, const Opaque& cause);
    /// A person has said that the file, or all in the folder, can be read as it is.
    void vouch(const Environment& environment, const std::string& path);

    /// For a file, a folder or a pattern that is about to be read. If it may have been written, that is kept for
    /// `takeStaleRead`. Once tracing has ended it also throws Error.
    void noteReading(const std::string& path);
    /// Why something that was read since the last call is uncertain.
    std::optional<Opaque> takeStaleRead();
    void endTracing();

private:
    std::mutex m_mutex;
    std::vector<std::pair<std::string, Opaque>> m_patterns;
    std::vector<std::string> m_vouched;
    std::optional<Opaque> m_staleRead;
    bool m_isTracing = true;
};

} // namespace shapescope::python
