#include "core/formats/jpeg_scan.h"

#include "core/base/vectorised.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string_view>

// Each of these needs the header before it.
// clang-format off
#include <jpeglib.h>
#include <jpegint.h>
// clang-format on

namespace shapescope {
namespace {

/// A shorter scan is not worth the tables.
constexpr std::size_t shortestScan = 2 << 10;
/// The most that the blocks of one unit can take, and so read past the end before that is noticed.
constexpr std::size_t longestUnit = std::size_t{D_MAX_BLOCKS_IN_MCU} * DCTSIZE2 * 4 + 16;

/// The place in a block of each coefficient in the order of the file. As in libjpeg, those past the end are the last.
constexpr auto zigzag = [] {
    std::array<std::uint8_t, std::size_t{2} * DCTSIZE2> places{};
    places.fill(DCTSIZE2 - 1);
    for (int diagonal = 0, next = 0; diagonal < 2 * DCTSIZE - 1; ++diagonal)
        for (int i = 0; i <= diagonal; ++i)
            if (const int row = diagonal % 2 ? i : diagonal - i; row < DCTSIZE && diagonal - row < DCTSIZE)
                places[next++] = row * DCTSIZE + diagonal - row;
    return places;
}();

} // namespace

/// libjpeg has checked that the codes fit their lengths.
void JpegScan::Table::fill(const std::uint8_t* counts, const std::uint8_t* symbols, bool isDc) {
    for (int length = 1, code = 0, position = 0; length <= 16; ++length, code *= 2) {
        offsets[length] = position - code;
        for (int i = 0; i < counts[length]; ++i, ++code, ++position) {
            const int size = symbols[position] & 15, zeros = symbols[position] >> 4;
            const bool endsBlock = !isDc && size == 0 && zeros != 15;
            inOrder[position] = {static_cast<std::uint8_t>(length + size),
                                 static_cast<std::uint8_t>(endsBlock ? DCTSIZE2 : zeros),
                                 static_cast<std::uint16_t>((1 << size) - 1)};
            if (const int spare = quickBits - length; spare >= 0)
                std::fill_n(quick.begin() + (code << spare), 1 << spare, inOrder[position]);
        }
        ends[length] = code;
    }
}

inline JpegScan::Entry JpegScan::Table::find(std::uint64_t bits) const {
    if (const Entry entry = quick[bits >> (64 - quickBits)]; entry.length > 0) [[likely]]
        return entry;
    for (int length = quickBits + 1; length <= 16; ++length)
        if (const auto code = static_cast<int>(bits >> (64 - length)); code < ends[length])
            return inOrder[code + offsets[length]];
    throw Irregular();
}

inline void JpegScan::Bits::refill() {
    std::uint64_t word = 0;
    std::memcpy(&word, next, sizeof word);
    held |= __builtin_bswap64(word) >> count;
    next += (63 - count) / 8;
    count |= 56;
}

/// Enough bits stay to find the next symbol, which so need not wait for a refill.
inline int JpegScan::Bits::take(Entry entry) {
    refill();
    const int number = static_cast<int>(held >> (64 - entry.length)) & entry.mask;
    held <<= entry.length;
    count -= entry.length;
    // The lower half stands for negative numbers.
    return number - (entry.mask & (2 * number - entry.mask) >> 31);
}

bool JpegScan::unstuff(const jpeg_decompress_struct& decoder) {
    std::string_view rest(reinterpret_cast<const char*>(decoder.src->next_input_byte), decoder.src->bytes_in_buffer);
    m_data.reserve(rest.size() + longestUnit);
    m_edges = {0};
    for (int marker = 0; marker != JPEG_EOI;) {
        const std::size_t at = rest.find('\xff');
        if (at == std::string_view::npos || at + 1 == rest.size())
            return false;
        marker = static_cast<std::uint8_t>(rest[at + 1]);
        const auto* piece = reinterpret_cast<const std::uint8_t*>(rest.data());
        m_data.insert(m_data.end(), piece, piece + at + (marker == 0));
        rest.remove_prefix(at + 2);
        if (marker != 0 && marker != JPEG_EOI && marker != JPEG_RST0 + static_cast<int>((m_edges.size() - 1) % 8))
            return false;
        if (marker != 0)
            m_edges.push_back(m_data.size());
    }
    m_data.resize(m_data.size() + longestUnit);
    const std::size_t units = std::size_t{decoder.MCUs_per_row} * decoder.MCU_rows_in_scan;
    return m_edges.size() - 2 == (decoder.restart_interval > 0 ? (units - 1) / decoder.restart_interval : 0);
}

void JpegScan::decodeUnit(const jpeg_decompress_struct& decoder, JBLOCKROW* blocks) {
    if (m_unitsLeft-- == 0) {
        if (m_interval + 1 == m_edges.size())
            throw Irregular();
        m_bits = {m_data.data() + m_edges[m_interval++]};
        m_bits.refill();
        m_lastDc = {};
        m_unitsLeft = decoder.restart_interval - 1;
    }
    m_bits = vectorised([this, &decoder, blocks] {
        Bits bits = m_bits;
        // libjpeg passes no blocks for the rows that it skips.
        JBLOCK unwanted;
        for (int i = 0; i < decoder.blocks_in_MCU; ++i) {
            const int member = decoder.MCU_membership[i];
            const jpeg_component_info& component = *decoder.cur_comp_info[member];
            JCOEF* block = blocks ? *blocks[i] : unwanted;
            block[0] =
                static_cast<JCOEF>(m_lastDc[member] += bits.take(m_dcTables[component.dc_tbl_no].find(bits.held)));
            const Table& table = m_acTables[component.ac_tbl_no];
            for (unsigned position = 1; position < DCTSIZE2; ++position) {
                const Entry entry = table.find(bits.held);
                position += entry.zeros;
                block[zigzag[position]] = static_cast<JCOEF>(bits.take(entry));
            }
        }
        return bits;
    });
    if (m_bits.next - m_bits.count / 8 > m_data.data() + m_edges[m_interval])
        throw Irregular();
}

std::unique_ptr<JpegScan> JpegScan::takeOver(jpeg_decompress_struct& decoder) {
    if (decoder.progressive_mode || decoder.arith_code || jpeg_has_multiple_scans(&decoder) ||
        decoder.src->bytes_in_buffer < shortestScan)
        return nullptr;
    auto scan = std::make_unique<JpegScan>();
    if (!scan->unstuff(decoder))
        return nullptr;
    for (int i = 0; i < decoder.comps_in_scan; ++i) {
        const int dc = decoder.cur_comp_info[i]->dc_tbl_no, ac = decoder.cur_comp_info[i]->ac_tbl_no;
        scan->m_dcTables[dc].fill(decoder.dc_huff_tbl_ptrs[dc]->bits, decoder.dc_huff_tbl_ptrs[dc]->huffval, true);
        scan->m_acTables[ac].fill(decoder.ac_huff_tbl_ptrs[ac]->bits, decoder.ac_huff_tbl_ptrs[ac]->huffval, false);
    }
    decoder.client_data = scan.get();
    decoder.entropy->decode_mcu = [](j_decompress_ptr state, JBLOCKROW* blocks) -> boolean {
        static_cast<JpegScan*>(state->client_data)->decodeUnit(*state, blocks);
        return TRUE;
    };
    return scan;
}

} // namespace shapescope
