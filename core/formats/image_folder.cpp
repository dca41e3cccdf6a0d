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

/// Empty for a file that lies in the folder itself.
std::string topFolderOf(const std::string& file) {
    const std::size_t slash = file.find('/');
    return slash == std::string::npos ? "" : file.substr(0, slash);
}

using ImagesByFolder = std::map<std::string, std::vector<std::string>>;

/// A folder without images keeps its number, as in Keras. Only one that holds other files, and whose absence changes
/// no label, is no class.
std::vector<std::string> classesAmong(std::vector<std::string> folders, const ImagesByFolder& images,
                                      const std::vector<std::string>& strays) {
    std::erase_if(folders, isUnfinished);
    if (std::ranges::all_of(images, isDigits, &ImagesByFolder::value_type::first)) {
        std::erase_if(folders, std::not_fn(isDigits));
        std::ranges::stable_sort(folders, {}, &std::string::size);
    }
    const auto holdsOtherFiles = [&](const std::string& folder) {
        return std::ranges::any_of(
            strays, [&](const std::string& file) { return file.starts_with(folder + "/") && !isHidden(file); });
    };
    const auto hasImages = [&](const std::string& folder) { return images.contains(folder); };
    const auto trailing = std::find_if(folders.rbegin(), folders.rend(), hasImages).base();
    folders.erase(std::remove_if(trailing, folders.end(), holdsOtherFiles), folders.end());
    return folders;
}

} // namespace

ImageFolder ImageFolder::find(const std::string& folder, const Cancel& cancel, bool allFormats) {
    ImageFolder found;
    ImagesByFolder byClass;
    for (std::string& file : filesBelow(folder, true, cancel)) {
        const std::string name = topFolderOf(file);
        const bool isImage = (allFormats ? hasEnding(file, pictureEndings) : hasEnding(file, imageEndings)) &&
                             !isHidden(file) && !isUnfinished(name);
        (isImage ? byClass[name] : found.strays).push_back(std::move(file));
    }
    std::vector<std::string> loose = std::move(byClass[""]);
    byClass.erase("");
    std::size_t classified = 0;
    for (const auto& entry : byClass)
        classified += entry.second.size();
    if (classified < loose.size() || classified == 0) {
        for (const auto& entry : byClass)
            found.strays.insert(found.strays.end(), entry.second.begin(), entry.second.end());
        found.images = std::move(loose);
        return found;
    }
    found.strays.insert(found.strays.end(), loose.begin(), loose.end());
    found.classNames = classesAmong(subfoldersWithoutLoops(folder), byClass, found.strays);
    for (Index label = 0; label < std::ssize(found.classNames); ++label) {
        std::vector<std::string>& images = byClass[found.classNames[label]];
        if (images.empty())
            found.emptyClasses.push_back(found.classNames[label]);
        for (std::string& file : images) {
            found.images.push_back(std::move(file));
            found.labels.push_back(label);
        }
    }
    return found;
}

} // namespace shapescope
