// Products of matrices. A part of kernels.cpp, which reads it once for each target.

/// So many rows of the result, as wide as a vector, whose sums stay in registers.
template <std::size_t height>
HWY_INLINE void multiplyTile(float* out, const Factors& factors, const float* left, const float* strip,
                             std::size_t width) {
    Floats sums[height];
#pragma GCC unroll 8
    for (Floats& sum : sums)
        sum = Zero(floats);
    for (std::size_t k = 0; k < factors.inner; ++k) {
        const Floats right = LoadU(floats, strip + k * Lanes(floats));
#pragma GCC unroll 8
        for (std::size_t i = 0; i < height; ++i)
            sums[i] = Add(sums[i], Mul(Set(floats, left[i * factors.inner + k]), right));
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < height; ++i) {
        HWY_ALIGN float items[MaxLanes(floats)];
        Store(sums[i], floats, items);
        SafeCopyN(width, floats, items, out + i * factors.columns);
    }
}

void multiply(float* out, const Factors& given) {
    constexpr std::size_t height = 6;
    const Factors factors = given;
    const auto [left, right, rows, inner, columns] = factors;
    std::vector<float> strip(inner * Lanes(floats));
    for (std::size_t first = 0; first < columns; first += Lanes(floats)) {
        const std::size_t width = std::min(columns - first, Lanes(floats));
        for (std::size_t k = 0; k < inner; ++k)
            SafeCopyN(width, floats, right + k * columns + first, strip.data() + k * Lanes(floats));
        std::size_t row = 0;
        for (; row + height <= rows; row += height)
            multiplyTile<height>(out + row * columns + first, factors, left + row * inner, strip.data(), width);
        for (; row < rows; ++row)
            multiplyTile<1>(out + row * columns + first, factors, left + row * inner, strip.data(), width);
    }
}
