#pragma once

#include "core/tensor/tensor.h"

namespace shapescope::math {

constexpr DType complexOf(DType dtype) {
    return dtype == DType::Float64 ? DType::Complex128 : DType::Complex64;
}

/// Complex numbers as their real and imaginary parts, along a new last axis, and back. The memory is shared.
Tensor partsOf(const Tensor& numbers);
Tensor fromParts(const Tensor& parts);

enum class ComplexPart { Real, Imaginary, Size, Angle };
/// Real numbers have no imaginary part.
Tensor complexPart(const Tensor& numbers, ComplexPart part);

/// Of complex numbers, over the last one or two axes.
Tensor fourierTransform(const Tensor& numbers, int axes, bool isInverse);
/// Of real numbers, whose last axis is first cut or padded to `length`.
Tensor realFourierTransform(const Tensor& signals, Index length);
Tensor inverseRealFourierTransform(const Tensor& spectra, Index length);

} // namespace shapescope::math
