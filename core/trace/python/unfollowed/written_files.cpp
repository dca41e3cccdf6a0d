#include "core/trace/python/unfollowed/written_files.h"

#include "core/base/cells.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/trace/python/limits.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

namespace shapescope::python {
namespace {

std::string fromRoot(const std::string& path) {
    if (path.starts_with('*'))
        return path;
    std::error_code ignored;
    std::string whole = std::filesystem::absolute(path, ignored).lexically_normal();
    if (whole.ends_with('/'))
        whole.pop_back();
    return whole;
}

/// The path matches the pattern, or lies in a folder that does.
bool covers(const std::string& pattern, const std::string& path) {
    return pattern == path || fnmatch(pattern.c_str(), path.c_str(), FNM_LEADING_DIR | FNM_NOESCAPE) == 0;
}

bool mayMeet(const std::string& written, const std::string& read) {
    // Some writers add an ending of their own.
    if (covers(written, read) || covers(written + ".*", read) || covers(read, written))
        return true;
    const std::size_t firstWritten = written.find('*'), firstRead = read.find('*');
    if (firstWritten == std::string::npos || firstRead == std::string::npos)
        return false;
    const std::size_t head = std::min(firstWritten, firstRead);
    const std::size_t tail = std::min(written.size() - written.rfind('*'), read.size() - read.rfind('*')) - 1;
    return written.starts_with(read.substr(0, head)) && written.ends_with(read.substr(read.size() - tail));
}

} // namespace

void WrittenFiles::add(const Environment& environment, const std::string& pattern, const Opaque& cause) {
    const std::string path = fromRoot(pattern.starts_with('*') ? pattern : environment.locate(pattern));
    const std::scoped_lock lock(m_mutex);
    if (!pattern.empty() && std::ranges::count(m_patterns, path, &std::pair<std::string, Opaque>::first) == 0)
        m_patterns.emplace_back(m_patterns.size() < maxUnknowns ? path : "*", cause);
}

void WrittenFiles::vouch(const Environment& environment, const std::string& path) {
    const std::scoped_lock lock(m_mutex);
    if (!path.empty())
        m_vouched.push_back(fromRoot(environment.locate(path)));
}

void WrittenFiles::noteReading(const std::string& path) {
    const std::scoped_lock lock(m_mutex);
    if (m_patterns.empty() || path.empty())
        return;
    const std::string read = fromRoot(path);
    const auto writer = std::ranges::find_if(m_patterns, [&](const auto& entry) { return mayMeet(entry.first, read); });
    if (writer == m_patterns.end() ||
        std::ranges::any_of(m_vouched, [&](const std::string& vouched) { return covers(vouched, read); }))
        return;
    const Opaque& cause = writer->second;
    const std::string reason =
        fmt::format("{} is not followed, and may write {}", openingPlaceWords(cause.span), excerpt(path, 200));
    m_staleRead = Opaque{cause.span, reason, cause.reported};
    if (!m_isTracing)
        throw Error(code::Unsupported, reason);
}

std::optional<Opaque> WrittenFiles::takeStaleRead() {
    const std::scoped_lock lock(m_mutex);
    return std::exchange(m_staleRead, std::nullopt);
}

void WrittenFiles::endTracing() {
    const std::scoped_lock lock(m_mutex);
    m_isTracing = false;
}

} // namespace shapescope::python
