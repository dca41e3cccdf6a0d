#include "core/formats/inflating.h"

#include "core/base/error.h"

#include <isa-l/igzip_lib.h>

namespace shapescope {
namespace {

class InflatingStream : public ByteStream {
public:
    InflatingStream(const std::string& path, Compression compression) : m_compression(compression), m_file(path) {
        isal_inflate_init(&m_state);
        m_state.crc_flag = compression == Compression::Gzip ? ISAL_GZIP : ISAL_ZLIB;
    }

    std::size_t read(char* target, std::size_t most) override {
        const auto capacity = static_cast<std::uint32_t>(std::min<std::size_t>(most, 1 << 30));
        m_state.next_out = reinterpret_cast<std::uint8_t*>(target);
        m_state.avail_out = capacity;
        while (m_state.avail_out == capacity) {
            if (m_isBroken)
                throw failure({code::FileCorrupt, "The compressed data in {} is damaged", m_file.name()});
            if (!m_isInside && !startMember())
                break;
            const std::string_view input = m_file.ahead(1);
            m_state.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(input.data()));
            m_state.avail_in = static_cast<std::uint32_t>(input.size());
            m_isBroken = isal_inflate(&m_state) != ISAL_DECOMP_OK;
            m_file.skip(input.size() - m_state.avail_in);
            m_isInside = m_state.block_state != ISAL_BLOCK_FINISH;
            if (input.empty() && m_isInside && !m_isBroken && m_state.avail_out == capacity)
                throw failure(Error(code::FileCorrupt, "The compressed data in {} is cut off", m_file.name())
                                  .helping("Download or copy it again"));
        }
        return capacity - m_state.avail_out;
    }

private:
    /// Several gzip files may follow one another. False at the end.
    bool startMember() {
        if (m_state.block_state == ISAL_BLOCK_FINISH && m_compression == Compression::Zlib)
            return false;
        // ISA-L forgets the flags of a header that it gets in pieces.
        if (m_file.ahead(headerRoom).empty())
            return false;
        isal_inflate_reset(&m_state);
        return true;
    }

    /// `otherwise`, if the file is of the kind that it is read as.
    Error failure(Error otherwise) const {
        const std::string& path = m_file.name();
        const Compression actual = compressionOf(path);
        if (actual == m_compression)
            return otherwise;
        if (actual == Compression::None)
            return {code::WrongCompression, "{} is read as {}, but is not compressed", path, nameOf(m_compression)};
        return {code::WrongCompression, "{} is read as {}, but is compressed with {}", path, nameOf(m_compression),
                nameOf(actual)};
    }

    /// The longest extra field, and as much again for a name and a comment.
    static constexpr std::size_t headerRoom = 128 << 10;

    Compression m_compression;
    ByteReader m_file;
    inflate_state m_state{};
    bool m_isInside = false;
    bool m_isBroken = false;
};

} // namespace

std::unique_ptr<ByteStream> inflatingStream(const std::string& path, Compression compression) {
    return std::make_unique<InflatingStream>(path, compression);
}

} // namespace shapescope
