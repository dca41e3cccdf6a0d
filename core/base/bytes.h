#pragma once

#include <atomic>
#include <cstddef>
#include <string_view>
#include <utility>

namespace shapescope {

/// A counted reference to a block of memory, which lives as long as any view into it.
class Buffer {
public:
    /// Ends the lives of the objects in a block.
    using Finaliser = void (*)(void* data, std::size_t size);
    /// The most that one tensor or string may hold.
    static constexpr std::size_t maxSize = std::size_t{4} << 30;

    Buffer() = default;
    /// Uninitialised, and aligned for any item. Throws code::LimitExceeded past `maxSize`.
    explicit Buffer(std::size_t size, Finaliser finaliser = nullptr);
    Buffer(const Buffer& other) noexcept : m_block(other.m_block) {
        if (m_block)
            m_block->references.fetch_add(1, std::memory_order_relaxed);
    }
    Buffer(Buffer&& other) noexcept : m_block(std::exchange(other.m_block, nullptr)) {}
    Buffer& operator=(Buffer other) noexcept {
        std::swap(m_block, other.m_block);
        return *this;
    }
    ~Buffer() {
        if (m_block && (isUnique() || m_block->references.fetch_sub(1, std::memory_order_acq_rel) == 1))
            destroy(m_block);
    }

    char* data() const { return m_block ? reinterpret_cast<char*>(m_block + 1) : nullptr; }
    std::size_t size() const { return m_block ? m_block->size : 0; }
    bool isUnique() const { return m_block && m_block->references.load(std::memory_order_acquire) == 1; }

private:
    struct alignas(16) Block {
        std::atomic<std::size_t> references;
        std::size_t size;
        Finaliser finaliser;
    };
    static void destroy(Block* block) noexcept;

    Block* m_block = nullptr;
};

/// An immutable byte string that shares its memory: the item of a string tensor.
class Bytes {
public:
    Bytes() = default;
    /// Copies.
    explicit Bytes(std::string_view text);
    /// `view` lies in `owner`.
    Bytes(Buffer owner, std::string_view view) : m_owner(std::move(owner)), m_view(view) {}

    std::string_view view() const { return m_view; }
    const char* data() const { return m_view.data(); }
    std::size_t size() const { return m_view.size(); }
    bool empty() const { return m_view.empty(); }
    const Buffer& owner() const { return m_owner; }
    /// `piece` lies in this string, and is not copied.
    Bytes part(std::string_view piece) const { return {m_owner, piece}; }

    bool operator==(const Bytes& other) const { return m_view == other.m_view; }
    auto operator<=>(const Bytes& other) const { return m_view <=> other.m_view; }

private:
    Buffer m_owner;
    std::string_view m_view;
};

} // namespace shapescope
