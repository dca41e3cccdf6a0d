#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

struct jpeg_decompress_struct;

namespace shapescope {

/// Undoes the Huffman coding of an ordinary JPEG in libjpeg's place. That is most of the work of decoding, and libjpeg
/// spends it on branches that cannot be predicted. Whatever is unusual or damaged is left to libjpeg.
class JpegScan {
public:
    /// Thrown through libjpeg by data that is damaged. The image has to be decoded again without this class.
    struct Irregular {};

    /// For a decoder that has just started; null unless all that is left of the file is one whole, sequential scan.
    /// The decoder then reads no more of the file, and is not to be finished.
    static std::unique_ptr<JpegScan> takeOver(jpeg_decompress_struct& decoder);

private:
    /// A symbol, with the bits of the number that follow its code.
    struct Entry {
        /// Of both together; 0 for a code that is too long for the table.
        std::uint8_t length = 0;
        /// The zeros before the number; so many as to end the block, if that is what the symbol does.
        std::uint8_t zeros = 0;
        std::uint16_t mask = 0;
    };

    struct Table {
        static constexpr int quickBits = 10;

        std::array<Entry, 1 << quickBits> quick;
        std::array<Entry, 256> inOrder;
        /// For each length, the first code past those that have it, and what turns one of those into its position.
        std::array<int, 17> ends;
        std::array<int, 17> offsets;

        void fill(const std::uint8_t* counts, const std::uint8_t* symbols, bool isDc);
        Entry find(std::uint64_t bits) const;
    };

    struct Bits {
        const std::uint8_t* next = nullptr;
        /// The next `count` bits are the highest of these.
        std::uint64_t held = 0;
        unsigned count = 0;

        void refill();
        /// Takes a symbol and its number.
        int take(Entry entry);
    };

    bool unstuff(const jpeg_decompress_struct& decoder);
    void decodeUnit(const jpeg_decompress_struct& decoder, std::int16_t (**blocks)[64]);

    /// The coded bits, without the bytes that keep them apart from markers.
    std::vector<std::uint8_t> m_data;
    /// Where in them each interval between restarts starts, and where the last ends.
    std::vector<std::size_t> m_edges;
    std::size_t m_interval = 0;
    unsigned m_unitsLeft = 0;
    Bits m_bits;
    std::array<int, 4> m_lastDc{};
    std::array<Table, 4> m_dcTables;
    std::array<Table, 4> m_acTables;
};

} // namespace shapescope
