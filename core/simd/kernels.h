#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

// Loops that are written with Highway, and compiled for each kind of processor.

namespace shapescope::simd {

/// No vector holds more floats. Counts are multiples of this, unless a kernel says otherwise.
inline constexpr std::size_t lanes = 16;

/// On floats. A bool is 0 or 1.
enum class Op : std::uint8_t {
    Add,
    Subtract,
    Multiply,
    Divide,
    Maximum,
    Minimum,
    SquaredDifference,
    Power,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Select,
    Not,
    Negate,
    Abs,
    Square,
    Sqrt,
    Rsqrt,
    Floor,
    Ceil,
    Round,
    Exp,
    Log,
    Log1p,
    Sin,
    Cos,
    Tanh,
    Sigmoid
};

/// Item `i` is `items[i & mask]`, where `i` starts a vector. So a mask of 0 repeats one vector.
struct Operand {
    const float* items = nullptr;
    std::size_t mask = ~std::size_t{0};
};
using Operands = std::array<Operand, 3>;

/// Philox 4x32-10 (Salmon et al., 2011).
struct Philox {
    static constexpr std::uint32_t rounds = 10;
    static constexpr std::array<std::uint32_t, 2> factors{0xD2511F53, 0xCD9E8D57};
    static constexpr std::array<std::uint32_t, 2> keySteps{0x9E3779B9, 0xBB67AE85};
    /// Words are made this many at a time.
    static constexpr std::size_t stride = 2 * lanes;

    std::array<std::uint32_t, 4> counter;
    std::array<std::uint32_t, 2> key;
};

/// What lies beyond the edges of an image.
enum class Fill { Reflect, Mirror, Wrap, Constant, Nearest };

/// An image to read between its pixels. One more pixel follows its last, for Fill::Constant, and then `spill` floats.
struct Raster {
    /// Channels are moved four at a time, so this many floats after a pixel may be touched.
    static constexpr std::size_t spill = 3;

    const float* items;
    std::int32_t height;
    std::int32_t width;
    std::int32_t channels;
    Fill fill;
    bool isNearest;
};

/// How each of some items lies between two bytes of a row. Those of one vector lie within a vector's width of bytes.
struct ByteBlends {
    /// For each vector, the first of those bytes.
    const std::int32_t* windows;
    /// For each item, its lower and its upper byte, counted from that one.
    const std::int32_t* lower;
    const std::int32_t* upper;
    const float* shares;
};

/// Row-major. A product sums its terms in their order.
struct Factors {
    const float* left;
    const float* right;
    std::size_t rows;
    std::size_t inner;
    std::size_t columns;
};

struct Kernels {
    /// The floats in one vector.
    std::size_t width;
    /// `out` may be one of the operands.
    void (*compute)(Op op, float* out, const Operands& operands, std::size_t count);
    void (*fromBytes)(float* out, const std::uint8_t* bytes, std::size_t count);
    void (*toBytes)(std::uint8_t* out, const float* items, std::size_t count);
    /// The words from the counter on. `count` is a multiple of Philox::stride.
    void (*drawWords)(void* out, const Philox& stream, std::size_t count);
    /// In [0, 1), one from each of those.
    void (*drawUnits)(float* out, const Philox& stream, std::size_t count);
    /// Turns each pair of those into two normal numbers, as Box and Muller do.
    void (*makeNormal)(float* items, std::size_t count);
    /// Any number of pixels. `ys` and `xs` can be read to the end of their last vector, and `out` has room to spill.
    void (*sample)(float* out, const Raster& image, const float* ys, const float* xs, std::size_t count);
    void (*blendBytes)(float* out, const std::uint8_t* row, const ByteBlends& blends, std::size_t count);
    /// Of any sizes.
    void (*multiply)(float* out, const Factors& factors);
};

/// Those that this processor can run, with the fastest first.
std::vector<Kernels> supportedKernels();

inline const Kernels& kernels() {
    static const Kernels fastest = supportedKernels().front();
    return fastest;
}

} // namespace shapescope::simd
