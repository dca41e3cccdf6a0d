#include "core/base/vectorised.h"
#include "core/tensor/tensor.h"
#include "core/tensor/visit.h"

#include <bit>
#include <cmath>
#include <limits>

namespace shapescope {
namespace {

float fromFloat16(std::uint16_t bits) {
    const std::uint32_t size = bits & 0x7fffU;
    // The exponents of the two formats count from places that are 112 apart.
    const auto finite = std::bit_cast<std::uint32_t>(std::bit_cast<float>(size << 13) * 0x1p112F);
    const std::uint32_t wide = size > 0x7c00 ? 0x7fc00000 : size == 0x7c00 ? 0x7f800000 : finite;
    return std::bit_cast<float>(wide | (bits & 0x8000U) << 16);
}

std::uint16_t toFloat16(float value) {
    const float size = std::fabs(value);
    const auto bits = std::bit_cast<std::uint32_t>(size);
    // Rounds to even. A carry out of the fraction raises the exponent.
    const std::uint32_t normal = (bits - (112U << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    // Beside a half, a float's last bit is worth the least float16, so the addition does the rounding.
    const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(size + 0.5F) - std::bit_cast<std::uint32_t>(0.5F);
    const std::uint32_t narrow = std::isnan(size)  ? 0x7e00
                                 : size >= 65520   ? 0x7c00
                                 : size < 0x1p-14F ? subnormal
                                                   : normal;
    return narrow | (std::bit_cast<std::uint32_t>(value) >> 16 & 0x8000);
}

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

template <float (*widen)(std::uint16_t)>
Tensor widened(const Tensor& halves) {
    return each<float, std::uint16_t>(halves, DType::Float32, [](std::uint16_t bits) { return widen(bits); });
}

template <std::uint16_t (*narrow)(float)>
Tensor narrowed(const Tensor& tensor, DType dtype, const Tensor* destination) {
    return each<std::uint16_t, float>(
        castTo(tensor, DType::Float32), dtype, [](float value) { return narrow(value); }, destination);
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
        return castTo(from == DType::Float16 ? widened<fromFloat16>(tensor) : widened<fromBFloat16>(tensor), dtype,
                      destination);
    if (isHalf(dtype))
        return dtype == DType::Float16 ? narrowed<toFloat16>(tensor, dtype, destination)
                                       : narrowed<toBFloat16>(tensor, dtype, destination);
    return visitNumberOrBool(from, [&]<typename From>(From) {
        return visitNumberOrBool(dtype, [&]<typename To>(To) {
            return each<To, From>(
                tensor, dtype, [](From value) { return converted<To>(value); }, destination);
        });
    });
}

} // namespace shapescope
