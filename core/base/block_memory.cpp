#include "core/base/block_memory.h"

#include <pthread.h>
#include <sys/mman.h>

#include <cstdint>
#include <mutex>
#include <new>
#include <vector>

namespace shapescope {
namespace {

/// Pieces from this size on are mapped apart, in large pages. An allocator that is given back such pieces of many
/// sizes, by other threads than took them, holds on to gigabytes.
constexpr std::size_t leastMapped = 4 << 20;
constexpr std::size_t largePage = 2 << 20;

/// It starts the mapping, just before the piece.
struct alignas(64) Mapping {
    std::size_t length;
};

Mapping* mappingOf(void* memory) {
    return static_cast<Mapping*>(memory) - 1;
}

void unmap(void* memory) {
    munmap(mappingOf(memory), mappingOf(memory)->length);
}

/// The pages of `outgrown`, a smaller piece or null, move to the start of the new one.
void* mapped(std::size_t size, void* outgrown) {
    // A last page that is hardly begun stays small. Sizes that are a power of two pass the one before by their header.
    const std::size_t step = size % largePage < largePage / 8 ? largePage / 8 : largePage;
    const std::size_t length = (sizeof(Mapping) + size + step - 1) / step * step;
    void* room = mmap(nullptr, length + largePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room != MAP_FAILED) {
        const std::size_t lead = -reinterpret_cast<std::uintptr_t>(room) % largePage;
        char* start = static_cast<char*>(room) + lead;
        munmap(room, lead);
        munmap(start + length, largePage - lead);
        madvise(start, length, MADV_HUGEPAGE);
        if (!outgrown || mremap(mappingOf(outgrown), mappingOf(outgrown)->length, length, MREMAP_MAYMOVE | MREMAP_FIXED,
                                start) != MAP_FAILED)
            return new (start) Mapping{length} + 1;
    }
    if (outgrown)
        unmap(outgrown);
    throw std::bad_alloc();
}

/// Pieces that were given back lately. One batch after another has the same size, or nearly.
class Spares {
public:
    static constexpr std::size_t leastSize = 256 << 10;

    /// Never destroyed, since tensors in static objects may be freed after it.
    static Spares& all() {
        static Spares& spares = *new Spares;
        return spares;
    }

    /// The smallest that fits and wastes little; null if there is none.
    void* take(std::size_t size) {
        const std::size_t most = size < leastMapped ? size : size + size / 2;
        const std::scoped_lock lock(m_mutex);
        auto best = m_spares.end();
        for (auto spare = m_spares.begin(); spare != m_spares.end(); ++spare)
            if (spare->capacity >= size && spare->capacity <= (best == m_spares.end() ? most : best->capacity))
                best = spare;
        return best == m_spares.end() ? nullptr : removed(best).memory;
    }

    /// The largest mapped piece that is too small; null if there is none.
    void* takeOutgrown(std::size_t size) {
        const std::scoped_lock lock(m_mutex);
        auto best = m_spares.end();
        for (auto spare = m_spares.begin(); spare != m_spares.end(); ++spare)
            if (spare->capacity < size && spare->capacity >= (best == m_spares.end() ? leastMapped : best->capacity))
                best = spare;
        return best == m_spares.end() ? nullptr : removed(best).memory;
    }

    void give(void* memory, std::size_t size) {
        const Spare given{memory, size < leastMapped ? size : mappingOf(memory)->length - sizeof(Mapping)};
        if (given.capacity > mostBytes)
            return given.release();
        const std::scoped_lock lock(m_mutex);
        while (m_spares.size() == mostSpares || m_bytes + given.capacity > mostBytes)
            removed(m_spares.begin()).release();
        m_spares.push_back(given);
        m_bytes += given.capacity;
    }

private:
    static constexpr std::size_t mostSpares = 16;
    static constexpr std::size_t mostBytes = 64 << 20;

    struct Spare {
        void* memory;
        std::size_t capacity;

        void release() const {
            if (capacity < leastMapped)
                ::operator delete(memory);
            else
                unmap(memory);
        }
    };

    Spares() {
        m_spares.reserve(mostSpares);
        // A child that is forked while another thread holds the lock would wait for ever.
        const auto unlock = [] { all().m_mutex.unlock(); };
        pthread_atfork([] { all().m_mutex.lock(); }, unlock, unlock);
    }

    Spare removed(std::vector<Spare>::iterator place) {
        const Spare spare = *place;
        m_spares.erase(place);
        m_bytes -= spare.capacity;
        return spare;
    }

    std::mutex m_mutex;
    /// The oldest comes first.
    std::vector<Spare> m_spares;
    std::size_t m_bytes = 0;
};

} // namespace

void* takeBlockMemory(std::size_t size) {
    if (void* spare = size < Spares::leastSize ? nullptr : Spares::all().take(size))
        return spare;
    return size < leastMapped ? ::operator new(size) : mapped(size, Spares::all().takeOutgrown(size));
}

void giveBackBlockMemory(void* memory, std::size_t size) noexcept {
    if (size < Spares::leastSize)
        ::operator delete(memory);
    else
        Spares::all().give(memory, size);
}

} // namespace shapescope
