// The libFuzzer program. FUZZ_TARGET names the target, and it keeps its files in the working folder.
#include "tests/support/fuzz_targets.h"

#include <cstdint>
#include <cstdlib>
#include <filesystem>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const char* const target = std::getenv("FUZZ_TARGET");
    static const std::string folder = std::filesystem::current_path();
    shapescope::testing::feed(target ? target : "python", {reinterpret_cast<const char*>(data), size}, folder);
    return 0;
}
