#include "core/formats/tfrecord.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <isa-l/crc.h>

#include <bit>

namespace shapescope {
namespace {

constexpr std::size_t lengthBytes = 8;
constexpr std::size_t checksumBytes = 4;
constexpr std::size_t headBytes = lengthBytes + checksumBytes;

/// A CRC-32C, masked as TensorFlow masks it.
std::uint32_t checksum(std::string_view bytes) {
    constexpr std::size_t longestPiece = 1 << 30;
    auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
    std::uint32_t crc = ~0U;
    for (std::size_t at = 0; at < bytes.size(); at += longestPiece)
        crc = crc32_iscsi(data + at, static_cast<int>(std::min(bytes.size() - at, longestPiece)), crc);
    return std::rotr(~crc, 15) + 0xA282EAD8;
}

/// The checksum follows the bytes.
bool isIntact(std::string_view bytes) {
    return checksum(bytes) == littleEndian<std::uint32_t>(bytes.data() + bytes.size());
}

template <typename T>
std::string bytesOf(T number) {
    return {reinterpret_cast<const char*>(&number), sizeof number};
}

} // namespace

bool isTfRecord(std::string_view head) {
    return head.size() >= headBytes && isIntact(head.substr(0, lengthBytes));
}

std::optional<Bytes> readTfRecord(ByteReader& reader, std::int64_t index) {
    const auto failure = [&](std::string_view what) {
        return Error(code::FileCorrupt, "Record {} of {} {}", grouped(index), reader.name(), what)
            .helping("Copy or write the file again");
    };
    const std::string_view head = reader.peek(headBytes);
    if (head.empty())
        return std::nullopt;
    if (!isTfRecord(head)) {
        if (index == 0)
            throw Error(code::FileCorrupt, "{} is no TFRecord file: it starts with {}", reader.name(),
                        excerpt(reader.peek(24)));
        throw failure(head.size() < headBytes ? "is cut off" : "is damaged: its length does not match its checksum");
    }
    const std::size_t length = std::min(littleEndian<std::uint64_t>(head.data()), Buffer::maxSize);
    const std::string_view framed = reader.peek(headBytes + length + checksumBytes);
    if (framed.size() < headBytes + length + checksumBytes)
        throw failure("is cut off");
    const std::string_view record = framed.substr(headBytes, length);
    if (!isIntact(record))
        throw failure("is damaged: its bytes do not match its checksum");
    reader.skip(framed.size());
    return reader.share(record);
}

std::optional<Bytes> lastTfRecord(const Bytes& tail) {
    for (std::size_t length = 0; headBytes + length + checksumBytes <= tail.size(); ++length) {
        const std::string_view framed = tail.view().substr(tail.size() - (headBytes + length + checksumBytes));
        if (littleEndian<std::uint64_t>(framed.data()) == length && isTfRecord(framed) &&
            isIntact(framed.substr(headBytes, length)))
            return tail.part(framed.substr(headBytes, length));
    }
    return std::nullopt;
}

std::string framedRecord(std::string_view record) {
    const std::string length = bytesOf<std::uint64_t>(record.size());
    return (length + bytesOf(checksum(length))).append(record).append(bytesOf(checksum(record)));
}

} // namespace shapescope
