#pragma once

#include "core/tensor/tensor.h"

#include <array>
#include <optional>

// The sources of NumPy's and Python's random bits. With one seed they give those libraries' own.

namespace shapescope::seeded {

class BitGenerator : public Object {
public:
    virtual std::shared_ptr<BitGenerator> clone() const = 0;

    virtual std::uint32_t next32() = 0;
    virtual std::uint64_t next64() = 0;
    /// In [0, 1), of 53 bits.
    virtual double nextUnit() = 0;

    /// The second of a pair of normal numbers, which is given next.
    std::optional<double> spareNormal;
};

/// MT19937 (Matsumoto and Nishimura, 1998), behind np.random, RandomState and Python's random. Scripts read and set its
/// words, which std::mt19937 hides.
class MersenneTwister : public BitGenerator {
public:
    static constexpr int wordCount = 624;

    explicit MersenneTwister(std::uint32_t seed);
    /// By the authors' seeding of 2002, from at least one word.
    explicit MersenneTwister(std::span<const std::uint32_t> key);

    std::shared_ptr<BitGenerator> clone() const override { return std::make_shared<MersenneTwister>(*this); }
    std::uint32_t next32() override;
    std::uint64_t next64() override;
    double nextUnit() override;

    /// It is in the one state that no seed leads to, from which it gives only zeros.
    bool isStuck() const {
        return words[0] >> 31 == 0 && std::count(words.begin() + 1, words.end(), 0) == wordCount - 1;
    }

    std::array<std::uint32_t, wordCount> words{};
    /// The next word to give; at `wordCount`, all are renewed first.
    int position = wordCount;
};

/// PCG XSL RR 128/64 (O'Neill, 2014), seeded through NumPy's SeedSequence, as default_rng is.
class Pcg64 : public BitGenerator {
public:
    explicit Pcg64(std::span<const std::uint32_t> entropy);

    std::shared_ptr<BitGenerator> clone() const override { return std::make_shared<Pcg64>(*this); }
    std::uint32_t next32() override;
    std::uint64_t next64() override;
    double nextUnit() override;

private:
    void step();

    __uint128_t m_state = 0;
    __uint128_t m_increment = 0;
    std::optional<std::uint32_t> m_upperHalf;
};

/// The number in base 2^32, lowest digit first; one word for 0.
std::vector<std::uint32_t> wordsOf(std::uint64_t number);

} // namespace shapescope::seeded
