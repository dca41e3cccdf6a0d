#include "core/base/bytes.h"

#include "core/base/copying.h"
#include "core/base/error.h"
#include "core/base/text.h"

#include <pthread.h>

#include <mutex>
#include <new>
#include <vector>

namespace shapescope {
namespace {

/// Large blocks that were freed lately. One batch after another has the same size, and an allocator would hand their
/// pages back to the system in between.
class Spares {
public:
    static constexpr std::size_t leastSize = 256 << 10;
    static constexpr std::size_t mostBytes = 64 << 20;

    /// Never destroyed, since tensors in static objects may be freed after it.
    static Spares& all() {
        static Spares& spares = *new Spares;
        return spares;
    }

    void* take(std::size_t size) {
        if (size >= leastSize) {
            const std::scoped_lock lock(m_mutex);
            for (std::size_t i = m_spares.size(); i-- > 0;)
                if (m_spares[i].size == size)
                    return removed(i);
        }
        return ::operator new(size);
    }

    void give(void* memory, std::size_t size) {
        if (size < leastSize || size > mostBytes)
            return ::operator delete(memory);
        const std::scoped_lock lock(m_mutex);
        while (m_spares.size() == mostSpares || m_bytes + size > mostBytes)
            ::operator delete(removed(0));
        m_spares.push_back({memory, size});
        m_bytes += size;
    }

private:
    static constexpr std::size_t mostSpares = 16;
    struct Spare {
        void* memory;
        std::size_t size;
    };

    Spares() {
        m_spares.reserve(mostSpares);
        // A child that is forked while another thread holds the lock would wait for ever.
        const auto unlock = [] { all().m_mutex.unlock(); };
        pthread_atfork([] { all().m_mutex.lock(); }, unlock, unlock);
    }

    void* removed(std::size_t i) {
        const Spare spare = m_spares[i];
        m_spares.erase(m_spares.begin() + static_cast<std::ptrdiff_t>(i));
        m_bytes -= spare.size;
        return spare.memory;
    }

    std::mutex m_mutex;
    /// The oldest comes first.
    std::vector<Spare> m_spares;
    std::size_t m_bytes = 0;
};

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
    m_block =
        new (static_cast<char*>(Spares::all().take(lead + sizeof(Block) + size)) + lead) Block{1, size, finaliser};
}

void Buffer::destroy(Block* block) noexcept {
    if (block->finaliser)
        block->finaliser(block + 1, block->size);
    const std::size_t lead = leadOf(block->size, sizeof(Block));
    Spares::all().give(reinterpret_cast<char*>(block) - lead, lead + sizeof(Block) + block->size);
}

Bytes::Bytes(std::string_view text) {
    if (text.empty())
        return;
    m_owner = Buffer(text.size());
    copyBytes(m_owner.data(), text.data(), text.size());
    m_view = {m_owner.data(), text.size()};
}

} // namespace shapescope
