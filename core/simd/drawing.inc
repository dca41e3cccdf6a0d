// Random numbers. A part of kernels.cpp, which reads it once for each target.

// Each lane of 64 bits works on a block of its own, and holds one of its words in its lower half.
constexpr ScalableTag<std::uint64_t> blocks;
constexpr ScalableTag<std::uint32_t> words;
using Blocks = Vec<ScalableTag<std::uint64_t>>;

HWY_INLINE Blocks paired(Blocks first, Blocks second) {
    return Or(And(first, Set(blocks, 0xffffffff)), ShiftLeft<32>(second));
}

void drawWords(void* out, const Philox& stream, std::size_t count) {
    const auto [counter, key] = stream;
    const std::uint64_t first = counter[0] | std::uint64_t{counter[1]} << 32;
    Blocks numbers = Add(Iota(blocks, 0), Set(blocks, first));
    for (std::size_t at = 0; at < count; at += 4 * Lanes(blocks)) {
        Blocks a = numbers, b = ShiftRight<32>(numbers), c = Set(blocks, counter[2]), d = Set(blocks, counter[3]);
#pragma GCC unroll 10
        for (std::uint32_t round = 0; round < Philox::rounds; ++round) {
            const Blocks left = MulEven(BitCast(words, a), Set(words, Philox::factors[0]));
            const Blocks right = MulEven(BitCast(words, c), Set(words, Philox::factors[1]));
            a = Xor(ShiftRight<32>(right), Xor(b, Set(blocks, key[0] + round * Philox::keySteps[0])));
            c = Xor(ShiftRight<32>(left), Xor(d, Set(blocks, key[1] + round * Philox::keySteps[1])));
            b = right;
            d = left;
        }
        HWY_ALIGN std::uint64_t pairs[2 * MaxLanes(blocks)];
        StoreInterleaved2(paired(a, b), paired(c, d), blocks, pairs);
        hwy::CopyBytes<sizeof pairs>(pairs, static_cast<std::uint32_t*>(out) + at);
        numbers = Add(numbers, Set(blocks, Lanes(blocks)));
    }
}

void drawUnits(float* out, const Philox& stream, std::size_t count) {
    drawWords(out, stream, count);
    const Floats one = Set(floats, 1), fraction = BitCast(floats, Set(words, 0x7fffff));
    for (std::size_t at = 0; at < count; at += Lanes(floats))
        StoreU(Sub(Or(And(LoadU(floats, out + at), fraction), one), one), floats, out + at);
}

void makeNormal(float* items, std::size_t count) {
    constexpr double turn = 2 * std::numbers::pi;
    constexpr auto roundedTurn = static_cast<float>(turn), restOfTurn = static_cast<float>(turn - roundedTurn);
    for (std::size_t at = 0; at < count; at += 2 * Lanes(floats)) {
        Floats first, second;
        LoadInterleaved2(floats, items + at, first, second);
        const Floats radius = Sqrt(Mul(Set(floats, -2), Log(floats, Max(first, Set(floats, 1e-7F)))));
        const Floats angle = MulAdd(second, Set(floats, roundedTurn), Mul(second, Set(floats, restOfTurn)));
        StoreInterleaved2(Mul(radius, Sin(floats, angle)), Mul(radius, Cos(floats, angle)), floats, items + at);
    }
}
