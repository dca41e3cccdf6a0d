#pragma once

#include "core/tensor/shape.h"

#include <cstring>
#include <utility>

namespace shapescope {

/// Rearranges one row of an image with three colours, a vector at a time. `source` and `target` point at the first
/// colour of the pixel that is copied first. The row has at least `lanes` pixels.
template <typename T>
class PixelRows {
public:
    static constexpr int lanes = 16 / sizeof(T);

    /// `planeStep` items lie between the colours of a pixel where each colour has a plane.
    PixelRows(Index width, Index planeStep) : m_width(width), m_planeStep(planeStep) {}

    /// From planes to pixels. With a `direction` of -1 the planes are read from right to left.
    template <int direction>
    void weave(T* target, const T* source) const {
        // The last block may overlap the one before it.
        for (Index x = 0; x < m_width - lanes; x += lanes)
            weaveBlock<direction>(target + 3 * x, source + direction * x);
        weaveBlock<direction>(target + 3 * (m_width - lanes), source + direction * (m_width - lanes));
    }

    /// From pixels to planes.
    void unweave(T* __restrict target, const T* __restrict source) const {
        for (Index x = 0; x < m_width; ++x)
#pragma GCC unroll 3
            for (int colour = 0; colour < 3; ++colour)
                target[colour * m_planeStep + x] = source[3 * x + colour];
    }

    /// From pixels, read from right to left, to pixels.
    void mirror(T* target, const T* source) const {
        // A vector ends with one item of another pixel, so those at both ends of the row move alone.
        std::memcpy(target, source, 3 * sizeof(T));
        Index x = 1;
        for (; x + wholePixels < m_width; x += wholePixels)
            store(target + 3 * x, mirrored(load(source - 3 * (x + wholePixels - 1)), Lanes()));
        for (; x < m_width; ++x)
            std::memcpy(target + 3 * x, source - 3 * x, 3 * sizeof(T));
    }

private:
    using Vector [[gnu::vector_size(16)]] = T;
    using Lanes = std::make_integer_sequence<int, lanes>;
    static constexpr int wholePixels = lanes / 3;

    static Vector load(const T* source) {
        Vector vector;
        std::memcpy(&vector, source, sizeof vector);
        return vector;
    }
    static void store(T* target, Vector vector) {
        std::memcpy(target, &vector, sizeof vector);
    }

    template <int... lane>
    static Vector mirrored(Vector pixels, std::integer_sequence<int, lane...>) {
        return __builtin_shufflevector(pixels, pixels,
                                       (lane / 3 < wholePixels ? 3 * (wholePixels - 1 - lane / 3) + lane % 3 : 0)...);
    }

    /// The lane of a plane's vector that holds an item of the woven block.
    static constexpr int laneOf(int item, int direction) {
        return direction > 0 ? item / 3 : lanes - 1 - item / 3;
    }

    /// The items of the woven block from `first` on.
    template <int direction, int first, int... lane>
    static Vector woven(Vector red, Vector green, Vector blue, std::integer_sequence<int, lane...>) {
        const Vector two = __builtin_shufflevector(
            red, green, (laneOf(first + lane, direction) + ((first + lane) % 3 == 1 ? lanes : 0))...);
        return __builtin_shufflevector(two, blue,
                                       ((first + lane) % 3 == 2 ? lanes + laneOf(first + lane, direction) : lane)...);
    }

    template <int direction>
    void weaveBlock(T* target, const T* source) const {
        const T* left = direction > 0 ? source : source - (lanes - 1);
        const Vector red = load(left), green = load(left + m_planeStep), blue = load(left + 2 * m_planeStep);
        store(target, woven<direction, 0>(red, green, blue, Lanes()));
        store(target + lanes, woven<direction, lanes>(red, green, blue, Lanes()));
        store(target + std::ptrdiff_t{2} * lanes, woven<direction, 2 * lanes>(red, green, blue, Lanes()));
    }

    Index m_width;
    Index m_planeStep;
};

} // namespace shapescope
