// Each key that is typed frees a plan and builds the next. By default the allocator would hand those pages back to the
// system in between, and the next plan would wait for fresh ones.
#include <mimalloc.h>

namespace {

void keepFreedPages(int, char**, char**) {
    constexpr long milliseconds = 1000;
    mi_option_set_default(mi_option_decommit_delay, milliseconds);
}

[[gnu::section(".preinit_array"), gnu::used]] constexpr auto beforeLibraries = keepFreedPages;

} // namespace
