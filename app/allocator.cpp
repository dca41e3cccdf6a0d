// mimalloc's own `operator new` aborts when the system refuses memory. These throw, as the standard's do.
#include <mimalloc.h>

#include <new>

namespace {

void* granted(void* memory) {
    if (!memory)
        throw std::bad_alloc();
    return memory;
}

} // namespace

// NOLINTBEGIN(misc-new-delete-overloads, cert-dcl54-cpp): mimalloc's `operator delete` frees these.
void* operator new(std::size_t size) {
    return granted(mi_malloc(size));
}

void* operator new[](std::size_t size) {
    return granted(mi_malloc(size));
}

void* operator new(std::size_t size, std::align_val_t alignment) {
    return granted(mi_malloc_aligned(size, static_cast<std::size_t>(alignment)));
}

void* operator new[](std::size_t size, std::align_val_t alignment) {
    return granted(mi_malloc_aligned(size, static_cast<std::size_t>(alignment)));
}
// NOLINTEND(misc-new-delete-overloads, cert-dcl54-cpp)
