#include "core/base/bytes.h"

#include "core/base/block_memory.h"
#include "core/base/copying.h"
#include "core/base/error.h"
#include "core/base/text.h"

#include <new>

namespace shapescope {
namespace {

/// The allocator starts large pieces at a cache line. This much before a block makes its data start at the next one, so
/// that no wide vector lies across two.
std::size_t leadOf(std::size_t size, std::size_t header) {
    constexpr std::size_t cacheLine = 64, leastSize = 1 << 10;
    return size < leastSize ? 0 : cacheLine - header;
}

} // namespace

Buffer::Buffer(std::size_t size, Finaliser finaliser) {
    if (size > maxSize)
        throw Error(code::LimitExceeded, "This would take {} MiB in one piece, and the limit is {} MiB",
                    grouped(static_cast<std::int64_t>(size >> 20)), grouped(maxSize >> 20));
    const std::size_t lead = leadOf(size, sizeof(Block));
    m_block = new (static_cast<char*>(takeBlockMemory(lead + sizeof(Block) + size)) + lead) Block{1, size, finaliser};
}

void Buffer::destroy(Block* block) noexcept {
    if (block->finaliser)
        block->finaliser(block + 1, block->size);
    const std::size_t lead = leadOf(block->size, sizeof(Block));
    giveBackBlockMemory(reinterpret_cast<char*>(block) - lead, lead + sizeof(Block) + block->size);
}

Bytes::Bytes(std::string_view text) {
    if (text.empty())
        return;
    m_owner = Buffer(text.size());
    copyBytes(m_owner.data(), text.data(), text.size());
    m_view = {m_owner.data(), text.size()};
}

} // namespace shapescope
