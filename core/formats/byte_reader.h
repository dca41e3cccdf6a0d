#pragma once

#include "core/base/bytes.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace shapescope {

enum class Compression { None, Gzip, Zlib };
/// As TensorFlow's readers spell it: "", "GZIP" or "ZLIB".
std::string_view nameOf(Compression compression);

/// Bytes that are read once, from the front.
class ByteStream {
public:
    virtual ~ByteStream() = default;

    /// Reads between 1 and `most` bytes, or none at the end.
    virtual std::size_t read(char* target, std::size_t most) = 0;
};

/// Reads in large blocks, and hands out pieces of them without copying.
/// Throws code::FileMissing, code::WrongCompression or code::FileCorrupt, but only once it needs the bytes at fault.
class ByteReader {
public:
    /// Unlike in TensorFlow, a compressed file that is cut off does not simply end.
    explicit ByteReader(const std::string& path, Compression compression = Compression::None);
    ByteReader(std::unique_ptr<ByteStream> stream, std::string name);

    /// For messages.
    const std::string& name() const { return m_name; }
    /// All that is at hand: at least `count` bytes, unless the data ends first. Valid until the next call.
    std::string_view ahead(std::size_t count) {
        if (m_ahead.size() < count)
            fill(count);
        return m_ahead;
    }
    /// Fewer than `count` at the end.
    std::string_view peek(std::size_t count) { return ahead(count).substr(0, count); }
    Bytes take(std::size_t count) {
        Bytes piece = share(peek(count));
        m_ahead.remove_prefix(piece.size());
        return piece;
    }
    /// `piece` lies in what `ahead` last gave.
    Bytes share(std::string_view piece) const { return {m_block, piece}; }
    /// False if the data ends first.
    bool skip(std::size_t count);
    /// Up to the next line feed, without any carriage return. Nothing at the end.
    std::optional<Bytes> line();
    /// All that is left.
    Bytes rest();

private:
    void fill(std::size_t count);

    std::unique_ptr<ByteStream> m_stream;
    std::string m_name;
    Buffer m_block;
    std::string_view m_ahead;
    bool m_ended = false;
};

/// Going by the file's first bytes.
Compression compressionOf(const std::string& path);
/// Throws code::FileMissing.
std::int64_t fileSize(const std::string& path);
/// The whole file. Throws code::FileMissing.
Bytes fileBytes(const std::string& path);
/// At most `count` bytes from the end of a file, without reading the others. Throws code::FileMissing.
Bytes lastBytes(const std::string& path, std::size_t count);
/// The same for data that has to be read from its start.
Bytes lastBytes(ByteReader reader, std::size_t count);
/// Reads from memory. `name` is for messages.
ByteReader readerOf(Bytes bytes, std::string name);

/// The number whose bytes start at `bytes`, least significant first.
template <typename T>
T littleEndian(const char* bytes) {
    T value;
    __builtin_memcpy(&value, bytes, sizeof value);
    return value;
}

} // namespace shapescope
