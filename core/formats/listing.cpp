#include "core/formats/listing.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <glob.h>

#include <algorithm>
#include <filesystem>

namespace shapescope {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mostFiles = 4'000'000;
constexpr std::string_view wildcards = "*?[\\";

Error unreadable(const std::string& folder, const std::error_code& error) {
    return {code::FileMissing, "Cannot read the folder {}: {}", folder, error.message()};
}

} // namespace

std::vector<std::string> matchingPaths(const std::string& base, const std::string& pattern) {
    const std::string prefix = base.empty() || pattern.starts_with('/') ? "" : base + "/";
    std::string full;
    for (const char c : prefix)
        full += wildcards.find(c) == std::string_view::npos ? std::string{c} : std::string{'\\', c};
    const std::size_t wildcard = pattern.find_first_of(wildcards);
    const bool isLiteral = wildcard == std::string::npos;
    full += isLiteral ? pattern : pattern.substr(0, pattern.find_last_not_of('/') + 1);

    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
    glob(full.c_str(), GLOB_PERIOD | GLOB_NOSORT, nullptr, &found);
    // The wildcards match "." and "..", which TensorFlow never lists.
    const auto dotsIn = [](const fs::path& path) {
        return std::count(path.begin(), path.end(), ".") + std::count(path.begin(), path.end(), "..");
    };
    const auto writtenDots = dotsIn(pattern);
    std::vector<std::string> paths;
    for (const char* match : std::span(found.gl_pathv, pattern.empty() ? 0 : found.gl_pathc))
        if (const std::string path = match + prefix.size(); dotsIn(path) == writtenDots)
            paths.push_back(!isLiteral && wildcard < pattern.find('/') ? "./" + path : path);
    std::ranges::sort(paths);
    return paths;
}

bool hasEnding(std::string_view name, std::span<const std::string_view> endings) {
    return std::ranges::any_of(endings,
                               [lower = lowered(name)](std::string_view ending) { return lower.ends_with(ending); });
}

std::vector<std::string> subfoldersOf(const std::string& folder) {
    std::error_code error, ignored;
    std::vector<std::string> names;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
        if (std::string name = entry->path().filename(); entry->is_directory(ignored) && !name.starts_with('.'))
            names.push_back(std::move(name));
    if (error)
        throw unreadable(folder, error);
    std::ranges::sort(names);
    return names;
}

std::vector<std::string> filesBelow(const std::string& folder, bool followsLinks, const Cancel& cancel) {
    using enum fs::directory_options;
    const fs::path root = fs::path(folder) / "";
    std::error_code error, ignored;
    std::vector<std::pair<std::string, std::string>> found;
    for (fs::recursive_directory_iterator entry(
             root, skip_permission_denied | (followsLinks ? follow_directory_symlink : none), error);
         !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
        cancel.check();
        if (found.size() == mostFiles)
            throw Error(code::LimitExceeded, "{} holds more than {}", folder, counted(mostFiles, "file"));
        if (const fs::path path = entry->path().native().substr(root.native().size()); !entry->is_directory(ignored))
            found.emplace_back(path.parent_path(), path);
    }
    if (error)
        throw unreadable(folder, error);
    std::ranges::sort(found);
    std::vector<std::string> files;
    for (auto& entry : found)
        files.push_back(std::move(entry.second));
    return files;
}

} // namespace shapescope
