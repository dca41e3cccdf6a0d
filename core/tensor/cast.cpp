#include "core/base/vectorised.h"
#include "core/tensor/tensor.h"
#include "core/tensor/visit.h"

#include <bit>
#include <cmath>
#include <limits>

namespace shapescope {
namespace {

float fromFloat16(std::uint16_t bits) {
    const int exponent = (bits >> 10) & 31;
    const auto fraction = static_cast<float>(bits & 1023);
    float size = std::ldexp(exponent == 0 ? fraction : fraction + 1024, std::max(exponent, 1) - 25);
    if (exponent == 31)
        size = fraction == 0 ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
    return bits & 0x8000 ? -size : size;
}

std::uint16_t toFloat16(float value) {
    const int sign = std::signbit(value) ? 0x8000 : 0;
    const float size = std::fabs(value);
    if (std::isnan(value) || size >= 65520)
        return sign | (std::isnan(value) ? 0x7e00 : 0x7c00);
    // Counted in steps of the last bit; a count that rounds up to 2048 carries into the exponent.
    const int exponent = size < 0x1p-14F ? -14 : std::ilogb(size);
    return sign | (((exponent + 14) << 10) + static_cast<int>(std::nearbyint(std::ldexp(size, 10 - exponent))));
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
Tensor each(const Tensor& tensor, DType dtype, Convert convert, const Tensor* room = nullptr) {
    Tensor result = placed(room, dtype, tensor.shape());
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

Tensor castTo(const Tensor& tensor, DType dtype, const Tensor* room) {
    const DType from = tensor.dtype();
    if (from == dtype)
        return tensor;
    if (isComplex(from) || isComplex(dtype))
        return castComplex(tensor, dtype);
    if (isHalf(from))
        return castTo(
            each<float, std::uint16_t>(tensor, DType::Float32, from == DType::Float16 ? fromFloat16 : fromBFloat16),
            dtype);
    if (isHalf(dtype))
        return each<std::uint16_t, float>(castTo(tensor, DType::Float32), dtype,
                                          dtype == DType::Float16 ? toFloat16 : toBFloat16);
    return visitNumberOrBool(from, [&]<typename From>(From) {
        return visitNumberOrBool(dtype, [&]<typename To>(To) {
            return each<To, From>(
                tensor, dtype, [](From value) { return converted<To>(value); }, room);
        });
    });
}

} // namespace shapescope
