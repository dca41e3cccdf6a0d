#pragma once

#include "core/base/error.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

namespace shapescope {

/// ".csv" for "Rows.CSV".
std::string extensionOf(const std::string& path);

/// The whole file. Throws code::FileMissing, with the system's reason.
std::string readFile(const std::string& path);

/// By default the reason is the system's, for the call that has just failed.
Error cannotWrite(const std::string& path, const std::string& reason = std::strerror(errno));

struct FileCloser {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using FilePtr = std::unique_ptr<std::FILE, FileCloser>;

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
    std::string m_path;
    std::string m_target;
    std::string m_partial;
    std::FILE* m_file = nullptr;
};

void writeFile(const std::string& path, std::string_view bytes);

} // namespace shapescope
