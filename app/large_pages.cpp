// A shuffle buffer is read all over, and with large pages far fewer of those reads miss the table of addresses.
#include <mimalloc.h>

namespace {

void askForLargePages(int, char**, char**) {
    mi_option_set_default(mi_option_large_os_pages, 1);
    // Otherwise the first memory of each worker comes in small pages, and a short run spends long on their faults.
    mi_option_set_default(mi_option_eager_commit_delay, 0);
}

// The allocator maps its first memory while the libraries start, so `main` would be too late.
[[gnu::section(".preinit_array"), gnu::used]] constexpr auto beforeLibraries = askForLargePages;

} // namespace
