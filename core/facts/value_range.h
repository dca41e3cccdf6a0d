#pragma once

#include "core/tensor/tensor.h"

#include <cmath>

namespace shapescope {

/// The numbers in a few tensors.
struct ValueRange {
    /// More different numbers than this are not counted.
    static constexpr int mostLevels = 64;

    Index count = 0; ///< Of finite numbers.
    double least = 0;
    double most = 0;
    bool isWhole = true;
    /// How many different numbers there are.
    int levels = 0;
    /// The greatest number but 255, which in a mask marks the pixels to ignore.
    double mostClass = 0;

    /// Empty unless they hold real numbers or bools. Of a large tensor, only some items are read.
    static ValueRange of(std::span<const Tensor> tensors);
    static ValueRange of(const Tensor& tensor) { return of(std::span(&tensor, 1)); }

    /// As pixels from 0 or -1 to 1 are, give or take an augmentation.
    bool isUnit() const { return count >= 16 && least >= -1.3 && most <= 1.3 && most > least; }
    /// As pixels from 0 to 255 are.
    bool isBytes() const { return count >= 16 && least >= -30 && most > 30 && most < 400; }
    double magnitude() const { return std::max(std::abs(least), std::abs(most)); }
    /// "0 to 255"
    std::string text() const;
};

} // namespace shapescope
