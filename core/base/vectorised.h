#pragma once

namespace shapescope {

#if defined(__x86_64__)
inline bool hasAvx2() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
}

inline bool hasAvx512() {
    return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq");
}

template <typename Body>
[[gnu::target("avx2,bmi2"), gnu::flatten]] auto withAvx2(Body body) {
    return body();
}

template <typename Body>
[[gnu::target("avx512vl,avx512bw,avx512dq,bmi2"), gnu::flatten]] auto withAvx512(Body body) {
    return body();
}
#endif

/// Calls a lambda, which is compiled again for processors that have wider vectors. All forms give the same numbers.
/// It should capture by value: the compiler must assume that a store changes whatever is reached through a reference.
/// Loops that the compiler cannot vectorise belong in core/simd.
template <typename Body>
auto vectorised(Body body) {
#if defined(__x86_64__)
    if (hasAvx512())
        return withAvx512(body);
    if (hasAvx2())
        return withAvx2(body);
#endif
    return body();
}

} // namespace shapescope
