#pragma once

#include "core/formats/byte_reader.h"

#include <clocale>
#include <functional>

namespace shapescope {

/// libarchive reads and writes the UTF-8 names of zip members only in a UTF-8 locale. This thread has one meanwhile.
class Utf8Names {
public:
    Utf8Names();
    Utf8Names(const Utf8Names&) = delete;
    Utf8Names& operator=(const Utf8Names&) = delete;
    ~Utf8Names() { uselocale(m_before); }

private:
    locale_t m_before;
};

/// A file on disk, or one inside a tar or zip archive.
struct StoredFile {
    std::string path;
    std::string member; ///< Empty for a file on disk.

    /// "cifar.tar.gz/cifar/test.bin"
    std::string name() const { return member.empty() ? path : path + "/" + member; }
    /// A file on disk may be compressed with gzip.
    ByteReader open() const;
};

/// Going by its first bytes, the file is a zip archive, or a tar archive that may be compressed with gzip.
bool isArchive(const std::string& path);

using MemberVisitor = std::function<void(const std::string& member, std::int64_t size, ByteReader& content)>;
/// Each regular file in an archive, in order. Throws code::FileMissing or code::FileCorrupt.
void forEachMember(const std::string& path, const MemberVisitor& visit);

} // namespace shapescope
