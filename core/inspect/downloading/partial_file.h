#pragma once

#include "core/base/files.h"

#include <filesystem>

namespace shapescope {

/// A file that is being fetched. It stays when this goes, so that the next attempt can go on from its end.
class PartialFile {
public:
    explicit PartialFile(const std::filesystem::path& target);

    std::int64_t size() const { return m_size; }
    std::string sha256() const;

    void append(std::string_view bytes);
    void clear();
    void commit() const { std::filesystem::rename(m_path, m_target); }

private:
    std::filesystem::path m_target;
    std::filesystem::path m_path;
    FilePtr m_file;
    std::int64_t m_size = 0;
};

} // namespace shapescope
