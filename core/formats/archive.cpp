#include "core/formats/archive.h"

#include "core/base/error.h"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

namespace shapescope {
namespace {

/// Unlike TensorFlow's readers, it passes over padding after the compressed data, as gzip does.
class GzipStream : public ByteStream {
public:
    explicit GzipStream(const std::string& path) : m_path(path), m_file(gzopen(path.c_str(), "rbe"), gzclose) {}

    std::size_t read(char* target, std::size_t most) override {
        const int count = gzread(m_file.get(), target, static_cast<unsigned>(std::min<std::size_t>(most, 1 << 30)));
        int status = Z_ERRNO;
        gzerror(m_file.get(), &status);
        if (count <= 0 && status != Z_OK)
            throw Error(code::FileCorrupt, "The compressed data in {} is {}", m_path,
                        status == Z_BUF_ERROR ? "cut off" : "damaged")
                .helping("Download or copy it again");
        return static_cast<std::size_t>(count);
    }

private:
    std::string m_path;
    std::unique_ptr<gzFile_s, int (*)(gzFile)> m_file;
};

ByteReader openUnzipped(const std::string& path) {
    if (compressionOf(path) == Compression::Gzip)
        return {std::make_unique<GzipStream>(path), path};
    return ByteReader(path);
}

/// Reads as the member that it stands at.
class Archive {
public:
    explicit Archive(const std::string& path) : m_path(path) {
        fileSize(path);
        archive_read_support_format_tar(m_handle.get());
        archive_read_support_format_zip(m_handle.get());
        // libarchive could unpack gzip itself, but does not verify its checksum.
        if (compressionOf(path) == Compression::Gzip)
            m_unzipped.emplace(std::make_unique<GzipStream>(path), path);
        if ((m_unzipped ? archive_read_open(m_handle.get(), this, nullptr, nextBlock, nullptr)
                        : archive_read_open_filename(m_handle.get(), path.c_str(), blockSize)) != ARCHIVE_OK)
            fail();
    }

    /// False after the last.
    bool nextMember() {
        const Utf8Names names;
        for (archive_entry* entry = nullptr;;) {
            const int status = archive_read_next_header(m_handle.get(), &entry);
            if (status == ARCHIVE_EOF && m_unzipped)
                m_unzipped->skip(SIZE_MAX);
            if (status == ARCHIVE_EOF)
                return false;
            if (status < ARCHIVE_WARN)
                fail();
            const char* name = archive_entry_pathname(entry);
            if (archive_entry_filetype(entry) == AE_IFREG && name) {
                member = name;
                size = archive_entry_size(entry);
                return true;
            }
        }
    }

    std::size_t read(char* target, std::size_t most) {
        const la_ssize_t count = archive_read_data(m_handle.get(), target, most);
        if (count < 0)
            fail();
        return static_cast<std::size_t>(count);
    }

    std::string member;
    std::int64_t size = 0;

private:
    static constexpr std::size_t blockSize = 1 << 16;

    static la_ssize_t nextBlock(archive*, void* opened, const void** block) try {
        Archive& self = *static_cast<Archive*>(opened);
        self.m_block = self.m_unzipped->take(std::min(blockSize, self.m_unzipped->ahead(1).size()));
        *block = self.m_block.data();
        return std::ssize(self.m_block);
    } catch (const Error&) {
        return ARCHIVE_FATAL;
    }

    [[noreturn]] void fail() const {
        throw Error(code::FileCorrupt, "The archive {} is cut off or damaged{}", m_path,
                    member.empty() ? "" : ", in or after " + member)
            .helping("Download or copy it again");
    }

    std::string m_path;
    std::optional<ByteReader> m_unzipped;
    Bytes m_block;
    std::unique_ptr<archive, int (*)(archive*)> m_handle{archive_read_new(), archive_read_free};
};

class MemberStream : public ByteStream {
public:
    explicit MemberStream(std::shared_ptr<Archive> archive) : m_archive(std::move(archive)) {}

    std::size_t read(char* target, std::size_t most) override { return m_archive->read(target, most); }

private:
    std::shared_ptr<Archive> m_archive;
};

} // namespace

Utf8Names::Utf8Names() {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    m_before = uselocale(utf8);
}

ByteReader StoredFile::open() const {
    if (member.empty())
        return openUnzipped(path);
    for (const auto archive = std::make_shared<Archive>(path); archive->nextMember();)
        if (archive->member == member)
            return {std::make_unique<MemberStream>(archive), name()};
    throw Error(code::FileMissing, "The archive {} holds no {}", path, member);
}

bool isArchive(const std::string& path) {
    constexpr std::size_t tarMagicAt = 257;
    ByteReader reader = openUnzipped(path);
    const std::string_view head = reader.peek(tarMagicAt + 5);
    return head.starts_with("PK\3\4") || head.starts_with("PK\5\6") ||
           (head.size() > tarMagicAt && head.substr(tarMagicAt) == "ustar");
}

void forEachMember(const std::string& path, const MemberVisitor& visit) {
    for (const auto archive = std::make_shared<Archive>(path); archive->nextMember();) {
        ByteReader content(std::make_unique<MemberStream>(archive), StoredFile{path, archive->member}.name());
        visit(archive->member, archive->size, content);
    }
}

} // namespace shapescope
