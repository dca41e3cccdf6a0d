#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <variant>

namespace shapescope {

/// Keeps a summary of each file until the file changes, since every edit of a pipeline traces its sources again.
/// `Options` are whatever else the summary depends on.
template <typename Summary, typename Options = std::monostate>
class FileMemo {
public:
    /// Nothing is kept if `summarise` throws.
    template <typename Summarise>
    Summary get(const std::string& path, Summarise summarise, const Options& options = {}) {
        std::error_code ignored;
        const Stamp stamp{std::filesystem::file_size(path, ignored), std::filesystem::last_write_time(path, ignored),
                          options};
        const std::scoped_lock lock(m_mutex);
        auto entry = m_entries.find(path);
        if (entry == m_entries.end() || entry->second.first != stamp)
            entry = m_entries.insert_or_assign(path, std::pair(stamp, summarise())).first;
        return entry->second.second;
    }

private:
    using Stamp = std::tuple<std::uintmax_t, std::filesystem::file_time_type, Options>;

    std::mutex m_mutex;
    std::map<std::string, std::pair<Stamp, Summary>> m_entries;
};

} // namespace shapescope
