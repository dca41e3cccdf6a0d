#include "core/formats/byte_reader.h"

#include "core/base/error.h"
#include "core/base/utf8.h"
#include "core/formats/inflating.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace shapescope {
namespace {

static_assert(std::endian::native == std::endian::little, "Files are read in the processor's own byte order");

constexpr std::size_t firstBlockSize = 8 << 10;
constexpr std::size_t blockSize = 96 << 10;
constexpr std::size_t longestLine = 256 << 20;

Error unreadable(const std::string& path, int reason) {
    return {code::FileMissing, "Cannot read {}: {}", path, std::strerror(reason)};
}

class FileStream : public ByteStream {
public:
    // Without blocking, so that a named pipe with no writer holds nothing up.
    explicit FileStream(const std::string& path)
        : m_path(path), m_file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
        if (m_file < 0)
            throw unreadable(path, errno);
    }
    FileStream(const FileStream&) = delete;
    ~FileStream() override { close(m_file); }

    std::size_t read(char* target, std::size_t most) override {
        const ssize_t count = ::read(m_file, target, most);
        if (count < 0)
            throw unreadable(m_path, errno);
        return static_cast<std::size_t>(count);
    }
    void seek(std::int64_t offset) {
        if (lseek(m_file, offset, SEEK_SET) < 0)
            throw unreadable(m_path, errno);
    }

private:
    std::string m_path;
    int m_file;
};

class MemoryStream : public ByteStream {
public:
    explicit MemoryStream(Bytes bytes) : m_rest(std::move(bytes)) {}

    std::size_t read(char* target, std::size_t most) override {
        const std::size_t count = m_rest.view().copy(target, most);
        m_rest = m_rest.part(m_rest.view().substr(count));
        return count;
    }

private:
    Bytes m_rest;
};

} // namespace

std::string_view nameOf(Compression compression) {
    return compression == Compression::Gzip ? "GZIP" : compression == Compression::Zlib ? "ZLIB" : "";
}

ByteReader::ByteReader(const std::string& path, Compression compression) : m_name(path) {
    if (compression == Compression::None)
        m_stream = std::make_unique<FileStream>(path);
    else
        m_stream = inflatingStream(path, compression);
}

ByteReader::ByteReader(std::unique_ptr<ByteStream> stream, std::string name)
    : m_stream(std::move(stream)), m_name(std::move(name)) {}

void ByteReader::fill(std::size_t count) {
    while (m_ahead.size() < count && !m_ended) {
        auto used = static_cast<std::size_t>(m_ahead.data() + m_ahead.size() - m_block.data());
        if (used == m_block.size()) {
            // A damaged file may claim any length, so memory grows only with what really comes.
            const std::size_t held = m_ahead.size();
            Buffer block(std::max({m_block.data() ? blockSize : firstBlockSize, held + held / 2,
                                   std::min(count, std::max<std::size_t>(held * 4, 256 << 20))}));
            m_ahead.copy(block.data(), held);
            m_block = std::move(block);
            m_ahead = {m_block.data(), used = held};
        }
        const std::size_t added = m_stream->read(m_block.data() + used, m_block.size() - used);
        m_ahead = {m_ahead.data(), m_ahead.size() + added};
        m_ended = added == 0;
    }
}

bool ByteReader::skip(std::size_t count) {
    while (count > 0 && !ahead(1).empty()) {
        const std::size_t step = std::min(count, m_ahead.size());
        m_ahead.remove_prefix(step);
        count -= step;
    }
    return count == 0;
}

std::optional<Bytes> ByteReader::line() {
    std::size_t end = m_ahead.find('\n');
    for (std::size_t seen = m_ahead.size(); end == std::string_view::npos && ahead(seen + 1).size() > seen;
         seen = m_ahead.size()) {
        end = m_ahead.find('\n', seen);
        if (std::min(end, m_ahead.size()) > longestLine)
            throw Error(code::LimitExceeded, "{} has a line of more than {} MiB", m_name, longestLine >> 20);
    }
    const bool isLast = end == std::string_view::npos;
    std::string_view text = m_ahead.substr(0, end);
    m_ahead.remove_prefix(isLast ? text.size() : end + 1);
    if (text.ends_with('\r'))
        text.remove_suffix(1);
    if (text.find('\r') == std::string_view::npos)
        return isLast && text.empty() ? std::nullopt : std::optional(share(text));
    std::string cleaned(text);
    std::erase(cleaned, '\r');
    return isLast && cleaned.empty() ? std::nullopt : std::optional(Bytes(cleaned));
}

Bytes ByteReader::rest() {
    while (!m_ended)
        fill(m_ahead.size() + 1);
    return take(m_ahead.size());
}

Compression compressionOf(const std::string& path) {
    char block[64] = {};
    const std::string_view head(block, FileStream(path).read(block, sizeof block)), magic = head.substr(0, 2);
    if (magic == "\x1f\x8b")
        return Compression::Gzip;
    // "x^" may as well start a text.
    const bool isZlib =
        magic == "\x78\x01" || magic == "\x78\x9c" || magic == "\x78\xda" || (magic == "x^" && !isUtf8(head));
    return isZlib ? Compression::Zlib : Compression::None;
}

std::int64_t fileSize(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0)
        throw unreadable(path, errno);
    if (S_ISDIR(status.st_mode))
        throw unreadable(path, EISDIR);
    return status.st_size;
}

Bytes fileBytes(const std::string& path) {
    return ByteReader(path).take(fileSize(path));
}

Bytes lastBytes(const std::string& path, std::size_t count) {
    auto stream = std::make_unique<FileStream>(path);
    stream->seek(std::max<std::int64_t>(fileSize(path) - static_cast<std::int64_t>(count), 0));
    return ByteReader(std::move(stream), path).take(count);
}

Bytes lastBytes(ByteReader reader, std::size_t count) {
    for (std::size_t held = 0; (held = reader.ahead(count + 1).size()) > count;)
        reader.skip(held - count);
    return reader.take(count);
}

ByteReader readerOf(Bytes bytes, std::string name) {
    return {std::make_unique<MemoryStream>(std::move(bytes)), std::move(name)};
}

} // namespace shapescope
