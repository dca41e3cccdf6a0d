#include "core/base/files.h"

#include "core/base/text.h"

#include <unistd.h>

#include <atomic>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>

namespace shapescope {

std::string extensionOf(const std::string& path) {
    return lowered(std::filesystem::path(path).extension().string());
}

std::string readFile(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file || std::filesystem::is_directory(path))
        throw Error(code::FileMissing, "Cannot read {}: {}", path, std::strerror(file ? EISDIR : errno));
    std::ostringstream text;
    text << file.rdbuf();
    return std::move(text).str();
}

Error cannotWrite(const std::string& path, const std::string& reason) {
    return {code::WriteFailed, "Cannot write {}: {}", path, reason};
}

AtomicFile::AtomicFile(std::string path) : m_path(std::move(path)) {
    static std::atomic<int> opened;
    // Through a link, the file that it points to is replaced.
    std::error_code error;
    m_target = std::filesystem::weakly_canonical(m_path, error);
    std::error_code absent;
    const std::filesystem::file_status earlier = std::filesystem::status(m_target, absent);
    // Renaming would put a plain file in the place of a device or a pipe.
    if (!absent && !is_regular_file(earlier))
        throw cannotWrite(m_path, is_directory(earlier) ? std::strerror(EISDIR) : "It is not an ordinary file");
    errno = error.value();
    m_partial = fmt::format("{}.{}-{}.partial", m_target, getpid(), ++opened);
    if (error || !(m_file = std::fopen(m_partial.c_str(), "wb")))
        throw cannotWrite(m_path);
    if (!absent)
        std::filesystem::permissions(m_partial, earlier.permissions(), error);
}

AtomicFile::~AtomicFile() {
    if (m_file)
        std::fclose(m_file);
    std::remove(m_partial.c_str());
}

void AtomicFile::write(std::string_view bytes) {
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), m_file) != bytes.size())
        throw cannotWrite(m_path);
}

void AtomicFile::commit() {
    if (std::fflush(m_file) != 0 || fsync(fileno(m_file)) != 0 || std::fclose(std::exchange(m_file, nullptr)) != 0 ||
        std::rename(m_partial.c_str(), m_target.c_str()) != 0)
        throw cannotWrite(m_path);
}

void writeFile(const std::string& path, std::string_view bytes) {
    AtomicFile file(path);
    file.write(bytes);
    file.commit();
}

} // namespace shapescope
