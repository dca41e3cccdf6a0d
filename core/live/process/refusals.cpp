#include "core/live/process/refusals.h"

#include "core/base/text.h"

#include <algorithm>

namespace shapescope::live {
namespace {

bool mentionsAny(std::string_view text, std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(phrases, [&](std::string_view phrase) { return text.find(phrase) != text.npos; });
}

/// As the C library, curl, wget and Hugging Face's libraries put it.
bool tellsOfNoNetwork(std::string_view text) {
    return mentionsAny(text, {"failure in name resolution", "Network is unreachable", "Could not resolve",
                              "Couldn't resolve", "unable to resolve host", "couldn't connect to", "OfflineMode",
                              "offline mode", "outgoing traffic has been disabled", "HF_HUB_OFFLINE"});
}

/// Libraries that only look for updates try the network too. A connection counts if the script fails in the very call
/// that made it, or for want of a file, or ends without having loaded anything.
bool explains(const RefusedConnection& connection, const Recording& recording) {
    if (!recording.failure)
        return recording.status != 0;
    const std::vector<RecordedError::Frame>& frames = recording.failure->frames;
    const auto own = std::find_if(frames.rbegin(), frames.rend(), [](const auto& frame) { return bool(frame.at); });
    const bool isImporting = std::ranges::any_of(
        connection.frames, [](const auto& frame) { return frame.first.starts_with("<frozen importlib"); });
    return (own != frames.rend() && std::ranges::count(connection.frames, std::pair(own->path, own->line)) > 0) ||
           recording.failure->message.find(connection.host) != std::string::npos ||
           (!isImporting &&
            isAmong(shortNameOf(recording.failure->type), "FileNotFoundError URLError ConnectionError"));
}

} // namespace

std::string refusalIn(const Recording& recording, const std::vector<RefusedConnection>& connections,
                      std::string_view output, const LiveSettings& settings) {
    const std::string message = recording.failure ? recording.failure->message : "";
    if (!settings.allowsWrites &&
        mentionsAny(message, {"Read-only file system", "Value too large for defined data type"}))
        return "The script writes where a live run cannot lay its throwaway layer. With --allow-writes it writes to "
               "the real files";
    if (settings.allowsNetwork)
        return {};
    const auto refused = std::ranges::find_if(connections, [&](const auto& one) { return explains(one, recording); });
    // Another program may have been the one to try.
    const bool lacksFile = recording.failure && isAmong(shortNameOf(recording.failure->type),
                                                        "FileNotFoundError CalledProcessError NotFoundError");
    if (refused == connections.end() && !tellsOfNoNetwork(message) && !(lacksFile && tellsOfNoNetwork(output)))
        return {};
    return fmt::format("The script needs a download{}, and a live run has no network. Fetch the data first, or allow "
                       "that with --allow-network{}",
                       refused == connections.end() ? "" : " from " + excerpt(refused->host, 100),
                       settings.allowsWrites ? "" : ", and with --allow-writes to keep what it fetches");
}

} // namespace shapescope::live
