#include "core/base/vectorised.h"
#include "core/tensor/tensor.h"
#include "core/tensor/visit.h"

#include <opencv2/core/hal/hal.hpp>

#include <bit>
#include <cmath>
#include <limits>

namespace shapescope {
namespace {

float fromBFloat16(std::uint16_t bits) {
    return std::bit_cast<float>(std::uint32_t{bits} << 16);
}

std::uint16_t toBFloat16(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return std::isnan(value) ? 0x7fc0 : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

/// C++ leaves floats outside an integer's range undefined; this gives what TensorFlow gives on x86-64.
template <typename To, typename From>
To converted(From value) {
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
        using Wide = std::conditional_t<sizeof(To) < 4 || std::is_same_v<To, std::int32_t>, std::int32_t, std::int64_t>;
        constexpr auto edge = -static_cast<From>(std::numeric_limits<Wide>::min());
        if (std::is_same_v<To, std::uint64_t> && value >= edge && value < 2 * edge)
            return static_cast<To>(value);
        return static_cast<To>(value >= -edge && value < edge ? static_cast<Wide>(value)
                                                              : std::numeric_limits<Wide>::min());
    } else {
        return static_cast<To>(value);
    }
}

template <typename To, typename From, typename Convert>
Tensor each(const Tensor& tensor, DType dtype, Convert convert, const Tensor* destination = nullptr) {
    Tensor result = placed(destination, dtype, tensor.shape());
    const From* in = tensor.data<From>();
    To* out = result.mutableData<To>();
    const auto loop = [=, size = tensor.size()] {
        for (Index i = 0; i < size; ++i)
            out[i] = convert(in[i]);
    };
    // Large tensors are nearly always cast to or from float32.
    if constexpr (std::is_same_v<To, float> || std::is_same_v<From, float>)
        vectorised(loop);
    else
        loop();
    return result;
}

/// OpenCV counts items with an int.
template <typename To, typename From>
Tensor eachByOpenCv(const Tensor& tensor, DType dtype, void (*convert)(const From*, To*, int),
                    const Tensor* destination = nullptr) {
    constexpr Index longestPiece = 1 << 30;
    Tensor result = placed(destination, dtype, tensor.shape());
    for (Index at = 0; at < tensor.size(); at += longestPiece)
        convert(tensor.data<From>() + at, result.mutableData<To>() + at,
                static_cast<int>(std::min(tensor.size() - at, longestPiece)));
    return result;
}

Tensor widened(const Tensor& halves) {
    if (halves.dtype() == DType::Float16)
        return eachByOpenCv(halves, DType::Float32, cv::hal::cvt16f32f);
    return each<float, std::uint16_t>(halves, DType::Float32, [](std::uint16_t bits) { return fromBFloat16(bits); });
}

Tensor narrowed(const Tensor& floats, DType dtype, const Tensor* destination) {
    if (dtype == DType::Float16)
        return eachByOpenCv(floats, dtype, cv::hal::cvt32f16f, destination);
    return each<std::uint16_t, float>(
        floats, dtype, [](float value) { return toBFloat16(value); }, destination);
}

/// A real number gains an imaginary part of 0, and a complex one that becomes real loses its own.
Tensor castComplex(const Tensor& tensor, DType dtype) {
    const auto partOf = [](DType whole) {
        return whole == DType::Complex64 ? DType::Float32 : whole == DType::Complex128 ? DType::Float64 : whole;
    };
    const Index from = 1 + isComplex(tensor.dtype()), to = 1 + isComplex(dtype);
    if (!isPlain(tensor.dtype()) || !isPlain(dtype))
        rejectDType(isPlain(dtype) ? tensor.dtype() : dtype);
    const Tensor parts =
        castTo(Tensor::over(partOf(tensor.dtype()), {tensor.size() * from}, tensor.bytes()), partOf(dtype));
    Tensor result = Tensor::zeros(partOf(dtype), {tensor.size() * to});
    for (Index i = 0; i < tensor.size(); ++i)
        copyItems(result, i * to, parts, i * from, std::min(from, to));
    return Tensor::over(dtype, tensor.shape(), result.bytes());
}

} // namespace

Tensor castTo(const Tensor& tensor, DType dtype, const Tensor* destination) {
    const DType from = tensor.dtype();
    if (from == dtype)
        return tensor;
    if (isComplex(from) || isComplex(dtype))
        return castComplex(tensor, dtype);
    if (isHalf(from))
        return castTo(widened(tensor), dtype, destination);
    if (isHalf(dtype))
        return narrowed(castTo(tensor, DType::Float32), dtype, destination);
    return visitNumberOrBool(from, [&]<typename From>(From) {
        return visitNumberOrBool(dtype, [&]<typename To>(To) {
            return each<To, From>(
                tensor, dtype, [](From value) { return converted<To>(value); }, destination);
        });
    });
}

} // namespace shapescope
