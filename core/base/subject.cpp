#include "core/base/subject.h"

#include <algorithm>
#include <filesystem>

namespace shapescope {

const EditedModule* Script::module(const std::string& path) const {
    if (modules.empty())
        return nullptr;
    std::error_code ignored;
    const std::string real = std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
    const auto found = std::ranges::find(modules, real, &EditedModule::file);
    return found == modules.end() ? nullptr : &*found;
}

bool Script::operator==(const Script& other) const {
    return file == other.file && text == other.text && base == other.base && modules == other.modules;
}

} // namespace shapescope
