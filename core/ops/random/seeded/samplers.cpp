#include "core/ops/random/seeded/samplers.h"

#include "core/ops/numpy/numpy_ops.h"
#include "core/ops/python/support.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <unordered_set>

namespace shapescope::seeded {
namespace {

/// Fisher and Yates's shuffle from the back, down to position `last`.
void shuffleDownTo(std::vector<Index>& items, Index last, BoundedIntegers integers) {
    for (Index i = std::ssize(items) - 1; i >= last; --i)
        std::swap(items[i], items[integers.upTo(i)]);
}

std::vector<Index> countingTo(Index count) {
    std::vector<Index> numbers(checkedByteSize(DType::Int64, {count}) / sizeof(Index));
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

std::vector<Index> weightedChoice(Index wanted, bool replaces, std::vector<double> weights, BitGenerator& bits) {
    std::vector<Index> chosen;
    std::vector<double> sums(weights.size());
    // Without replacement, each round draws as many as are missing, and keeps those that it has not met.
    while (std::ssize(chosen) < wanted) {
        std::partial_sum(weights.begin(), weights.end(), sums.begin());
        for (const double total = sums.back(); double& sum : sums)
            sum /= total;
        for (Index missing = wanted - std::ssize(chosen); missing > 0; --missing) {
            const Index position = std::ranges::upper_bound(sums, bits.nextUnit()) - sums.begin();
            if (replaces || std::exchange(weights[position], 0) > 0)
                chosen.push_back(position);
        }
    }
    return chosen;
}

/// Generator shuffles the end of a range if it wants a good part of a long one, and else samples as Floyd does.
std::vector<Index> distinctChoice(Index count, Index wanted, BoundedIntegers integers) {
    if (count > 10'000 && wanted > count / 50) {
        std::vector<Index> all = countingTo(count);
        shuffleDownTo(all, std::max<Index>(count - wanted, 1), integers);
        return {all.end() - wanted, all.end()};
    }
    std::vector<Index> chosen;
    std::unordered_set<Index> taken;
    for (Index most = count - wanted; most < count; ++most) {
        const auto drawn = static_cast<Index>(integers.upTo(most));
        taken.insert(chosen.emplace_back(taken.contains(drawn) ? most : drawn));
    }
    shuffleDownTo(chosen, 1, integers);
    return chosen;
}

/// Marsaglia's polar method.
double polarNormal(BitGenerator& bits) {
    if (bits.spareNormal)
        return *std::exchange(bits.spareNormal, std::nullopt);
    while (true) {
        const double x = 2 * bits.nextUnit() - 1, y = 2 * bits.nextUnit() - 1, square = x * x + y * y;
        if (square >= 1 || square == 0)
            continue;
        const double factor = std::sqrt(-2 * std::log(square) / square);
        bits.spareNormal = factor * x;
        return factor * y;
    }
}

double standardGamma(double shape, BitGenerator& bits, Flavour flavour) {
    const auto exponential = [&] { return -std::log(1 - bits.nextUnit()); };
    if (shape == 1)
        return exponential();
    while (shape < 1) {
        const double unit = bits.nextUnit(), bound = exponential();
        const double excess = unit <= 1 - shape ? 0 : -std::log((1 - unit) / shape);
        const double x = std::pow(unit <= 1 - shape ? unit : 1 - shape + shape * excess, 1 / shape);
        if (x <= bound + excess)
            return x;
    }
    // Marsaglia and Tsang (2000)
    const double d = shape - 1.0 / 3, c = 1 / std::sqrt(9 * d);
    while (true) {
        const double x = standardNormal(bits, flavour), root = 1 + c * x;
        if (root <= 0)
            continue;
        const double v = root * root * root, unit = bits.nextUnit();
        if (unit < 1 - 0.0331 * (x * x) * (x * x) || std::log(unit) < 0.5 * x * x + d * (1 - v + std::log(v)))
            return d * v;
    }
}

} // namespace

std::uint64_t BoundedIntegers::nextBits(int width) {
    if (width >= 32)
        return width == 64 ? m_bits.next64() : m_bits.next32();
    m_word = m_bitsLeft == 0 ? m_bits.next32() : m_word >> width;
    m_bitsLeft = (m_bitsLeft + 32 - width) % 32;
    return m_word & ((1U << width) - 1);
}

std::uint64_t BoundedIntegers::upTo(std::uint64_t most) {
    if (most == 0)
        return 0;
    const int width = most >> 32 == 0 ? std::min(m_width, 32) : 64;
    while (m_masks)
        if (const std::uint64_t drawn = nextBits(width) & ~std::uint64_t{0} >> std::countl_zero(most); drawn <= most)
            return drawn;
    const __uint128_t all = __uint128_t{1} << width, count = __uint128_t{most} + 1;
    while (true)
        if (const __uint128_t product = nextBits(width) * count; (product & (all - 1)) >= all % count)
            return static_cast<std::uint64_t>(product >> width);
}

std::vector<Index> permutationOf(Index count, BitGenerator& bits) {
    std::vector<Index> order = countingTo(count);
    shuffleDownTo(order, 1, {bits, Flavour::RandomState});
    return order;
}

std::vector<Index> choiceOf(Index count, Index wanted, bool replaces, std::vector<double> weights, BitGenerator& bits,
                            Flavour flavour) {
    if (!weights.empty())
        return weightedChoice(wanted, replaces, std::move(weights), bits);
    BoundedIntegers integers(bits, flavour);
    if (!replaces && flavour == Flavour::Generator)
        return distinctChoice(count, wanted, integers);
    std::vector<Index> chosen = replaces ? std::vector<Index>() : permutationOf(count, bits);
    while (std::ssize(chosen) < wanted)
        chosen.push_back(static_cast<Index>(integers.upTo(count - 1)));
    chosen.resize(wanted);
    return chosen;
}

double standardNormal(BitGenerator& bits, Flavour flavour) {
    return flavour == Flavour::Generator ? zigguratNormal(bits) : polarNormal(bits);
}

double beta(double a, double b, BitGenerator& bits, Flavour flavour) {
    if (a > 1 || b > 1) {
        const double share = standardGamma(a, bits, flavour);
        return share / (share + standardGamma(b, bits, flavour));
    }
    // Jöhnk (1964)
    while (true) {
        const double u = bits.nextUnit(), v = bits.nextUnit(), x = std::pow(u, 1 / a), y = std::pow(v, 1 / b);
        if (x + y > 1)
            continue;
        if (x + y > 0)
            return x / (x + y);
        const double logX = std::log(u) / a, logY = std::log(v) / b, top = std::max(logX, logY);
        return std::exp(logX - top - std::log(std::exp(logX - top) + std::exp(logY - top)));
    }
}

bool isBetaExact(double a, double b, Flavour flavour) {
    // Where both powers vanish, Generator's answer depends on the release.
    const bool mayUnderflow = std::min(a, b) < 0.05;
    return flavour == Flavour::RandomState || ((a > 1) == (b > 1) && !mayUnderflow);
}

Value rowsAt(Call& call, const Value& array, const Symbol& positions) {
    if (array.hasSymbol())
        return call.use("ndarray.__getitem__", {array, Value::array(positions)});
    if (!positions.isConstant())
        throw unsupported("Putting a list in an order that is not known");
    const Values items = python::itemsOf(call, array);
    Values picked;
    for (const Index position : positions.constant()->values<Index>())
        picked.push_back(items.at(position));
    return Value::list(std::move(picked));
}

Symbol drawPermutation(Call& call, Stream& stream, const Symbol& count) {
    return stream.draw(call, {count}, {{DType::Int64, {array::sizeFrom(count, 0)}}}, [](Frame& in, BitGenerator& bits) {
        return std::vector{Tensor::vector(permutationOf(std::max<Index>(in[0].integerAt(), 0), bits))};
    })[0];
}

Symbol lengthOf(Call& call, const Value& rows) {
    if (!rows.hasSymbol() || rows.symbol().rank() == 0 || rows.symbol().shape()[0].known())
        return call.constant(Tensor::scalar(call.use("len", {rows}).integer()));
    return call.apply("Tensor.__getitem__", {call.use("tf.shape", {rows, DType::Int64}), 0});
}

} // namespace shapescope::seeded
