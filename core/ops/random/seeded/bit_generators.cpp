#include "core/ops/random/seeded/bit_generators.h"

#include <bit>

namespace shapescope::seeded {
namespace {

/// SeedSequence's hash, whose multiplier moves on with every word.
struct RollingHash {
    std::uint32_t multiplier;
    std::uint32_t growth;

    std::uint32_t operator()(std::uint32_t word) {
        word ^= multiplier;
        multiplier *= growth;
        word *= multiplier;
        return word ^ word >> 16;
    }
};

/// The four words into which SeedSequence stirs its entropy.
std::array<std::uint32_t, 4> poolOf(std::span<const std::uint32_t> entropy) {
    RollingHash hash{0x43b0d7e5, 0x931e8875};
    std::array<std::uint32_t, 4> pool{};
    for (std::size_t i = 0; i < pool.size(); ++i)
        pool[i] = hash(i < entropy.size() ? entropy[i] : 0);
    for (std::size_t from = 0; from < std::max(pool.size(), entropy.size()); ++from) {
        for (std::size_t to = 0; to < pool.size(); ++to) {
            if (to == from)
                continue;
            const std::uint32_t word = from < pool.size() ? pool[from] : entropy[from];
            const std::uint32_t blend = 0xca01f9dd * pool[to] - 0x4973f715 * hash(word);
            pool[to] = blend ^ blend >> 16;
        }
    }
    return pool;
}

} // namespace

MersenneTwister::MersenneTwister(std::uint32_t seed) {
    words[0] = seed;
    for (std::uint32_t i = 1; i < wordCount; ++i)
        words[i] = 1812433253 * (words[i - 1] ^ words[i - 1] >> 30) + i;
}

MersenneTwister::MersenneTwister(std::span<const std::uint32_t> key) : MersenneTwister(19650218) {
    std::uint32_t at = 1;
    const auto stir = [&](std::uint32_t factor, std::uint32_t addend) {
        words[at] = (words[at] ^ (words[at - 1] ^ words[at - 1] >> 30) * factor) + addend;
        if (++at == wordCount) {
            words[0] = words.back();
            at = 1;
        }
    };
    for (std::size_t turn = 0; turn < std::max(words.size(), key.size()); ++turn)
        stir(1664525, key[turn % key.size()] + static_cast<std::uint32_t>(turn % key.size()));
    for (int turn = 1; turn < wordCount; ++turn)
        stir(1566083941, -at);
    words[0] = 0x80000000;
}

std::uint32_t MersenneTwister::next32() {
    if (position == wordCount) {
        for (int i = 0; i < wordCount; ++i) {
            const std::uint32_t joined = (words[i] & 0x80000000) | (words[(i + 1) % wordCount] & 0x7fffffff);
            words[i] = words[(i + 397) % wordCount] ^ joined >> 1 ^ (joined % 2 * 0x9908b0df);
        }
        position = 0;
    }
    std::uint32_t word = words[position++];
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680;
    word ^= word << 15 & 0xefc60000;
    return word ^ word >> 18;
}

std::uint64_t MersenneTwister::next64() {
    const std::uint64_t upper = next32();
    return upper << 32 | next32();
}

double MersenneTwister::nextUnit() {
    const std::uint64_t upper = next32() >> 5;
    return static_cast<double>(upper << 26 | next32() >> 6) * 0x1p-53;
}

Pcg64::Pcg64(std::span<const std::uint32_t> entropy) {
    const std::array<std::uint32_t, 4> pool = poolOf(entropy);
    RollingHash hash{0x8b51f9dd, 0x58f38ded};
    const auto nextWide = [&] {
        __uint128_t number = 0;
        // The upper 64 bits come first, and within each half the lower word.
        for (std::size_t i = 0; i < pool.size(); ++i)
            number |= __uint128_t{hash(pool[i])} << 32 * (i ^ 2);
        return number;
    };
    const __uint128_t start = nextWide();
    m_increment = nextWide() << 1 | 1;
    m_state = m_increment + start;
    step();
}

void Pcg64::step() {
    m_state = m_state * (__uint128_t{0x2360ed051fc65da4} << 64 | 0x4385df649fccf645) + m_increment;
}

std::uint64_t Pcg64::next64() {
    step();
    return std::rotr(static_cast<std::uint64_t>(m_state >> 64 ^ m_state), static_cast<int>(m_state >> 122));
}

std::uint32_t Pcg64::next32() {
    if (m_upperHalf)
        return *std::exchange(m_upperHalf, std::nullopt);
    const std::uint64_t both = next64();
    m_upperHalf = static_cast<std::uint32_t>(both >> 32);
    return static_cast<std::uint32_t>(both);
}

double Pcg64::nextUnit() {
    return static_cast<double>(next64() >> 11) * 0x1p-53;
}

std::vector<std::uint32_t> wordsOf(std::uint64_t number) {
    std::vector words{static_cast<std::uint32_t>(number)};
    if (number >> 32 != 0)
        words.push_back(static_cast<std::uint32_t>(number >> 32));
    return words;
}

} // namespace shapescope::seeded
