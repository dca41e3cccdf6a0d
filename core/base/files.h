#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace shapescope {

/// ".csv" for "Rows.CSV".
std::string extensionOf(const std::string& path);

/// The whole file. Throws code::FileMissing, with the system's reason.
std::string readFile(const std::string& path);

/// A file that appears under its name only when it is complete. Until then an earlier one stays as it was.
/// Everything throws code::WriteFailed, with the system's reason.
class AtomicFile {
public:
    explicit AtomicFile(std::string path);
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;
    /// Discards what was not committed.
    ~AtomicFile();

    void write(std::string_view bytes);
    void commit();

private:
    [[noreturn]] void fail() const;

    std::string m_path;
    std::string m_target;
    std::string m_partial;
    std::FILE* m_file = nullptr;
};

void writeFile(const std::string& path, std::string_view bytes);

} // namespace shapescope
