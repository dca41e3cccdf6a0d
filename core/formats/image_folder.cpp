#include "core/formats/image_folder.h"

#include "core/formats/listing.h"

#include <map>

namespace shapescope {
namespace {

bool isHidden(std::string_view path) {
    return path.starts_with('.') || path.find("/.") != std::string_view::npos;
}

bool isDigits(std::string_view name) {
    return name.find_first_not_of("0123456789") == std::string_view::npos;
}

} // namespace

ImageFolder ImageFolder::find(const std::string& folder, const Cancel& cancel) {
    ImageFolder found;
    std::map<std::string, std::vector<std::string>> byClass;
    for (std::string& file : filesBelow(folder, true, cancel)) {
        const std::size_t slash = file.find('/');
        const std::string name = slash == std::string::npos ? "" : file.substr(0, slash);
        (hasEnding(file, imageEndings) && !isHidden(file) ? byClass[name] : found.strays).push_back(std::move(file));
    }
    std::vector<std::string> loose = std::move(byClass[""]);
    byClass.erase("");
    std::size_t classified = 0;
    for (const auto& entry : byClass)
        classified += entry.second.size();
    if (classified < loose.size()) {
        for (const auto& entry : byClass)
            found.strays.insert(found.strays.end(), entry.second.begin(), entry.second.end());
        found.images = std::move(loose);
        return found;
    }
    found.strays.insert(found.strays.end(), loose.begin(), loose.end());
    for (const auto& entry : byClass)
        found.classNames.push_back(entry.first);
    if (std::ranges::all_of(found.classNames, isDigits))
        std::ranges::stable_sort(found.classNames, {}, &std::string::size);
    for (Index label = 0; label < std::ssize(found.classNames); ++label) {
        for (std::string& file : byClass[found.classNames[label]]) {
            found.images.push_back(std::move(file));
            found.labels.push_back(label);
        }
    }
    return found;
}

} // namespace shapescope
