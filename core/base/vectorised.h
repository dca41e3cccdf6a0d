#pragma once

namespace shapescope {

#if defined(__x86_64__)
template <typename Body>
[[gnu::target("avx2"), gnu::flatten]] auto withWideVectors(Body body) {
    return body();
}
#endif

/// Calls a lambda, which is compiled a second time for processors that have wider vectors. Both give the same numbers.
/// It should capture by value: the compiler must assume that a store changes whatever is reached through a reference.
template <typename Body>
auto vectorised(Body body) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2"))
        return withWideVectors(body);
#endif
    return body();
}

} // namespace shapescope
