#include "core/base/bytes.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <new>

namespace shapescope {

Buffer::Buffer(std::size_t size, Finaliser finaliser) {
    if (size > maxSize)
        throw Error(code::LimitExceeded, "This would take {} MiB in one piece, and the limit is {} MiB",
                    grouped(static_cast<std::int64_t>(size >> 20)), grouped(maxSize >> 20));
    m_block = new (::operator new(sizeof(Block) + size)) Block{1, size, finaliser};
}

void Buffer::destroy(Block* block) noexcept {
    if (block->finaliser)
        block->finaliser(block + 1, block->size);
    ::operator delete(block);
}

Bytes::Bytes(std::string_view text) {
    if (text.empty())
        return;
    m_owner = Buffer(text.size());
    text.copy(m_owner.data(), text.size());
    m_view = {m_owner.data(), text.size()};
}

} // namespace shapescope
