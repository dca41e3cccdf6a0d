#pragma once

#include "core/base/cancel.h"

#include <memory>
#include <string>

namespace shapescope::live {

class ScriptProcess;

/// Whoever answers questions about a script's datasets. A question and a reply are each a line of JSON and then raw
/// bytes, as docs/recording.md has them. It serves one thread at a time.
class Dialogue {
public:
    virtual ~Dialogue() = default;

    /// Throws Error if no reply comes. After Cancelled, the same question goes on waiting for the same reply.
    virtual std::string exchange(const std::string& question, const Cancel& cancel) = 0;
};

/// With the script's own process, which has `seconds` for each reply; 0 for no limit.
std::unique_ptr<Dialogue> dialogueWith(std::unique_ptr<ScriptProcess> process, double seconds);

} // namespace shapescope::live
