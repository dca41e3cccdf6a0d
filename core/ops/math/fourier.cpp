#include "core/ops/math/fourier.h"

#include "core/base/vectorised.h"
#include "core/ops/common/dtypes.h"
#include "core/tensor/visit.h"

#include <opencv2/core.hpp>

#include <cmath>

namespace shapescope::math {
namespace {

/// Rows of that many numbers, each of one or two parts.
cv::Mat rowsOver(Tensor tensor, Index length) {
    const DType part = realPartOf(tensor.dtype());
    if (tensor.size() > std::numeric_limits<int>::max())
        throw Error(code::LimitExceeded, "A Fourier transform takes at most 2**31 numbers");
    return {static_cast<int>(tensor.size() / length), static_cast<int>(length),
            CV_MAKETYPE(part == DType::Float64 ? CV_64F : CV_32F, isComplex(tensor.dtype()) ? 2 : 1),
            tensor.mutableData<char>()};
}

Tensor withLastSize(const Tensor& tensor, Index length) {
    const Index own = tensor.shape().back();
    if (own == length)
        return tensor;
    const Shape outer = tensor.shape().slice(0, tensor.rank() - 1);
    Tensor result = Tensor::zeros(tensor.dtype(), outer + Shape{length});
    for (Index row = 0; row < outer.count(); ++row)
        copyItems(result, row * length, tensor, row * own, std::min(own, length));
    return result;
}

Tensor transformedRows(const Tensor& rows, DType dtype, int flags) {
    Tensor result = Tensor::allocate(dtype, rows.shape());
    if (result.size() > 0) {
        cv::Mat target = rowsOver(result, rows.shape().back());
        cv::dft(rowsOver(rows, rows.shape().back()), target, flags | cv::DFT_ROWS);
    }
    return result;
}

} // namespace

Tensor partsOf(const Tensor& numbers) {
    return Tensor::over(realPartOf(numbers.dtype()), numbers.shape() + Shape{2}, numbers.bytes());
}

Tensor fromParts(const Tensor& parts) {
    return Tensor::over(complexOf(parts.dtype()), parts.shape().slice(0, parts.rank() - 1), parts.bytes());
}

Tensor complexPart(const Tensor& numbers, ComplexPart part) {
    if (!isComplex(numbers.dtype()) && part != ComplexPart::Angle)
        return part == ComplexPart::Real ? numbers : Tensor::zeros(numbers.dtype(), numbers.shape());
    const Tensor parts = partsOf(isComplex(numbers.dtype()) ? numbers : castTo(numbers, complexOf(numbers.dtype())));
    Tensor result = Tensor::allocate(parts.dtype(), numbers.shape());
    if (part == ComplexPart::Size && parts.dtype() == DType::Float32) {
        vectorised([pairs = parts.data<float>(), out = result.mutableData<float>(), count = result.size()] {
            for (Index i = 0; i < count; ++i) {
                // The square of a float cannot overflow a double.
                const double x = pairs[2 * i], y = pairs[2 * i + 1];
                out[i] = static_cast<float>(((x * x == HUGE_VAL) | (y * y == HUGE_VAL)) ? HUGE_VAL
                                                                                        : std::sqrt(x * x + y * y));
            }
        });
        return result;
    }
    visitFloating(parts.dtype(), [&]<typename T>(T) {
        const T* pair = parts.data<T>();
        for (T *out = result.mutableData<T>(), *end = out + result.size(); out < end; ++out, pair += 2)
            *out = part == ComplexPart::Size    ? std::hypot(pair[0], pair[1])
                   : part == ComplexPart::Angle ? std::atan2(pair[1], pair[0])
                                                : pair[part == ComplexPart::Imaginary];
    });
    return castTo(result, realPartOf(numbers.dtype()));
}

Tensor fourierTransform(const Tensor& numbers, int axes, bool isInverse) {
    const int flags = isInverse ? cv::DFT_INVERSE | cv::DFT_SCALE : 0;
    if (axes == 1)
        return transformedRows(numbers, numbers.dtype(), flags);
    Tensor result = Tensor::allocate(numbers.dtype(), numbers.shape());
    const Shape plane = numbers.shape().slice(numbers.rank() - 2);
    for (Index at = 0; at < result.size(); at += plane.count()) {
        cv::Mat target = rowsOver(result.view(at, plane), plane[1]);
        cv::dft(rowsOver(numbers.view(at, plane), plane[1]), target, flags);
    }
    return result;
}

Tensor realFourierTransform(const Tensor& signals, Index length) {
    const Shape outer = signals.shape().slice(0, signals.rank() - 1);
    const Index count = outer.count(), kept = length == 0 ? 0 : length / 2 + 1;
    const Tensor rows = signals.reshaped({count, signals.shape().back()});
    Tensor result = Tensor::allocate(complexOf(signals.dtype()), outer + Shape{kept});
    // A few rows at a time, so that their whole spectra stay in the cache.
    for (Index first = 0, step = (16 << 10) / (length + 1) + 1; kept > 0 && first < count; first += step) {
        const Tensor some = withLastSize(rows.rows(first, std::min(count, first + step)), length);
        const Tensor whole = transformedRows(some, result.dtype(), cv::DFT_COMPLEX_OUTPUT);
        for (Index row = 0; row < whole.dim(0); ++row)
            copyItems(result, (first + row) * kept, whole, row * length, kept);
    }
    return result;
}

Tensor inverseRealFourierTransform(const Tensor& spectra, Index length) {
    // The library reads only the first half of each row, and takes the rest for its mirror image.
    return transformedRows(withLastSize(withLastSize(spectra, length / 2 + 1), length), realPartOf(spectra.dtype()),
                           cv::DFT_INVERSE | cv::DFT_SCALE | cv::DFT_REAL_OUTPUT);
}

} // namespace shapescope::math
