#include "core/formats/listing.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <utility>

namespace shapescope {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mostFiles = 4'000'000;
constexpr std::string_view wildcards = "*?[\\";

Error unlistable(const std::string& folder, const std::error_code& error) {
    return {code::FileMissing, "Cannot read the folder {}: {}", folder, error.message()};
}

/// The link leads to a folder on the way to itself, or to one that holds such a folder.
bool leadsBack(const fs::path& link, int depth) {
    std::error_code ignored;
    const fs::path target = fs::canonical(link, ignored);
    fs::path above = link;
    for (int level = 0; level <= depth; ++level) {
        above = above.parent_path();
        if (const fs::path real = fs::canonical(above, ignored);
            std::ranges::mismatch(target, real).in1 == target.end())
            return true;
    }
    return false;
}

} // namespace

std::vector<std::string> matchingPaths(const std::string& base, const std::string& pattern) {
    const auto onDisk = [&](const std::string& path) { return fs::path(base) / path; };
    std::error_code ignored;
    const std::size_t wildcard = pattern.find_first_of(wildcards);
    if (wildcard == std::string::npos)
        return !pattern.empty() && fs::exists(onDisk(pattern), ignored) ? std::vector{pattern}
                                                                        : std::vector<std::string>();
    const std::size_t fixed = pattern.rfind('/', wildcard) + 1;
    std::vector<std::string> paths{fixed == 0 ? "./" : pattern.substr(0, fixed)};
    for (const fs::path& part : fs::path(pattern.substr(fixed))) {
        if (part.empty())
            continue;
        for (const std::string& folder : std::exchange(paths, {})) {
            std::error_code error;
            for (fs::directory_iterator entry(onDisk(folder), error); !error && entry != fs::directory_iterator();
                 entry.increment(error))
                if (const fs::path name = entry->path().filename(); fnmatch(part.c_str(), name.c_str(), 0) == 0)
                    paths.push_back(folder / name);
            if (paths.size() > mostFiles)
                throw Error(code::LimitExceeded, "{} matches more than {}", pattern, counted(mostFiles, "file"));
        }
    }
    std::ranges::sort(paths);
    return paths;
}

bool hasEnding(std::string_view name, std::span<const std::string_view> endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) {
        const std::size_t start = name.size() - ending.size();
        return name.size() >= ending.size() && name[start] == ending[0] && lowered(name.substr(start)) == ending;
    });
}

bool isUnfinished(std::string_view name) {
    return name.ends_with(".partial") || name.find(".partial-") != std::string_view::npos ||
           name.ends_with(".crdownload");
}

std::string namesText(const std::vector<std::string>& names) {
    constexpr std::int64_t mostNamed = 6;
    const std::int64_t count = std::ssize(names);
    std::vector<std::string> quoted;
    for (std::int64_t i = 0; i < std::min(count, mostNamed); ++i)
        quoted.push_back(excerpt(names[i], 120));
    return joined(quoted) + (count > mostNamed ? fmt::format(" and {} more", grouped(count - mostNamed)) : "");
}

std::vector<std::string> subfoldersOf(const std::string& folder) {
    std::error_code error, ignored;
    std::vector<std::string> names;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
        if (std::string name = entry->path().filename(); entry->is_directory(ignored) && !name.starts_with('.'))
            names.push_back(std::move(name));
    if (error)
        throw unlistable(folder, error);
    std::ranges::sort(names);
    return names;
}

std::vector<std::string> subfoldersWithoutLoops(const std::string& folder) {
    std::vector<std::string> names = subfoldersOf(folder);
    std::erase_if(names, [&](const std::string& name) { return leadsBack(fs::path(folder) / name, 0); });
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
        else if (followsLinks && entry->is_symlink(ignored) && leadsBack(entry->path(), entry.depth()))
            entry.disable_recursion_pending();
    }
    if (error)
        throw unlistable(folder, error);
    std::ranges::sort(found);
    std::vector<std::string> files;
    for (auto& entry : found)
        files.push_back(std::move(entry.second));
    return files;
}

} // namespace shapescope
