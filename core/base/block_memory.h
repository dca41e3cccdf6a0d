#pragma once

#include <cstddef>

// The memory of tensors. The first touch of a fresh page costs more than most ops, so large pieces are used again.

namespace shapescope {

/// Throws std::bad_alloc.
void* takeBlockMemory(std::size_t size);
/// `size` is the one that it was taken with.
void giveBackBlockMemory(void* memory, std::size_t size) noexcept;

} // namespace shapescope
