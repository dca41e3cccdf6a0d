#pragma once

#include "core/ops/random/seeded/stream.h"

// NumPy's ways from random bits to numbers and orders. Each uses up the very bits that NumPy's does.

namespace shapescope::seeded {

/// Whole numbers from 0 to a limit, drawn from `width` bits at a time. Those of fewer than 32 share a word.
class BoundedIntegers {
public:
    BoundedIntegers(BitGenerator& bits, Flavour flavour, int width = 64)
        : m_bits(bits), m_masks(flavour == Flavour::RandomState || width == 1), m_width(width) {}

    /// `most` is included.
    std::uint64_t upTo(std::uint64_t most);

private:
    std::uint64_t nextBits(int width);

    BitGenerator& m_bits;
    /// It rejects masked bits that are too large. Otherwise it multiplies, as Lemire (2019) does.
    bool m_masks;
    int m_width;
    std::uint32_t m_word = 0;
    int m_bitsLeft = 0;
};

/// 0 to count - 1, as both RandomState and Generator shuffle them.
std::vector<Index> permutationOf(Index count, BitGenerator& bits);
/// `wanted` positions below `count`, as `choice` draws them. `weights` is empty, or has one for each position.
/// There are enough positions, or enough with a weight.
std::vector<Index> choiceOf(Index count, Index wanted, bool replaces, std::vector<double> weights, BitGenerator& bits,
                            Flavour flavour);

double standardNormal(BitGenerator& bits, Flavour flavour);
/// Generator has other algorithms than these where `isBetaExact` says so.
double beta(double a, double b, BitGenerator& bits, Flavour flavour);
bool isBetaExact(double a, double b, Flavour flavour);
/// The ziggurat method (Marsaglia and Tsang, 2000), with 256 layers.
double zigguratNormal(BitGenerator& bits);

/// The rows of `array`, or the items of a list, at those positions.
Value rowsAt(Call& call, const Value& array, const Symbol& positions);
/// An int64 vector, from a scalar `count`.
Symbol drawPermutation(Call& call, Stream& stream, const Symbol& count);
/// The length of an array or a list, as an int64 scalar. It is a constant if it is known.
Symbol lengthOf(Call& call, const Value& rows);

} // namespace shapescope::seeded
