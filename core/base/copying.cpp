#include "core/base/copying.h"

#include "core/base/vectorised.h"

#include <cstring>

namespace shapescope {

void copyBytes(char* target, const char* source, std::size_t count) {
    // Between these sizes glibc uses the processor's string instruction, which is slow on memory outside the cache.
    if (count < (2 << 10) || count > (256 << 10)) {
        std::memcpy(target, source, count);
        return;
    }
    vectorised([=] {
        constexpr std::size_t lane = 32;
        const auto copyLane = [=](std::size_t at) {
            [[gnu::vector_size(lane)]] char bytes;
            std::memcpy(&bytes, source + at, lane);
            std::memcpy(target + at, &bytes, lane);
        };
#pragma GCC unroll 4
        for (std::size_t at = 0; at < count - lane; at += lane)
            copyLane(at);
        copyLane(count - lane);
    });
}

} // namespace shapescope
