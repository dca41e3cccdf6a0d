#pragma once

#include <cstdint>

namespace shapescope {

/// Combines two keys into one whose bits all depend on both.
constexpr std::uint64_t mixed(std::uint64_t a, std::uint64_t b) {
    std::uint64_t x = a + 0x9e3779b97f4a7c15 * (b + 1);
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

/// A stream of numbers that depends on its key alone, and is the same on every platform.
class Random {
public:
    explicit Random(std::uint64_t key) : m_key(mixed(key, 0)) {}

    std::uint64_t bits() { return mixed(m_key, m_drawn++); }
    /// In [0, limit); the limit is at least 1.
    std::uint64_t below(std::uint64_t limit) { return static_cast<std::uint64_t>((__uint128_t{bits()} * limit) >> 64); }
    /// In [0, 1).
    double unit() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
    /// Mean 0, deviation 1.
    double normal();

private:
    std::uint64_t m_key;
    std::uint64_t m_drawn = 0;
};

} // namespace shapescope
