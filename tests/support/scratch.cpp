#include "tests/support/scratch.h"

#include <filesystem>
#include <fstream>

namespace shapescope::testing {

std::string Scratch::folder() const {
    return m_folder.path().toStdString();
}

std::string Scratch::path(std::string_view name) const {
    return folder() + "/" + std::string(name);
}

std::string Scratch::write(std::string_view name, std::string_view bytes) const {
    const std::filesystem::path file = path(name);
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << bytes;
    return file;
}

} // namespace shapescope::testing
